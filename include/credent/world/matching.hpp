#pragma once

// Which concept a thing belongs to (Belkin 3.5.1 and 3.5.2); see docs/reference/knowledge.md.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "credent/kernels/context.hpp"
#include "credent/world/concepts.hpp"
#include "credent/world/fusion.hpp"

namespace credent {

enum class MatchMethod : std::uint8_t {
  /// P(c | r) ∝ P(c) Π ∫ p_r p_c over the attributes. Its probabilities are calibrated.
  likelihood,
  /// Belkin's blend of a structural and a value distance. Its "probabilities" are only the
  /// candidates' shares of 1 − distance.
  distance
};

enum class StructureMetric : std::uint8_t { tanimoto, sorensen };

enum class MatchDecision : std::uint8_t {
  /// The most probable concept, or the lowest above it that reaches `confidence`.
  map,
  /// The least expected loss.
  minimum_risk
};

/// What it costs to decide on `decided` when the thing is an `actual`. Each is a concept with all
/// below it, or "unknown", or empty for anything. The last entry that applies counts, and none
/// applies to a decision that is right.
struct MatchLoss {
  std::string decided;
  std::string actual;
  double loss = 1;

  bool operator==(const MatchLoss&) const = default;
};

struct MatchOptions {
  MatchMethod method = MatchMethod::likelihood;
  MatchDecision decision = MatchDecision::map;
  /// The one to search; by default the first.
  std::string hierarchy;
  /// The probability that a concept needs to be named. Higher steps back to general concepts
  /// sooner; 0 always names the most probable.
  double confidence = 0.5;
  /// The prior probability that no concept describes a thing. 0 is a closed world.
  double unknown_prior = 0.05;
  /// The prior of a branch's dummy, on the scale on which a concept has 1.
  double dummy_prior = 0.2;
  /// How many candidates to list.
  int candidates = 5;
  /// The search leaves out branches that cannot have this much probability. 0 visits all.
  double tolerance = 1e-7;
  /// The attribute whose labels are names of concepts, as a detector gives them.
  std::string type_attribute = "type";
  /// Attributes that say where or how a thing is, not what. They count only where a concept has
  /// them, and are not learned.
  std::vector<std::string> transient = {"position", "velocity", "pose", "orientation", "heading"};

  /// For `distance`: d = structure_weight · d_s + (1 − structure_weight) · d_v, below `threshold`.
  StructureMetric structure = StructureMetric::tanimoto;
  ValueMetric value = ValueMetric::kl;
  double structure_weight = 0.5;
  double threshold = 0.25;

  /// For `minimum_risk`. Without an entry, a wrong decision costs 1, and one that is right but
  /// more general than it could be costs `vague_loss`.
  std::vector<MatchLoss> losses;
  double vague_loss = 0.3;

  bool operator==(const MatchOptions&) const = default;
};

/// Throws InvalidArgument for a number out of range.
void check_match_options(const MatchOptions& options);
/// Throws InvalidArgument for a hierarchy or a concept of `options` that `base` lacks. Matching
/// itself passes over them, since they may yet be added.
void check_match_names(const ConceptBase& base, const MatchOptions& options);

enum class MatchOutcome : std::uint8_t {
  /// Too little is known to say.
  undecided,
  matched,
  /// It is a `Match::id`, but which one below that is open, or none of them fits.
  general,
  /// No concept fits.
  unknown
};

[[nodiscard]] std::string_view match_outcome_name(MatchOutcome outcome);

struct MatchCandidate {
  /// For a dummy, that of its parent, or "unknown".
  std::string id;
  bool dummy = false;
  double probability = 0;
  /// Only with `MatchMethod::distance`.
  double distance = 0;

  bool operator==(const MatchCandidate&) const = default;
};

struct Match {
  MatchOutcome outcome = MatchOutcome::undecided;
  /// Empty when undecided or unknown.
  std::string id;
  /// That the thing is an `id`, of whichever sort; or that it is unknown.
  double probability = 0;
  /// That it belongs to a dummy: no concept at the bottom of the hierarchy describes it.
  double novelty = 0;
  /// The expected loss, with `minimum_risk`.
  double risk = 0;
  /// Exclusive possibilities, most probable first.
  std::vector<MatchCandidate> candidates;

  bool operator==(const Match&) const = default;
};

/// Matches what is known of a thing. Nothing is remembered, so a contradiction leads to another or
/// a more general concept. Attributes that cannot be compared with the concepts' are left out. With
/// `within`, the thing is known to be that concept or one below it. Throws InvalidArgument for
/// bad options, or a `within` that is not found.
[[nodiscard]] Match match(Context& context, const ConceptBase& base, const Attributes& attributes,
                          const MatchOptions& options = {}, std::string_view within = {});

/// P(the thing is a `name`, of whichever sort), in the hierarchy of `options`.
[[nodiscard]] double concept_probability(Context& context, const ConceptBase& base,
                                         const Attributes& attributes, std::string_view name,
                                         const MatchOptions& options = {});

/// The attributes that were not observed, as Σ P(c | r) p_c (eq. 3.11). It gives those for which
/// the concepts that have them are together more probable than not.
[[nodiscard]] Attributes infer_attributes(Context& context, const ConceptBase& base,
                                          const Attributes& attributes,
                                          const MatchOptions& options = {},
                                          std::string_view within = {});

/// From 0 to 1, for sets of attributes of those sizes with `shared` in common (eq. 3.16, 3.19).
[[nodiscard]] double structural_distance(int observed, int described, int shared,
                                         StructureMetric metric);
/// Eq. 3.14, with d_v the mean of 1 − 2^−|d| over `value_distances`, or 1 without any.
[[nodiscard]] double combined_distance(double structural, std::span<const double> value_distances,
                                       double structure_weight = 0.5);
/// Both of them, between a thing and a concept with what it inherits.
[[nodiscard]] double concept_distance(Context& context, const ConceptBase& base,
                                      const Attributes& attributes, std::string_view name,
                                      const MatchOptions& options = {});

/// From YAML or JSON text with the names of the options. Throws InvalidArgument.
[[nodiscard]] MatchOptions parse_match_options(std::string_view text);
/// {outcome, concept, probability, novelty, candidates: [{concept, probability, dummy}]}
[[nodiscard]] std::string format_match(const Match& found);

}  // namespace credent
