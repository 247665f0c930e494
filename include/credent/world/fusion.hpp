#pragma once

// Operations on beliefs, for every pair of kinds. All are deterministic and safe to call from
// several threads. Those on two beliefs throw InvalidArgument unless the two are `comparable`.
// Only mixtures and particles use the context.

#include <span>

#include "credent/kernels/context.hpp"
#include "credent/world/belief.hpp"
#include "credent/world/scheme.hpp"

namespace credent {

/// Whether both can describe one attribute: either is blank, or they share labels or numbers, and
/// numbers have one dimension.
[[nodiscard]] bool comparable(const Belief& a, const Belief& b);
/// Throws InvalidArgument, saying what each is, unless they are.
void check_comparable(const Belief& belief, const Belief& observation);

/// Bayes' rule, with `observation` as the likelihood, cut to the scheme's sizes. A blank belief
/// becomes the observation. No label is ever ruled out. Numbers that contradict the belief, by
/// about seven deviations, mean that the value has changed, and replace it.
[[nodiscard]] Belief fuse(Context& context, const Belief& belief, const Belief& observation,
                          const AttributeScheme& scheme = {});

/// One belief from those of two representatives of the same thing. They may have seen the same
/// evidence, so a belief merged with itself stays as it is (covariance intersection).
[[nodiscard]] Belief merge_beliefs(Context& context, const Belief& a, const Belief& b,
                                   const AttributeScheme& scheme = {});

/// Σ shares[i] · parts[i], cut to the scheme's sizes: the belief when it is uncertain which part
/// holds. `shares` may have any scale. Blank parts are left out.
[[nodiscard]] Belief blend_beliefs(Context& context, std::span<const Belief> parts,
                                   std::span<const double> shares,
                                   const AttributeScheme& scheme = {});

/// The belief `seconds` later, under the scheme's process noise and change rate. Scale `seconds`
/// for a thing that changes faster or slower. No time, or less, changes nothing.
[[nodiscard]] Belief aged(const Belief& belief, double seconds, const AttributeScheme& scheme);

/// ln ∫ belief · observation, or the sum over labels: the likelihood for association and for
/// matching. Always finite; 0 if either is blank.
[[nodiscard]] double log_overlap(const Belief& belief, const Belief& observation,
                                 const AttributeScheme& scheme = {});

/// The same for a belief that knows nothing: uniform over the scheme's labels and range. Without a
/// range, it is 100 of the observation's deviations wide.
[[nodiscard]] double log_background(const Belief& observation, const AttributeScheme& scheme = {});

/// How much likelier `observation` is from this thing than from an unknown one: `log_overlap` less
/// `log_background`, but never below ln `error_rate`. It has no unit, and is 0 if either is blank,
/// so it can be summed over whichever attributes both have.
[[nodiscard]] double log_likelihood_ratio(const Belief& belief, const Belief& observation,
                                          const AttributeScheme& scheme = {});

/// The probability that the continuous part lies in [lower, upper] in one dimension.
[[nodiscard]] double probability_between(const Belief& belief, int dimension, double lower,
                                         double upper);

enum class ValueMetric {
  /// KL(a‖b) in nats (eq. 3.21). Labels are smoothed by `error_rate`, so it is finite.
  kl,
  /// 2 − 2⟨a,b⟩ / (‖a‖‖b‖), from 0 to 2 (eq. 3.23). Its root obeys the triangle inequality.
  l2,
  /// ‖a − b‖ / √(‖a‖² + ‖b‖²), from 0 to 1, as in `weak_distance`, with a blur of one quantum if
  /// that is declared. Labels are not blurred.
  weak
};

/// 0 for equal beliefs. Throws InvalidArgument for a blank one.
[[nodiscard]] double value_distance(Context& context, const Belief& a, const Belief& b,
                                    ValueMetric metric, const AttributeScheme& scheme = {});

}  // namespace credent
