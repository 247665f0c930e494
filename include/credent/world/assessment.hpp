#pragma once

// How well things are known, and what to observe next (Belkin 3.3.3). Entropies are in nats.

#include <cstdint>
#include <string>
#include <vector>

#include "credent/world/belief.hpp"
#include "credent/world/scheme.hpp"

namespace credent {

enum class BinConvention {
  /// The belief is scaled to sum to one within the range, and `max_entropy` is ln(bins).
  renormalised,
  /// As in Belkin's table 4.5: mass outside the range is dropped, and `max_entropy` is that of a
  /// uniform density.
  truncated
};

struct BeliefAssessment {
  /// Over labels and over bins one quantum wide. The dimensions of a vector are summed.
  double entropy = 0;
  double max_entropy = 0;
  /// 1 − entropy / max_entropy: from 0, unknown, to 1, known to within a quantum.
  double bestimmtheit = 0;
  /// KL divergence from knowing nothing, over the same bins.
  double information = 0;
};

/// A blank belief has Bestimmtheit 0.
[[nodiscard]] BeliefAssessment assess(const Belief& belief, const AttributeScheme& scheme = {},
                                      BinConvention convention = BinConvention::renormalised);

struct AttributeDemand {
  std::string attribute;
  /// At any scale.
  double weight = 1;
  /// The Bestimmtheit below which no other attribute can make up for this one.
  double minimum = 0;

  bool operator==(const AttributeDemand&) const = default;
};

/// What a task needs to know of a thing.
struct Task {
  /// Without any, all the attributes that the thing has count alike.
  std::vector<AttributeDemand> demands;
  /// The weighted Bestimmtheit that is enough.
  double threshold = 0;

  bool operator==(const Task&) const = default;
};

/// Throws InvalidArgument for a repeated attribute, a number out of range, or no weight at all.
void check_task(const Task& task);

struct AttributeAssessment : BeliefAssessment {
  std::string attribute;
  /// They sum to one.
  double weight = 0;
  double minimum = 0;
  bool observed = false;
};

struct RepresentativeAssessment {
  /// Σ weight · Bestimmtheit (eq. 3.9). An attribute that was never observed counts as 0.
  double bestimmtheit = 0;
  /// Summed over the attributes.
  double entropy = 0;
  /// Whether the threshold and every minimum are met.
  bool sufficient = false;
  std::vector<AttributeAssessment> attributes;
};

[[nodiscard]] RepresentativeAssessment assess(const Attributes& attributes,
                                              const Scheme& scheme = {}, const Task& task = {});

struct GroupMember {
  std::int64_t id = 0;
  /// At any scale.
  double weight = 1;
  RepresentativeAssessment assessment;
};

struct ObservationRequest {
  std::int64_t id = 0;
  std::string attribute;
  double bestimmtheit = 0;
  /// How far it is below its minimum, or 0.
  double shortfall = 0;
  /// What the group's Bestimmtheit would gain if this attribute were known.
  double gain = 0;
};

struct GroupAssessment {
  /// Σ weight · Bestimmtheit (eq. 3.10); 0 without members.
  double bestimmtheit = 0;
  double entropy = 0;
  /// Whether there are members, and all are sufficient.
  bool sufficient = false;
  std::vector<GroupMember> members;
  /// What to observe next: first what is below its minimum, then the rest, each by falling gain.
  std::vector<ObservationRequest> next;
};

/// Lists at most `requests` things to observe.
[[nodiscard]] GroupAssessment assess(std::vector<GroupMember> members, int requests = 20);

}  // namespace credent
