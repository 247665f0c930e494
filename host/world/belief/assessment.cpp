#include "credent/world/assessment.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <set>
#include <tuple>
#include <utility>

#include "credent/core/error.hpp"
#include "host/io/cell.hpp"
#include "host/world/belief/axes.hpp"
#include "host/world/belief/labels.hpp"
#include "host/world/belief/numbers.hpp"

namespace credent {
namespace {

using namespace beliefs;

/// Deviations beyond which a Gaussian has no mass that float64 can tell from none.
constexpr double gaussian_reach = 9;

double entropy_term(double probability) {
  return probability > 0 ? -probability * std::log(probability) : 0;
}

/// The bins of one dimension. Positions are in quanta from the first bin's lower end.
struct AxisBins {
  AxisBins(const AttributeScheme& scheme, int axis, double centre)
      : quantum(quantum_on(scheme, axis)), bounded(!scheme.lower.empty()) {
    origin = bounded ? on_axis(scheme.lower, axis) : centre - quantum / 2;
    length = bounded ? (on_axis(scheme.upper, axis) - origin) / quantum : assumed_quanta;
    count = std::max(1.0, std::ceil(length * (1 - 1e-12)));
  }

  [[nodiscard]] double max_entropy(BinConvention convention) const {
    if (convention == BinConvention::renormalised) return std::log(count);
    return (count - 1) * entropy_term(1 / length) + entropy_term((length - (count - 1)) / length);
  }

  double quantum;
  bool bounded;
  double origin;
  double length;
  /// The last one may be short.
  double count;
};

struct AxisTerm {
  double weight;
  double mean;
  double deviation;
};

/// Ends of bins. Where a component spans many, neighbours are taken together.
std::vector<double> bin_edges(const std::vector<AxisTerm>& terms, const AxisBins& bins) {
  // Runs of a 32nd of a deviation leave an error of 4e-5 nats.
  const double runs = terms.size() <= 8 ? 32 : 4;
  std::vector<double> edges;
  for (const AxisTerm& term : terms) {
    const double step = std::ldexp(1.0, std::ilogb(std::max(1.0, term.deviation / runs)));
    const double middle = std::floor(term.mean / step);
    const auto steps = static_cast<int>(gaussian_reach * term.deviation / step) + 2;
    for (int i = -steps; i <= steps; ++i) {
      const double edge = (middle + i) * step;
      if (!bins.bounded || (edge > 0 && edge < bins.count)) edges.push_back(edge);
    }
  }
  if (bins.bounded) edges.insert(edges.end(), {0.0, bins.count - 1, bins.count});
  std::ranges::sort(edges);
  edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
  return edges;
}

void add_axis(const std::vector<AxisTerm>& terms, const AxisBins& bins, BinConvention convention,
              double share, BeliefAssessment& sum) {
  const auto add = [&](double entropy, double information) {
    sum.entropy += share * entropy;
    sum.information += share * information;
  };
  const auto& [weight, mean, deviation] = terms.front();
  const double margin = gaussian_reach * deviation;
  if (terms.size() == 1 && deviation >= 1 &&
      (!bins.bounded || (mean > margin && mean + margin < bins.length))) {
    // Binning acts like uniform noise of one quantum, to within 2e-6 nats.
    const double entropy =
        std::log(2 * std::numbers::pi * std::numbers::e * (deviation * deviation + 1.0 / 12)) / 2;
    return add(entropy, std::max(0.0, std::log(bins.length) - entropy));
  }
  const std::vector<double> edges = bin_edges(terms, bins);
  const auto place = [&](std::size_t i) {
    return bins.bounded ? std::min(edges[i], bins.length) : edges[i];
  };
  std::vector<double> masses(edges.size() - 1);
  double total = 0;
  for (const AxisTerm& term : terms) {
    const double span = gaussian_reach * term.deviation;
    std::size_t i = std::ranges::upper_bound(edges, term.mean - span) - edges.begin();
    for (i -= i > 0 ? 1 : 0; i < masses.size() && edges[i] <= term.mean + span; ++i) {
      const double mass = term.weight * normal_mass((place(i) - term.mean) / term.deviation,
                                                    (place(i + 1) - term.mean) / term.deviation);
      masses[i] += mass;
      total += mass;
    }
  }
  // All of it lies beyond an end, and so counts as lying in the bin there.
  if (total < 1e-15) return add(0, std::log(bins.count));
  double entropy = 0;
  double information = 0;
  for (std::size_t i = 0; i < masses.size(); ++i) {
    const double mass = convention == BinConvention::renormalised ? masses[i] / total : masses[i];
    if (!(mass > 0)) continue;
    entropy -= mass * std::log(mass / (edges[i + 1] - edges[i]));
    information += mass * std::log(mass * bins.length / (place(i + 1) - place(i)));
  }
  add(entropy, std::max(0.0, information));
}

/// Adds `share` of the entropy and information of a belief over numbers.
void add_numbers(const Belief& belief, const AttributeScheme& scheme, BinConvention convention,
                 double share, BeliefAssessment& sum) {
  const Belief density = smoothed(belief);
  std::vector<AxisTerm> terms(density.size());
  for (int axis = 0; axis < density.dimension(); ++axis) {
    double centre = 0;
    for (int k = 0; k < density.size(); ++k) centre += density.weight(k) * density.mean(k)[axis];
    const AxisBins bins(scheme, axis, centre);
    for (int k = 0; k < density.size(); ++k) {
      const double offset = density.mean(k)[axis] - (bins.bounded ? bins.origin : centre);
      terms[k] = {density.weight(k), offset / bins.quantum + (bins.bounded ? 0 : 0.5),
                  std::sqrt(density.covariance(k)(axis, axis)) / bins.quantum};
    }
    add_axis(terms, bins, convention, share, sum);
  }
}

void check_task_number(std::string_view what, double value, double most) {
  if (value >= 0 && value <= most) return;
  throw InvalidArgument(fmt::format("{} is {}, but must be from 0 to {}", what, value, most));
}

}  // namespace

BeliefAssessment assess(const Belief& belief, const AttributeScheme& scheme,
                        BinConvention convention) {
  check_axes(scheme, belief.dimension());
  BeliefAssessment sum;
  const int d = belief.blank() ? declared_dimension(scheme) : belief.dimension();
  for (int axis = 0; axis < d; ++axis) {
    sum.max_entropy += AxisBins(scheme, axis, 0).max_entropy(convention);
  }
  const Vocabulary vocabulary = vocabulary_of(belief, {}, scheme);
  if (belief.blank()) {
    if (d == 0 || !scheme.labels.empty()) sum.max_entropy += std::log(vocabulary.size);
    sum.entropy = sum.max_entropy;
    return sum;
  }
  if (belief.has_labels()) {
    const LabelOdds odds(belief, vocabulary.size, 0);
    sum.entropy = vocabulary.others * entropy_term(odds[-1]);
    for (int i = 0; i < vocabulary.listed; ++i) sum.entropy += entropy_term(odds[i]);
    sum.max_entropy += std::log(vocabulary.size);
    sum.information = std::max(0.0, std::log(vocabulary.size) - sum.entropy);
  }
  for (std::size_t i = 0; i < belief.cases().size(); ++i) {
    add_numbers(belief.cases()[i], scheme, convention, belief.labels()[i].probability, sum);
  }
  // Without labels, all of the probability is unlisted.
  if (d > 0 && belief.unlisted() > 0) {
    add_numbers(belief.continuous(), scheme, convention, belief.unlisted(), sum);
  }
  sum.bestimmtheit =
      sum.max_entropy > 1e-12 ? std::clamp(1 - sum.entropy / sum.max_entropy, 0.0, 1.0) : 1;
  return sum;
}

void check_task(const Task& task) {
  check_task_number("the threshold", task.threshold, 1);
  std::set<std::string_view> seen;
  double total = 0;
  for (const AttributeDemand& demand : task.demands) {
    check_task_number("a weight", demand.weight, max_belief_value);
    check_task_number("a minimum", demand.minimum, 1);
    if (!seen.insert(demand.attribute).second) {
      throw InvalidArgument(fmt::format("the task names {} twice", io::quote(demand.attribute)));
    }
    total += demand.weight;
  }
  if (total == 0 && !task.demands.empty()) throw InvalidArgument("every weight of the task is 0");
}

RepresentativeAssessment assess(const Attributes& attributes, const Scheme& scheme,
                                const Task& task) {
  check_task(task);
  RepresentativeAssessment whole;
  whole.attributes.reserve(task.demands.empty() ? attributes.size() : task.demands.size());
  double total = 0;
  const auto add = [&](const AttributeDemand& demand) {
    static const Belief unknown;
    const Belief* found = find_attribute(attributes, demand.attribute);
    const Belief& belief = found != nullptr ? *found : unknown;
    whole.attributes.push_back({assess(belief, scheme[demand.attribute]), demand.attribute,
                                demand.weight, demand.minimum, !belief.blank()});
    total += demand.weight;
  };
  for (const AttributeDemand& demand : task.demands) add(demand);
  if (task.demands.empty()) {
    for (const Attribute& attribute : attributes) add({attribute.name});
  }
  whole.sufficient = true;
  for (AttributeAssessment& part : whole.attributes) {
    whole.bestimmtheit += part.weight * part.bestimmtheit;
    whole.entropy += part.entropy;
    whole.sufficient = whole.sufficient && part.bestimmtheit >= part.minimum;
    part.weight /= total;
  }
  if (total > 0) whole.bestimmtheit /= total;
  whole.sufficient = whole.sufficient && whole.bestimmtheit >= task.threshold;
  return whole;
}

GroupAssessment assess(std::vector<GroupMember> members, int requests) {
  double total = 0;
  for (const GroupMember& member : members) {
    check_task_number("a representative's weight", member.weight, max_belief_value);
    total += member.weight;
  }
  if (total == 0 && !members.empty()) throw InvalidArgument("every representative has weight 0");
  GroupAssessment group{.members = std::move(members)};
  group.sufficient = !group.members.empty();
  group.next.reserve(2 * group.members.size());
  for (GroupMember& member : group.members) {
    member.weight /= total;
    group.bestimmtheit += member.weight * member.assessment.bestimmtheit;
    group.entropy += member.assessment.entropy;
    group.sufficient = group.sufficient && member.assessment.sufficient;
    for (const AttributeAssessment& part : member.assessment.attributes) {
      const double shortfall = std::max(0.0, part.minimum - part.bestimmtheit);
      const double gain = member.weight * part.weight * (1 - part.bestimmtheit);
      if (shortfall == 0 && gain == 0) continue;
      group.next.push_back({member.id, part.attribute, part.bestimmtheit, shortfall, gain});
    }
  }
  const auto rank = [](const ObservationRequest& request) {
    return std::tuple(request.shortfall == 0, -request.gain, request.id,
                      std::string_view(request.attribute));
  };
  const auto end =
      group.next.begin() + std::clamp<std::ptrdiff_t>(requests, 0, std::ssize(group.next));
  std::ranges::partial_sort(group.next, end, {}, rank);
  group.next.erase(end, group.next.end());
  return group;
}

}  // namespace credent
