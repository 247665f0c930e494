#include "host/filter/diagnostics.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "credent/io/column_names.hpp"
#include "host/filter/gate.hpp"
#include "host/filter/gaussian_filter.hpp"
#include "host/mixture/small_matrix.hpp"

namespace credent {
namespace {

/// Standard errors beyond which a statistic is not put down to chance.
constexpr double significant = 4;
constexpr unsigned series_places = 256;
constexpr double full_turn = 2 * std::numbers::pi;

std::string readings(std::int64_t count) {
  return fmt::format("{} reading{}", count, count == 1 ? "" : "s");
}

}  // namespace

InnovationTally::InnovationTally(std::size_t landmarks, bool has_variance)
    : previous_(std::min<std::size_t>(landmarks, series_places)), has_variance_(has_variance) {}

void InnovationTally::add(double standardised, int landmark) {
  if (!std::isfinite(standardised)) return;
  ++count_;
  sum_ += standardised;
  const double square = standardised * standardised;
  far_ += square > 9 ? 1 : 0;
  squares_ += square;
  fourths_ += square * square;
  // A single outlier must neither hide a correlation nor feign one.
  const double value = std::clamp(standardised, -10.0, 10.0);
  Previous& previous = previous_[landmark % series_places];
  if (previous.landmark == landmark) {
    const double product = value * previous.value;
    products_ += product;
    product_squares_ += product * product;
    pair_squares_ += (value * value + previous.value * previous.value) / 2;
  }
  previous = {landmark, value};
}

InnovationSummary InnovationTally::summary() const {
  if (count_ == 0) return {};
  const auto count = static_cast<double>(count_);
  const double mean_square = squares_ / count;
  const double correlation = pair_squares_ > 0 ? products_ / pair_squares_ : 0;
  // Heavy tails make a right model's mean square vary more. The kurtosis is at most the count, so
  // a gross outlier still shows.
  const double kurtosis = std::fmin(fourths_ / count / (mean_square * mean_square), count);
  const double square_error = std::sqrt(std::max(2.0, kurtosis - 1) / count);
  // Cauchy noise puts a fifth of them beyond three deviations, and 28% if the state has it too.
  const bool oversized =
      has_variance_ ? mean_square > 1 + std::max(0.5, significant * square_error)
                    : static_cast<double>(far_) > 0.3 * count + significant * std::sqrt(count / 4);
  // The products of a right model have mean zero whatever their tails, so their own size gives the
  // standard error.
  return {.count = count_,
          .mean = sum_ / count,
          .mean_square = mean_square,
          .correlation = correlation,
          .oversized = oversized,
          .correlated = std::abs(correlation) > 0.1 &&
                        std::abs(products_) > significant * std::sqrt(product_squares_)};
}

ErrorTally::ErrorTally(const System& system)
    : system_(system),
      counts_(system.dimension()),
      squares_(system.dimension()),
      limits_(system.dimension() + 1) {}

void ErrorTally::add(const Estimate& estimate, std::span<const double> truth,
                     std::optional<double> log_density) {
  take_errors(estimate.mean, truth);
  const auto size = static_cast<int>(known_.size());
  factor_.resize(size, size);
  for (int j = 0; j < size; ++j) {
    for (int i = j; i < size; ++i) factor_(i, j) = estimate.covariance(known_[i], known_[j]);
  }
  small::with_size(size, [&](auto n) { small::factorise(n, factor_.data()); });
  score(factor_.data(), log_density);
}

void ErrorTally::add(Filter& filter, std::span<const double> truth) {
  const FactoredGaussian* belief = gaussian_belief(filter);
  const auto add_generally = [&] {
    const double log_density = filter.log_density(truth);
    add(filter.estimate(), truth, log_density);
  };
  if (belief == nullptr) return add_generally();
  // Close to singularity, the covariance and the density are not quite those of the factor.
  const Eigen::MatrixXd& covariance = filter.estimate().covariance;
  bool plain = true;
  for (int i = 0; i < std::ssize(truth); ++i) {
    const double own = belief->factor(i, i);
    plain = plain && !std::isnan(truth[i]) && own * own > 1e-8 * covariance(i, i) &&
            own > 0x1p-32 * std::abs(truth[i]) + 1e-80;
  }
  if (!plain) return add_generally();
  take_errors(belief->mean, truth);
  score(belief->factor.data(), std::nullopt);
}

void ErrorTally::take_errors(const Eigen::VectorXd& mean, std::span<const double> truth) {
  ++rows_;
  known_.clear();
  whitened_.resize(std::ssize(truth));
  const std::vector<bool>& angles = system_.angles();
  for (int state = 0; state < std::ssize(truth); ++state) {
    if (std::isnan(truth[state])) continue;
    const double gap = truth[state] - mean[state];
    const double error = angles[state] ? std::remainder(gap, full_turn) : gap;
    whitened_[std::ssize(known_)] = error;
    known_.push_back(state);
    ++counts_[state];
    squares_[state] += error * error;
  }
}

void ErrorTally::score(const double* factor, std::optional<double> log_density) {
  const auto size = static_cast<int>(known_.size());
  double nees = 0;
  small::with_size(size, [&](auto n) {
    small::solve(n, small::Constant<1>{}, factor, whitened_.data());
    for (int i = 0; i < n; ++i) nees += whitened_[i] * whitened_[i];
    if (log_density) return;
    log_density = -(nees + size * std::log(full_turn)) / 2 - small::log_determinant(n, factor);
  });
  if (!std::isfinite(nees) || !std::isfinite(*log_density)) return;
  if (limits_[size] == 0) limits_[size] = chi_square_limit(0.1, size);
  ++regular_rows_;
  degrees_ += size;
  covered_ += nees <= limits_[size] ? 1 : 0;
  nees_ += nees;
  nll_ -= *log_density;
}

std::optional<Accuracy> ErrorTally::summary() const {
  if (rows_ == 0) return std::nullopt;
  const auto rows = static_cast<double>(regular_rows_);
  Accuracy accuracy{.rows = rows_,
                    .singular_rows = rows_ - regular_rows_,
                    .nll = nll_ / rows,
                    .nees = nees_ / rows,
                    .expected_nees = static_cast<double>(degrees_) / rows,
                    .coverage = static_cast<double>(covered_) / static_cast<double>(rows_)};
  for (std::size_t i = 0; i < counts_.size(); ++i) {
    if (counts_[i] == 0) continue;
    accuracy.states.push_back(system_.states()[i]);
    accuracy.state_rmse.push_back(std::sqrt(squares_[i] / static_cast<double>(counts_[i])));
    accuracy.rmse = std::hypot(accuracy.rmse, accuracy.state_rmse.back());
  }
  return accuracy;
}

std::vector<std::string> FilterSummary::warnings() const {
  std::vector<std::string> lines;
  if (too_late > 0) {
    lines.push_back(fmt::format(
        "{} of {} rows came too late and were left out; the longest delay is {:.6g}, so sort the "
        "rows by time or allow for it with --horizon",
        too_late, steps + too_late, longest_delay));
  }
  if (unknown_landmark > 0) {
    lines.push_back(fmt::format("left out {} of unknown landmarks, such as {}",
                                readings(unknown_landmark), list_names(unknown_ids)));
  }
  if (incomplete > 0) {
    lines.push_back(
        fmt::format("left out {} whose row lacks an id or a column that the sensor reads",
                    readings(incomplete)));
  }
  if (unexplained > 0) {
    lines.push_back(fmt::format(
        "left out {} that no part of the belief could explain; if they are no outliers, the model "
        "has too little noise or the filter too few particles",
        readings(unexplained)));
  }
  if (longest_gated_run >= 10 || (gated > 2 && gated > used / 5)) {
    lines.push_back(fmt::format(
        "the gate left out {} of {}, up to {} in a row; it may have locked out a filter that was "
        "lost, so compare with a run without it",
        gated, readings(gated + used), longest_gated_run));
  }
  if (outside_training > 0) {
    lines.push_back(
        fmt::format("a learned model's inputs lay outside its training range at {} step{}, where "
                    "it only guesses",
                    outside_training, outside_training == 1 ? "" : "s"));
  }
  if (accuracy && accuracy->singular_rows > 0) {
    lines.push_back(
        fmt::format("NLL and NEES leave out {} of {} rows, at which the belief had collapsed and "
                    "gave the truth no density",
                    accuracy->singular_rows, accuracy->rows));
  }
  for (const InnovationSummary& one : innovations) {
    const std::string column = list_names(std::span(&one.column, 1));
    if (one.count == 0) lines.push_back(fmt::format("no reading of {} was used", column));
    if (one.oversized) {
      lines.push_back(fmt::format(
          "the innovations of {} are oversized, {:.3g} times their predicted deviation: the model "
          "has too little noise, or the data has outliers",
          column, std::sqrt(one.mean_square)));
    }
    if (one.correlated) {
      lines.push_back(
          fmt::format("the innovations of {} are correlated ({:.2f} from one to the next): {}",
                      column, one.correlation,
                      one.correlation > 0
                          ? "the sensor may have a bias, or the transition too little noise"
                          : "the transition may have too much noise, or the sensor too little"));
    }
  }
  return lines;
}

}  // namespace credent
