#include "credent/filter/kalman.hpp"

#include <algorithm>
#include <limits>
#include <span>
#include <utility>
#include <vector>

#include "credent/core/error.hpp"
#include "host/filter/linear_model.hpp"
#include "host/filter/steady_steps.hpp"
#include "host/filter/step_checks.hpp"
#include "host/io/memory.hpp"

namespace credent {
namespace {

using kernels::square_root::wrapped_if;

/// What the filter and the passes over whole arrays share.
struct LinearRun {
  LinearRun(const LinearModel& given, const Estimate& prior, const KalmanOptions& options)
      : model(given),
        belief(factored_prior(prior, model.states, model.transition.outputs.angles)),
        gate(options.gate, model.measured()),
        predictions(model.states, 0),
        updates(model.states, model.measured(), 0) {
    innovation.residual = innovation.deviation = Eigen::VectorXd::Zero(model.measured());
  }

  /// `control` has one entry for each control, or none.
  template <class Control>
  void add_control(const Control& control, int states, double* mean) const {
    for (int k = 0; k < control.size(); ++k) {
      for (int i = 0; i < states; ++i) mean[i] += control[k] * model.control(i, k);
    }
  }

  template <class Control>
  const Linearisation& next(const Control& control) {
    model.transition.near(belief);
    add_control(control, model.states, model.transition.outputs.mean.data());
    return model.transition.outputs;
  }

  template <class Control>
  void predict(const Control& control) {
    if (predictions.holds_at(belief.factor)) {
      Eigen::VectorXd& mean = model.transition.at(belief.mean);
      add_control(control, model.states, mean.data());
      if (predictions.repeat(mean, belief)) return;
    }
    if (predictions.predict(next(control), belief)) return;
    throw InvalidArgument("the predicted state overflows: the transition is unstable");
  }

  /// Returns whether the covariance was steady.
  bool update(const double* values) {
    const std::span measured(values, model.measured());
    const bool steady =
        updates.holds_at(belief.factor) &&
        updates.repeat(model.observation.at(belief.mean), measured, gate, belief, innovation);
    if (!steady) updates.update(model.observation.near(belief), measured, gate, belief, innovation);
    log_likelihood += innovation.log_likelihood;
    return steady;
  }

  FactoredModel model;
  FactoredGaussian belief;
  Gate gate;
  SteadyPrediction predictions;
  SteadyUpdate updates;
  Innovation innovation;
  double log_likelihood = 0;
};

/// Filters a whole array, and may smooth it.
class ArrayPass {
 public:
  ArrayPass(LinearRun run, const Eigen::Ref<const Eigen::MatrixXd>& measured,
            const Eigen::MatrixXd& controls, bool smooths)
      : run_(std::move(run)),
        measured_(measured),
        steps_(measured.rows()),
        no_controls_(steps_, 0),
        controls_(controls.size() > 0 ? controls : no_controls_),
        smooths_(smooths) {
    const int n = run_.model.states;
    check_size("each row of measurements", measured.cols(), run_.model.measured());
    if (controls.size() > 0) {
      check_matrix("the array of controls", controls, steps_, run_.model.controls());
    }
    track_ = {Eigen::MatrixXd(steps_, n), Eigen::MatrixXd(n, steps_ * n),
              std::vector(steps_, UpdateOutcome::used), Eigen::VectorXd(steps_)};
    io::prefer_huge_pages(track_.means.data(), track_.means.size());
    io::prefer_huge_pages(track_.covariances.data(), track_.covariances.size());
    io::prefer_huge_pages(track_.squared_distances.data(), steps_);
  }

  KalmanTrack take() {
    filter();
    if (smooths_) smooth();
    track_.log_likelihood = run_.log_likelihood;
    return std::move(track_);
  }

 private:
  [[nodiscard]] auto matrix_at(Eigen::Index t) {
    return track_.covariances.middleCols(t * run_.model.states, run_.model.states);
  }
  void put_mean(Eigen::Index t, int states, const double* mean) {
    for (int i = 0; i < states; ++i) track_.means(t, i) = mean[i];
  }
  void get_mean(Eigen::Index t, int states, double* mean) const {
    for (int i = 0; i < states; ++i) mean[i] = track_.means(t, i);
  }
  void copy_matrix(Eigen::Index from, Eigen::Index to, int states) {
    double* all = track_.covariances.data();
    std::copy_n(all + from * states * states, states * states, all + to * states * states);
  }

  void filter() {
    const int n = run_.model.states;
    const int m = run_.model.measured();
    for (Eigen::Index t = 0; t < steps_; ++t) {
      if (t > 0) run_.predict(controls_.row(t - 1));
      double row[max_sensor_outputs];
      for (int i = 0; i < m; ++i) row[i] = measured_(t, i);
      const bool steady = run_.update(row);
      track_.outcomes[t] = run_.innovation.outcome;
      track_.squared_distances[t] = run_.innovation.squared_distance;
      put_mean(t, n, run_.belief.mean.data());
      // The backward pass needs the factors, which wait where their covariances will go.
      if (smooths_) {
        std::copy_n(run_.belief.factor.data(), n * n, matrix_at(t).data());
      } else {
        covariance_of(run_.belief.factor, matrix_at(t));
      }
      if (!steady || !run_.predictions.holds_at(run_.belief.factor) ||
          !run_.updates.holds_at(run_.predictions.result())) {
        continue;
      }
      const Eigen::Index first = t;
      kernels::square_root::with_sizes<AnyStepSizes>(
          n, m, [&](auto sizes) { t = filter_steadily(sizes, first); });
      if (smooths_) stretches_.emplace_back(first, t);
    }
  }

  /// Goes on after row `first` for as long as its covariance holds, and returns the last row taken.
  template <class S>
  Eigen::Index filter_steadily(S sizes, Eigen::Index first) {
    const int n = sizes.states();
    const int m = sizes.outputs();
    const double limit = std::min(run_.gate.limit(m), std::numeric_limits<double>::max());
    const AngleMask angles = run_.belief.angles;
    double mean[S::most_states];
    get_mean(first, n, mean);
    double total = run_.log_likelihood;
    Eigen::Index t = first + 1;
    for (; t < steps_; ++t) {
      double next[S::most_states], shift[S::most_states];
      double row[S::most_outputs], expected[S::most_outputs], residual[S::most_outputs];
      times_vector<S>(n, n, run_.model.transition.matrix.data(), mean, next);
      run_.add_control(controls_.row(t - 1), n, next);
      for (int i = 0; i < n; ++i) next[i] = wrapped_if(angles, i, next[i]);
      times_vector<S>(m, n, run_.model.observation.matrix.data(), next, expected);
      for (int i = 0; i < m; ++i) row[i] = measured_(t, i);
      // A state that overflows makes this NaN.
      const double distance = run_.updates.correct(sizes, expected, row, residual, shift);
      if (!(distance <= limit)) break;
      for (int i = 0; i < n; ++i) mean[i] = wrapped_if(angles, i, next[i] + shift[i]);
      total += run_.updates.log_likelihood(distance);
      track_.squared_distances[t] = distance;
      put_mean(t, n, mean);
      if (!smooths_) copy_matrix(first, t, n);
    }
    run_.log_likelihood = total;
    get_mean(t - 1, n, run_.belief.mean.data());
    return t - 1;
  }

  void smooth() {
    const int n = run_.model.states;
    FactoredGaussian later = run_.belief;
    SteadySmoothing steady(n);
    for (Eigen::Index t = steps_ - 1, last_source = -1; t >= 0; --t) {
      while (!stretches_.empty() && stretches_.back().first > t) stretches_.pop_back();
      const bool shares = !stretches_.empty() && t <= stretches_.back().second;
      const Eigen::Index source = shares ? stretches_.back().first : t;
      if (source != std::exchange(last_source, source)) steady.forget();
      get_mean(t, n, run_.belief.mean.data());
      std::copy_n(matrix_at(source).data(), n * n, run_.belief.factor.data());
      if (t < steps_ - 1) steady.smooth(run_.next(controls_.row(t)), later, run_.belief);
      put_mean(t, n, run_.belief.mean.data());
      covariance_of(run_.belief.factor, matrix_at(t));
      std::swap(run_.belief, later);
      if (!steady.holds_at(later.factor)) continue;
      t = with_square_sizes(n,
                            [&](auto sizes) { return smooth_steadily(sizes, steady, t, source); });
      get_mean(t, n, later.mean.data());
    }
  }

  /// Goes back from row `last` to `first` with its covariance, and returns the last row taken.
  template <class S>
  Eigen::Index smooth_steadily(S sizes, const SteadySmoothing& steady, Eigen::Index last,
                               Eigen::Index first) {
    const int n = sizes.states();
    double later[S::most_states], mean[S::most_states], next[S::most_states];
    get_mean(last, n, later);
    for (Eigen::Index t = last - 1; t >= first; --t) {
      get_mean(t, n, mean);
      times_vector<S>(n, n, run_.model.transition.matrix.data(), mean, next);
      run_.add_control(controls_.row(t), n, next);
      if (!steady.repeat(sizes, run_.belief.angles, next, later, mean)) return t + 1;
      put_mean(t, n, mean);
      copy_matrix(last, t, n);
      for (int i = 0; i < n; ++i) later[i] = mean[i];
    }
    return first;
  }

  LinearRun run_;
  const Eigen::Ref<const Eigen::MatrixXd>& measured_;
  Eigen::Index steps_;
  Eigen::MatrixXd no_controls_;
  const Eigen::MatrixXd& controls_;
  bool smooths_;
  KalmanTrack track_;
  /// The first and last of rows with one factor, which only the first holds.
  std::vector<std::pair<Eigen::Index, Eigen::Index>> stretches_;
};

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
  state_->run.predictions.forget();
}

void KalmanFilter::set_observation(const Matrix& observation, const Matrix& covariance,
                                   const std::vector<int>& angles) {
  LinearRun& run = state_->run;
  const int before = run.model.measured();
  run.model.set_observation(observation, covariance, angles);
  run.updates.forget();
  if (run.model.measured() != before) run.updates = {run.model.states, run.model.measured(), 0};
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
  return ArrayPass({model, prior, options}, measured, controls, false).take();
}

KalmanTrack kalman_smooth(const LinearModel& model, const Estimate& prior,
                          const Eigen::Ref<const Eigen::MatrixXd>& measured,
                          const KalmanOptions& options, const Eigen::MatrixXd& controls) {
  return ArrayPass({model, prior, options}, measured, controls, true).take();
}

}  // namespace credent
