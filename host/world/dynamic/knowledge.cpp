#include "host/world/dynamic/knowledge.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "host/world/dynamic/record_reader.hpp"

namespace credent::dynamic {
namespace {

constexpr std::string_view added_module = "added";

Attributes with_position(const Hypothesis& hypothesis) {
  Attributes attributes = hypothesis.attributes;
  const Motion& motion = hypothesis.motion;
  if (motion.placed()) {
    attribute_slot(attributes, position_attribute) =
        motion.position(motion.time(), {}).belief(motion.dimension());
  }
  return attributes;
}

/// From what is known of one thing to what may be expected of its kind: numbers vary by a tenth,
/// and so do labels.
Belief of_its_kind(const Belief& belief) {
  if (belief.has_labels()) {
    std::vector<LabelShare> shares(belief.labels().begin(), belief.labels().end());
    for (LabelShare& share : shares) share.probability *= 0.9;
    return Belief::categorical(std::move(shares));
  }
  Eigen::MatrixXd covariance = belief.covariance();
  covariance.diagonal() += ((0.1 * belief.mean()).array().square() + 1e-12).matrix();
  return Belief::gaussian(belief.mean(), covariance);
}

}  // namespace

Knowledge::Knowledge(const Settings& settings)
    : settings_(&settings),
      concepts_(settings.scheme),
      learner_(settings.learning, settings.matching) {
  for (const ConceptModule& module : settings.concepts) concepts_.load(module);
}

void Knowledge::add(const ConceptModule& module) {
  ConceptModule loaded = module;
  if (module.name.empty()) {
    loaded.name = added_module;
    for (const Concept& earlier : concepts_.concepts()) {
      if (earlier.module == added_module &&
          std::ranges::count(module.concepts, earlier.id, &Concept::id) == 0) {
        loaded.concepts.push_back(earlier);
      }
    }
  }
  concepts_.load(std::move(loaded));
}

void Knowledge::teach(const std::string& name, const Hypothesis& example) {
  if (concepts_.find(name) != nullptr) return;
  Concept taught{.id = name, .module = "taught"};
  const MatchOptions& matching = settings_->matching;
  for (const auto& [attribute, belief] : example.attributes) {
    if (attribute == matching.type_attribute ||
        std::ranges::count(matching.transient, attribute) > 0) {
      continue;
    }
    taught.attributes.push_back({attribute, of_its_kind(belief)});
  }
  // A concept without attributes would fit everything.
  if (!taught.attributes.empty()) concepts_.add(std::move(taught));
}

std::string_view Knowledge::within(const Hypothesis& hypothesis) const {
  const std::string& declared = hypothesis.declared_type;
  return !declared.empty() && concepts_.find(declared) != nullptr ? declared : std::string_view();
}

void Knowledge::match(Hypothesis& hypothesis, bool offer) {
  hypothesis.matched_revision = concepts_.revision();
  hypothesis.next_match =
      hypothesis.observations + std::clamp<std::int64_t>(hypothesis.observations / 4, 1, 64);
  offer = offer || learns();
  if (concepts_.empty() && !offer) {
    hypothesis.match = {};
    return;
  }
  const Attributes attributes = with_position(hypothesis);
  hypothesis.match =
      credent::match(context_, concepts_, attributes, settings_->matching, within(hypothesis));
  if (offer) learner_.offer(hypothesis.id, attributes, hypothesis.match);
}

const Belief* Knowledge::detected_type(const Hypothesis& hypothesis) const {
  for (const std::string_view name :
       {std::string_view(settings_->matching.type_attribute), std::string_view("class")}) {
    const Belief* belief = find_attribute(hypothesis.attributes, name);
    if (belief != nullptr && belief->has_labels()) return belief;
  }
  return nullptr;
}

LabelShare Knowledge::type_of(const Hypothesis& hypothesis) const {
  const std::string& declared = hypothesis.declared_type;
  if (!declared.empty() && within(hypothesis).empty()) return {declared, 1};
  if (!hypothesis.match.id.empty()) return {hypothesis.match.id, hypothesis.match.probability};
  if (!declared.empty()) return {declared, 1};
  if (const Belief* detected = detected_type(hypothesis)) {
    // What the concepts know of is theirs to decide.
    const std::string_view label = detected->likeliest();
    if (detected->probability(label) > 0.5 && concepts_.find(label) == nullptr) {
      return {std::string(label), detected->probability(label)};
    }
  }
  return {"", hypothesis.match.probability};
}

std::vector<LabelShare> Knowledge::types_of(const Hypothesis& hypothesis) const {
  const LabelShare type = type_of(hypothesis);
  const Belief* detected = detected_type(hypothesis);
  std::vector<LabelShare> types;
  if (type.label == hypothesis.match.id && !hypothesis.match.candidates.empty()) {
    for (const MatchCandidate& candidate : hypothesis.match.candidates) {
      if (candidate.id != unknown_concept) types.push_back({candidate.id, candidate.probability});
    }
  } else if (!hypothesis.declared_type.empty()) {
    types.push_back(type);
  } else if (detected != nullptr) {
    types.assign(detected->labels().begin(), detected->labels().end());
    std::ranges::stable_sort(types, std::greater(), &LabelShare::probability);
    types.resize(std::min<std::size_t>(types.size(), settings_->matching.candidates));
  }
  return types;
}

double Knowledge::is_a(const Hypothesis& hypothesis, std::string_view type) const {
  const bool known = !concepts_.empty() && concepts_.find(type) != nullptr;
  const auto fits = [&](std::string_view name) {
    return name == type || (known && concepts_.is_a(name, type));
  };
  if (!hypothesis.declared_type.empty() && fits(hypothesis.declared_type)) return 1;
  const Match& match = hypothesis.match;
  double sum = 0;
  if (known && !match.candidates.empty()) {
    if (!match.id.empty() && fits(match.id) && match.probability > 0.99) return match.probability;
    for (const MatchCandidate& candidate : match.candidates) {
      if (candidate.probability > 1e-4 && fits(candidate.id)) sum += candidate.probability;
    }
    if (!match.id.empty() && fits(match.id)) sum = std::max(sum, match.probability);
  } else if (type == unknown_concept) {
    return type_of(hypothesis).label.empty() ? 1 : 0;
  } else if (const Belief* detected = detected_type(hypothesis)) {
    for (const LabelShare& share : detected->labels()) {
      if (fits(share.label)) sum += share.probability;
    }
  }
  return std::min(sum, 1.0);
}

Attributes Knowledge::inferred(const Hypothesis& hypothesis) const {
  if (concepts_.empty()) return {};
  return infer_attributes(context_, concepts_, with_position(hypothesis), settings_->matching,
                          within(hypothesis));
}

const Concept* Knowledge::generalise(std::string_view type, int level) const {
  std::string_view hierarchy = settings_->matching.hierarchy;
  if (hierarchy.empty() && !concepts_.hierarchies().empty()) hierarchy = concepts_.hierarchies()[0];
  std::vector<const Concept*> line;
  for (const Concept* each = concepts_.find(type); each != nullptr;) {
    line.push_back(each);
    const auto parent = std::ranges::find(each->parents, hierarchy, &ConceptParent::hierarchy);
    each = parent != each->parents.end() ? concepts_.find(parent->id) : nullptr;
  }
  if (line.empty() || level < 1) return nullptr;
  return line[line.size() - std::min<std::size_t>(level, line.size())];
}

void Knowledge::adapt(Hypothesis& hypothesis, std::string_view context) const {
  const auto of_type = [&](const std::string& type) {
    return type.empty() || is_a(hypothesis, type) > 0.5;
  };
  const std::vector<MotionRule>& motions = settings_->motion;
  hypothesis.motion_rule =
      static_cast<int>(std::ranges::find_if(motions, of_type, &MotionRule::type) - motions.begin());

  const Motion& motion = hypothesis.motion;
  const bool typed = !hypothesis.match.id.empty();
  const Place* place = nullptr;
  if (motion.placed() && (typed || !settings_->aging.empty())) {
    place = settings_->topology.place_of(motion.centre(), motion.dimension());
  }
  ConceptAging aging;
  if (typed) {
    aging = concepts_.aging(hypothesis.match.id,
                            context.empty() && place != nullptr ? place->name : context);
  }
  const auto rule = std::ranges::find_if(settings_->aging, [&](const AgingRule& each) {
    return (each.context.empty() || each.context == context) &&
           (each.place.empty() || (place != nullptr && each.place == place->name)) &&
           of_type(each.type);
  });
  if (rule != settings_->aging.end()) aging.half_life = rule->half_life;

  const ExistenceSettings& existence = settings_->existence;
  const bool mobile = hypothesis.mobile || motions[hypothesis.motion_rule].model.mobile;
  double half_life =
      aging.half_life.value_or(mobile ? existence.moving_half_life : existence.half_life);
  if (!mobile && motion.under_way()) half_life = std::min(half_life, existence.moving_half_life);
  if (!hypothesis.in_scene()) half_life = std::min(half_life, existence.tentative_half_life);
  hypothesis.half_life = std::max(half_life, 1e-3);
  hypothesis.aging_rate = aging.rate.value_or(1);
}

void Knowledge::save(StateWriter& state) const {
  concepts_.save(state);
  learner_.save(state);
}

void Knowledge::load(StateReader& state) {
  concepts_.load(state);
  learner_.load(state);
}

}  // namespace credent::dynamic
