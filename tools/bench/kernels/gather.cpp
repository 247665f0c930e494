#include "kernels/args/gather.hpp"

#include "tools/bench/kernels/cases.hpp"

namespace credent::bench {

/// Reads the workload's numbers as if they lay row by row.
template <>
struct Case<kernels::Gather> {
  static constexpr const char* name = "Gather";

  static std::int64_t items(const Problem& problem) { return problem.rows; }

  template <class T>
  static kernels::Gather<T> args(Workload<T>& work) {
    const auto [values, weights, count, d] = work.rows();
    return {{values, kernels::Number::float64, d, count, d, 1},
            work.allocate(count * d),
            work.allocate(1)};
  }
};

template std::vector<KernelCase> family_cases<kernels::GatherKernels>();

}  // namespace credent::bench
