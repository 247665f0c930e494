#include "credent/filter/kalman.hpp"

#include <utility>

#include "credent/core/error.hpp"
#include "host/filter/linear_model.hpp"
#include "host/filter/step_checks.hpp"

namespace credent {
namespace {

/// What the filter and the passes over whole arrays share.
struct LinearRun {
  LinearRun(const LinearModel& given, const Estimate& prior, const KalmanOptions& options)
      : model(given),
        belief(factored_prior(prior, model.states, model.transition.outputs.angles)),
        gate(options.gate, model.measured()) {
    innovation.residual = innovation.deviation = Eigen::VectorXd::Zero(model.measured());
  }

  /// `control` has one entry for each control, or none.
  template <class Control>
  const Linearisation& next(const Control& control) {
    model.transition.near(belief);
    Linearisation& outputs = model.transition.outputs;
    for (int k = 0; k < control.size(); ++k) outputs.mean += control[k] * model.control.col(k);
    return outputs;
  }

  template <class Control>
  void predict(const Control& control) {
    if (predict_gaussian(next(control), belief)) return;
    throw InvalidArgument("the predicted state overflows: the transition is unstable");
  }

  void update(const double* measured) {
    update_gaussian(model.observation.near(belief), {measured, measured + model.measured()}, gate,
                    belief, innovation);
    log_likelihood += innovation.log_likelihood;
  }

  FactoredModel model;
  FactoredGaussian belief;
  Gate gate;
  Innovation innovation;
  double log_likelihood = 0;
};

KalmanTrack run_over_rows(LinearRun run, const Eigen::Ref<const Eigen::MatrixXd>& measured,
                          const Eigen::MatrixXd& given_controls, bool smooth) {
  const Eigen::Index steps = measured.rows();
  const int n = run.model.states;
  check_size("each row of measurements", measured.cols(), run.model.measured());
  const bool controlled = given_controls.size() > 0;
  if (controlled)
    check_matrix("the array of controls", given_controls, steps, run.model.controls());
  const Eigen::MatrixXd no_controls(steps, 0);
  const Eigen::MatrixXd& controls = controlled ? given_controls : no_controls;

  KalmanTrack track{Eigen::MatrixXd(steps, n), Eigen::MatrixXd(n, steps * n),
                    std::vector<UpdateOutcome>(steps), Eigen::VectorXd(steps)};
  const auto matrix_at = [&](Eigen::Index t) { return track.covariances.middleCols(t * n, n); };
  Eigen::VectorXd row(measured.cols());
  for (Eigen::Index t = 0; t < steps; ++t) {
    if (t > 0) run.predict(controls.row(t - 1));
    row = measured.row(t);
    run.update(row.data());
    track.outcomes[t] = run.innovation.outcome;
    track.squared_distances[t] = run.innovation.squared_distance;
    track.means.row(t) = run.belief.mean;
    // The backward pass needs the factors, which wait where their covariances will go.
    if (smooth) {
      matrix_at(t) = run.belief.factor;
    } else {
      covariance_of(run.belief.factor, matrix_at(t));
    }
  }
  track.log_likelihood = run.log_likelihood;

  FactoredGaussian later = run.belief;
  for (Eigen::Index t = steps - 1; smooth && t >= 0; --t) {
    run.belief.mean = track.means.row(t);
    run.belief.factor = matrix_at(t);
    if (t < steps - 1) smooth_gaussian(run.next(controls.row(t)), later, run.belief);
    track.means.row(t) = run.belief.mean;
    covariance_of(run.belief.factor, matrix_at(t));
    std::swap(run.belief, later);
  }
  return track;
}

}  // namespace

struct KalmanFilter::State {
  LinearRun run;
  Estimate estimate;
};

KalmanFilter::KalmanFilter(const LinearModel& model, const Estimate& prior,
                           const KalmanOptions& options)
    : state_(std::make_unique<State>(State{{model, prior, options}, prior})) {}
KalmanFilter::KalmanFilter(const KalmanFilter& other)
    : state_(std::make_unique<State>(*other.state_)) {}
KalmanFilter::KalmanFilter(KalmanFilter&& other) noexcept = default;
KalmanFilter& KalmanFilter::operator=(KalmanFilter other) noexcept {
  std::swap(state_, other.state_);
  return *this;
}
KalmanFilter::~KalmanFilter() = default;

void KalmanFilter::predict(const Vector& control) {
  LinearRun& run = state_->run;
  if (control.size() > 0) check_matrix("the control", control, run.model.controls(), 1);
  run.predict(control);
}

const Innovation& KalmanFilter::update(const Vector& measured) {
  LinearRun& run = state_->run;
  check_size("the measurement", measured.size(), run.model.measured());
  run.update(measured.data());
  return run.innovation;
}

void KalmanFilter::set_transition(const Matrix& transition, const Matrix& covariance) {
  state_->run.model.set_transition(transition, covariance);
}

void KalmanFilter::set_observation(const Matrix& observation, const Matrix& covariance,
                                   const std::vector<int>& angles) {
  LinearRun& run = state_->run;
  run.model.set_observation(observation, covariance, angles);
  run.gate.extend(run.model.measured());
}

const Eigen::VectorXd& KalmanFilter::mean() const { return state_->run.belief.mean; }
const Eigen::MatrixXd& KalmanFilter::covariance_factor() const { return state_->run.belief.factor; }
double KalmanFilter::log_likelihood() const { return state_->run.log_likelihood; }

const Estimate& KalmanFilter::estimate() {
  estimate_of(state_->run.belief, state_->estimate);
  return state_->estimate;
}

KalmanTrack kalman_filter(const LinearModel& model, const Estimate& prior,
                          const Eigen::Ref<const Eigen::MatrixXd>& measured,
                          const KalmanOptions& options, const Eigen::MatrixXd& controls) {
  return run_over_rows({model, prior, options}, measured, controls, false);
}

KalmanTrack kalman_smooth(const LinearModel& model, const Estimate& prior,
                          const Eigen::Ref<const Eigen::MatrixXd>& measured,
                          const KalmanOptions& options, const Eigen::MatrixXd& controls) {
  return run_over_rows({model, prior, options}, measured, controls, true);
}

}  // namespace credent
