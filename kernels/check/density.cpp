#include "kernels/check/conditional_checks.hpp"
#include "kernels/check/family.hpp"
#include "kernels/check/pair_checks.hpp"
#include "kernels/check/row_checks.hpp"

namespace credent::kernels::check {

template std::vector<Entry> family_entries<DensityKernels>();

}  // namespace credent::kernels::check
