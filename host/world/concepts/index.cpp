#include "host/world/concepts/index.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/world/belief/formats.hpp"

namespace credent {
namespace {

constexpr int hypotheses_per_leaf = 8;
/// The tree is split along this many dimensions at most.
constexpr std::size_t max_split_dimensions = 32;

bool describes_unknown(const Concept& each) {
  return each.kind == ConceptKind::dummy && each.parents.empty();
}

/// Each concept takes the belief of its nearest ancestor that has one.
void inherit_terms(const ConceptGraph& graph, const std::vector<int>& order,
                   ConceptColumn& column) {
  std::unordered_map<std::string, int> different;
  std::vector<int> steps(graph.size(), graph.size());
  column.term_of.assign(graph.size(), -1);
  for (const int node : order) {
    const Concept& each = graph.concepts()[node];
    const Belief* own = find_attribute(each.attributes, column.name);
    if (own == nullptr) {
      for (const ConceptGraph::Link up : graph.links(node, ConceptGraph::Way::up)) {
        if (steps[up.node] + 1 >= steps[node]) continue;
        steps[node] = steps[up.node] + 1;
        column.term_of[node] = column.term_of[up.node];
      }
    } else if (describes_unknown(each)) {
      column.background = *own;
    } else {
      auto term = static_cast<int>(column.terms.size());
      // Labels are often the same for many concepts, and are then compared once.
      if (own->dimension() == 0) {
        std::string bytes;
        StateWriter writer(bytes);
        save_belief(writer, *own);
        term = different.emplace(std::move(bytes), term).first->second;
      }
      if (term == std::ssize(column.terms)) column.terms.push_back(own);
      column.term_of[node] = term;
      steps[node] = 0;
    }
  }
}

void summarise_terms(ConceptColumn& column) {
  column.centre = column.between = column.within = Eigen::VectorXd::Zero(column.dimension);
  double count = 0;
  for (const Belief* term : column.terms) {
    if (term->dimension() == 0) continue;
    const Eigen::VectorXd step = term->mean() - column.centre;
    ++count;
    column.centre += step / count;
    column.between += step.cwiseAbs2() * (1 - 1 / count);
    column.within += term->covariance().diagonal();
  }
  if (count == 0) return;
  column.between /= count;
  column.within /= count;
  if (!column.background.blank() || !column.scheme->lower.empty()) return;
  constexpr double widest = 0.1 * max_belief_value * max_belief_value;
  const Eigen::VectorXd variance =
      background_between * column.between + background_within * column.within;
  column.background = Belief::gaussian(
      column.centre, Eigen::MatrixXd(variance.cwiseMax(1 / widest).cwiseMin(widest).asDiagonal()));
}

/// Each concept's mean in each dimension, in units of a concept's deviation; far off without one.
std::vector<std::vector<float>> split_coordinates(const std::vector<ConceptColumn>& columns) {
  std::vector<std::vector<float>> coordinates;
  for (const ConceptColumn& column : columns) {
    for (int i = 0; i < column.dimension && coordinates.size() < max_split_dimensions; ++i) {
      if (!(column.within[i] > 0)) continue;
      const double unit = std::sqrt(column.within[i]);
      std::vector<float>& along = coordinates.emplace_back();
      for (const int term : column.term_of) {
        const Belief* belief = term < 0 ? nullptr : column.terms[term];
        double place = -4 * std::sqrt(column.between[i]) - 10 * unit;
        if (belief != nullptr && belief->size() > 0) place = belief->mean(0)[i] - column.centre[i];
        along.push_back(static_cast<float>(std::clamp(place / unit, -1e15, 1e15)));
      }
    }
  }
  return coordinates;
}

}  // namespace

void ComponentBox::include(const ComponentBox& other) {
  lower = std::min(lower, other.lower);
  upper = std::max(upper, other.upper);
  least_variance = std::min(least_variance, other.least_variance);
  most_variance = std::max(most_variance, other.most_variance);
}

void enclose_components(const Belief& belief, ComponentBox* boxes) {
  for (const Belief& each : belief.cases()) enclose_components(each, boxes);
  const int dimension = belief.dimension();
  if (belief.kind() == BeliefKind::particles) {
    // Their kernels are no wider than the whole.
    const Eigen::VectorXd widest = belief.covariance().diagonal() * dimension;
    for (int k = 0; k < belief.size(); ++k) {
      for (int i = 0; i < dimension; ++i) {
        boxes[i].include({belief.mean(k)[i], belief.mean(k)[i], 0, widest[i]});
      }
    }
    return;
  }
  for (int k = 0; k < belief.size(); ++k) {
    // Gershgorin's discs hold the eigenvalues of the correlation matrix.
    const auto covariance = belief.covariance(k);
    double radius = 0;
    for (int i = 0; i < dimension; ++i) {
      double sum = 0;
      for (int j = 0; j < dimension; ++j) {
        if (j == i || covariance(j, i) == 0) continue;
        sum += std::abs(covariance(j, i)) / std::sqrt(covariance(i, i) * covariance(j, j));
      }
      radius = std::max(radius, sum);
    }
    for (int i = 0; i < dimension; ++i) {
      boxes[i].include({belief.mean(k)[i], belief.mean(k)[i],
                        std::max(1 - radius, 0.0) * covariance(i, i),
                        (1 + radius) * covariance(i, i)});
    }
  }
}

bool is_axis_aligned_gaussian(const Belief& belief) {
  return belief.kind() == BeliefKind::gaussian && belief.covariance(0).isDiagonal(0);
}

ConceptIndex::ConceptIndex(const ConceptGraph& graph, int searched)
    : hierarchy(searched), attribute_counts(graph.size()) {
  const std::vector<int> order = graph.top_down();
  for (const auto& [name, sample] : graph.samples()) {
    ConceptColumn& added = columns.emplace_back();
    added.name = name;
    added.scheme = &graph.scheme()[name];
    added.sample = &sample;
    added.dimension = sample.dimension();
    inherit_terms(graph, order, added);
    summarise_terms(added);
    for (int node = 0; node < graph.size(); ++node) {
      attribute_counts[node] += added.term_of[node] >= 0 ? 1 : 0;
    }
  }
  choose_hypotheses(graph, order);
  const auto count = static_cast<int>(hypotheses.size());
  if (count > 0) split(0, count, split_coordinates(columns));
  hypothesis_of.assign(graph.size(), -1);
  for (int i = 0; i < count; ++i) hypothesis_of[hypotheses[i].source] = i;
  for (ConceptColumn& each : columns) lay_out(each);
}

const ConceptColumn* ConceptIndex::column(std::string_view name) const {
  const auto found = std::ranges::lower_bound(columns, name, std::less<>(), &ConceptColumn::name);
  return found != columns.end() && found->name == name ? &*found : nullptr;
}

void ConceptIndex::choose_hypotheses(const ConceptGraph& graph, const std::vector<int>& order) {
  using Way = ConceptGraph::Way;
  const auto in_hierarchy = [&](ConceptGraph::Link link) { return link.hierarchy == hierarchy; };
  is_member.assign(graph.size(), 0);
  std::vector<char> has_classes_below(graph.size());
  std::vector<char> has_own_dummy(graph.size());
  for (auto next = order.rbegin(); next != order.rend(); ++next) {
    const int node = *next;
    const Concept& each = graph.concepts()[node];
    const auto ups = graph.links(node, Way::up);
    const auto downs = graph.links(node, Way::down);
    if (describes_unknown(each) ||
        !((ups.empty() && downs.empty()) || std::ranges::any_of(ups, in_hierarchy) ||
          std::ranges::any_of(downs, in_hierarchy))) {
      continue;
    }
    is_member[node] = 1;
    // What only repeats one parent cannot be told from that parent's dummy.
    const bool is_distinct =
        !each.attributes.empty() || each.prior || each.kind == ConceptKind::dummy ||
        (attribute_counts[node] > 0 && std::ranges::all_of(ups, [&](ConceptGraph::Link up) {
           return attribute_counts[up.node] < attribute_counts[node];
         }));
    if (each.kind == ConceptKind::dummy) {
      hypotheses.push_back({ups[0].node, node, true, each.prior.value_or(-1)});
      has_own_dummy[ups[0].node] = 1;
    } else if (is_distinct && has_own_dummy[node] == 0) {
      const bool dummy = has_classes_below[node] != 0;
      hypotheses.push_back({node, node, dummy, each.prior.value_or(dummy ? -1 : 1)});
    }
    if (has_classes_below[node] == 0 && (!is_distinct || each.kind != ConceptKind::general))
      continue;
    for (const ConceptGraph::Link up : ups) {
      if (in_hierarchy(up)) has_classes_below[up.node] = 1;
    }
  }
}

void ConceptIndex::split(int begin, int end, const std::vector<std::vector<float>>& coordinates) {
  const std::span<ConceptHypothesis> range(hypotheses.data() + begin, end - begin);
  const std::size_t here = branches.size();
  branches.push_back({begin, end});
  for (const ConceptHypothesis& each : range) {
    branches[here].prior += std::max(each.prior, 0.0);
    branches[here].dummies += each.prior < 0 ? 1 : 0;
  }
  if (end - begin <= hypotheses_per_leaf || coordinates.empty()) return;

  const std::vector<float>* widest = &coordinates[0];
  double most = 0;
  for (const std::vector<float>& along : coordinates) {
    double sum = 0;
    double squares = 0;
    for (const ConceptHypothesis& each : range) {
      const double place = along[each.source];
      sum += place;
      squares += place * place;
    }
    const double scatter = squares - sum * sum / (end - begin);
    if (scatter <= most) continue;
    most = scatter;
    widest = &along;
  }
  const int middle = std::midpoint(begin, end);
  std::ranges::nth_element(range, range.begin() + (middle - begin), {},
                           [&](const ConceptHypothesis& each) {
                             return std::pair((*widest)[each.source], each.source);
                           });
  split(begin, middle, coordinates);
  branches[here].second_half = static_cast<int>(branches.size());
  split(middle, end, coordinates);
}

void ConceptIndex::lay_out(ConceptColumn& laid) const {
  const std::size_t dimension = laid.dimension;
  laid.moments.assign(2 * dimension * hypotheses.size(), -1);
  laid.boxes.resize(dimension * branches.size());
  laid.has_labels.resize(branches.size());
  laid.has_gaps.resize(branches.size());
  for (std::size_t b = branches.size(); b-- > 0;) {
    ComponentBox* boxes = laid.boxes.data() + b * dimension;
    if (const std::size_t second = branches[b].second_half; second > 0) {
      for (const std::size_t half : {b + 1, second}) {
        for (std::size_t i = 0; i < dimension; ++i) {
          boxes[i].include(laid.boxes[half * dimension + i]);
        }
        if (laid.has_labels[half] != 0) laid.has_labels[b] = 1;
        if (laid.has_gaps[half] != 0) laid.has_gaps[b] = 1;
      }
      continue;
    }
    for (int h = branches[b].begin; h < branches[b].end; ++h) {
      const int term = laid.term_of[hypotheses[h].source];
      if (term < 0) {
        laid.has_gaps[b] = 1;
        continue;
      }
      const Belief& belief = *laid.terms[term];
      if (belief.dimension() == 0) laid.has_labels[b] = 1;
      enclose_components(belief, boxes);
      if (!is_axis_aligned_gaussian(belief)) continue;
      Eigen::Map<Eigen::MatrixXd> moments(&laid.moments[2 * dimension * h], laid.dimension, 2);
      moments.col(0) = belief.mean(0);
      moments.col(1) = belief.covariance(0).diagonal();
    }
  }
}

}  // namespace credent
