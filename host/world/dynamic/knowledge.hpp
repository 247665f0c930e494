#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "credent/world/concept_learning.hpp"
#include "host/world/dynamic/population.hpp"

namespace credent::dynamic {

/// Connects hypotheses with the prior knowledge: what each is, and what follows from that.
class Knowledge {
 public:
  /// `settings` must last. Throws InvalidArgument for concepts that do not fit together.
  explicit Knowledge(const Settings& settings);

  [[nodiscard]] const ConceptBase& concepts() const { return concepts_; }
  /// One thread on the CPU, so that results do not depend on the machine's other devices.
  [[nodiscard]] Context& context() const { return context_; }

  /// Throws InvalidArgument, and changes nothing, as `ConceptBase::load` does.
  void add(const ConceptModule& module);
  /// Makes a concept of things like this one, unless the name is known. Throws likewise.
  void teach(const std::string& name, const Hypothesis& example);
  [[nodiscard]] bool learning_is_due() const { return learns() && learner_.due(); }
  std::vector<LearnedConcept> learn() { return learner_.learn(context_, concepts_); }
  void forget(std::int64_t id) { learner_.forget(id); }

  /// Matches it afresh. With `offer`, it may be learned from even if nothing is learned unasked.
  void match(Hypothesis& hypothesis, bool offer = false);
  /// The decision of its match, or else what a label or a detector says; empty for unknown.
  [[nodiscard]] LabelShare type_of(const Hypothesis& hypothesis) const;
  [[nodiscard]] std::vector<LabelShare> types_of(const Hypothesis& hypothesis) const;
  [[nodiscard]] double is_a(const Hypothesis& hypothesis, std::string_view type) const;
  [[nodiscard]] Attributes inferred(const Hypothesis& hypothesis) const;
  /// The concept at or above `type` that is at most `level` steps from the top, or null.
  [[nodiscard]] const Concept* generalise(std::string_view type, int level) const;

  /// Chooses its motion rule, half-life and aging rate, whose time must be up to date.
  void adapt(Hypothesis& hypothesis, std::string_view context) const;

  void save(StateWriter& state) const;
  void load(StateReader& state);

 private:
  [[nodiscard]] bool learns() const { return settings_->learns.value_or(!concepts_.empty()); }
  /// The labels of a detector, or null.
  [[nodiscard]] const Belief* detected_type(const Hypothesis& hypothesis) const;
  [[nodiscard]] std::string_view within(const Hypothesis& hypothesis) const;

  const Settings* settings_;
  mutable Context context_{{.device = DeviceChoice::cpu, .threads = 1}};
  ConceptBase concepts_;
  ConceptLearner learner_;
};

}  // namespace credent::dynamic
