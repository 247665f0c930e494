#include <fmt/core.h>

#include <algorithm>

#include "credent/core/error.hpp"
#include "host/world/belief/formats.hpp"
#include "host/world/concepts/description_length.hpp"

namespace credent {
namespace {

constexpr int most_learning_examples = 1024;
/// A new example counts as this many updates of old ones.
constexpr int new_example_credit = 64;

bool belongs_to_dummy(const Match& found) {
  return found.novelty > 0.5 && !found.candidates.empty() && found.candidates.front().dummy;
}

/// A concept takes its share of the prior that its members had as part of the unknown.
std::optional<double> learned_prior(const ConceptIndex& index, const MatchOptions& options,
                                    double share) {
  if (index.branches.empty()) return {};
  const ConceptBranch& all = index.branches.front();
  const double prior = share * (all.prior + all.dummies * options.dummy_prior) *
                       options.unknown_prior / (1 - options.unknown_prior);
  return prior > 1 ? std::optional(prior) : std::nullopt;
}

}  // namespace

ConceptLearner::ConceptLearner(const ConceptLearningOptions& options, MatchOptions matching)
    : options_(options), matching_(std::move(matching)) {
  check_match_options(matching_);
  if (options.min_examples < 2 || options.max_examples < options.min_examples ||
      options.max_examples > most_learning_examples) {
    throw InvalidArgument(
        fmt::format("min_examples and max_examples must be from 2 to {}, and in that order",
                    most_learning_examples));
  }
  if (!(options.concept_weight >= 0 && options.concept_weight <= 1e6)) {
    throw InvalidArgument("concept_weight must be from 0 to 1e6");
  }
  if (options.max_concepts < 0) throw InvalidArgument("max_concepts must not be negative");
}

void ConceptLearner::offer(std::int64_t thing, const Attributes& attributes, const Match& found) {
  if (!belongs_to_dummy(found) || learned_ >= options_.max_concepts) {
    forget(thing);
    return;
  }
  const auto [entry, is_new] = examples_.try_emplace(thing);
  Example& example = entry->second;
  example.attributes.clear();
  for (const Attribute& each : attributes) {
    if (each.belief.blank() || std::ranges::count(matching_.transient, each.name) > 0) continue;
    example.attributes.push_back(each);
  }
  example.offered = ++offers_;
  // With more unmatched things than places, one that comes back would always seem new.
  credit_ += is_new && examples() <= options_.max_examples ? new_example_credit : 1;
  if (examples() <= options_.max_examples) return;
  examples_.erase(std::ranges::min_element(examples_, {},
                                           [](const auto& each) { return each.second.offered; }));
}

void ConceptLearner::forget(std::int64_t thing) { examples_.erase(thing); }

bool ConceptLearner::due() const {
  return examples() >= options_.min_examples && learned_ < options_.max_concepts &&
         credit_ >= std::max(new_example_credit / 4, examples() * examples() / 4);
}

std::vector<LearnedConcept> ConceptLearner::learn(Context& context, ConceptBase& base) {
  credit_ = 0;
  // Returns the others, by whose dummy they belong to.
  const auto forget_explained = [&] {
    std::map<std::string, std::vector<std::int64_t>> by_parent;
    for (auto entry = examples_.begin(); entry != examples_.end();) {
      const Match found = match(context, base, entry->second.attributes, matching_);
      if (belongs_to_dummy(found)) by_parent[found.candidates.front().id].push_back(entry->first);
      entry = belongs_to_dummy(found) ? std::next(entry) : examples_.erase(entry);
    }
    return by_parent;
  };
  const auto index = [&]() -> const ConceptIndex& {
    return base.graph().index(base.graph().searched_hierarchy(matching_.hierarchy));
  };
  std::vector<LearnedConcept> learned;
  for (const auto& [parent, things] : forget_explained()) {
    std::vector<const Attributes*> pool;
    pool.reserve(things.size());
    for (const std::int64_t thing : things) pool.push_back(&examples_.at(thing).attributes);
    try {
      for (ConceptProposal& proposal : propose_concepts(base.graph(), index(), pool, options_)) {
        if (learned_ >= options_.max_concepts) break;
        Concept made{.attributes = std::move(proposal.attributes), .module = "learned"};
        for (std::int64_t number = learned_ + 1;
             made.id.empty() || base.find(made.id) != nullptr;) {
          made.id = fmt::format("learned-{}", number++);
        }
        if (parent == unknown_concept) {
          made.prior = learned_prior(index(), matching_,
                                     static_cast<double>(proposal.members.size()) / pool.size());
        } else {
          made.parents = {{parent, base.hierarchies().empty() || !matching_.hierarchy.empty()
                                       ? matching_.hierarchy
                                       : base.hierarchies().front()}};
        }
        // A concept that its own members do not match would be learned again and again.
        ConceptBase extended = base;
        extended.add(made);
        LearnedConcept result{made.id, {}, proposal.saving};
        for (const int member : proposal.members) {
          if (match(context, extended, *pool[member], matching_).id != made.id) continue;
          result.members.push_back(things[member]);
        }
        if (std::ssize(result.members) < options_.min_examples) continue;
        base = std::move(extended);
        ++learned_;
        learned.push_back(std::move(result));
      }
    } catch (const InvalidArgument&) {
      // It would pass a limit of beliefs or of the base, so the things stay unmatched.
    }
  }
  if (!learned.empty()) forget_explained();
  return learned;
}

void ConceptLearner::save(StateWriter& state) const {
  state.put(offers_).put(credit_).put(learned_).put_count(examples_.size());
  for (const auto& [thing, example] : examples_) {
    save_attributes(state.put(thing).put(example.offered), example.attributes);
  }
}

void ConceptLearner::load(StateReader& state) {
  state.get(offers_).get(credit_).get(learned_);
  examples_.clear();
  const std::size_t count = state.get_count();
  StateReader::require(count <= most_learning_examples);
  for (std::size_t i = 0; i < count; ++i) {
    Example& example = examples_[state.get<std::int64_t>()];
    state.get(example.offered);
    example.attributes = load_attributes(state);
  }
}

}  // namespace credent
