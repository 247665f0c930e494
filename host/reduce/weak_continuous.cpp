#include "host/reduce/weak_continuous.hpp"

#include <cmath>
#include <numbers>
#include <utility>

#include "credent/core/error.hpp"
#include "host/mixture/small_matrix.hpp"

namespace credent {
namespace {

/// Each quadruples the window's variance.
constexpr int most_widenings = 40;

WeakOptions resolved_for(const GaussianMixture& mixture, const WeakOptions& options) {
  return options.resolved(mixture.mean(), mixture.covariance());
}

std::vector<Window> windows_for(std::span<const GaussianMixture> mixtures,
                                const WeakOptions& options) {
  std::vector<Window> windows;
  windows.reserve(mixtures.size());
  for (const GaussianMixture& mixture : mixtures) {
    windows.emplace_back(resolved_for(mixture, options));
  }
  return windows;
}

GreedyReduction windowed_reduction(Context& context, std::span<const GaussianMixture> mixtures,
                                   std::span<const Window> windows) {
  std::vector<GaussianMixture> windowed(mixtures.begin(), mixtures.end());
  context.for_each(std::ssize(mixtures), 8, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t m = begin; m < end; ++m) windowed[m] = windows[m].apply(mixtures[m]);
  });
  std::vector<GaussianMixture> blurs;
  for (const Window& window : windows) {
    if (window.blur()) blurs.push_back(*window.blur());
  }
  return {context, MixtureBatch(context, windowed), kernels::GreedyRule::williams,
          blurs.empty() ? std::nullopt : std::optional(MixtureBatch(context, blurs))};
}

}  // namespace

Window::Window(const WeakOptions& options)
    : mean_(options.window_mean),
      whitener_(small::lower_inverse(small::lower_factor(options.window_variance + options.blur))) {
  if (options.blur.isZero(0)) return;
  const Eigen::MatrixXd half = small::times(
      small::lower_inverse(small::lower_factor(options.window_variance)), options.blur);
  blur_ = GaussianMixture::from_factors(
      Eigen::VectorXd::Zero(1), Eigen::MatrixXd::Zero(1, mean_.size()),
      small::lower_factor(options.blur + small::times(half.transpose(), half)));
}

GaussianMixture Window::apply(const GaussianMixture& mixture, double* log_mass) const {
  std::optional<GaussianMixture> product = times_power(mixture, 1, log_mass);
  if (!product) {
    throw InvalidArgument("the window is too narrow or too far away for float64; widen or move it");
  }
  return std::move(*product);
}

std::optional<GaussianMixture> Window::remove(const GaussianMixture& mixture) const {
  return times_power(mixture, -1, nullptr);
}

// With U the whitened factor L, and I ± UᵀU = RᵀR for a lower triangular R, the new factor is L
// R⁻¹.
std::optional<GaussianMixture> Window::times_power(const GaussianMixture& mixture, double sign,
                                                   double* log_mass) const {
  const Eigen::Index d = mixture.dimension();
  Eigen::VectorXd log_weights = mixture.log_weights();
  Eigen::MatrixXd means = mixture.means();
  Eigen::MatrixXd factors = mixture.covariance_factors();
  const double log_peak = small::log_determinant(d, whitener_.data()) -
                          static_cast<double>(d) / 2 * std::log(2 * std::numbers::pi);
  for (int k = 0; k < mixture.size(); ++k) {
    if (std::isinf(log_weights[k])) continue;
    const Eigen::MatrixXd factor = mixture.covariance_factor(k);
    const Eigen::MatrixXd u = small::times(whitener_, factor);
    Eigen::MatrixXd precision = sign * small::times(u.transpose(), u);
    precision.diagonal().array() += 1;
    const Eigen::MatrixXd r_inverse =
        small::lower_inverse(small::lower_factor(precision.reverse())).reverse().transpose();
    const Eigen::MatrixXd new_factor = small::times(factor, r_inverse);
    const Eigen::MatrixXd gap = small::times(whitener_, mean_ - means.row(k).transpose());
    const Eigen::MatrixXd pull = small::times(small::times(u, r_inverse).transpose(), gap);

    log_weights[k] += sign * (log_peak - gap.squaredNorm() / 2) + pull.squaredNorm() / 2 +
                      small::log_determinant(d, r_inverse.data());
    if (!std::isfinite(log_weights[k])) return std::nullopt;
    means.row(k) += sign * small::times(new_factor, pull).transpose();
    factors.middleCols(k * d, d) = new_factor;
  }
  GaussianMixture result =
      GaussianMixture::from_factors(log_weights, std::move(means), std::move(factors));
  if (log_mass != nullptr) *log_mass = log_weights.maxCoeff() - result.log_weights().maxCoeff();
  return result;
}

WeakContinuous::WeakContinuous(Context& context, std::span<const GaussianMixture> mixtures,
                               const WeakOptions& options)
    : context_(&context),
      mixtures_(mixtures),
      options_(options),
      windows_(windows_for(mixtures, options)),
      greedy_(windowed_reduction(context, mixtures, windows_)) {}

std::vector<std::optional<GaussianMixture>> WeakContinuous::at(
    std::span<const std::int64_t> counts) {
  const std::vector<GaussianMixture> reduced = greedy_.at(counts).mixtures();
  std::vector<std::optional<GaussianMixture>> results(reduced.size());
  for (std::size_t m = 0; m < reduced.size(); ++m) {
    results[m] = counts[m] == mixtures_[m].size() ? mixtures_[m] : windows_[m].remove(reduced[m]);
    if (!results[m] && options_.window_variance.size() == 0) {
      results[m] = under_wider_window(m, counts[m]);
    }
  }
  return results;
}

std::optional<GaussianMixture> WeakContinuous::under_wider_window(std::size_t m,
                                                                  std::int64_t count) const {
  WeakOptions wider = resolved_for(mixtures_[m], options_);
  std::optional<GaussianMixture> result;
  for (int widening = 0; widening < most_widenings && !result; ++widening) {
    wider.window_variance *= 4;
    const Window window(wider);
    result = window.remove(windowed_reduction(*context_, mixtures_.subspan(m, 1), {&window, 1})
                               .at({&count, 1})
                               .mixture(0));
  }
  return result;
}

}  // namespace credent
