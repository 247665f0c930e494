#include "tools/bench/kernels/family.hpp"

#include "kernels/args/all.hpp"

namespace credent::bench {
namespace {

template <class... Family>
std::vector<KernelCase> joined_cases(kernels::List<Family...> /*unused*/) {
  std::vector<KernelCase> all;
  for (const std::vector<KernelCase>& own : {family_cases<Family>()...}) {
    all.insert(all.end(), own.begin(), own.end());
  }
  return all;
}

}  // namespace

std::vector<KernelCase> kernel_cases() { return joined_cases(kernels::Families{}); }

}  // namespace credent::bench
