#pragma once

#include <Eigen/Core>
#include <memory>
#include <vector>

#include "credent/filter/kalman.hpp"
#include "credent/kernels/context.hpp"

namespace credent {

/// Independent square-root Kalman filters in float64, one in each vector lane or GPU thread. Their
/// beliefs stay on the context's device, and no step allocates. Arrays have one row per filter. A
/// filter that overflows ceases to be finite and leaves the others alone.
class KalmanBatch {
 public:
  using Rows = Eigen::Ref<const Eigen::MatrixXd>;

  /// One filter for each prior. `models` has one for each too, all with the same sizes and angles,
  /// or one for all. `context` must outlive the batch. Throws InvalidArgument as `KalmanFilter`
  /// does, naming the filter, and for more than 16 states or measured entries.
  KalmanBatch(Context& context, const std::vector<LinearModel>& models,
              const std::vector<Estimate>& priors, const KalmanOptions& options = {});
  KalmanBatch(KalmanBatch&& other) noexcept;
  KalmanBatch& operator=(KalmanBatch&& other) noexcept;
  ~KalmanBatch();

  [[nodiscard]] Eigen::Index size() const;

  /// `controls` has a column for each control, or is empty for zeros.
  void predict(const Rows& controls = Eigen::MatrixXd());
  /// `measured` has m columns, with NaN for missing entries.
  void update(const Rows& measured);
  /// T updates with a prediction between each two, as `kalman_filter` does, and with the beliefs
  /// in registers meanwhile. The columns of `measured`, of `controls` unless it is empty, and of
  /// the returned means are those of each step in turn.
  [[nodiscard]] Eigen::MatrixXd run(const Rows& measured, const Rows& controls = Eigen::MatrixXd());

  /// Starts one filter afresh.
  void reset(Eigen::Index filter, const Estimate& prior);

  [[nodiscard]] Eigen::MatrixXd means() const;
  [[nodiscard]] std::vector<Estimate> estimates() const;
  /// The sums over all updates so far.
  [[nodiscard]] Eigen::VectorXd log_likelihoods() const;
  /// Of the last update's measurements from their predictions, whether or not the gate kept them.
  [[nodiscard]] Eigen::VectorXd squared_distances() const;
  /// How many measurements so far lay outside the gate, or were infinitely unlikely.
  [[nodiscard]] Eigen::VectorX<Eigen::Index> rejected() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace credent
