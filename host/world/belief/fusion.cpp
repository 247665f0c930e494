#include "credent/world/fusion.hpp"

#include <fmt/core.h>

#include <cmath>
#include <map>
#include <utility>

#include "credent/core/error.hpp"
#include "host/mixture/small_matrix.hpp"
#include "host/world/belief/axes.hpp"
#include "host/world/belief/labels.hpp"
#include "host/world/belief/numbers.hpp"

namespace credent {
namespace {

using namespace beliefs;

std::string belief_in_words(const Belief& belief) {
  if (belief.dimension() == 0) return "labels";
  return fmt::format("{}{} number{}", belief.has_labels() ? "labels and " : "", belief.dimension(),
                     belief.dimension() == 1 ? "" : "s");
}

Belief within_sizes(Context& context, const Belief& belief, const AttributeScheme& scheme) {
  if (!belief.has_labels()) return trimmed(context, belief, scheme);
  const bool fits = std::ssize(belief.labels()) <= scheme.max_labels;
  if (fits && belief.cases().empty()) return belief;
  std::vector<LabelShare> shares(belief.labels().begin(), belief.labels().end());
  std::vector<Belief> cases;
  for (const Belief& part : belief.cases()) cases.push_back(trimmed(context, part, scheme));
  return fits ? Belief::joint(std::move(shares), std::move(cases))
              : settled(std::move(shares), std::move(cases), belief.unlisted(), scheme);
}

/// What a sensor's rounding leaves of one would pass for strong evidence against all other labels.
Belief without_rounding(const Belief& observation) {
  const double rest = observation.unlisted();
  if (observation.kind() != BeliefKind::categorical || rest == 0 || rest > 1e-5) return observation;
  std::vector<LabelShare> shares(observation.labels().begin(), observation.labels().end());
  for (LabelShare& share : shares) share.probability /= 1 - rest;
  return Belief::categorical(std::move(shares));
}

/// Fusing multiplies a belief with a likelihood. Merging takes a geometric mean of two beliefs.
class BeliefCombiner {
 public:
  enum class Mode { fusing, merging };

  BeliefCombiner(Context& context, const AttributeScheme& scheme, Mode mode)
      : context_(context), scheme_(scheme), merging_(mode == Mode::merging) {}

  [[nodiscard]] Belief combine(const Belief& a, const Belief& b) const {
    check_comparable(a, b);
    if (b.blank()) return a;
    if (a.blank()) return within_sizes(context_, merging_ ? b : without_rounding(b), scheme_);
    if (!a.has_labels() && !b.has_labels()) return numbers(a, b);
    return a.dimension() + b.dimension() == 0 ? labels(a, b) : joints(a, b);
  }

 private:
  /// The weight of a label, by its positions.
  struct Weights {
    LabelOdds first;
    LabelOdds second;
    bool root;

    double operator()(int i, int j) const {
      const double product = first.floored(i) * second.floored(j);
      return root ? std::sqrt(product) : product;
    }
  };

  [[nodiscard]] Weights weights(const Belief& a, const Belief& b, int vocabulary) const {
    return {{a, vocabulary, pending_error_rate(a, scheme_)},
            {b, vocabulary, merging_ ? pending_error_rate(b, scheme_) : scheme_.error_rate},
            merging_ && a.has_labels() && b.has_labels()};
  }

  [[nodiscard]] Belief labels(const Belief& a, const Belief& b) const {
    const Vocabulary vocabulary = vocabulary_of(a, b, scheme_);
    const Weights weight = weights(a, b, vocabulary.size);
    std::vector<LabelShare> shares;
    shares.reserve(vocabulary.listed);
    for_each_label(a, b, [&](const std::string& label, int i, int j) {
      shares.push_back({label, weight(i, j)});
    });
    return settled(std::move(shares), {}, vocabulary.others * weight(-1, -1), scheme_);
  }

  [[nodiscard]] Belief joints(const Belief& a, const Belief& b) const {
    const Vocabulary vocabulary = vocabulary_of(a, b, scheme_);
    const Weights weight = weights(a, b, vocabulary.size);
    const Belief whole_a = a.continuous();
    const Belief whole_b = b.continuous();
    const bool informs = !merging_ && !whole_a.blank() && !whole_b.blank();
    const Overlap whole = informs ? overlap_of(whole_a, whole_b) : Overlap{};
    const bool weighs = informs && !whole.contradicts;
    std::vector<LabelShare> shares;
    std::vector<Belief> cases;
    double rest = std::log(vocabulary.others * weight(-1, -1)) + (weighs ? whole.log_value : 0);
    double largest = rest;
    for_each_label(a, b, [&](const std::string& label, int i, int j) {
      const Belief& first = i < 0 || a.cases().empty() ? whole_a : a.cases()[i];
      const Belief& second = j < 0 || b.cases().empty() ? whole_b : b.cases()[j];
      const double log_weight =
          std::log(weight(i, j)) + (weighs ? overlap_of(first, second).log_value : 0);
      largest = std::max(largest, log_weight);
      shares.push_back({label, log_weight});
      cases.push_back(combine(first, second));
    });
    for (LabelShare& share : shares) share.probability = std::exp(share.probability - largest);
    return settled(std::move(shares), std::move(cases), std::exp(rest - largest), scheme_);
  }

  [[nodiscard]] Belief numbers(const Belief& a, const Belief& b) const {
    try {
      if (!overlap_of(a, b).contradicts) {
        return merging_ ? intersection(a, b) : product_of(context_, a, b, scheme_);
      }
      if (merging_) return trimmed(context_, pooled({{a, b}}, {{1.0, 1.0}}), scheme_);
    } catch (const InvalidArgument&) {
      // The result is narrower than a belief can be, so the newer of the two stands for it.
    }
    return trimmed(context_, b, scheme_);
  }

  /// With the weight of Fränken and Hüpper's fast covariance intersection.
  [[nodiscard]] Belief intersection(const Belief& a, const Belief& b) const {
    const auto log_volume = [&](const Eigen::MatrixXd& covariance) {
      return 2 * small::log_determinant(a.dimension(), small::lower_factor(covariance).data());
    };
    const Eigen::MatrixXd first = a.covariance();
    const Eigen::MatrixXd second = b.covariance();
    const double both = log_volume(first + second);
    const double lead = std::exp(log_volume(second) - both) - std::exp(log_volume(first) - both);
    const double power = std::isfinite(lead) ? std::clamp((1 + lead) / 2, 1e-6, 1 - 1e-6) : 0.5;
    return product_of(context_, tempered(a, power), tempered(b, 1 - power), scheme_);
  }

  Context& context_;
  const AttributeScheme& scheme_;
  bool merging_;
};

/// Beliefs over numbers with their shares, never more than one belief can hold.
class NumberPool {
 public:
  void add(Context& context, const Belief& part, double share, const AttributeScheme& scheme) {
    if (part.blank() || share == 0) return;
    if (std::ssize(parts_) == max_belief_components / 32) {
      parts_ = {result(context, scheme)};
      shares_ = {total_};
    }
    parts_.push_back(part);
    shares_.push_back(share);
    total_ += share;
  }

  [[nodiscard]] Belief result(Context& context, const AttributeScheme& scheme) const {
    return parts_.empty() ? Belief() : trimmed(context, pooled(parts_, shares_), scheme);
  }

 private:
  std::vector<Belief> parts_;
  std::vector<double> shares_;
  double total_ = 0;
};

}  // namespace

bool comparable(const Belief& a, const Belief& b) {
  if (a.blank() || b.blank()) return true;
  if (a.dimension() > 0 && b.dimension() > 0) return a.dimension() == b.dimension();
  return a.has_labels() && b.has_labels();
}

void check_comparable(const Belief& belief, const Belief& observation) {
  if (comparable(belief, observation)) return;
  throw InvalidArgument(fmt::format("the value has {}, but this attribute has {}",
                                    belief_in_words(observation), belief_in_words(belief)));
}

Belief fuse(Context& context, const Belief& belief, const Belief& observation,
            const AttributeScheme& scheme) {
  return BeliefCombiner(context, scheme, BeliefCombiner::Mode::fusing).combine(belief, observation);
}

Belief merge_beliefs(Context& context, const Belief& a, const Belief& b,
                     const AttributeScheme& scheme) {
  if (a == b) return a;
  return BeliefCombiner(context, scheme, BeliefCombiner::Mode::merging).combine(a, b);
}

Belief blend_beliefs(Context& context, std::span<const Belief> parts,
                     std::span<const double> shares, const AttributeScheme& scheme) {
  if (parts.size() != shares.size() ||
      !std::ranges::all_of(shares, [](double s) { return s >= 0 && s <= max_belief_value; })) {
    throw InvalidArgument("blending needs one share from 0 up for each belief");
  }
  std::vector<std::size_t> used;
  std::map<std::string_view, double> sums;
  const Belief* richest = nullptr;
  double labelled = 0;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (parts[i].blank() || shares[i] == 0) continue;
    used.push_back(i);
    if (richest != nullptr) check_comparable(*richest, parts[i]);
    if (richest == nullptr || parts[i].kind() == BeliefKind::joint) richest = &parts[i];
    if (parts[i].has_labels()) labelled += shares[i];
    for (const LabelShare& share : parts[i].labels()) sums[share.label] = 0;
  }
  if (richest == nullptr) return {};
  if (used.size() == 1) return within_sizes(context, *richest, scheme);
  if (sums.empty()) {
    NumberPool pool;
    for (const std::size_t i : used) pool.add(context, parts[i], shares[i], scheme);
    return pool.result(context, scheme);
  }

  auto vocabulary = static_cast<int>(sums.size());
  for (const std::size_t i : used) {
    if (!parts[i].has_labels()) continue;
    vocabulary = std::max(vocabulary, vocabulary_of(parts[i], {}, scheme).size);
  }
  // A part without labels comes last, and takes those of the others.
  std::stable_partition(used.begin(), used.end(),
                        [&](std::size_t i) { return parts[i].has_labels(); });
  std::map<std::string_view, NumberPool> pools;
  for (const std::size_t i : used) {
    const Belief& part = parts[i];
    const LabelOdds odds(part, vocabulary, pending_error_rate(part, scheme));
    const Belief whole = part.continuous();
    int next = 0;
    for (auto& [label, sum] : sums) {
      const bool listed = next < std::ssize(part.labels()) && part.labels()[next].label == label;
      const int position = listed ? next++ : -1;
      if (part.has_labels()) sum += shares[i] / labelled * odds[position];
      if (whole.blank()) continue;
      pools[label].add(context, listed ? part.cases()[position] : whole,
                       std::max(shares[i] * (part.has_labels() ? odds[position] : sum), 1e-300),
                       scheme);
    }
  }
  std::vector<LabelShare> blended;
  std::vector<Belief> cases;
  double rest = 1;
  for (const auto& [label, sum] : sums) {
    blended.push_back({std::string(label), sum});
    if (!pools.empty()) cases.push_back(pools[label].result(context, scheme));
    rest -= sum;
  }
  return settled(std::move(blended), std::move(cases), std::max(rest, 0.0), scheme);
}

Belief aged(const Belief& belief, double seconds, const AttributeScheme& scheme) {
  const int d = belief.dimension();
  const bool drifts = d > 0 && !scheme.process_noise.empty();
  const bool changes = belief.has_labels() && scheme.change_rate > 0;
  if (!(seconds > 0) || (!drifts && !changes)) return belief;
  check_axes(scheme, d);
  std::array<double, max_dimension> noise;
  for (int i = 0; i < d && drifts; ++i) {
    noise[i] = on_axis(scheme.process_noise, i) * std::min(seconds, max_belief_value);
  }
  const std::span<const double> variances(noise.data(), d);
  if (!belief.has_labels()) return widened(belief, variances);

  std::vector<LabelShare> shares(belief.labels().begin(), belief.labels().end());
  std::vector<Belief> cases;
  for (const Belief& part : belief.cases())
    cases.push_back(drifts ? widened(part, variances) : part);
  if (!changes) return Belief::joint(std::move(shares), std::move(cases));
  const Vocabulary vocabulary = vocabulary_of(belief, {}, scheme);
  const double kept =
      std::exp(-scheme.change_rate * seconds) * (1 - pending_error_rate(belief, scheme));
  const LabelOdds odds(belief, vocabulary.size, 1 - kept);
  for (int i = 0; i < vocabulary.listed; ++i) shares[i].probability = odds[i];
  return settled(std::move(shares), std::move(cases), vocabulary.others * odds[-1], scheme);
}

}  // namespace credent
