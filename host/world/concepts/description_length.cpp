#include "host/world/concepts/description_length.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "host/world/concepts/log_product.hpp"

namespace credent {
namespace {

constexpr std::size_t max_coded_attributes = 32;
constexpr std::size_t max_coded_labels = 32;
/// A concept's variance, as a share of the dummy's. A wider one would be a second dummy, and a
/// narrower one would trust a few examples too far.
constexpr double widest_concept = 1.0 / 25;
constexpr double narrowest_concept = 1.0 / 2500;

/// The `most` names with the greatest amounts, of at least `least`.
std::vector<std::string> commonest_names(const std::map<std::string, double>& amounts, double least,
                                         std::size_t most) {
  std::vector<std::string> names;
  for (const auto& [name, amount] : amounts) {
    if (amount >= least) names.push_back(name);
  }
  std::ranges::stable_sort(names, std::greater(),
                           [&](const std::string& name) { return amounts.at(name); });
  names.resize(std::min(names.size(), most));
  std::ranges::sort(names);
  return names;
}

/// The code of one attribute. A group of examples enters it only by sums: their number, then for
/// each label its probabilities, or for each dimension the means, their squares and the variances.
class AttributeCode {
 public:
  AttributeCode(const ConceptGraph& graph, const ConceptIndex& index, const std::string& name,
                std::span<const Attributes* const> examples)
      : name_(name) {
    const ConceptColumn* column = index.column(name);
    std::vector<const Belief*> beliefs;
    for (const Attributes* example : examples) {
      const Belief* belief = find_attribute(*example, name);
      if (belief != nullptr) beliefs.push_back(belief);
    }
    dimension_ = column != nullptr ? column->dimension : beliefs.front()->dimension();
    std::erase_if(beliefs, [&](const Belief* belief) { return !fits(*belief); });
    if (beliefs.empty()) return;
    if (dimension_ > 0) {
      choose_dummy(graph.scheme()[name], column, beliefs);
      return;
    }
    std::map<std::string, double> amounts;
    for (const Belief* belief : beliefs) {
      for (const auto& [label, probability] : belief->labels()) amounts[label] += probability;
    }
    labels_ = commonest_names(amounts, 0.01, max_coded_labels);
    if (labels_.empty()) return;
    label_cost_ = -log_background(Belief::label(labels_.front()), graph.scheme()[name]);
  }

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] int size() const {
    return 1 + 3 * static_cast<int>(centre_.size()) + static_cast<int>(labels_.size());
  }

  void enter(const Attributes& example, double* sums) const {
    const Belief* belief = find_attribute(example, name_);
    if (belief == nullptr || !fits(*belief)) return;
    *sums++ = 1;
    for (const std::string& label : labels_) *sums++ = belief->probability(label);
    if (dimension_ == 0) return;
    // In units of the dummy's deviation.
    Eigen::Map<Eigen::MatrixXd> moments(sums, 3, dimension_);
    moments.row(0) = (belief->mean() - centre_).cwiseQuotient(variance_.cwiseSqrt());
    moments.row(1) = moments.row(0).cwiseAbs2();
    moments.row(2) = belief->covariance().diagonal().cwiseQuotient(variance_);
  }

  /// Where all examples together are too wide for one concept, the dummy is as narrow as they are.
  /// Otherwise any group of them would save, if only by being narrower than the dummy.
  void adapt_dummy(const double* sums) {
    for (Eigen::Index i = 0; i < centre_.size(); ++i) {
      const Moments all = moments_in(sums + 1 + 3 * i, sums[0]);
      const bool is_wide = all.scatter - all.noise > widest_concept;
      dummy_.push_back(is_wide ? Moments{all.mean, all.scatter - all.noise} : Moments{0, 1});
    }
  }

  /// The members' length under the dummy, less that under their concept and that of the concept.
  [[nodiscard]] double saving(const double* sums, double concept_weight) const {
    const double count = *sums++;
    if (count == 0) return 0;
    // A parameter is worth stating to 1 / √count.
    const double precision = 0.5 * std::log(count);
    double saved = 0;
    double cost = 0;
    for (const double amount : std::span(sums, labels_.size())) {
      if (amount == 0) continue;
      saved += amount * (std::log(amount / count) + label_cost_);
      cost += std::min(amount, 1.0) * (label_cost_ + precision);
    }
    LogProduct narrowing;
    for (Eigen::Index i = 0; i < centre_.size(); ++i) {
      const auto [mean, scatter, noise] = moments_in(sums + 3 * i, count);
      const double dummy = dummy_[i].scatter + noise;
      const double offset = (mean - dummy_[i].mean) * (mean - dummy_[i].mean);
      const double own = std::clamp(scatter - noise, narrowest_concept, widest_concept) + noise;
      const double per_dummy = 1 / dummy;
      const double per_own = 1 / own;
      narrowing.multiply(dummy * per_own);
      saved += 0.5 * count * ((scatter + offset) * per_dummy - scatter * per_own);
      cost += 0.5 * offset * per_dummy + 2 * precision + 1;
    }
    return saved - concept_weight * cost + 0.5 * (count - concept_weight) * narrowing.log();
  }

  /// What to expect of further members; blank if too few of the `members` have this attribute.
  [[nodiscard]] Belief fitted(const double* sums, int members) const {
    const double count = *sums++;
    if (2 * count < members || count < 2 || size() == 1) return {};
    if (dimension_ == 0) {
      // The rest is left to labels that were not seen yet.
      std::vector<LabelShare> shares;
      for (std::size_t i = 0; i < labels_.size(); ++i) {
        if (sums[i] > 0) shares.push_back({labels_[i], sums[i] / (count + 0.5)});
      }
      return shares.empty() ? Belief() : Belief::categorical(std::move(shares));
    }
    Eigen::VectorXd means(dimension_);
    Eigen::VectorXd variances(dimension_);
    for (int i = 0; i < dimension_; ++i) {
      const auto [mean, scatter, noise] = moments_in(sums + 3 * i, count);
      const double spread = std::max(scatter * count / (count - 1) - noise, narrowest_concept);
      means[i] = centre_[i] + mean * std::sqrt(variance_[i]);
      // Few examples leave both the mean and the spread uncertain.
      variances[i] = variance_[i] * (spread + 4 * (spread + noise) / count);
    }
    return Belief::gaussian(means, Eigen::MatrixXd(variances.asDiagonal()));
  }

 private:
  struct Moments {
    double mean;
    double scatter;
    double noise = 0;
  };

  static Moments moments_in(const double* sums, double count) {
    const double share = 1 / count;
    const double mean = sums[0] * share;
    return {mean, std::max(sums[1] * share - mean * mean, 0.0), sums[2] * share};
  }

  [[nodiscard]] bool fits(const Belief& belief) const {
    return dimension_ > 0 ? belief.dimension() == dimension_ : belief.has_labels();
  }

  /// As wide as the scheme's range, or else as the concepts and examples together. If no concept
  /// gives a scale, things are taken to vary by their own magnitude.
  void choose_dummy(const AttributeScheme& scheme, const ConceptColumn* column,
                    const std::vector<const Belief*>& beliefs) {
    centre_ = variance_ = Eigen::VectorXd::Zero(dimension_);
    if (!scheme.lower.empty()) {
      for (std::size_t i = 0; i < static_cast<std::size_t>(dimension_); ++i) {
        const double lower = scheme.lower[std::min(i, scheme.lower.size() - 1)];
        const double upper = scheme.upper[std::min(i, scheme.upper.size() - 1)];
        centre_[i] = (lower + upper) / 2;
        variance_[i] = (upper - lower) * (upper - lower) / 12;
      }
    } else {
      const auto count = static_cast<double>(beliefs.size());
      const double concepts = column == nullptr ? 0 : static_cast<double>(column->terms.size());
      Eigen::VectorXd noise = centre_;
      for (const Belief* belief : beliefs) {
        centre_ += belief->mean();
        noise += belief->covariance().diagonal() / count;
      }
      if (concepts > 0) centre_ += concepts * column->centre;
      centre_ /= count + concepts;
      for (const Belief* belief : beliefs) variance_ += (belief->mean() - centre_).cwiseAbs2();
      if (concepts > 0) {
        variance_ += concepts * (column->between + (column->centre - centre_).cwiseAbs2());
      }
      variance_ *= background_between / (count + concepts);
      if (concepts > 0) {
        variance_ += background_within * column->within;
      } else {
        variance_ += centre_.cwiseAbs2() + background_within * noise;
      }
    }
    variance_ = variance_.cwiseMax(1e4 / (max_belief_value * max_belief_value));
  }

  std::string name_;
  int dimension_ = 0;
  Eigen::VectorXd centre_;
  Eigen::VectorXd variance_;
  /// In the units that those two give.
  std::vector<Moments> dummy_;
  std::vector<std::string> labels_;
  double label_cost_ = 0;
};

class ExampleGrouping {
 public:
  ExampleGrouping(const ConceptGraph& graph, const ConceptIndex& index,
                  std::span<const Attributes* const> examples,
                  const ConceptLearningOptions& options)
      : options_(options), count_(static_cast<int>(examples.size())) {
    std::map<std::string, double> holders;
    for (const Attributes* example : examples) {
      for (const Attribute& attribute : *example) ++holders[attribute.name];
    }
    int size = 0;
    for (const std::string& name : commonest_names(holders, 2, max_coded_attributes)) {
      size += codes_.emplace_back(graph, index, name, examples).size();
    }
    sums_.setZero(size, count_);
    for (int i = 0; i < count_; ++i) {
      double* sums = sums_.col(i).data();
      for (const AttributeCode& code : codes_) {
        code.enter(*examples[i], sums);
        sums += code.size();
      }
    }
    joined_ = sums_.rowwise().sum();
    const double* all = joined_.data();
    for (AttributeCode& code : codes_) {
      code.adapt_dummy(all);
      all += code.size();
    }
    for (int i = 0; i < count_; ++i) groups_.push_back({{i}, saving(sums_.col(i).data())});
  }

  std::vector<ConceptProposal> run() {
    if (codes_.empty()) return {};
    // Only the lower triangle of groups that still exist is finite.
    gains_.setConstant(count_, count_, -ComponentBox::far);
    bounds_.setConstant(count_, -ComponentBox::far);
    for (int first = 0; first < count_; ++first) {
      for (int second = first + 1; second < count_; ++second) weigh_merge(first, second);
    }
    int first = 0;
    for (int left = count_; left > 1; --left) {
      int second = 0;
      double bound = 0;
      do {
        bound = bounds_.maxCoeff(&first);
        bounds_[first] = gains_.col(first).maxCoeff(&second);
      } while (bound > bounds_[first]);
      if (!std::isfinite(bounds_[first])) return {};
      merge(first, second);
    }
    return std::move(groups_[first].best);
  }

 private:
  struct Group {
    std::vector<int> members;
    double saving = 0;
    /// The best concepts within it, and what they save.
    std::vector<ConceptProposal> best = {};
    double best_saving = 0;
  };

  [[nodiscard]] double saving(const double* sums) const {
    double total = 0;
    for (const AttributeCode& code : codes_) {
      total += code.saving(sums, options_.concept_weight);
      sums += code.size();
    }
    return total;
  }

  void weigh_merge(int first, int second) {
    joined_ = sums_.col(first) + sums_.col(second);
    gains_(second, first) = saving(joined_.data()) - groups_[first].saving - groups_[second].saving;
    bounds_[first] = std::max(bounds_[first], gains_(second, first));
  }

  void merge(int first, int second) {
    Group& group = groups_[first];
    const Group other = std::exchange(groups_[second], {});
    sums_.col(first) += sums_.col(second);
    group.members.insert(group.members.end(), other.members.begin(), other.members.end());
    group.best.insert(group.best.end(), other.best.begin(), other.best.end());
    group.best_saving += other.best_saving;
    group.saving = saving(sums_.col(first).data());
    consider_as_concept(group, sums_.col(first).data());

    gains_.row(second).setConstant(-ComponentBox::far);
    gains_.col(second).setConstant(-ComponentBox::far);
    for (int i = 0; i < count_; ++i) {
      if (i != first && !groups_[i].members.empty())
        weigh_merge(std::min(i, first), std::max(i, first));
    }
  }

  void consider_as_concept(Group& group, const double* sums) const {
    const auto members = static_cast<int>(group.members.size());
    // Every example must also say whether it is a member.
    double net = group.saving;
    for (const double some : {members, count_ - members}) {
      if (some > 0) net += some * std::log(some / count_);
    }
    if (members < options_.min_examples || net <= group.best_saving) return;
    ConceptProposal proposal{group.members, {}, net};
    for (const AttributeCode& code : codes_) {
      Belief belief = code.fitted(sums, members);
      if (!belief.blank()) proposal.attributes.push_back({code.name(), std::move(belief)});
      sums += code.size();
    }
    if (proposal.attributes.empty()) return;
    std::ranges::sort(proposal.members);
    group.best = {std::move(proposal)};
    group.best_saving = net;
  }

  const ConceptLearningOptions& options_;
  int count_;
  std::vector<AttributeCode> codes_;
  /// One column for each group.
  Eigen::MatrixXd sums_;
  Eigen::VectorXd joined_;
  Eigen::MatrixXd gains_;
  /// Of each column's gains. One is made exact when it leads.
  Eigen::VectorXd bounds_;
  std::vector<Group> groups_;
};

}  // namespace

std::vector<ConceptProposal> propose_concepts(const ConceptGraph& graph, const ConceptIndex& index,
                                              std::span<const Attributes* const> examples,
                                              const ConceptLearningOptions& options) {
  if (std::ssize(examples) < options.min_examples) return {};
  return ExampleGrouping(graph, index, examples, options).run();
}

}  // namespace credent
