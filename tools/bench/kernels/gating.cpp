#include "kernels/args/gating.hpp"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "tools/bench/kernels/cases.hpp"

namespace credent::bench {

/// One pair for each row, between components in a scattered order.
template <>
struct Case<kernels::GatePairs> {
  static constexpr const char* name = "GatePairs";

  static std::int64_t items(const Problem& problem) { return problem.rows; }

  template <class T>
  static kernels::GatePairs<T> args(Workload<T>& work) {
    const int d = std::min(work.dimension(), kernels::most_gated_entries);
    const int size = work.components();
    Eigen::MatrixXd records(kernels::gate_fields(d), size);
    for (int k = 0; k < size; ++k) {
      const Eigen::MatrixXd covariance = work.mixture().covariance(k);
      records.col(k).head(d) = work.mixture().means().row(k).head(d);
      for (int i = 0; i < d; ++i) {
        records.col(k).segment(d + kernels::triangle(i), i + 1) = covariance.col(i).head(i + 1);
      }
    }
    const std::int64_t count = work.rows().count;
    std::vector<std::int32_t> chosen(2 * count);
    for (std::int64_t i = 0; i < count; ++i) {
      chosen[i] = i / 4 % size;
      chosen[count + i] = i * 7919 % size;
    }
    auto* pairs = reinterpret_cast<std::int32_t*>(work.allocate(count));
    work.device().copy_in(pairs, chosen.data(), chosen.size() * sizeof(std::int32_t));
    const T* both = work.upload(records);
    return {both, both, d, pairs, pairs + count, count, work.allocate(count), work.allocate(count)};
  }
};

template std::vector<KernelCase> family_cases<kernels::GatingKernels>();

}  // namespace credent::bench
