#include "host/world/dynamic/queries.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <tuple>
#include <unordered_set>
#include <utility>

#include "host/world/dynamic/record_reader.hpp"

namespace credent::dynamic {
namespace {

/// The scene's time of a stamp, if that is in the past.
std::optional<double> earlier_time(const DynamicModel& model, std::optional<double> stamp) {
  const SceneClock& clock = model.clock();
  if (stamp && !(std::abs(*stamp) <= max_record_time)) {
    throw InvalidArgument(fmt::format("the time {} is beyond {:g}", *stamp, max_record_time));
  }
  if (!stamp || !clock.started() || *stamp >= clock.stamp_of(clock.now())) return std::nullopt;
  const double from = model.history().from(clock.now());
  if (*stamp < clock.stamp_of(from)) {
    throw InvalidArgument(
        fmt::format("the history begins at {}, which is after {}; \"history\" in "
                    "the configuration keeps more",
                    clock.stamp_of(from), *stamp));
  }
  return clock.time_of(*stamp);
}

const Task& task_named(const Settings& settings, const std::string& name) {
  static const Task everything;
  const auto found = settings.tasks.find(name.empty() ? "default" : name);
  if (found != settings.tasks.end()) return found->second;
  if (!name.empty()) throw InvalidArgument(fmt::format("there is no task \"{}\"", name));
  return everything;
}

/// The hypotheses that answer a query, at its time.
class Selection {
 public:
  Selection(const DynamicModel& model, const SceneQuery& query)
      : model_(model), query_(query), earlier_(earlier_time(model, query.time)) {
    const SceneClock& clock = model.clock();
    time_ =
        earlier_.value_or(std::max(clock.now(), query.time ? clock.time_of(*query.time) : -1e300));
    if (query.level.value_or(0) < 0 || query.limit < 0) {
      throw InvalidArgument("a query's level and limit cannot be negative");
    }
    if (!query.place.empty() &&
        std::ranges::count(model.settings().topology.places, query.place, &Place::name) == 0) {
      throw InvalidArgument(fmt::format("there is no place \"{}\"", query.place));
    }
    earlier_ ? gather_past() : gather_present();
    keep_related();
    count_ = std::ssize(found_);
    std::erase_if(found_, [&](const auto& each) { return each.first <= query.after; });
    if (query.limit < std::ssize(found_)) {
      std::ranges::nth_element(found_, found_.begin() + query.limit);
      found_.resize(query.limit);
    }
    std::ranges::sort(found_);
    chosen_.reserve(found_.size());
    for (const auto& each : found_) chosen_.push_back(each.second);
  }

  [[nodiscard]] double time() const { return time_; }
  [[nodiscard]] std::int64_t count() const { return count_; }
  [[nodiscard]] const std::vector<const Hypothesis*>& page() const { return chosen_; }
  [[nodiscard]] bool on_page(std::int64_t id) const {
    return std::ranges::binary_search(chosen_, id, {}, &Hypothesis::id);
  }

  [[nodiscard]] RepresentativeStatus status_of(const Hypothesis& hypothesis) const {
    const bool faded = hypothesis.existence_at(time_) < model_.settings().existence.reconfirmation;
    return hypothesis.in_scene() && faded ? RepresentativeStatus::needs_reconfirmation
                                          : hypothesis.status;
  }

  [[nodiscard]] Attributes attributes_of(const Hypothesis& hypothesis) const {
    Attributes attributes;
    attributes.reserve(hypothesis.attributes.size() + 1);
    attributes = hypothesis.attributes;
    const double seconds = (time_ - hypothesis.last_seen) * hypothesis.aging_rate;
    for (auto& [name, belief] : attributes) {
      const AttributeScheme& scheme = model_.settings().scheme[name];
      if (ages(scheme)) belief = aged(belief, seconds, scheme);
    }
    if (!hypothesis.intention.blank()) {
      attribute_slot(attributes, model_.meaning().bridge()->attribute()) = hypothesis.intention;
    }
    const Motion& motion = hypothesis.motion;
    if (!motion.placed()) return attributes;
    attribute_slot(attributes, position_attribute) =
        hypothesis.spread.blank() ? position_of(hypothesis).belief(motion.dimension())
                                  : hypothesis.spread;
    const Gaussian3 velocity = motion.velocity(time_, model_.population().motion_model(hypothesis));
    if (velocity.variance() > 0 && (motion.moving() >= 0.5 || hypothesis.mobile)) {
      attribute_slot(attributes, velocity_attribute) = velocity.belief(motion.dimension());
    }
    return attributes;
  }

  [[nodiscard]] std::string_view place_of(const Hypothesis& hypothesis) const {
    if (!hypothesis.motion.placed() || model_.settings().topology.places.empty()) return {};
    const Place* place = model_.settings().topology.place_of(position_of(hypothesis).mean,
                                                             hypothesis.motion.dimension());
    return place != nullptr ? place->name : std::string_view();
  }

 private:
  [[nodiscard]] Gaussian3 position_of(const Hypothesis& hypothesis) const {
    return hypothesis.motion.shown(time_, model_.population().motion_model(hypothesis));
  }

  void consider(const Hypothesis& hypothesis) {
    if (answers(hypothesis)) found_.emplace_back(hypothesis.id, &hypothesis);
  }

  void gather_present() {
    const Population& population = model_.population();
    if (!query_.entity.empty()) {
      const Hypothesis* hypothesis = population.find(population.id_of(query_.entity));
      if (hypothesis != nullptr) consider(*hypothesis);
    } else if (query_.region) {
      std::vector<SpatialIndex::Found> found;
      population.index().find_in(*query_.region, model_.status().dimension, found);
      for (const SpatialIndex::Found& each : found) consider(*each.hypothesis);
    } else {
      population.for_each([this](const Hypothesis& each) { consider(each); });
    }
  }

  void gather_past() {
    std::unordered_set<std::int64_t> changed;
    const std::int64_t only = query_.relation.empty() ? query_.entity.id : 0;
    model_.history().visit_after(time_, [&](auto kind, std::int64_t id, std::string_view before) {
      if (kind != History::Kind::representative || (only != 0 && id != only)) return;
      if (!changed.insert(id).second || before.empty()) return;
      StateReader state(before);
      past_.emplace_back().load(state);
      StateReader::require(static_cast<std::size_t>(past_.back().motion_rule) <
                           model_.settings().motion.size());
      consider(past_.back());
    });
    model_.population().for_each([&](const Hypothesis& each) {
      if (each.in_scene() && !changed.contains(each.id)) consider(each);
    });
  }

  [[nodiscard]] std::optional<std::int64_t> id_of(const EntityReference& entity) const {
    if (entity.empty()) return std::nullopt;
    const auto then = std::ranges::find(past_, entity.name, &Hypothesis::entity);
    return !entity.name.empty() && then != past_.end() ? then->id
                                                       : model_.population().id_of(entity);
  }

  void keep_related() {
    if (query_.relation.empty() && query_.subject.empty() && query_.object.empty()) return;
    const RelationQuery wanted{
        .type = query_.relation, .subject = id_of(query_.subject), .object = id_of(query_.object)};
    std::unordered_set<std::int64_t> related;
    for (const SceneRelation& relation : model_.meaning().relations(wanted, earlier_)) {
      const auto given = wanted.object ? wanted.object : wanted.subject;
      related.insert(given == relation.subject ? relation.object : relation.subject);
      if (!given && model_.meaning().symmetric(relation.type)) related.insert(relation.object);
    }
    std::erase_if(found_, [&](const auto& each) { return !related.contains(each.first); });
  }

  [[nodiscard]] bool answers(const Hypothesis& h) const {
    const EntityReference& entity = query_.entity;
    const bool foreseen = time_ > model_.clock().now();
    return (h.in_scene() || query_.tentative) &&
           (!foreseen || h.existence_at(time_) >= model_.settings().existence.deletion) &&
           (entity.empty() ||
            (entity.name.empty() ? h.id == entity.id : h.entity == entity.name)) &&
           (query_.label.empty() || h.label == query_.label) &&
           (query_.type.empty() || model_.knowledge().is_a(h, query_.type) > 0.5) &&
           (query_.place.empty() || place_of(h) == query_.place) &&
           (!query_.region ||
            (h.motion.placed() &&
             query_.region->depth(position_of(h).mean, h.motion.dimension()) >= 0));
  }

  const DynamicModel& model_;
  const SceneQuery& query_;
  std::optional<double> earlier_;
  double time_ = 0;
  std::int64_t count_ = 0;
  std::deque<Hypothesis> past_;
  /// With their ids, so that sorting need not fetch them.
  std::vector<std::pair<std::int64_t, const Hypothesis*>> found_;
  std::vector<const Hypothesis*> chosen_;
};

template <class Wanted>
void keep_attributes(Representative& representative, const Wanted& wanted) {
  for (Attributes* list : {&representative.attributes, &representative.inferred}) {
    std::erase_if(*list, [&](const Attribute& attribute) { return !wanted(attribute.name); });
  }
}

void abstract_to(Representative& representative, const Hypothesis& hypothesis,
                 const Knowledge& knowledge, int level) {
  const Concept* general = knowledge.generalise(representative.type, level);
  // A detector's label that is no concept has nothing above it.
  if (general == nullptr && level > 0 && !representative.type.empty()) return;
  representative.type = general != nullptr ? general->id : "";
  representative.types.clear();
  Attributes described;
  if (general != nullptr) {
    representative.types.push_back({general->id, knowledge.is_a(hypothesis, general->id)});
    described = knowledge.concepts().inherited(general->id).attributes;
  }
  keep_attributes(representative, [&](const std::string& name) {
    return name == position_attribute || find_attribute(described, name) != nullptr;
  });
}

Representative describe(const DynamicModel& model, const Selection& selection, const Hypothesis& h,
                        const SceneQuery& query, const Task& task) {
  const SceneClock& clock = model.clock();
  Representative representative{.id = h.id,
                                .entity = h.entity,
                                .label = h.label,
                                .status = selection.status_of(h),
                                .existence = h.existence_at(selection.time()),
                                .first_seen = clock.stamp_of(h.first_seen),
                                .last_seen = clock.stamp_of(h.last_seen),
                                .observations = h.observations,
                                .moving = h.motion.moving(),
                                .place = std::string(selection.place_of(h)),
                                .type = h.type,
                                .types = model.knowledge().types_of(h),
                                .attributes = selection.attributes_of(h),
                                .inferred = model.knowledge().inferred(h)};
  representative.bestimmtheit =
      assess(representative.attributes, model.settings().scheme, task).bestimmtheit;
  if (selection.time() >= clock.now()) model.meaning().add_parts(representative);
  if (query.level) abstract_to(representative, h, model.knowledge(), *query.level);
  if (!query.attributes.empty()) {
    keep_attributes(representative, [&](const std::string& name) {
      return std::ranges::count(query.attributes, name) > 0;
    });
  }
  return representative;
}

/// Those with an end on the page.
std::vector<SceneRelation> relations_on(const DynamicModel& model, const Selection& selection,
                                        std::optional<double> stamp) {
  const auto& page = selection.page();
  const bool few = page.size() == 1 || (selection.time() >= model.clock().now() &&
                                        4 * std::ssize(page) < model.population().size());
  std::vector<SceneRelation> relations;
  if (!few) {
    relations = query_relations(model, {}, stamp);
    std::erase_if(relations, [&](const SceneRelation& relation) {
      return !selection.on_page(relation.subject) && !selection.on_page(relation.object);
    });
    return relations;
  }
  for (const Hypothesis* each : page) {
    for (SceneRelation& relation : query_relations(model, {.entity = each->id}, stamp)) {
      if (relation.subject == each->id || !selection.on_page(relation.subject)) {
        relations.push_back(std::move(relation));
      }
    }
  }
  std::ranges::sort(relations, {},
                    [](const auto& r) { return std::tie(r.type, r.subject, r.object); });
  return relations;
}

}  // namespace

std::vector<SceneRelation> query_relations(const DynamicModel& model, const RelationQuery& query,
                                           std::optional<double> stamp) {
  std::vector<SceneRelation> relations =
      model.meaning().relations(query, earlier_time(model, stamp));
  for (SceneRelation& relation : relations) relation.time = model.clock().stamp_of(relation.time);
  return relations;
}

std::vector<SceneSituation> query_situations(const DynamicModel& model,
                                             std::optional<double> stamp) {
  std::vector<SceneSituation> situations = model.meaning().situations(earlier_time(model, stamp));
  for (SceneSituation& each : situations) each.since = model.clock().stamp_of(each.since);
  return situations;
}

Scene query_scene(const DynamicModel& model, const SceneQuery& query) {
  const Task& task = task_named(model.settings(), query.task);
  const Selection selection(model, query);
  Scene scene{.time = query.time.value_or(model.clock().stamp_of(selection.time())),
              .last_event = model.status().last_event,
              .count = selection.count()};
  scene.representatives.reserve(selection.page().size());
  for (const Hypothesis* hypothesis : selection.page()) {
    scene.representatives.push_back(describe(model, selection, *hypothesis, query, task));
  }
  if (selection.page().empty()) return scene;

  scene.relations = relations_on(model, selection, query.time);
  scene.situations = query_situations(model, query.time);
  std::erase_if(scene.situations, [&](const SceneSituation& situation) {
    return !selection.on_page(situation.subject) &&
           std::ranges::none_of(situation.participants,
                                [&](std::int64_t id) { return selection.on_page(id); });
  });
  return scene;
}

GroupAssessment query_assessment(const DynamicModel& model, const SceneQuery& query, int requests,
                                 const Task* task) {
  if (requests < 0) throw InvalidArgument("the number of requests cannot be negative");
  if (task == nullptr) task = &task_named(model.settings(), query.task);
  const Selection selection(model, query);
  std::vector<GroupMember> members;
  members.reserve(selection.page().size());
  std::vector<ObservationRequest> doubtful;
  for (const Hypothesis* hypothesis : selection.page()) {
    const double existence = hypothesis->existence_at(selection.time());
    members.push_back(
        {hypothesis->id, existence,
         assess(selection.attributes_of(*hypothesis), model.settings().scheme, *task)});
    if (selection.status_of(*hypothesis) != RepresentativeStatus::needs_reconfirmation) continue;
    doubtful.push_back({hypothesis->id, "existence", existence,
                        model.settings().existence.reconfirmation - existence,
                        (1 - existence) / static_cast<double>(selection.page().size())});
  }
  GroupAssessment group = assess(std::move(members), requests);
  std::ranges::stable_sort(doubtful, {}, &ObservationRequest::bestimmtheit);
  group.next.insert(group.next.begin(), doubtful.begin(), doubtful.end());
  group.next.resize(std::min<std::size_t>(group.next.size(), requests));
  return group;
}

}  // namespace credent::dynamic
