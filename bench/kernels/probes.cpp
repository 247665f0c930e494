#include "kernels/args/probes.hpp"

#include <cstdint>

#include "bench/kernels/cases.hpp"

namespace credent::bench {

/// The components serve as Gaussian probes too.
struct OverProbes {
  static std::int64_t items(const Problem& problem) {
    return std::int64_t{problem.mixture.size()} * problem.mixture.size();
  }
  template <class T>
  static kernels::ProbeFields<T> probes(const kernels::Gaussians<T>& all) {
    return {all.fields, all.count, kernels::ProbeKind::bell};
  }
};

template <>
struct Case<kernels::ProbeResponses> : OverProbes {
  static constexpr const char* name = "ProbeResponses";
  template <class T>
  static kernels::ProbeResponses<T> args(Workload<T>& work) {
    const kernels::Gaussians<T> all = work.gaussians();
    return {all, probes(all), 8, work.allocate((all.count / 8 + 1) * kernels::padded(all.count))};
  }
};

template <>
struct Case<kernels::ProbeSlopes> : OverProbes {
  static constexpr const char* name = "ProbeSlopes";
  template <class T>
  static kernels::ProbeSlopes<T> args(Workload<T>& work) {
    const kernels::Gaussians<T> all = work.gaussians();
    return {all, probes(all), all.fields, work.sums()};
  }
};

template void add_family<kernels::ProbeKernels>(kernels::Device&, const Problem&);

}  // namespace credent::bench
