#pragma once

#include <Eigen/Core>
#include <optional>

#include "credent/reduce/optimal_sample.hpp"
#include "host/reduce/strata.hpp"
#include "host/reduce/weak_fit.hpp"

namespace credent {

/// The directions in which a covariance P is not zero: the principal axes of its correlation
/// matrix, the longest first.
struct PrincipalAxes {
  explicit PrincipalAxes(const Eigen::MatrixXd& covariance);

  /// d × r, with `root` · `root`ᵀ = P.
  Eigen::MatrixXd root;
  /// r × d, with `whitening` · `root` = I.
  Eigen::MatrixXd whitening;
};

/// What optimal samples of one source have in common, whatever their size. It keeps references to
/// the context and the options.
class Sampler {
 public:
  Sampler(Context& context, const Distribution& source, const OptimalSampleOptions& options);

  /// The fewest points that have the source's covariance.
  [[nodiscard]] int spanning_count() const { return static_cast<int>(axes_.root.cols()) + 1; }

  /// The problem for `count` points, unless their best places are known.
  [[nodiscard]] std::optional<WeakFit> start(int count) const;
  /// From what `start` gave, once it has run.
  [[nodiscard]] OptimalSample finish(int count, const std::optional<WeakFit>& fit) const;

 private:
  [[nodiscard]] bool keeps_source(int count) const;
  [[nodiscard]] Eigen::MatrixXd whitened(const Eigen::MatrixXd& points) const;

  Context& context_;
  const OptimalSampleOptions& options_;
  Eigen::VectorXd mean_;
  Eigen::MatrixXd covariance_;
  PrincipalAxes axes_;
  WeakFrame frame_;
  /// The particles that have weight, or picks from very many; or the components that have weight.
  Distribution target_;
};

}  // namespace credent
