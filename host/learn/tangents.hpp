#pragma once

// Conditional mixtures made of tangents to a Gaussian process, for smooth outputs with little
// noise.

#include "host/learn/gaussian_process.hpp"
#include "host/learn/sample.hpp"

namespace credent {

/// The kernel of highest marginal likelihood on at most `most_rows` of the rows, from `start` or,
/// without one, from both a short and a long length.
[[nodiscard]] ProcessKernel learn_kernel(const Sample& sample, int most_rows,
                                         const std::optional<ProcessKernel>& start,
                                         std::uint64_t seed);

/// The `curve_tangents` of that process on at most `most_rows` of the rows, which have one input.
[[nodiscard]] GaussianMixture tangents_between_rows(const Sample& sample, int most_rows,
                                                    const ProcessKernel& kernel, int most,
                                                    std::uint64_t seed);

class Tangents {
 public:
  /// Fits the process to at most `most_rows` of the rows.
  Tangents(const Sample& sample, int most_rows, const ProcessKernel& kernel, std::uint64_t seed);

  /// Each new tangent touches the process where the earlier ones miss it most, until they are
  /// well within the noise or there are `most`. So they crowd where it curves. A gate's deviation
  /// is `width` times the typical distance between them.
  [[nodiscard]] GaussianMixture mixture(int most, double width) const;

  /// The share of the outputs' variance about their linear trend that the process predicts.
  [[nodiscard]] double explained() const {
    return 1 - residuals_.squaredNorm() / process_.output_squares();
  }
  /// What the process itself scores on a new row, in the data's units.
  [[nodiscard]] double left_out_nll() const;

  /// `count` rows that the process imagines. Each takes its inputs from two points, with some
  /// jitter, and its noise from a third. A mixture fitted to them bends with the process in many
  /// dimensions, where the points are too few for tangents.
  [[nodiscard]] Sample imagine(Eigen::Index count, std::uint64_t seed) const;

 private:
  /// Takes the scaled inputs to the frame's.
  [[nodiscard]] Eigen::MatrixXd to_frame() const;
  /// The process's mean at every point minus the tangent at point `centre`.
  [[nodiscard]] Eigen::MatrixXd misses(Eigen::Index centre) const;
  [[nodiscard]] Eigen::VectorXd squared_distances(Eigen::Index centre) const;
  [[nodiscard]] std::vector<Eigen::Index> choose_centres(int most) const;

  Context& context_;
  const Frame& frame_;
  GaussianProcess process_;
  Eigen::VectorXd lengths_;
  /// The points, in units of the kernel's lengths.
  Eigen::MatrixXd inputs_;
  Eigen::MatrixXd means_;
  /// Per output.
  std::vector<Eigen::MatrixXd> slopes_;
  Eigen::MatrixXd residuals_;
};

}  // namespace credent
