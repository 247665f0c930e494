#include "host/world/dynamic/meaning.hpp"

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

#include "credent/intent/network_file.hpp"
#include "host/world/dynamic/record_reader.hpp"

namespace credent::dynamic {
namespace {

void save_relations(StateWriter& state, const std::vector<SceneRelation>& relations) {
  state.put_count(relations.size());
  for (const SceneRelation& r : relations) {
    state.put_all(r.subject, r.object, r.probability, r.time, r.derived);
    state.put_text(r.type).put_text(r.network);
  }
}

std::vector<SceneRelation> load_relations(StateReader& state) {
  std::vector<SceneRelation> relations(state.get_count());
  for (SceneRelation& r : relations) {
    state.get(r.subject).get(r.object).get(r.probability).get(r.time).get(r.derived);
    r.type = state.get_text();
    r.network = state.get_text();
  }
  return relations;
}

auto relation_key(const SceneRelation& relation) {
  return std::tie(relation.type, relation.subject, relation.object);
}

bool answers(const SceneRelation& relation, const RelationQuery& query, bool symmetric) {
  const auto ends_fit = [&](std::int64_t subject, std::int64_t object) {
    return query.subject.value_or(subject) == subject && query.object.value_or(object) == object;
  };
  return (query.type.empty() || query.type == relation.type) &&
         (query.network.empty() || query.network == relation.network) &&
         (ends_fit(relation.subject, relation.object) ||
          (symmetric && ends_fit(relation.object, relation.subject))) &&
         (!query.entity || query.entity == relation.subject || query.entity == relation.object) &&
         relation.probability >= query.min_probability;
}

}  // namespace

Meaning::Meaning(const Settings& settings, const Population& population, const Knowledge& knowledge,
                 History& history)
    : settings_(&settings),
      population_(&population),
      knowledge_(&knowledge),
      history_(&history),
      relations_(settings.rules.relations),
      situations_(settings.rules.situations) {
  if (!settings.network.empty()) {
    bridge_.emplace(parse_network(settings.network), settings.rules.intentions);
  }
  active_ = bridge_ || !settings.rules.relations.empty() || !settings.rules.situations.empty();
}

const Hypothesis* Meaning::member(std::int64_t id) const {
  const Hypothesis* hypothesis = population_->find(id);
  return hypothesis != nullptr && hypothesis->in_scene() ? hypothesis : nullptr;
}

std::optional<Placement> Meaning::placement(std::int64_t id) const {
  const Hypothesis* hypothesis = member(id);
  if (hypothesis == nullptr || !hypothesis->motion.placed()) return std::nullopt;
  const Motion& motion = hypothesis->motion;
  const MotionModel model = population_->motion_model(*hypothesis);
  const Gaussian3 where = motion.position(motion.time(), model);
  Placement placement{motion.time(), where.mean, where.covariance.diagonal(),
                      motion.velocity(motion.time(), model).mean};
  const Belief* size = find_attribute(hypothesis->attributes, "size");
  const int sides = size != nullptr ? size->dimension() : 0;
  if (sides >= 1 && sides <= 3) {
    placement.size = Gaussian3::of(*size).mean.cwiseMax(0.0);
    if (sides == 1) placement.size.head(motion.dimension()).setConstant(placement.size.x());
  }
  return placement;
}

double Meaning::is_a(std::int64_t id, std::string_view type) const {
  const Hypothesis* hypothesis = member(id);
  return hypothesis != nullptr ? knowledge_->is_a(*hypothesis, type) : 0;
}

double Meaning::probability_of(std::int64_t id, std::string_view attribute,
                               std::string_view value) const {
  const Hypothesis* hypothesis = member(id);
  if (hypothesis == nullptr) return 0;
  if (bridge_ && attribute == bridge_->attribute()) return hypothesis->intention.probability(value);
  if (const Belief* belief = find_attribute(hypothesis->attributes, attribute)) {
    return belief->probability(value);
  }
  const Motion& motion = hypothesis->motion;
  if (attribute != "place" || !motion.placed()) return 0;
  const Place* place = settings_->topology.place_of(motion.centre(), motion.dimension());
  return place != nullptr && place->name == value ? 1 : 0;
}

double Meaning::probability_between(std::int64_t id, std::string_view attribute, int index,
                                    double low, double high) const {
  const Hypothesis* hypothesis = member(id);
  if (hypothesis == nullptr) return 0;
  const auto of = [&](const Belief& belief) {
    return index < belief.dimension() ? credent::probability_between(belief, index, low, high) : 0;
  };
  if (const Belief* belief = find_attribute(hypothesis->attributes, attribute)) return of(*belief);
  const Motion& motion = hypothesis->motion;
  const bool position = attribute == position_attribute;
  if (!motion.placed() || (!position && attribute != velocity_attribute)) return 0;
  const MotionModel model = population_->motion_model(*hypothesis);
  return of(
      (position ? motion.position(motion.time(), model) : motion.velocity(motion.time(), model))
          .belief(motion.dimension()));
}

bool Meaning::symmetric(std::string_view type) const {
  const std::vector<RelationType>& types = settings_->rules.relations;
  const auto found = std::ranges::find(types, type, &RelationType::name);
  return found != types.end() && found->symmetric;
}

void Meaning::add_parts(Representative& whole) const {
  if (!active_) return;
  for (const RelatedEntity& part : relations_.parts(whole.id)) whole.parts.push_back(part.id);
  if (!whole.parts.empty()) whole.assembly = relations_.assembly(*this, whole.id);
}

void Meaning::relate(const SceneRelation& relation) {
  relations_.observe(relation);
  active_ = true;
  changed_.insert(changed_.end(), {relation.subject, relation.object});
}

void Meaning::label(const IntentionRecord& truth) {
  if (bridge_) bridge_->label(truth.position, truth.state);
}

void Meaning::merge(std::int64_t from, std::int64_t into) {
  if (active_) relations_.merge(from, into);
}

void Meaning::record_relations(std::int64_t subject, double now) {
  std::vector<SceneRelation> holding = relations_.find({.subject = subject});
  std::erase_if(holding, [&](const SceneRelation& relation) {
    return relation.subject != subject || (relation.object < subject && symmetric(relation.type));
  });
  const auto held = held_.find(subject);
  const std::vector<SceneRelation> none;
  const std::vector<SceneRelation>& before = held != held_.end() ? held->second : none;
  if (std::ranges::equal(before, holding, {}, relation_key, relation_key)) return;
  history_->add(now, History::Kind::relations, subject,
                [&](StateWriter& state) { save_relations(state, before); });
  if (holding.empty()) {
    held_.erase(held);
  } else {
    held_[subject] = std::move(holding);
  }
}

Meaning::Changes Meaning::update(double now) {
  if (!active_) return {};
  const std::vector<std::int64_t> touched = relations_.update(*this, now, changed_);
  Changes changes{situations_.update(*this, relations_, now, touched)};
  if (bridge_) changes.intentions = bridge_->update(*this, relations_, now, changed_);
  changed_.clear();
  if (history_->kept() && (relations_.size() > 0 || !held_.empty())) {
    for (const std::int64_t id : touched) record_relations(id, now);
  }
  for (const SituationChange& change : changes.situations) {
    const SceneSituation& situation = change.situation;
    history_->add(now, History::Kind::situation, situation.subject, [&](StateWriter& state) {
      state.put_text(situation.name).put_list(situation.participants);
      state.put_all(situation.probability, situation.since, change.begun);
    });
  }
  return changes;
}

std::vector<SceneRelation> Meaning::relations(const RelationQuery& query,
                                              std::optional<double> earlier) const {
  if (!earlier) return relations_.find(query);
  std::map<std::int64_t, std::vector<SceneRelation>> then;
  history_->visit_after(*earlier,
                        [&](History::Kind kind, std::int64_t id, std::string_view before) {
                          if (kind != History::Kind::relations || then.contains(id)) return;
                          StateReader state(before);
                          then[id] = load_relations(state);
                        });
  then.insert(held_.begin(), held_.end());
  std::vector<SceneRelation> found;
  for (auto& [subject, relations] : then) {
    for (SceneRelation& relation : relations) {
      if (answers(relation, query, symmetric(relation.type))) found.push_back(std::move(relation));
    }
  }
  std::ranges::sort(found, {}, relation_key);
  return found;
}

std::vector<SceneSituation> Meaning::situations(std::optional<double> earlier) const {
  std::vector<SceneSituation> present = situations_.current();
  if (!earlier) return present;
  std::set<std::pair<std::string, std::int64_t>> changed;
  std::vector<SceneSituation> then;
  history_->visit_after(
      *earlier, [&](History::Kind kind, std::int64_t id, std::string_view before) {
        if (kind != History::Kind::situation) return;
        StateReader state(before);
        SceneSituation situation{std::string(state.get_text()), id, state.get_list<std::int64_t>()};
        const bool begun = state.get(situation.probability).get(situation.since).get<bool>();
        if (changed.emplace(situation.name, id).second && !begun)
          then.push_back(std::move(situation));
      });
  for (SceneSituation& situation : present) {
    if (!changed.contains({situation.name, situation.subject}))
      then.push_back(std::move(situation));
  }
  std::ranges::sort(then, {}, [](const SceneSituation& s) { return std::tie(s.name, s.subject); });
  return then;
}

void Meaning::save(StateWriter& state) const {
  state.put(active_).put_list(changed_).put_text(relations_.save()).put_text(situations_.save());
  if (bridge_) state.put_text(bridge_->save());
  state.put_count(held_.size());
  for (const auto& [subject, relations] : held_) save_relations(state.put(subject), relations);
}

void Meaning::load(StateReader& state) {
  state.get(active_);
  changed_ = state.get_list<std::int64_t>();
  relations_.load(state.get_text());
  situations_.load(state.get_text());
  if (bridge_) bridge_->load(state.get_text());
  for (std::size_t left = state.get_count(); left > 0; --left) {
    const auto subject = state.get<std::int64_t>();
    held_[subject] = load_relations(state);
  }
}

}  // namespace credent::dynamic
