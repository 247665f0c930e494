#pragma once

// An observation on its way into the scene, and how it compares with what is known.

#include <cstdint>

#include "host/world/dynamic/hypothesis.hpp"

namespace credent::dynamic {

struct Sighting {
  Sighting(const EntityObservation& observed, double time, bool in_scan);

  const EntityObservation* observation;
  /// Null without a position. `fix` has the time in any case.
  const Belief* position;
  Fix fix;
  /// Whether it has other attributes than position and velocity.
  bool described = false;

  /// What association finds: its hypothesis, or null for something new.
  Hypothesis* hypothesis = nullptr;
  /// How much likelier it is from that than from clutter or something new.
  double ratio = 0;
};

/// How alike two things look, by the attributes that both have.
struct Likeness {
  /// ln of how much likelier one is given the other than unrelated.
  double log_ratio = 0;
  int shared = 0;
  /// Whether one attribute speaks strongly against it.
  bool contradicted = false;
};

/// `attributes` are as of `time`.
[[nodiscard]] Likeness likeness(const Hypothesis& hypothesis, const Attributes& attributes,
                                double time, const Scheme& scheme);

/// Whether time changes a belief of this scheme.
[[nodiscard]] inline bool ages(const AttributeScheme& scheme) {
  return scheme.change_rate > 0 || !scheme.process_noise.empty();
}

}  // namespace credent::dynamic
