#include "kernels/args/probes.hpp"

#include <cstdint>
#include <numeric>

#include "tools/bench/kernels/batches.hpp"
#include "tools/bench/kernels/cases.hpp"

namespace credent::bench {

/// The components serve as Gaussian probes too.
struct OverProbes {
  static std::int64_t items(const Problem& problem) {
    return std::int64_t{problem.mixture.size()} * problem.mixture.size();
  }
  static kernels::ProbeFields<double> probes(Workload<double>& work,
                                             const kernels::Gaussians<double>& all) {
    return {all.fields, all.count, kernels::ProbeKind::bell, 0, multiples(work, all.count, 0)};
  }
};

template <>
struct Case<kernels::ProbeResponses> : OverProbes {
  static constexpr const char* name = "ProbeResponses";
  static kernels::ProbeResponses<double> args(Workload<double>& work) {
    const kernels::Gaussians<double> all = work.gaussians();
    const int group = std::gcd(all.count, 8);
    const int groups = all.count / group;
    return {all, probes(work, all), multiples(work, groups, group), groups,
            work.allocate(groups * kernels::padded(all.count))};
  }
};

template <>
struct Case<kernels::ProbeSlopes> : OverProbes {
  static constexpr const char* name = "ProbeSlopes";
  static kernels::ProbeSlopes<double> args(Workload<double>& work) {
    const kernels::Gaussians<double> all = work.gaussians();
    return {all, probes(work, all), all.fields, work.sums()};
  }
};

template std::vector<KernelCase> family_cases<kernels::ProbeKernels>();

}  // namespace credent::bench
