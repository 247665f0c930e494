#include "kernels/args/algebra.hpp"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "host/mixture/normal_points.hpp"
#include "tools/bench/kernels/batches.hpp"
#include "tools/bench/kernels/cases.hpp"

namespace credent::bench {
namespace {

/// Each kernel writes this many components, in mixtures of `pair_size`.
int component_count(std::int64_t rows) {
  return static_cast<int>(std::min<std::int64_t>(rows, 1 << 20));
}
constexpr int small_size = 8;
constexpr int pair_size = small_size * small_size;

int mixture_count(Workload<double>& work) { return component_count(work.rows().count) / pair_size; }

kernels::MixturesOut room(Workload<double>& work, int size, int dimension) {
  return empty_batch(work, mixture_count(work), size, dimension);
}

kernels::MixturesIn filled(Workload<double>& work, int size) {
  return filled_batch(work, mixture_count(work), size);
}

kernels::LinearModels<const double> models(Workload<double>& work) {
  kernels::LinearModels<const double> result{nullptr, small_size, work.dimension(),
                                             work.dimension()};
  result.fields = work.upload(Eigen::VectorXd::LinSpaced(result.size(), 0.1, 1));
  return result;
}

const double* values(Workload<double>& work) {
  return work.upload(Eigen::MatrixXd::Zero(mixture_count(work), work.dimension()));
}

/// The leading dimensions of a few of the problem's components.
kernels::Gated<double> gated(Workload<double>& work) {
  const GaussianMixture inputs =
      work.mixture().leading(std::min(work.dimension(), kernels::max_gate_inputs));
  TermSet gates(small_size, inputs.dimension(), false);
  for (int j = 0; j < small_size; ++j) {
    const int k = j % inputs.size();
    gates.set(j, 0, inputs.means().row(k).transpose(), inputs.covariance_factor(k));
  }
  return {filled(work, pair_size),
          {work.upload(gates.records()), small_size, false},
          inputs.dimension()};
}

struct OverResults {
  static std::int64_t items(const Problem& problem) { return component_count(problem.rows); }
};

template <template <class> class Kernel>
struct OverSmallPairs : OverResults {
  static Kernel<double> args(Workload<double>& work) {
    return {{filled(work, small_size), filled(work, small_size),
             room(work, pair_size, work.dimension())}};
  }
};

}  // namespace

template <>
struct Case<kernels::MixtureProduct> : OverSmallPairs<kernels::MixtureProduct> {
  static constexpr const char* name = "MixtureProduct";
};

template <>
struct Case<kernels::MixtureConvolution> : OverSmallPairs<kernels::MixtureConvolution> {
  static constexpr const char* name = "MixtureConvolution";
};

template <>
struct Case<kernels::MixtureMap> : OverResults {
  static constexpr const char* name = "MixtureMap";
  static kernels::MixtureMap<double> args(Workload<double>& work) {
    return {filled(work, pair_size), models(work), nullptr,
            room(work, pair_size, work.dimension())};
  }
};

template <>
struct Case<kernels::MixtureObservation> : OverResults {
  static constexpr const char* name = "MixtureObservation";
  static kernels::MixtureObservation<double> args(Workload<double>& work) {
    return {filled(work, small_size), models(work), work.dimension(), values(work),
            room(work, pair_size, work.dimension())};
  }
};

/// Half of the dimensions are given.
template <>
struct Case<kernels::MixtureCondition> : OverResults {
  static constexpr const char* name = "MixtureCondition";
  static kernels::MixtureCondition<double> args(Workload<double>& work) {
    return {filled(work, pair_size), values(work),
            room(work, pair_size, (work.dimension() + 1) / 2)};
  }
};

template <>
struct Case<kernels::GateScreen> : OverResults {
  static constexpr const char* name = "GateScreen";
  static kernels::GateScreen<double> args(Workload<double>& work) {
    return {gated(work), room(work, pair_size, 1).fields};
  }
};

template <>
struct Case<kernels::GateMoments> : OverResults {
  static constexpr const char* name = "GateMoments";
  static kernels::GateMoments<double> args(Workload<double>& work) {
    const kernels::Gated<double> all = gated(work);
    const Eigen::MatrixXd points = normal_points(all.inputs);
    return {all,
            multiples(work, all.bases.components, 1),
            work.upload(points),
            static_cast<int>(points.cols()),
            room(work, pair_size, work.dimension()),
            work.allocate(all.bases.stride())};
  }
};

template <>
struct Case<kernels::SegmentLogSums> : OverResults {
  static constexpr const char* name = "SegmentLogSums";
  static kernels::SegmentLogSums<double> args(Workload<double>& work) {
    const kernels::MixturesIn batch = filled(work, pair_size);
    return {batch.log_weights(), batch.offsets, batch.mixtures, work.allocate(batch.stride())};
  }
};

template <>
struct Case<kernels::ShiftLogWeights> : OverResults {
  static constexpr const char* name = "ShiftLogWeights";
  static kernels::ShiftLogWeights<double> args(Workload<double>& work) {
    const kernels::MixturesOut batch = room(work, pair_size, 1);
    const std::vector<double> zeros(batch.stride());
    work.device().copy_in(batch.fields, zeros.data(), zeros.size() * sizeof(double));
    return {values(work), batch};
  }
};

template std::vector<KernelCase> family_cases<kernels::AlgebraKernels>();

}  // namespace credent::bench
