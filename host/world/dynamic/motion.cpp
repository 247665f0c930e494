#include "host/world/dynamic/motion.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

namespace credent::dynamic {
namespace {

using Eigen::Matrix3d;
using Eigen::Vector3d;

/// An entity that is not mobile is looked for no farther than it gets in this many seconds.
constexpr double onset_seconds = 0.25;
/// Below this probability, motion is left out of what is reported.
constexpr double noticed_motion = 0.1;
constexpr double least_variance = 1e-18;

void add_variance(Matrix3d& covariance, double variance, int dimension) {
  for (int i = 0; i < dimension; ++i) covariance(i, i) += variance;
}

Matrix3d symmetric_part(const Matrix3d& matrix) { return 0.5 * (matrix + matrix.transpose()); }

/// L D Lᵀ of a covariance, whose unused axes count as of variance one. A pivot that rounding has
/// spoilt is raised.
struct Pivots {
  Pivots(const Matrix3d& a, int dimension) {
    d[0] = pivot(a(0, 0), a(0, 0));
    inverse[0] = 1 / d[0];
    if (dimension < 2) return;
    l10 = a(1, 0) * inverse[0];
    d[1] = pivot(a(1, 1) - l10 * a(1, 0), a(1, 1));
    inverse[1] = 1 / d[1];
    if (dimension < 3) return;
    l20 = a(2, 0) * inverse[0];
    const double reduced = a(2, 1) - l20 * a(1, 0);
    l21 = reduced * inverse[1];
    d[2] = pivot(a(2, 2) - l20 * a(2, 0) - l21 * reduced, a(2, 2));
    inverse[2] = 1 / d[2];
  }

  double pivot(double value, double diagonal) {
    const double least = std::max(1e-9 * diagonal, least_variance);
    if (value >= least) return value;
    sound = false;
    return least;
  }

  std::array<double, 3> d = {1, 1, 1};
  std::array<double, 3> inverse = {1, 1, 1};
  double l10 = 0;
  double l20 = 0;
  double l21 = 0;
  bool sound = true;
};

void make_sound(Matrix3d& covariance, int dimension) {
  double extra = std::max(1e-8 * covariance.diagonal().maxCoeff(), 2 * least_variance);
  for (int tries = 0; tries < 40 && !Pivots(covariance, dimension).sound; ++tries, extra *= 4) {
    add_variance(covariance, extra, dimension);
  }
}

/// The moments of a mixture in which `other` has `share`.
void blend_moments(Gaussian3& into, const Gaussian3& other, double share) {
  const Vector3d step = other.mean - into.mean;
  into.mean += share * step;
  into.covariance = (1 - share) * into.covariance + share * other.covariance +
                    share * (1 - share) * step * step.transpose();
}

/// As P S⁻¹ R, which stays accurate where one of the two is far the smaller.
void multiply_by(Gaussian3& belief, const Gaussian3& observed, const Misfit& misfit) {
  belief.mean += belief.covariance * misfit.pull;
  belief.covariance = symmetric_part(belief.covariance * misfit.precision * observed.covariance);
}

Misfit misfit_between(const Gaussian3& belief, const Gaussian3& observed, int dimension) {
  return {observed.mean - belief.mean, belief.covariance + observed.covariance, dimension};
}

}  // namespace

MotionModel MotionModel::as_mobile() const {
  MotionModel model = *this;
  model.mobile = true;
  model.start_rate = std::max(start_rate, 1.0);
  return model;
}

Gaussian3 Gaussian3::of(const Belief& belief) {
  const int n = belief.dimension();
  Gaussian3 moments;
  if (belief.kind() == BeliefKind::gaussian) {
    moments.mean.head(n) = belief.mean(0);
    moments.covariance.topLeftCorner(n, n) = belief.covariance(0);
  } else {
    moments.mean.head(n) = belief.mean();
    moments.covariance.topLeftCorner(n, n) = belief.covariance();
  }
  make_sound(moments.covariance, n);
  return moments;
}

Belief Gaussian3::belief(int dimension) const {
  Matrix3d sound = symmetric_part(covariance);
  make_sound(sound, dimension);
  return Belief::gaussian(mean.head(dimension), sound.topLeftCorner(dimension, dimension));
}

Misfit::Misfit(const Vector3d& difference, const Matrix3d& covariance, int dimension) {
  constexpr double turn = 2 * std::numbers::pi;
  constexpr std::array<double, 4> per_volume = {1, 1 / turn, 1 / (turn * turn),
                                                1 / (turn * turn * turn)};
  const Pivots factors(covariance, dimension);
  // The rows of L⁻¹ are (1, 0, 0), (a, 1, 0) and (b, c, 1).
  const double a = -factors.l10;
  const double b = factors.l10 * factors.l21 - factors.l20;
  const double c = -factors.l21;
  const auto [w0, w1, w2] = factors.inverse;
  precision(0, 0) = w0 + a * a * w1 + b * b * w2;
  precision(1, 1) = w1 + c * c * w2;
  precision(2, 2) = w2;
  precision(1, 0) = precision(0, 1) = a * w1 + b * c * w2;
  precision(2, 0) = precision(0, 2) = b * w2;
  precision(2, 1) = precision(1, 2) = c * w2;
  const double x = difference.x();
  const double y = a * x + difference.y();
  const double z = b * x + c * difference.y() + difference.z();
  pull = {w0 * x + a * w1 * y + b * w2 * z, w1 * y + c * w2 * z, w2 * z};
  squared = w0 * x * x + w1 * y * y + w2 * z * z;
  peak = std::sqrt(per_volume[dimension] * w0 * w1 * w2);
}

double Misfit::density() const { return peak * std::exp(-0.5 * squared); }

void Motion::Course::advance(double seconds, double acceleration, int dimension) {
  const double gained = acceleration * acceleration * seconds;
  position.mean += seconds * velocity.mean;
  position.covariance += seconds * (cross + cross.transpose() + seconds * velocity.covariance);
  cross += seconds * velocity.covariance;
  add_variance(position.covariance, gained * seconds * seconds / 3, dimension);
  add_variance(cross, gained * seconds / 2, dimension);
  add_variance(velocity.covariance, gained, dimension);
}

Misfit Motion::Course::misfit(const Gaussian3& observed, double lag, int dimension) const {
  if (lag == 0) return misfit_between(position, observed, dimension);
  const Matrix3d then =
      position.covariance - lag * (cross + cross.transpose() - lag * velocity.covariance);
  return {observed.mean - position.mean + lag * velocity.mean, then + observed.covariance,
          dimension};
}

void Motion::Course::correct(const Gaussian3& observed, double lag, int dimension) {
  const Misfit fit = misfit(observed, lag, dimension);
  const Matrix3d with_velocity = cross.transpose() - lag * velocity.covariance;
  const Matrix3d gain = with_velocity * fit.precision;
  if (lag == 0) {
    cross = observed.covariance * gain.transpose();
    multiply_by(position, observed, fit);
  } else {
    const Matrix3d with_position = position.covariance - lag * cross;
    position.mean += with_position * fit.pull;
    position.covariance -=
        symmetric_part(with_position * fit.precision * with_position.transpose());
    cross -= with_position * gain.transpose();
    make_sound(position.covariance, dimension);
  }
  velocity.mean += with_velocity * fit.pull;
  velocity.covariance -= symmetric_part(gain * with_velocity.transpose());
  make_sound(velocity.covariance, dimension);
}

void Motion::Course::correct_velocity(const Gaussian3& observed, int dimension) {
  Course swapped{velocity, position, cross.transpose()};
  swapped.correct(observed, 0, dimension);
  *this = {swapped.velocity, swapped.position, swapped.cross.transpose()};
}

void Motion::Course::blend(const Course& other, double share) {
  cross = (1 - share) * cross + share * other.cross +
          share * (1 - share) * (other.position.mean - position.mean) *
              (other.velocity.mean - velocity.mean).transpose();
  blend_moments(position, other.position, share);
  blend_moments(velocity, other.velocity, share);
}

/// What the entity may have done until a fix, and how well each explains it.
struct Motion::Forecast {
  Gaussian3 stayed;
  Course started;
  Course went_on;
  /// For `went_on`: how late the fix is, and the fix with the noise of the motion since.
  double lag = 0;
  Gaussian3 observed;
  FixDensity density;
};

Motion::Forecast Motion::forecast(const Fix& fix, const MotionModel& model) const {
  const double elapsed = std::max(fix.time - time_, 0.0);
  Forecast ahead{.stayed = rest_, .lag = std::max(time_ - fix.time, 0.0), .observed = fix.position};
  const bool followed = elapsed + ahead.lag <= model.horizon;
  // Two neighbours that were taken for one step of a mover must not lead it along their whole row.
  const bool credible = model.mobile || under_way() || fix.in_scan || fix.has_velocity ||
                        (fix.position.mean - last_fix_).norm() <= model.unprompted_step();
  const bool far_reaching = fix.certain || (followed && roams(model) && credible);

  double start = 0;
  if (elapsed > 0 && model.start_rate > 0) {
    start = -std::expm1(-model.start_rate * std::min(elapsed, 1.0));
    // Little is known of what was seen once, and nothing speaks for a twin of what has a name.
    if ((first_ && fix.in_scan) || fix.certain) start = std::max(start, 0.05);
  }
  const bool may_go_on = moving_ > 0 && (followed || (fix.certain && ahead.lag == 0));
  const double going = may_go_on ? moving_ * std::exp(-model.stop_rate * elapsed) : 0;
  const double stopped = moving_ - going;
  const double resting = (1 - moving_) * (1 - start) + stopped;
  if (stopped > 0) blend_moments(ahead.stayed, course_.position, stopped / resting);
  add_variance(ahead.stayed.covariance, model.drift * elapsed, dimension_);

  const auto of_velocity = [&](const Gaussian3& velocity) {
    if (!fix.has_velocity) return 1.0;
    // Against an entity of which nothing is known.
    Gaussian3 unknown;
    add_variance(unknown.covariance, model.speed * model.speed + fix.velocity.mean.squaredNorm(),
                 dimension_);
    return 0.01 + misfit_between(velocity, fix.velocity, dimension_).density() /
                      misfit_between(unknown, fix.velocity, dimension_).density();
  };
  const Misfit at_rest = misfit_between(ahead.stayed, fix.position, dimension_);
  const bool near = at_rest.squared <= rest_gate;
  if (near) ahead.density.stayed = resting * at_rest.density() * of_velocity({});
  const bool one_step = at_rest.squared <= (credible || !first_ ? rest_gate : motion_gate);
  if (!one_step && !far_reaching && !(followed && fix.in_scan && scanned_)) return ahead;

  const auto weigh = [&](double prior, const Course& course, double lag) {
    const Misfit fit = course.misfit(ahead.observed, lag, dimension_);
    const double gate = near || fix.certain ? rest_gate : motion_gate;
    return fit.squared > gate ? 0 : prior * fit.density() * of_velocity(course.velocity);
  };
  if (start > 0 && moving_ < 1) {
    const bool free = fix.certain || (followed && model.mobile);
    ahead.started.position = rest_;
    add_variance(ahead.started.velocity.covariance, model.speed * model.speed, dimension_);
    ahead.started.advance(std::min(elapsed, free ? model.horizon : onset_seconds), 0, dimension_);
    ahead.density.started = weigh((1 - moving_) * start, ahead.started, 0);
  }
  if (going > 0) {
    ahead.went_on = course_;
    ahead.went_on.advance(std::min(elapsed, model.horizon), model.acceleration, dimension_);
    add_variance(ahead.observed.covariance,
                 model.acceleration * model.acceleration * ahead.lag * ahead.lag * ahead.lag / 3,
                 dimension_);
    ahead.density.went_on = weigh(going, ahead.went_on, ahead.lag);
  }
  return ahead;
}

Motion::Motion(const Fix& fix, const MotionModel& model)
    : dimension_(fix.dimension),
      scanned_(fix.in_scan),
      time_(fix.time),
      moving_(model.mobile ? 0.5 : 0),
      fix_variance_(fix.position.variance()),
      last_fix_(fix.position.mean),
      rest_(fix.position) {
  course_.position = fix.position;
  if (fix.has_velocity) {
    course_.velocity = fix.velocity;
    if (misfit_between({}, fix.velocity, dimension_).squared > 16) moving_ = 1;
  } else {
    add_variance(course_.velocity.covariance, model.speed * model.speed, dimension_);
  }
}

Motion Motion::under_way_at(const Fix& fix, const MotionModel& model) {
  Motion motion(fix, model);
  motion.moving_ = 1;
  motion.strides_ = 3;
  motion.first_ = false;
  return motion;
}

FixDensity Motion::density(const Fix& fix, const MotionModel& model) const {
  return forecast(fix, model).density;
}

void Motion::update(const Fix& fix, const MotionModel& model) {
  if (!placed()) {
    *this = Motion(fix, model);
    return;
  }
  Forecast ahead = forecast(fix, model);
  const auto [stayed, started, went_on] = ahead.density;
  const bool late = ahead.lag > 0;
  if (!(ahead.density.total() > 0)) {
    if (!late) *this = Motion(fix, model);
    return;
  }
  if (late && ahead.lag > model.horizon && roams(model)) return;

  rest_ = ahead.stayed;
  if (stayed > 0) {
    multiply_by(rest_, fix.position, misfit_between(rest_, fix.position, dimension_));
  }
  moving_ = (started + went_on) / ahead.density.total();
  if (moving_ < 1e-7) moving_ = 0;
  if (moving_ > 0) {
    if (started > 0) ahead.started.correct(fix.position, 0, dimension_);
    if (went_on > 0) ahead.went_on.correct(ahead.observed, ahead.lag, dimension_);
    course_ = went_on > 0 ? ahead.went_on : ahead.started;
    if (started > 0 && went_on > 0) course_.blend(ahead.started, started / (started + went_on));
    if (fix.has_velocity && !late) course_.correct_velocity(fix.velocity, dimension_);
    if (stayed == 0) rest_ = course_.position;
  }
  if (late) return;
  if (fix.time > time_) {
    strides_ = moving_ > 0.8 ? std::min(strides_ + 1, 3) : (moving_ > 0.5 ? strides_ : 0);
    first_ = false;
  }
  scanned_ = fix.in_scan;
  set_time(fix.time);
  last_fix_ = fix.position.mean;
  fix_variance_ = fix.position.variance();
}

void Motion::set_time(double time) {
  time_ = time;
  carried_until_ = -1e300;
  carried_by_.setZero();
}

void Motion::carry(double time, const Vector3d& velocity, const MotionModel& model) {
  const double from = std::max(time_, carried_until_);
  carried_until_ = std::max(from, std::min(time, time_ + model.horizon));
  carried_by_ += (carried_until_ - from) * velocity;
  // Queries find it only within its reach.
  const double farthest = 4 * model.speed * model.horizon;
  if (carried_by_.norm() > farthest) carried_by_ *= farthest / carried_by_.norm();
}

Vector3d Motion::centre() const {
  if (moving_ < noticed_motion) return rest_.mean;
  return rest_.mean + moving_ * (course_.position.mean - rest_.mean);
}

Gaussian3 Motion::position(double time, const MotionModel& model) const {
  const double elapsed = std::max(time - time_, 0.0);
  Gaussian3 where = rest_;
  add_variance(where.covariance, model.drift * elapsed, dimension_);
  if (moving_ < noticed_motion) return where;
  // One stray fix does not send an entity off for good.
  const double followed = std::min(elapsed, under_way() || model.mobile ? model.horizon : 0.0);
  Course course = course_;
  course.advance(followed, model.acceleration, dimension_);
  if (followed == model.horizon) {
    add_variance(course.position.covariance,
                 model.speed * model.speed * model.horizon * (elapsed - followed), dimension_);
  }
  blend_moments(where, course.position, moving_);
  return where;
}

Gaussian3 Motion::shown(double time, const MotionModel& model) const {
  Gaussian3 where = position(time, model);
  if (!carried()) return where;
  const Vector3d doubt = where.mean - carried_centre();
  return {carried_centre(), where.covariance + doubt * doubt.transpose()};
}

Gaussian3 Motion::velocity(double time, const MotionModel& model) const {
  Gaussian3 velocity;
  if (moving_ < noticed_motion) return velocity;
  const double elapsed = std::max(time - time_, 0.0);
  Gaussian3 moved = course_.velocity;
  if (elapsed > model.horizon) moved = {};
  add_variance(moved.covariance,
               elapsed > model.horizon ? model.speed * model.speed
                                       : model.acceleration * model.acceleration * elapsed,
               dimension_);
  blend_moments(velocity, moved, moving_);
  return velocity;
}

Reach Motion::reach(const MotionModel& model) const {
  const double sigmas = std::sqrt(rest_gate);
  double radius = sigmas * std::sqrt(rest_.variance() + model.drift * 3600);
  double rate = scanned_ && model.start_rate > 0 ? 4 * model.speed : 0;
  double growth = rate * onset_seconds;
  if (moving_ >= noticed_motion) {
    radius = std::max(radius, (course_.position.mean - rest_.mean).norm() +
                                  sigmas * std::sqrt(course_.position.variance()));
  }
  if (roams(model) || under_way()) {
    const Gaussian3 velocity = moving_ > 0 ? course_.velocity : Gaussian3();
    const double variance = std::max(velocity.variance(), model.speed * model.speed);
    rate = velocity.mean.norm() + 4 * std::sqrt(variance);
    growth = rate * model.horizon;
  }
  return {rest_.mean,
          time_,
          static_cast<float>(radius),
          static_cast<float>(rate),
          static_cast<float>(growth),
          static_cast<float>(model.horizon)};
}

namespace {

/// Visits the numbers of the used axes.
template <class Matrix, class Visit>
void each_used(Matrix& matrix, int dimension, const Visit& visit) {
  for (int column = 0; column < std::min<int>(dimension, matrix.cols()); ++column) {
    for (int row = 0; row < dimension; ++row) visit(matrix(row, column));
  }
}

}  // namespace

template <class Self, class Visit>
void Motion::each_number(Self& self, const Visit& visit) {
  const int n = self.dimension_;
  visit(self.time_);
  visit(self.moving_);
  visit(self.fix_variance_);
  each_used(self.last_fix_, n, visit);
  each_used(self.rest_.mean, n, visit);
  each_used(self.rest_.covariance, n, visit);
  if (self.moving_ == 0) return;
  for (auto* part : {&self.course_.position, &self.course_.velocity}) {
    each_used(part->mean, n, visit);
    each_used(part->covariance, n, visit);
  }
  each_used(self.course_.cross, n, visit);
}

void Motion::save(StateWriter& state) const {
  state.put<std::uint8_t>(dimension_);
  if (!placed()) return;
  state.put<std::uint8_t>((carried() ? 16 : 0) + strides_ * 4 + (scanned_ ? 2 : 0) +
                          (first_ ? 1 : 0));
  std::array<double, 51> numbers;
  std::size_t count = 0;
  each_number(*this, [&](double number) { numbers[count++] = number; });
  state.put_list(std::span(numbers.data(), count));
  if (carried()) state.put_all(carried_until_, carried_by_.x(), carried_by_.y(), carried_by_.z());
}

void Motion::load(StateReader& state) {
  *this = Motion();
  dimension_ = state.get<std::uint8_t>();
  StateReader::require(dimension_ <= 3);
  if (!placed()) return;
  const int flags = state.get<std::uint8_t>();
  strides_ = flags / 4 % 4;
  scanned_ = (flags & 2) != 0;
  first_ = (flags & 1) != 0;
  static_cast<void>(state.get_count());
  each_number(*this, [&](double& number) { state.get(number); });
  if ((flags & 16) == 0) return;
  state.get(carried_until_).get(carried_by_.x()).get(carried_by_.y()).get(carried_by_.z());
}

}  // namespace credent::dynamic
