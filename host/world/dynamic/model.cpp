#include "host/world/dynamic/model.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "host/world/dynamic/record_reader.hpp"

namespace credent::dynamic {
namespace {

std::string describe_reference(const EntityReference& entity) {
  return entity.name.empty() ? fmt::format("representative {}", entity.id)
                             : fmt::format("entity \"{}\"", entity.name);
}

std::string describe_shape(int dimension) {
  if (dimension == 0) return "labels";
  return dimension == 1 ? "1 number" : fmt::format("{} numbers", dimension);
}

}  // namespace

DynamicModel::DynamicModel(Settings settings, int version)
    : version_(version), settings_(std::move(settings)) {
  if (!settings_.concepts.empty()) check_match_names(knowledge_.concepts(), settings_.matching);
  settings_.concepts = {};
  const IntentionBridge* bridge = meaning_.bridge();
  if (bridge != nullptr && bridge->states().size() > max_belief_labels) {
    throw InvalidArgument(fmt::format("there are more than {} intentions", max_belief_labels));
  }
}

Hypothesis& DynamicModel::member(const EntityReference& entity) {
  Hypothesis* hypothesis = population_.find(population_.id_of(entity));
  if (hypothesis == nullptr || !hypothesis->in_scene()) {
    throw InvalidArgument(fmt::format("there is no {} in the scene", describe_reference(entity)));
  }
  return *hypothesis;
}

void DynamicModel::admit_shape(const Attribute& attribute, Shapes& added) const {
  const AttributeShape shape{attribute.belief.has_labels(), attribute.belief.dimension()};
  const auto earlier = shapes_.find(attribute.name);
  const AttributeShape& known = earlier != shapes_.end()
                                    ? earlier->second
                                    : added.emplace(attribute.name, shape).first->second;
  const bool numbers = known.dimension > 0 && shape.dimension > 0;
  if (numbers ? known.dimension != shape.dimension : !(known.labelled && shape.labelled)) {
    throw InvalidArgument(fmt::format("\"{}\" has {} here, but had {} before", attribute.name,
                                      describe_shape(shape.dimension),
                                      describe_shape(known.dimension)));
  }
  if (shapes_.size() + added.size() > max_world_attributes) {
    throw InvalidArgument(fmt::format("\"{}\": a world has at most {} different attributes",
                                      attribute.name, max_world_attributes));
  }
}

void DynamicModel::admit_scan(const ScanRecord& scan) {
  Shapes added;
  std::vector<std::pair<std::int64_t, std::string_view>> named;
  for (const EntityObservation& observation : scan.detections) {
    for (const Attribute& attribute : observation.attributes) admit_shape(attribute, added);
    const EntityReference& entity = observation.entity;
    if (entity.empty()) continue;
    const Hypothesis* known = population_.find(population_.id_of(entity));
    if (known == nullptr) known = population_.find_remembered(entity);
    if (known == nullptr && entity.name.empty()) {
      throw InvalidArgument(fmt::format("there is no {}; a string as \"entity\" names a new one",
                                        describe_reference(entity)));
    }
    if (scan.detections.size() == 1) break;
    named.emplace_back(known != nullptr ? known->id : 0,
                       known != nullptr ? std::string_view() : entity.name);
  }
  std::ranges::sort(named);
  if (const auto twin = std::ranges::adjacent_find(named); twin != named.end()) {
    throw InvalidArgument(
        fmt::format("two detections of one scan are of {}",
                    describe_reference({twin->first, std::string(twin->second)})));
  }
  shapes_.merge(added);
}

void DynamicModel::admit(const WorldRecord& record, double time) {
  if (const auto* scan = std::get_if<ScanRecord>(&record.content)) {
    admit_scan(*scan);
  } else if (const auto* relation = std::get_if<RelationRecord>(&record.content)) {
    meaning_.relate({relation->type, member(relation->subject).id, member(relation->object).id,
                     relation->probability, time});
  } else if (const auto* label = std::get_if<LabelRecord>(&record.content)) {
    const Hypothesis& hypothesis = member(label->entity);
    if (!label->type.value_or("").empty()) knowledge_.teach(*label->type, hypothesis);
  } else if (const auto* concepts = std::get_if<ConceptsRecord>(&record.content)) {
    knowledge_.add(concepts->module);
  } else if (const auto* truth = std::get_if<IntentionRecord>(&record.content)) {
    meaning_.label(*truth);
  }
}

void DynamicModel::relabel(const LabelRecord& label) {
  Hypothesis* hypothesis = population_.find(population_.id_of(label.entity));
  if (hypothesis == nullptr) return;
  record_past(*hypothesis, true);
  if (label.label) hypothesis->label = *label.label;
  emit(WorldEventKind::updated, *hypothesis, "labelled");
  if (!label.type) return;
  hypothesis->declared_type = *label.type;
  knowledge_.match(*hypothesis);
  classify(*hypothesis);
}

void DynamicModel::reconsider_all(bool rematch, bool offer) {
  for (const Hypothesis* each : population_.sorted()) {
    Hypothesis& hypothesis = *population_.find(each->id);
    record_past(hypothesis, true);
    if (rematch && hypothesis.in_scene()) knowledge_.match(hypothesis, offer);
    classify(hypothesis);
  }
}

void DynamicModel::learn() {
  for (const LearnedConcept& learned : knowledge_.learn()) {
    for (const std::int64_t id : learned.members) {
      Hypothesis* hypothesis = population_.find(id);
      if (hypothesis == nullptr || !hypothesis->in_scene()) continue;
      record_past(*hypothesis, true);
      knowledge_.match(*hypothesis);
      classify(*hypothesis);
    }
  }
}

void DynamicModel::carry_out(const WorldRecord& record, double time) {
  if (const auto* scan = std::get_if<ScanRecord>(&record.content)) {
    observe(*scan, time);
    observations_ += std::ssize(scan->detections);
  } else if (const auto* label = std::get_if<LabelRecord>(&record.content)) {
    relabel(*label);
  } else if (const auto* context = std::get_if<ContextRecord>(&record.content)) {
    if (std::exchange(context_, context->name) != context->name) reconsider_all(false, false);
  } else if (std::holds_alternative<LearnRecord>(record.content)) {
    reconsider_all(true, true);
    learn();
  }
}

void DynamicModel::follow_meaning() {
  Meaning::Changes changes = meaning_.update(now_);
  for (SituationChange& change : changes.situations) {
    SceneSituation& situation = change.situation;
    changes_.events.push_back(
        {.id = ++last_event_,
         .kind = change.begun ? WorldEventKind::situation_begun : WorldEventKind::situation_ended,
         .time = clock_.stamp_of(change.time),
         .representative = situation.subject,
         .probability = situation.probability,
         .name = std::move(situation.name),
         .participants = std::move(situation.participants)});
  }
  for (IntentionRow& row : changes.intentions) {
    row.time = clock_.stamp_of(row.time);
    Hypothesis* person = population_.find(row.person);
    if (person == nullptr || row.probabilities.empty()) continue;
    std::vector<LabelShare> shares;
    for (const std::string& state : meaning_.bridge()->states()) {
      shares.push_back({state, row.probabilities[shares.size()]});
    }
    record_past(*person);
    person->intention = Belief::categorical(std::move(shares));
    emit(WorldEventKind::updated, *person, "intention").name = person->intention.likeliest();
    meaning_.note(person->id);
  }
  changes_.intentions = std::move(changes.intentions);
}

const WorldChanges& DynamicModel::apply(const WorldRecord& record) {
  check_record(record);
  if (const auto* upgrade = std::get_if<UpgradeRecord>(&record.content)) {
    version_ = std::max(version_, static_cast<int>(upgrade->version));
    return changes_ = {};
  }
  SceneClock clock = clock_;
  SceneClock::Reading reading{clock.now()};
  if (record.time) {
    const auto* tick = std::get_if<ClockRecord>(&record.content);
    reading = clock.read(*record.time, settings_.max_gap, tick != nullptr && tick->set);
  }
  const std::int64_t revision = knowledge_.concepts().revision();
  admit(record, reading.time);

  changes_.events.clear();
  changes_.representatives.clear();
  changes_.intentions.clear();
  changes_.suspect_time = reading.suspect;
  if (!clock_.started()) now_ = first_time_ = clock.now();
  clock_ = clock;
  ++records_;
  suspect_times_ += reading.suspect ? 1 : 0;
  if (reading.settled) settle_suspects(*reading.settled);
  if (record.time && !reading.suspect) unsettled_.clear();

  pass_time(clock_.now());
  const bool new_concepts = knowledge_.concepts().revision() != revision;
  carry_out(record, reading.time);
  if (new_concepts) reconsider_all(true, false);
  if (reading.suspect) {
    // Only the last few records can still turn out right.
    if (unsettled_.size() > 2 * max_scan_detections) {
      unsettled_.erase(unsettled_.begin(), unsettled_.end() - max_scan_detections);
    }
    unsettled_.insert(unsettled_.end(), changes_.representatives.begin(),
                      changes_.representatives.end());
  }
  if (knowledge_.learning_is_due()) learn();
  while (population_.size() > settings_.existence.max_representatives) {
    remove(population_.nearest_crossing(), "crowded");
  }
  if (clock_.started()) follow_meaning();
  return changes_;
}

WorldStatus DynamicModel::status() const {
  const auto position = shapes_.find(position_attribute);
  WorldStatus status{.records = records_,
                     .observations = observations_,
                     .suspect_times = suspect_times_,
                     .last_event = last_event_,
                     .representatives = in_scene_,
                     .tentative = population_.size() - in_scene_,
                     .concepts = std::ssize(knowledge_.concepts().concepts()),
                     .dimension = position != shapes_.end() ? position->second.dimension : 0,
                     .context = context_};
  if (clock_.started()) {
    status.time = clock_.stamp_of(now_);
    status.history_from = clock_.stamp_of(std::max(first_time_, history_.from(now_)));
  }
  return status;
}

void DynamicModel::save(StateWriter& state) const {
  state.put_all(now_, first_time_, records_, observations_, suspect_times_, last_event_, in_scene_);
  state.put_text(context_).put_list(unsettled_).put_count(shapes_.size());
  for (const auto& [name, shape] : shapes_) {
    state.put_text(name).put_all(shape.labelled, shape.dimension);
  }
  clock_.save(state);
  knowledge_.save(state);
  population_.save(state);
  meaning_.save(state);
  history_.save(state);
}

void DynamicModel::load(StateReader& state) {
  state.get(now_).get(first_time_).get(records_).get(observations_).get(suspect_times_);
  state.get(last_event_).get(in_scene_);
  context_ = state.get_text();
  unsettled_ = state.get_list<std::int64_t>();
  for (std::size_t left = state.get_count(); left > 0; --left) {
    AttributeShape& shape = shapes_[std::string(state.get_text())];
    state.get(shape.labelled).get(shape.dimension);
  }
  clock_.load(state);
  knowledge_.load(state);
  population_.load(state);
  meaning_.load(state);
  history_.load(state);
}

}  // namespace credent::dynamic
