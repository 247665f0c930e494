#include "host/learn/tangents.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "host/learn/curve_tangents.hpp"
#include "host/learn/finishing.hpp"
#include "host/learn/thinning.hpp"

namespace credent {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

/// Takes the frame's inputs to the data's own, standardised. A length per input means more there.
Eigen::MatrixXd to_standard(const Frame& frame) {
  return frame.factor().topLeftCorner(frame.given(), frame.given()).rowwise().normalized();
}

struct Points {
  Points(const Sample& sample, int most, std::uint64_t seed) {
    Random random(seed, 6);
    const Eigen::MatrixXd rows = sample.gather(Thinning(sample.weights(), most, random).rows).first;
    const int given = sample.frame().given();
    inputs = rows.leftCols(given) * to_standard(sample.frame()).transpose();
    outputs = rows.rightCols(rows.cols() - given);
  }

  [[nodiscard]] GaussianProcess process(Context& context, const ProcessKernel& kernel) const {
    return {context, inputs, outputs, kernel};
  }

  Eigen::MatrixXd inputs;
  Eigen::MatrixXd outputs;
};

}  // namespace

ProcessKernel learn_kernel(const Sample& sample, int most_rows,
                           const std::optional<ProcessKernel>& start, std::uint64_t seed) {
  Context& context = sample.context();
  const Points points(sample, most_rows, seed);
  if (start) return tune_kernel(context, points.inputs, points.outputs, *start, 15);
  const int given = sample.frame().given();
  ProcessKernel best;
  double least = infinity;
  for (const double length : {0.06, 0.25, 1.0}) {
    const ProcessKernel kernel{Eigen::VectorXd::Constant(given, length * std::sqrt(given))};
    const double loss = points.process(context, kernel).loss();
    if (loss < least) best = kernel;
    least = std::min(least, loss);
  }
  return tune_kernel(context, points.inputs, points.outputs, best, 20);
}

GaussianMixture tangents_between_rows(const Sample& sample, int most_rows,
                                      const ProcessKernel& kernel, int most, std::uint64_t seed) {
  const Frame& frame = sample.frame();
  const GaussianMixture scaled =
      curve_tangents(Points(sample, most_rows, seed).process(sample.context(), kernel), most);
  Eigen::MatrixXd to_frame = Eigen::MatrixXd::Identity(frame.dimension(), frame.dimension());
  to_frame(0, 0) = kernel.lengths[0];
  return floored(frame, scaled.transformed(to_frame, Eigen::VectorXd::Zero(frame.dimension())));
}

Tangents::Tangents(const Sample& sample, int most_rows, const ProcessKernel& kernel,
                   std::uint64_t seed)
    : context_(sample.context()),
      frame_(sample.frame()),
      process_(Points(sample, most_rows, seed).process(context_, kernel)),
      lengths_(kernel.lengths),
      inputs_(process_.scaled_inputs()),
      means_(process_.means()),
      residuals_(process_.left_out_residuals()) {
  for (int output = 0; output < means_.cols(); ++output) slopes_.push_back(process_.slopes(output));
  process_.release_matrices();
}

Eigen::MatrixXd Tangents::to_frame() const {
  return to_standard(frame_).triangularView<Eigen::Lower>().solve(
      Eigen::MatrixXd(lengths_.asDiagonal()));
}

double Tangents::left_out_nll() const {
  const double variances =
      (residuals_.colwise().squaredNorm().array() / residuals_.rows() + 1e-300).log().sum();
  const double constant =
      std::log(2 * std::numbers::pi * std::numbers::e) * static_cast<double>(residuals_.cols());
  return frame_.log_volume() + (variances + constant) / 2;
}

Sample Tangents::imagine(Eigen::Index count, std::uint64_t seed) const {
  Random random(seed, 8);
  const Eigen::Index points = inputs_.rows();
  const auto any_point = [&] { return static_cast<Eigen::Index>(random.bits() % points); };
  Eigen::MatrixXd inputs(count, inputs_.cols());
  Eigen::MatrixXd noise(count, means_.cols());
  for (Eigen::Index row = 0; row < count; ++row) {
    const Eigen::Index first = row % points;
    const Eigen::Index second = any_point();
    const std::uint64_t coins = random.bits();
    for (Eigen::Index j = 0; j < inputs.cols(); ++j) {
      const double jitter = 0.6 * (2 * random.uniform() - 1) / lengths_[j];
      inputs(row, j) = inputs_((coins >> j & 1) != 0 ? first : second, j) + jitter;
    }
    noise.row(row) = (coins >> 63 != 0 ? 1 : -1) * residuals_.row(any_point());
  }
  Eigen::MatrixXd rows(count, frame_.dimension());
  rows << inputs * to_frame().transpose(), process_.means_at(context_, inputs) + noise;
  return {context_, frame_, std::move(rows), Eigen::VectorXd::Ones(count)};
}

Eigen::MatrixXd Tangents::misses(Eigen::Index centre) const {
  Eigen::MatrixXd result(means_.rows(), means_.cols());
  for (int output = 0; output < means_.cols(); ++output) {
    const Eigen::VectorXd rises = inputs_ * slopes_[output].row(centre).transpose();
    result.col(output) = means_.col(output) - rises;
    result.col(output).array() -= means_(centre, output) - rises[centre];
  }
  return result;
}

Eigen::VectorXd Tangents::squared_distances(Eigen::Index centre) const {
  Eigen::VectorXd result = Eigen::VectorXd::Zero(inputs_.rows());
  for (const auto& column : inputs_.colwise())
    result.array() += (column.array() - column[centre]).square();
  return result;
}

std::vector<Eigen::Index> Tangents::choose_centres(int most) const {
  const double enough = 0.05 * residuals_.rowwise().squaredNorm().mean();
  Eigen::ArrayXd nearest = Eigen::ArrayXd::Constant(inputs_.rows(), infinity);
  Eigen::ArrayXd missed = nearest;
  std::vector<Eigen::Index> centres;
  Eigen::Index next = 0;
  inputs_.rowwise().squaredNorm().minCoeff(&next);
  do {
    centres.push_back(next);
    const Eigen::ArrayXd distances = squared_distances(next);
    missed = (distances < nearest).select(misses(next).rowwise().squaredNorm(), missed);
    nearest = nearest.min(distances);
  } while (std::ssize(centres) < most && missed.maxCoeff(&next) > enough);
  return centres;
}

GaussianMixture Tangents::mixture(int most, double width) const {
  const std::vector<Eigen::Index> centres = choose_centres(most);
  const Eigen::Index count = std::ssize(centres);
  const Eigen::Index given = inputs_.cols();
  const Eigen::Index outputs = means_.cols();
  const Eigen::Index d = given + outputs;

  // A new row's error is like that of a point under the nearest tangent other than its own.
  Eigen::ArrayXd nearest = Eigen::ArrayXd::Constant(inputs_.rows(), infinity);
  Eigen::MatrixXd errors = residuals_;
  for (const Eigen::Index centre : centres) {
    const Eigen::VectorXd distances = squared_distances(centre);
    const Eigen::MatrixXd missed = misses(centre);
    for (Eigen::Index i = 0; i < inputs_.rows(); ++i) {
      if (distances[i] == 0 || distances[i] >= nearest[i]) continue;
      nearest[i] = distances[i];
      errors.row(i) = residuals_.row(i) + missed.row(i);
    }
  }
  const double spacing = std::sqrt(nearest.min(4).mean());
  const Eigen::MatrixXd typical = errors.transpose() * errors / errors.rows();

  const Eigen::MatrixXd to_frame = this->to_frame();
  // Along an input without effect, a gate is as wide as the rows.
  const Eigen::VectorXd gate = lengths_.array().inverse().min(width * spacing);
  Eigen::MatrixXd means(count, d);
  Eigen::MatrixXd factors = Eigen::MatrixXd::Zero(d, d * count);
  for (Eigen::Index k = 0; k < count; ++k) {
    const Eigen::Index centre = centres[k];
    means.row(k) << inputs_.row(centre) * to_frame.transpose(), means_.row(centre);
    auto factor = factors.middleCols(k * d, d);
    factor.topLeftCorner(given, given) = to_frame * gate.asDiagonal();
    for (int output = 0; output < outputs; ++output) {
      factor.row(given + output).head(given) = slopes_[output].row(centre) * gate.asDiagonal();
    }
    // The noise is that of the points around, and of a few typical ones.
    constexpr double typical_points = 4;
    const Eigen::VectorXd shares =
        (squared_distances(centre) / (-3 * spacing * spacing)).array().max(-50).exp();
    Eigen::MatrixXd noise =
        errors.transpose() * shares.asDiagonal() * errors + typical_points * typical;
    noise /= shares.sum() + typical_points;
    noise.diagonal().array() += 1e-12;
    factor.bottomRightCorner(outputs, outputs) = noise.llt().matrixL();
  }
  return floored(frame_, GaussianMixture::from_factors(Eigen::VectorXd::Zero(count),
                                                       std::move(means), std::move(factors)));
}

}  // namespace credent
