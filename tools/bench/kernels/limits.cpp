#include "kernels/args/limits.hpp"

#include <algorithm>

#include "tools/bench/kernels/cases.hpp"

namespace credent::bench {

/// An item is a multiply-add in one lane.
template <>
struct Case<kernels::MultiplyAdds> {
  static constexpr const char* name = "MultiplyAdds";
  static constexpr int steps = 1024;

  static std::int64_t items(const Problem& problem) {
    return problem.rows * steps * kernels::limit_chains;
  }

  template <class T>
  static kernels::MultiplyAdds<T> args(Workload<T>& work) {
    const std::int64_t count = work.rows().count;
    return {work.upload(Eigen::VectorXd::Constant(count, 1e-6)), count, steps,
            work.allocate(count)};
  }
};

/// An item is a byte that is read or written. From 16,384 rows on, the arrays take 512 MiB, which
/// is beyond any cache.
template <>
struct Case<kernels::MemoryPass> {
  static constexpr const char* name = "MemoryPass";

  static std::int64_t count(std::int64_t rows) {
    return 2048 * std::min<std::int64_t>(rows, 16384);
  }
  static std::int64_t items(const Problem& problem) {
    return count(problem.rows) * 3 * std::int64_t{sizeof(double)};
  }

  static kernels::MemoryPass<double> args(Workload<double>& work) {
    const std::int64_t size = count(work.rows().count);
    const Eigen::VectorXd ones = Eigen::VectorXd::Ones(kernels::row_padding * 2048);
    double* memory = work.allocate(2 * size);
    for (std::int64_t first = 0; first < 2 * size; first += ones.size()) {
      work.device().copy_in(memory + first, ones.data(), ones.size() * sizeof(double));
    }
    return {memory, size, memory + size};
  }
};

template std::vector<KernelCase> family_cases<kernels::LimitKernels>();

}  // namespace credent::bench
