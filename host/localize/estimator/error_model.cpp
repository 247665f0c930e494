#include "host/localize/estimator/error_model.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "credent/core/error.hpp"

namespace credent {
namespace {

/// The model in cells, with the error last, and blurred by what a cell leaves open.
GaussianMixture errors_in_cells(const Model& model, double resolution) {
  const int columns = model.mixture.dimension();
  if (columns > 2 || std::ssize(model.columns) != columns ||
      std::ssize(model.given) != columns - 1) {
    throw InvalidArgument(fmt::format(
        "the model of range errors has {} columns, {} of them given; fit one to the error alone, "
        "or to the error given the range",
        columns, model.given.size()));
  }
  const GaussianMixture joint = conditional(model).joint();
  std::vector<Eigen::MatrixXd> covariances;
  for (int k = 0; k < joint.size(); ++k) {
    covariances.emplace_back(joint.covariance(k) / (resolution * resolution));
    covariances.back()(columns - 1, columns - 1) += 0.25;
  }
  return {joint.weights(), joint.means() / resolution, covariances};
}

}  // namespace

ErrorModel::ErrorModel(Context& context, const LaserOptions& options, double resolution) {
  if (options.range_errors) {
    // A learned density has tails of its own.
    outlier_level_ = 0.03;
    tabulate(context, errors_in_cells(*options.range_errors, resolution));
    return;
  }
  // The surface is on average half way through its cell.
  const double deviation = options.range_deviation.value_or(std::max(0.1, resolution)) / resolution;
  tabulate(context, {Eigen::VectorXd::Ones(1),
                     Eigen::MatrixXd::Constant(1, 1, 0.5),
                     {Eigen::MatrixXd::Constant(1, 1, deviation * deviation)}});
}

void ErrorModel::tabulate(Context& context, const GaussianMixture& mixture) {
  constexpr int side = 1024;
  const int inputs = mixture.dimension() - 1;
  const int count = inputs == 0 ? 1 : 8;
  const Eigen::VectorXd mean = mixture.mean();
  const Eigen::VectorXd spread = mixture.covariance().diagonal().cwiseSqrt();
  if (inputs != 0) {
    least_range_ = std::max(0.0, mean[0] - 2 * spread[0]);
    band_width_ = std::max((mean[0] + 2 * spread[0] - least_range_) / (count - 1), 1e-3);
  }
  spacing_ = 8 * spread[inputs] / side;
  least_error_ = mean[inputs] - side * spacing_;

  const ConditionalMixture model(mixture, inputs);
  Eigen::MatrixXd rows(2 * side + 1, inputs + 1);
  rows.col(inputs).setLinSpaced(least_error_, least_error_ + 2 * side * spacing_);
  for (int band = 0; band < count; ++band) {
    rows.leftCols(inputs).setConstant(least_range_ + band * band_width_);
    const Eigen::VectorXd logarithms = log_density(context, model, rows, Precision::float64);
    Eigen::Index top = 0;
    const double peak = logarithms.maxCoeff(&top);
    Band& own = bands_.emplace_back(Band{rows(top, inputs), {}});
    for (Eigen::Index i = 0; i < rows.rows(); ++i) {
      own.likelihoods.push_back(std::exp(logarithms[i] - peak));
      if (own.likelihoods.back() < outlier_level_ / 100) continue;
      window_ = std::max(window_, std::abs(rows(i, inputs) - own.bias) + spacing_);
    }
    if (band == count / 2) deviation_ = std::exp(-peak) / std::sqrt(2 * std::numbers::pi);
  }
}

double ErrorModel::position_of(double range) const {
  return std::clamp((range - least_range_) / band_width_, 0.0, bands() - 1.0);
}

int ErrorModel::band_of(double range) const {
  return static_cast<int>(std::lround(position_of(range)));
}

double ErrorModel::bias(double range) const {
  const double position = position_of(range);
  const auto below = static_cast<int>(position);
  return std::lerp(bands_[below].bias, bands_[std::min(below + 1, bands() - 1)].bias,
                   position - below);
}

double ErrorModel::likelihood(int band, double error) const {
  const Band& own = bands_[band];
  const double place = std::round((own.bias + error - least_error_) / spacing_);
  const bool listed = place >= 0 && place < static_cast<double>(own.likelihoods.size());
  return listed ? own.likelihoods[static_cast<std::size_t>(place)] : 0;
}

}  // namespace credent
