// Branch and bound through the index. Every likelihood is relative to that of the unknown, so an
// attribute that a concept does not describe counts neither for it nor against it.

#include <algorithm>
#include <cmath>
#include <numbers>

#include "host/world/concepts/log_product.hpp"
#include "host/world/concepts/search.hpp"

namespace credent {
namespace {

const double log_two_pi = std::log(2 * std::numbers::pi);

/// One attribute of the thing, against that of the concepts.
class ConceptEvidence {
 public:
  ConceptEvidence(const ConceptColumn& column, const Belief& observed)
      : column_(&column),
        observed_(&observed),
        boxes_(observed.dimension() == column.dimension ? column.dimension : 0),
        is_aligned_(is_axis_aligned_gaussian(observed)) {
    if (!boxes_.empty()) enclose_components(observed, boxes_.data());
    if (observed.kind() == BeliefKind::joint) {
      if (!boxes_.empty()) numbers_ = background(observed.continuous());
      labels_ = background(observed.discrete());
    } else {
      (observed.has_labels() ? labels_ : numbers_) = background(observed);
    }
    offset_ = -numbers_ - 0.5 * log_two_pi * column.dimension;
  }

  /// The log likelihood ratio of the hypothesis at `position`, less half the log of what it
  /// multiplies into `variances`.
  double ratio(int position, int source, LogProduct& variances) {
    if (!is_aligned_ || position < 0) return ratio(source);
    const std::size_t dimension = boxes_.size();
    const double* moments = &column_->moments[2 * dimension * position];
    if (moments[dimension] < 0) return ratio(source);
    double squares = 0;
    for (std::size_t i = 0; i < dimension; ++i) {
      const double variance = moments[dimension + i] + boxes_[i].most_variance;
      const double gap = moments[i] - boxes_[i].lower;
      squares += gap * gap / variance;
      variances.multiply(variance);
    }
    return offset_ - 0.5 * squares;
  }

  /// What no hypothesis of a branch exceeds.
  [[nodiscard]] double bound(int branch) const {
    double most = column_->has_gaps[branch] != 0 ? 0 : -ComponentBox::far;
    if (column_->has_labels[branch] != 0 || boxes_.empty()) most = std::max(most, -labels_);
    const ComponentBox* boxes = column_->boxes.data() + branch * boxes_.size();
    if (boxes_.empty() || boxes[0].lower > boxes[0].upper) return most;
    LogProduct variances;
    double squares = 0;
    for (std::size_t i = 0; i < boxes_.size(); ++i) {
      const double least = boxes[i].least_variance + boxes_[i].least_variance;
      if (least == 0) return ComponentBox::far;
      const double gap =
          std::max({0.0, boxes[i].lower - boxes_[i].upper, boxes_[i].lower - boxes[i].upper});
      squares += gap * gap / (boxes[i].most_variance + boxes_[i].most_variance);
      variances.multiply(least);
    }
    return std::max(most, offset_ - labels_ - 0.5 * (squares + variances.least_log()));
  }

 private:
  /// Of labels alone, or of numbers alone.
  [[nodiscard]] double background(const Belief& part) const {
    const Belief& broad = column_->background;
    return broad.blank() || !comparable(broad, part) ? log_background(part, *column_->scheme)
                                                     : log_overlap(broad, part, *column_->scheme);
  }

  double ratio(int source) {
    const int term = column_->term_of[source];
    if (term < 0) return 0;
    if (ratios_.empty()) ratios_.assign(column_->terms.size(), std::nan(""));
    if (!std::isnan(ratios_[term])) return ratios_[term];
    const Belief& described = *column_->terms[term];
    if (!comparable(described, *observed_)) return ratios_[term] = 0;
    return ratios_[term] = log_overlap(described, *observed_, *column_->scheme) -
                           (described.has_labels() ? labels_ : 0) -
                           (described.dimension() > 0 ? numbers_ : 0);
  }

  const ConceptColumn* column_;
  const Belief* observed_;
  std::vector<ComponentBox> boxes_;
  bool is_aligned_;
  /// The log likelihood of each part under the unknown.
  double labels_ = 0;
  double numbers_ = 0;
  double offset_ = 0;
  std::vector<double> ratios_;
};

class LikelihoodSearch {
 public:
  explicit LikelihoodSearch(const ConceptQuery& query)
      : query_(query), index_(query.index), log_tolerance_(std::log(query.options.tolerance)) {
    evidence_.reserve(query.attributes.size());
    for (const auto& [name, belief] : query.attributes) {
      const ConceptColumn* column = index_.column(name);
      if (column == nullptr || belief.blank() || !comparable(*column->sample, belief)) continue;
      evidence_.emplace_back(*column, belief);
    }
  }

  std::vector<ConceptShare> run() {
    shares_.reserve(24);
    if (query_.within >= 0) {
      weigh_below(query_.within, 1);
      return normalised();
    }
    const double unnamed = weigh_named_types();
    const bool has_names = !shares_.empty();
    if (!has_names && (evidence_.empty() || index_.branches.empty())) {
      return query_.without_evidence();
    }
    const double total = index_.branches.empty() ? 0 : prior_of(0);
    const double unknown = total > 0 ? query_.options.unknown_prior : 1;
    keep({}, std::log(unnamed * unknown));
    if (total > 0) {
      log_scale_ = std::log(unnamed * (1 - unknown) / total);
      descend(0);
    }
    std::vector<ConceptShare> shares = normalised();
    if (has_names) join_repeats(shares);
    return shares;
  }

 private:
  [[nodiscard]] double prior_of(int branch) const {
    const ConceptBranch& range = index_.branches[branch];
    return range.prior + range.dummies * query_.options.dummy_prior;
  }

  /// A detector's label is a posterior over concepts, so each named one shares out its probability
  /// among what lies below it. Returns the probability that is left to all.
  double weigh_named_types() {
    const std::string& name = query_.options.type_attribute;
    const Belief* type = find_attribute(query_.attributes, name);
    if (type == nullptr) return 1;
    const double trust = 1 - query_.graph.scheme()[name].error_rate;
    double left = 1;
    for (const auto& [label, probability] : type->labels()) {
      const int node = query_.graph.find(label);
      if (node < 0 || index_.is_member[node] == 0) continue;
      weigh_below(node, trust * probability);
      left -= trust * probability;
    }
    return std::max(left, 0.0);
  }

  void weigh_below(int node, double probability) {
    const std::vector<ConceptHypothesis> below = query_.hypotheses_below(node);
    double total = 0;
    for (const ConceptHypothesis& each : below) total += query_.prior(each);
    for (const ConceptHypothesis& each : below) {
      const double share = total > 0 ? query_.prior(each) / total : 1.0 / below.size();
      weigh(each, index_.hypothesis_of[each.source], std::log(probability * share));
    }
  }

  /// Of the hypothesis at `position`.
  void weigh(const ConceptHypothesis& hypothesis, int position, double log_prior) {
    LogProduct variances;
    double sum = log_prior;
    for (ConceptEvidence& each : evidence_)
      sum += each.ratio(position, hypothesis.source, variances);
    if (sum - 0.5 * variances.least_log() < best_ + log_tolerance_) return;
    keep(hypothesis, sum - 0.5 * variances.log());
  }

  [[nodiscard]] double bound(int branch) const {
    const double prior = prior_of(branch);
    if (prior == 0) return -ComponentBox::far;
    double sum = log_scale_ + least_log(prior) + least_log_slack;
    for (const ConceptEvidence& each : evidence_) sum += each.bound(branch);
    return sum;
  }

  void descend(int branch) {
    const ConceptBranch& range = index_.branches[branch];
    if (range.second_half == 0) {
      for (int h = range.begin; h < range.end; ++h) {
        const ConceptHypothesis& each = index_.hypotheses[h];
        const double prior = query_.prior(each);
        weigh(each, h, log_scale_ + (prior == 1 ? 0 : std::log(prior)));
      }
      return;
    }
    std::pair first(bound(branch + 1), branch + 1);
    std::pair second(bound(range.second_half), range.second_half);
    if (second.first > first.first) std::swap(first, second);
    for (const auto& [most, half] : {first, second}) {
      if (!(most < best_ + log_tolerance_)) descend(half);
    }
  }

  void keep(const ConceptHypothesis& hypothesis, double log_weight) {
    if (!(log_weight > best_ + log_tolerance_)) return;
    best_ = std::max(best_, log_weight);
    shares_.push_back({hypothesis, log_weight});
  }

  std::vector<ConceptShare> normalised() {
    if (shares_.empty()) return query_.without_evidence();
    std::erase_if(shares_, [&](const ConceptShare& share) {
      return share.probability < best_ + log_tolerance_;
    });
    double total = 0;
    for (ConceptShare& share : shares_) {
      share.probability = std::exp(share.probability - best_);
      total += share.probability;
    }
    for (ConceptShare& share : shares_) share.probability /= total;
    return std::move(shares_);
  }

  static void join_repeats(std::vector<ConceptShare>& shares) {
    const auto source = [](const ConceptShare& share) { return share.hypothesis.source; };
    std::ranges::stable_sort(shares, {}, source);
    std::size_t last = 0;
    for (std::size_t i = 1; i < shares.size(); ++i) {
      if (source(shares[i]) == source(shares[last])) {
        shares[last].probability += shares[i].probability;
      } else {
        shares[++last] = shares[i];
      }
    }
    if (!shares.empty()) shares.resize(last + 1);
  }

  const ConceptQuery& query_;
  const ConceptIndex& index_;
  double log_tolerance_;
  std::vector<ConceptEvidence> evidence_;
  /// With log weights, until they are normalised.
  std::vector<ConceptShare> shares_;
  double best_ = -ComponentBox::far;
  double log_scale_ = 0;
};

}  // namespace

std::vector<ConceptShare> search_by_likelihood(const ConceptQuery& query) {
  return LikelihoodSearch(query).run();
}

}  // namespace credent
