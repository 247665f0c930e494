#include <algorithm>
#include <cstdint>
#include <limits>
#include <numeric>
#include <vector>

#include "kernels/args/density.hpp"
#include "tools/bench/kernels/cases.hpp"

namespace credent::bench {

struct OverRows {
  static std::int64_t items(const Problem& problem) {
    return problem.rows * problem.mixture.size();
  }
};

/// The triangular factor and the squares.
template <class Args>
int distance_multiplications(const Args& args) {
  return args.rows.dimension * (args.rows.dimension + 3) / 2;
}

/// Those, and the polynomial of a CPU's exp2.
template <template <class> class Kernel, class T>
int density_multiplications(const Kernel<T>& args) {
  return distance_multiplications(args) + (sizeof(T) == 4 ? 5 : 11);
}

struct OverPairs {
  static std::int64_t items(const Problem& problem) {
    return std::int64_t{problem.mixture.size()} * problem.mixture.size();
  }
};

template <>
struct Case<kernels::LogDensity> : OverRows {
  static constexpr const char* name = "LogDensity";
  static int multiplications(const auto& args) { return density_multiplications(args); }
  template <class T>
  static kernels::LogDensity<T> args(Workload<T>& work) {
    return {work.rows(), work.terms(), work.allocate(work.rows().count)};
  }
  template <class T>
  static double mean_log_density(kernels::Device& device, const kernels::LogDensity<T>& args) {
    std::vector<T> values(args.rows.count);
    device.copy_out(values.data(), args.out, values.size() * sizeof(T));
    return std::accumulate(values.begin(), values.end(), 0.0) / values.size();
  }
};

template <>
struct Case<kernels::BestTerm> : OverRows {
  static constexpr const char* name = "BestTerm";
  static int multiplications(const auto& args) { return distance_multiplications(args); }
  template <class T>
  static kernels::BestTerm<T> args(Workload<T>& work) {
    const std::int64_t count = work.rows().count;
    return {work.rows(), work.terms(), work.allocate(count), work.allocate(count)};
  }
};

template <>
struct Case<kernels::Moments> : OverRows {
  static constexpr const char* name = "Moments";
  static int multiplications(const auto& args) {
    return density_multiplications(args) + kernels::field_count(args.rows.dimension, false);
  }
  template <class T>
  static kernels::Moments<T> args(Workload<T>& work) {
    return {work.rows(), work.terms(), 1, true, work.sums()};
  }
  template <class T>
  static double mean_log_density(kernels::Device& device, const kernels::Moments<T>& args) {
    const int fields = kernels::field_count(args.rows.dimension, args.terms.diagonal);
    double log_likelihood = 0;
    device.copy_out(&log_likelihood, args.out + args.terms.count * fields, sizeof(double));
    // The weights are equal, and their sum is one but for rounding to T.
    return log_likelihood / (args.rows.count * double{T(1.0 / args.rows.count)});
  }
};

template <>
struct Case<kernels::RowGaps> : OverRows {
  static constexpr const char* name = "RowGaps";
  static int multiplications(const auto& args) { return density_multiplications(args); }
  template <class T>
  static kernels::RowGaps<T> args(Workload<T>& work) {
    return {work.rows(), work.unit_terms(), work.sums()};
  }
};

/// With no bound on the distances, which is the slower of its two paths.
template <>
struct Case<kernels::PointGaps> : OverRows {
  static constexpr const char* name = "PointGaps";
  template <class T>
  static kernels::PointGaps<T> args(Workload<T>& work) {
    return {work.rows(), work.means(), work.components(), std::numeric_limits<T>::max(),
            work.sums()};
  }
};

template <>
struct Case<kernels::PairMatrix> : OverPairs {
  static constexpr const char* name = "PairMatrix";
  template <class T>
  static kernels::PairMatrix<T> args(Workload<T>& work) {
    const kernels::Gaussians<T> all = work.gaussians();
    T* out = work.allocate(all.count * kernels::padded(all.count));
    return {all, all, 0, all.count, work.widths(), T(0), out};
  }
};

template <>
struct Case<kernels::RoundPairs> : OverPairs {
  static constexpr const char* name = "RoundPairs";
  template <class T>
  static kernels::RoundPairs<T> args(Workload<T>& work) {
    const kernels::Rows<T> means = work.means();
    const T* nodes = work.upload(Eigen::Vector3d(-1, 0.5, 1).replicate(1, 6));
    return {
        means, work.components(), nodes, 6, true, work.allocate(work.components() * means.count)};
  }
};

template <>
struct Case<kernels::PairGradient> : OverPairs {
  static constexpr const char* name = "PairGradient";
  template <class T>
  static kernels::PairGradient<T> args(Workload<T>& work) {
    return {work.gaussians(), work.widths(), work.sums()};
  }
};

template <>
struct Case<kernels::Sample> {
  static constexpr const char* name = "Sample";
  static std::int64_t items(const Problem& problem) { return problem.rows; }
  template <class T>
  static kernels::Sample<T> args(Workload<T>& work) {
    return work.sample(work.allocate(work.rows().count * work.dimension()));
  }
};

/// All coordinates but the last are given.
template <>
struct Case<kernels::ConditionalDensity> : OverRows {
  static constexpr const char* name = "ConditionalDensity";
  template <class T>
  static kernels::ConditionalDensity<T> args(Workload<T>& work) {
    return {work.rows(), work.terms(), work.dimension() - 1,
            work.upload(Eigen::VectorXd::Zero(work.components())),
            work.allocate(work.rows().count)};
  }
};

/// These take room for each row and term, and so see only the first rows.
struct OverSomeRows {
  static std::int64_t count(std::int64_t rows, int terms) {
    return std::min(rows, kernels::padded((1 << 22) / terms + 1));
  }
  static std::int64_t items(const Problem& problem) {
    return count(problem.rows, problem.mixture.size()) * problem.mixture.size();
  }
  template <class T>
  static kernels::Rows<T> rows(Workload<T>& work) {
    const std::int64_t some = count(work.rows().count, work.components());
    kernels::Sample<T> draws = work.sample(work.allocate(some * work.dimension()));
    draws.count = some;
    work.device().run(draws);
    return {draws.out, nullptr, some, work.dimension()};
  }
  template <class T>
  static T* room(Workload<T>& work, const kernels::Rows<T>& some) {
    return work.allocate(some.count * work.components() * kernels::room_fields);
  }
};

template <>
struct Case<kernels::Slice> : OverSomeRows {
  static constexpr const char* name = "Slice";
  template <class T>
  static kernels::Slice<T> args(Workload<T>& work) {
    kernels::Rows<T> inputs = rows(work);
    --inputs.dimension;
    return {inputs, work.terms(), room(work, inputs),
            work.allocate(kernels::slice_fields * inputs.count)};
  }
};

template <>
struct Case<kernels::SliceValues> : OverSomeRows {
  static constexpr const char* name = "SliceValues";
  template <class T>
  static kernels::SliceValues<T> args(Workload<T>& work) {
    const kernels::Slice<T> slice = Case<kernels::Slice>::args(work);
    work.device().run(slice);
    return {slice, 1, slice.rows.values + slice.rows.dimension * slice.rows.count,
            work.allocate(kernels::line_fields * slice.rows.count)};
  }
};

template <>
struct Case<kernels::PickTerm> : OverSomeRows {
  static constexpr const char* name = "PickTerm";
  template <class T>
  static kernels::PickTerm<T> args(Workload<T>& work) {
    const kernels::Rows<T> some = rows(work);
    return {some, work.terms(), work.upload(Eigen::VectorXd::Constant(some.count, 0.5)),
            room(work, some), work.allocate(some.count)};
  }
};

template std::vector<KernelCase> family_cases<kernels::DensityKernels>();

}  // namespace credent::bench
