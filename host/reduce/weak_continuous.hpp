#pragma once

// The weak-continuous reduction. Blurring a mixture by E and multiplying it by the window N(ω, W)
// gives a mixture whose integrated squared difference is the weak distance.
//
// With S = W + E, that mixture is also reached by multiplying by N(ω, S), blurring by E + E W⁻¹ E
// and mapping x to ω + W S⁻¹ (x − ω). Merging commutes with the last two, so only the first has to
// be undone. No blur is ever subtracted, and the inverse fails only for a merge as wide as S.

#include <Eigen/Core>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "credent/mixture/weak_options.hpp"
#include "host/reduce/greedy.hpp"

namespace credent {

/// The factor N(ω, S) and the blur that follows it.
class Window {
 public:
  /// `options` are resolved.
  explicit Window(const WeakOptions& options);

  /// The normalised product. With `log_mass`, also the logarithm of what it was divided by.
  [[nodiscard]] GaussianMixture apply(const GaussianMixture& mixture,
                                      double* log_mass = nullptr) const;
  /// The normalised quotient; nothing if a component is not narrower than S in every direction.
  [[nodiscard]] std::optional<GaussianMixture> remove(const GaussianMixture& mixture) const;
  /// N(0, E + E W⁻¹ E); nothing if E is zero.
  [[nodiscard]] const std::optional<GaussianMixture>& blur() const { return blur_; }

 private:
  [[nodiscard]] std::optional<GaussianMixture> times_power(const GaussianMixture& mixture,
                                                           double sign, double* log_mass) const;

  Eigen::VectorXd mean_;
  /// The inverse of the Cholesky factor of S.
  Eigen::MatrixXd whitener_;
  std::optional<GaussianMixture> blur_;
};

class WeakContinuous {
 public:
  /// `mixtures` must outlive this.
  WeakContinuous(Context& context, std::span<const GaussianMixture> mixtures,
                 const WeakOptions& options);

  /// Nothing for a mixture whose inverse is invalid under the window that was given. A window that
  /// was left to be chosen is widened instead.
  [[nodiscard]] std::vector<std::optional<GaussianMixture>> at(
      std::span<const std::int64_t> counts);

 private:
  [[nodiscard]] std::optional<GaussianMixture> under_wider_window(std::size_t m,
                                                                  std::int64_t count) const;

  Context* context_;
  std::span<const GaussianMixture> mixtures_;
  WeakOptions options_;
  std::vector<Window> windows_;
  GreedyReduction greedy_;
};

}  // namespace credent
