#pragma once

// New concepts from things that match none, by minimum description length (Belkin 3.5.3).

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "credent/world/matching.hpp"

namespace credent {

struct ConceptLearningOptions {
  /// The fewest things that make a concept.
  int min_examples = 3;
  /// w of eq. 3.26: what a nat of a concept's own description costs. More learns fewer concepts.
  double concept_weight = 1;
  /// The most unmatched things to remember, the latest ones. Learning takes time in its square.
  int max_examples = 256;
  /// The most concepts to learn in all.
  int max_concepts = 1000;

  bool operator==(const ConceptLearningOptions&) const = default;
};

struct LearnedConcept {
  /// "learned-1", "learned-2", ..., in the module "learned".
  std::string id;
  /// The things that it was made from.
  std::vector<std::int64_t> members;
  /// By how many nats it shortens their description, after paying for its own.
  double saving = 0;
};

/// Collects the things that belong to a dummy, and groups them into concepts where that makes the
/// description of things and concepts together shorter. It is deterministic.
class ConceptLearner {
 public:
  /// Throws InvalidArgument for options out of range.
  explicit ConceptLearner(const ConceptLearningOptions& options = {}, MatchOptions matching = {});

  /// Call it with each new match of a thing. It keeps the attributes of one that belongs to a
  /// dummy, and otherwise forgets it. A thing that has left the scene is still an example.
  void offer(std::int64_t thing, const Attributes& attributes, const Match& found);
  /// For a thing that never existed, or was merged into another.
  void forget(std::int64_t thing);
  [[nodiscard]] int examples() const { return static_cast<int>(examples_.size()); }

  /// Whether enough was offered since the last `learn` to pay for another: a new example, or a
  /// number of updates that grows with the square of the examples. It costs nothing to ask.
  [[nodiscard]] bool due() const;
  /// Adds to `base` the concepts that pay, each below the concept whose dummy its members
  /// belonged to, and forgets the examples that are now explained.
  std::vector<LearnedConcept> learn(Context& context, ConceptBase& base);

  /// The options are not saved.
  void save(StateWriter& state) const;
  void load(StateReader& state);

 private:
  struct Example {
    Attributes attributes;
    std::int64_t offered = 0;
  };

  ConceptLearningOptions options_;
  MatchOptions matching_;
  std::map<std::int64_t, Example> examples_;
  std::int64_t offers_ = 0;
  /// What was offered since the last `learn`, with more weight on new examples.
  std::int64_t credit_ = 0;
  std::int64_t learned_ = 0;
};

}  // namespace credent
