// Likelihoods and distances between beliefs.

#include <fmt/core.h>

#include <cmath>

#include "credent/core/error.hpp"
#include "credent/mixture/distance.hpp"
#include "credent/mixture/weak_distance.hpp"
#include "credent/world/fusion.hpp"
#include "host/world/belief/axes.hpp"
#include "host/world/belief/labels.hpp"
#include "host/world/belief/numbers.hpp"

namespace credent {
namespace {

using namespace beliefs;

/// Calls `visit(count, p, q, f, g)` for each label, and once for the `count` that neither belief
/// lists, with its probability in each and the beliefs over numbers given it. Both have labels.
template <class Visit>
void for_each_case(const Belief& a, double error_a, const Belief& b, double error_b,
                   const Vocabulary& vocabulary, const Visit& visit) {
  const LabelOdds first(a, vocabulary.size, error_a);
  const LabelOdds second(b, vocabulary.size, error_b);
  const bool numbers = a.dimension() > 0 && b.dimension() > 0;
  const Belief whole_a = numbers ? a.continuous() : Belief();
  const Belief whole_b = numbers ? b.continuous() : Belief();
  for_each_label(a, b, [&](const std::string&, int i, int j) {
    visit(1, first.floored(i), second.floored(j), numbers && i >= 0 ? a.cases()[i] : whole_a,
          numbers && j >= 0 ? b.cases()[j] : whole_b);
  });
  if (vocabulary.others > 0) {
    visit(vocabulary.others, first.floored(-1), second.floored(-1), whole_a, whole_b);
  }
}

/// ln ⟨a, b⟩ over what both describe.
double log_inner_product(const Belief& a, double error_a, const Belief& b, double error_b,
                         const Vocabulary& vocabulary) {
  if (!a.has_labels() && !b.has_labels()) return overlap_of(a, b).log_value;
  if (!a.has_labels() || !b.has_labels()) {
    return overlap_of(a.continuous(), b.continuous()).log_value;
  }
  double plain = 0;
  LogSum sum;
  for_each_case(a, error_a, b, error_b, vocabulary,
                [&](int count, double p, double q, const Belief& f, const Belief& g) {
                  plain += count * p * q;
                  if (!f.blank()) sum.add(std::log(count * p * q) + overlap_of(f, g).log_value);
                });
  return a.dimension() > 0 && b.dimension() > 0 ? sum.value() : std::log(plain);
}

Vocabulary shared_vocabulary(const Belief& a, const Belief& b, const AttributeScheme& scheme) {
  return a.has_labels() && b.has_labels() ? vocabulary_of(a, b, scheme) : Vocabulary{.size = 1};
}

double log_volume_around(const Belief& observation, const AttributeScheme& scheme) {
  const int d = observation.dimension();
  check_axes(scheme, d);
  const bool single = observation.kind() == BeliefKind::gaussian;
  const Eigen::MatrixXd whole =
      single || !scheme.lower.empty() ? Eigen::MatrixXd() : observation.covariance();
  double sum = 0;
  for (int i = 0; i < d; ++i) {
    if (!scheme.lower.empty()) {
      sum += std::log(on_axis(scheme.upper, i) - on_axis(scheme.lower, i));
      continue;
    }
    const double variance = single ? observation.covariance(0)(i, i) : whole(i, i);
    sum += std::log(100 * (variance > 0 ? std::sqrt(variance) : quantum_on(scheme, i)));
  }
  return sum;
}

double divergence_of(Context& context, const Belief& a, const Belief& b,
                     const AttributeScheme& scheme) {
  if (!a.has_labels()) {
    return distance(context, a.density(), b.density(), {.metric = Metric::kl, .samples = 20'000})
        .distance;
  }
  double sum = 0;
  for_each_case(a, scheme.error_rate, b, scheme.error_rate, vocabulary_of(a, b, scheme),
                [&](int count, double p, double q, const Belief& f, const Belief& g) {
                  const double within = f.blank() ? 0 : divergence_of(context, f, g, scheme);
                  sum += count * p * (std::log(p / q) + within);
                });
  return std::max(sum, 0.0);
}

/// With densities in place of particles, and each case blurred by these variances if there are any.
Belief as_density(const Belief& belief, std::span<const double> blur) {
  if (belief.size() > 0) return blur.empty() ? smoothed(belief) : widened(smoothed(belief), blur);
  if (belief.cases().empty()) return belief;
  std::vector<Belief> cases;
  for (const Belief& part : belief.cases()) cases.push_back(as_density(part, blur));
  return Belief::joint({belief.labels().begin(), belief.labels().end()}, std::move(cases));
}

}  // namespace

double log_overlap(const Belief& belief, const Belief& observation, const AttributeScheme& scheme) {
  check_comparable(belief, observation);
  if (belief.blank() || observation.blank()) return 0;
  return log_inner_product(belief, pending_error_rate(belief, scheme), observation,
                           scheme.error_rate, shared_vocabulary(belief, observation, scheme));
}

double log_background(const Belief& observation, const AttributeScheme& scheme) {
  return -std::log(shared_vocabulary(observation, observation, scheme).size) -
         log_volume_around(observation, scheme);
}

double log_likelihood_ratio(const Belief& belief, const Belief& observation,
                            const AttributeScheme& scheme) {
  check_comparable(belief, observation);
  if (belief.blank() || observation.blank()) return 0;
  const Vocabulary vocabulary = shared_vocabulary(belief, observation, scheme);
  double ratio = log_inner_product(belief, pending_error_rate(belief, scheme), observation,
                                   scheme.error_rate, vocabulary);
  if (vocabulary.size > 1) ratio += std::log(vocabulary.size);
  if (belief.dimension() > 0) ratio += log_volume_around(observation, scheme);
  return ratio >= 0 ? ratio
                    : std::max(ratio, std::log(std::max(scheme.error_rate, least_probability)));
}

double probability_between(const Belief& belief, int dimension, double lower, double upper) {
  const int d = belief.dimension();
  if (dimension < 0 || dimension >= d) {
    throw InvalidArgument(
        fmt::format("a belief over {} numbers has no dimension {}", d, dimension));
  }
  if (!(lower <= upper)) return 0;
  double sum = 0;
  for_each_term(belief, [&](double weight, const double* mean, const double* covariance) {
    const double centre = mean[dimension];
    if (covariance == nullptr) {
      if (centre >= lower && centre <= upper) sum += weight;
      return;
    }
    const double deviation = std::sqrt(covariance[dimension * d + dimension]);
    sum += weight * normal_mass((lower - centre) / deviation, (upper - centre) / deviation);
  });
  return std::min(sum, 1.0);
}

double value_distance(Context& context, const Belief& a, const Belief& b, ValueMetric metric,
                      const AttributeScheme& scheme) {
  check_comparable(a, b);
  if (a.blank() || b.blank()) throw InvalidArgument("a blank belief has no distance to another");
  if (a.has_labels() != b.has_labels()) {
    return value_distance(context, a.continuous(), b.continuous(), metric, scheme);
  }
  if (a.dimension() != b.dimension()) {
    return value_distance(context, a.discrete(), b.discrete(), metric, scheme);
  }
  if (a == b) return 0;
  if (metric == ValueMetric::kl) return divergence_of(context, a, b, scheme);

  const int d = a.dimension();
  check_axes(scheme, d);
  std::vector<double> blur;
  for (int i = 0; i < d && metric == ValueMetric::weak; ++i) {
    blur.push_back(quantum_on(scheme, i) * quantum_on(scheme, i));
  }
  if (metric == ValueMetric::weak && !a.has_labels()) {
    WeakOptions options;
    if (!scheme.quantum.empty()) options.blur = Eigen::Map<Eigen::VectorXd>(blur.data(), d);
    return weak_distance(context, a.density(), b.density(), options).normalised;
  }
  const Belief f = as_density(a, blur);
  const Belief g = as_density(b, blur);
  const Vocabulary vocabulary = shared_vocabulary(f, g, scheme);
  const auto log_square = [&](const Belief& h) {
    const auto listed = static_cast<int>(h.labels().size());
    return log_inner_product(h, 0, h, 0, {vocabulary.size, listed, vocabulary.size - listed});
  };
  const double ff = log_square(f);
  const double gg = log_square(g);
  const double fg = log_inner_product(f, 0, g, 0, vocabulary);
  if (metric == ValueMetric::l2) return std::max(0.0, 2 - 2 * std::exp(fg - (ff + gg) / 2));
  LogSum squares;
  squares.add(ff);
  squares.add(gg);
  return std::sqrt(std::max(0.0, 1 - 2 * std::exp(fg - squares.value())));
}

}  // namespace credent
