#pragma once

// Beliefs over numbers alone: Gaussians, mixtures and particles. Two of them have one dimension.

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <vector>

#include "credent/kernels/context.hpp"
#include "credent/mixture/components.hpp"
#include "credent/world/belief.hpp"
#include "credent/world/scheme.hpp"

namespace credent::beliefs {

/// Room for numbers, on the stack where they are few.
class Scratch {
 public:
  explicit Scratch(std::size_t count) : many_(count > few_.size() ? count : 0) {}
  [[nodiscard]] double* data() { return many_.empty() ? few_.data() : many_.data(); }

 private:
  std::array<double, 160> few_;
  std::vector<double> many_;
};

/// ln Σ exp(term), one term at a time.
class LogSum {
 public:
  void add(double term) {
    if (!(term > -HUGE_VAL)) return;
    if (term <= largest_) {
      sum_ += std::exp(term - largest_);
    } else {
      sum_ = sum_ == 0 ? 1 : sum_ * std::exp(largest_ - term) + 1;
      largest_ = term;
    }
  }
  [[nodiscard]] double value() const { return sum_ == 1 ? largest_ : largest_ + std::log(sum_); }

 private:
  double largest_ = -HUGE_VAL;
  double sum_ = 0;
};

/// Calls `visit(weight, mean, covariance)` for each component or particle, also those in the cases
/// of a joint belief. The weights sum to one. A particle's covariance is null.
template <class Visit>
void for_each_term(const Belief& belief, const Visit& visit) {
  const auto terms_of = [&](const Belief& part, double share) {
    const bool points = part.kind() == BeliefKind::particles;
    for (int k = 0; k < part.size(); ++k) {
      visit(share * part.weight(k), part.mean(k).data(),
            points ? nullptr : part.covariance(k).data());
    }
  };
  terms_of(belief, 1);
  if (belief.cases().empty()) return;
  double listed = 0;
  for (const LabelShare& share : belief.labels()) listed += share.probability;
  for (std::size_t i = 0; i < belief.cases().size(); ++i) {
    terms_of(belief.cases()[i], belief.labels()[i].probability / listed);
  }
}

[[nodiscard]] Belief gaussian_at(int dimension, const double* mean, const double* covariance);
[[nodiscard]] Components components_in(const Belief& belief);
/// The log weights may have any scale.
[[nodiscard]] Belief belief_of(const Components& components);

/// Of a standard normal variable, accurate in both tails.
[[nodiscard]] double normal_mass(double lower, double upper);

struct Overlap {
  /// ln ∫ a · b.
  double log_value = 0;
  /// Whether no component of one is near any of the other.
  bool contradicts = false;
};

[[nodiscard]] Overlap overlap_of(const Belief& a, const Belief& b);

/// a · b, normalised and cut to the scheme's sizes. It has particles if `a` has.
[[nodiscard]] Belief product_of(Context& context, const Belief& a, const Belief& b,
                                const AttributeScheme& scheme);

/// Σ shares[i] · parts[i]. Beyond the most that a belief may hold, each part is made coarser.
[[nodiscard]] Belief pooled(std::span<const Belief> parts, std::span<const double> shares);

/// With no more components or particles than the scheme keeps, and the same moments.
[[nodiscard]] Belief trimmed(Context& context, const Belief& belief, const AttributeScheme& scheme);

/// After adding independent noise of these variances.
[[nodiscard]] Belief widened(const Belief& belief, std::span<const double> variances);

/// About belief^power, normalised: exact for a Gaussian, and for components that lie apart.
[[nodiscard]] Belief tempered(const Belief& belief, double power);

/// Particles as a mixture of the same moments, with one Gaussian for each of at most `cells`
/// groups of neighbours. Any other belief stays as it is.
[[nodiscard]] Belief smoothed(const Belief& belief, int cells = 32);

/// At most `count` particles that have each component's weight and mean, and where there are enough
/// of them its covariance. `count` is at least twice the components.
[[nodiscard]] Belief drawn_from(const Belief& mixture, int count);

/// Particles, each moved by noise of these variances that depends only on the belief.
[[nodiscard]] Belief jittered(const Belief& particles, std::span<const double> variances);

}  // namespace credent::beliefs
