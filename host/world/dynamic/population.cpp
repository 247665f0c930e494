#include "host/world/dynamic/population.hpp"

#include <algorithm>
#include <cmath>

namespace credent::dynamic {

Hypothesis* Population::find(std::int64_t id) {
  return const_cast<Hypothesis*>(std::as_const(*this).find(id));
}

const Hypothesis* Population::find(std::int64_t id) const {
  const auto& [held, hypothesis] = at_hand_[static_cast<std::size_t>(id) % at_hand_.size()];
  if (held == id) return hypothesis;
  const auto found = all_.find(id);
  return found == all_.end() ? nullptr : &found->second;
}

std::int64_t Population::id_of(const EntityReference& entity) const {
  if (entity.name.empty()) return entity.id;
  const auto found = names_.find(entity.name);
  return found == names_.end() ? 0 : found->second;
}

std::vector<const Hypothesis*> Population::sorted() const {
  std::vector<std::pair<std::int64_t, const Hypothesis*>> keyed;
  keyed.reserve(all_.size());
  for (const auto& [id, hypothesis] : all_) keyed.emplace_back(id, &hypothesis);
  std::ranges::sort(keyed);
  std::vector<const Hypothesis*> list;
  list.reserve(keyed.size());
  for (const auto& entry : keyed) list.push_back(entry.second);
  return list;
}

MotionModel Population::motion_model(const Hypothesis& hypothesis) const {
  const MotionModel& model = settings_->motion[hypothesis.motion_rule].model;
  return hypothesis.mobile ? model.as_mobile() : model;
}

Hypothesis& Population::add(Hypothesis hypothesis) {
  if (hypothesis.id == 0) hypothesis.id = next_id_++;
  const std::int64_t id = hypothesis.id;
  if (!hypothesis.entity.empty() && !names_.emplace(hypothesis.entity, id).second) {
    hypothesis.entity.clear();
  }
  return all_.emplace(id, std::move(hypothesis)).first->second;
}

Hypothesis Population::take(std::int64_t id) {
  at_hand_[id % at_hand_.size()] = {};
  auto node = all_.extract(id);
  Hypothesis& hypothesis = node.mapped();
  index_.remove(&hypothesis, hypothesis.cell);
  if (hypothesis.in_queue) queue_.erase({hypothesis.queued, id});
  hypothesis.in_queue = false;
  names_.erase(hypothesis.entity);
  return std::move(hypothesis);
}

void Population::name(Hypothesis& hypothesis, const std::string& entity) {
  hypothesis.entity = entity;
  names_.emplace(entity, hypothesis.id);
}

double Population::crossing_time(const Hypothesis& hypothesis) const {
  const bool confirmed = hypothesis.status == RepresentativeStatus::confirmed;
  const ExistenceSettings& existence = settings_->existence;
  return hypothesis.time_at(confirmed ? existence.reconfirmation : existence.deletion);
}

void Population::enqueue(Hypothesis& hypothesis, double time) {
  if (hypothesis.in_queue) queue_.erase({hypothesis.queued, hypothesis.id});
  queue_.emplace(time, hypothesis.id);
  hypothesis.queued = time;
  hypothesis.in_queue = true;
}

void Population::refresh(Hypothesis& hypothesis) {
  const Motion& motion = hypothesis.motion;
  if (motion.placed()) {
    index_.place(&hypothesis, hypothesis.cell, motion.reach(motion_model(hypothesis)),
                 std::sqrt(rest_gate * motion.fix_variance()));
  }
  const double time = crossing_time(hypothesis);
  if (!hypothesis.in_queue || time < hypothesis.queued) enqueue(hypothesis, time);
}

bool Population::settle_head() {
  Hypothesis& head = all_.at(queue_.begin()->second);
  const double time = crossing_time(head);
  if (time == head.queued) return true;
  enqueue(head, time);
  return false;
}

std::pair<Hypothesis*, double> Population::next_crossing(double time) {
  while (!queue_.empty() && queue_.begin()->first < time) {
    if (settle_head()) return {find(queue_.begin()->second), queue_.begin()->first};
  }
  return {nullptr, 0};
}

Hypothesis& Population::nearest_crossing() {
  while (!settle_head()) continue;
  return all_.at(queue_.begin()->second);
}

void Population::note_seen(Hypothesis& hypothesis) {
  seen_.note(hypothesis.id, hypothesis.listed_seen);
  at_hand_[hypothesis.id % at_hand_.size()] = {hypothesis.id, &hypothesis};
}

void Population::note_if_elusive(Hypothesis& hypothesis) {
  const Motion& motion = hypothesis.motion;
  if (hypothesis.in_scene() && (!motion.placed() || hypothesis.missed() || motion.under_way() ||
                                motion_model(hypothesis).mobile)) {
    elusive_.note(hypothesis.id, hypothesis.listed_elusive);
  }
}

std::vector<Hypothesis*> Population::present(std::vector<std::int64_t> ids) {
  std::ranges::sort(ids);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  std::vector<Hypothesis*> list;
  for (const std::int64_t id : ids) {
    if (Hypothesis* hypothesis = find(id)) list.push_back(hypothesis);
  }
  return list;
}

std::vector<Hypothesis*> Population::recently_seen() {
  if (size() > RecentIds::capacity) return present(seen_.ids());
  std::vector<std::int64_t> ids;
  ids.reserve(all_.size());
  for (const auto& entry : all_) ids.push_back(entry.first);
  return present(std::move(ids));
}

void Population::remember(Hypothesis hypothesis) {
  remembered_.push_back(std::move(hypothesis));
  if (std::ssize(remembered_) <= settings_->association.remembered) return;
  // What was hardly seen gives way first, so that clutter does not crowd out the rest.
  const auto slight = std::find_if(remembered_.begin(), remembered_.end(), [](const Hypothesis& h) {
    return !h.recognisable() || (h.observations < 3 && h.entity.empty() && h.label.empty());
  });
  remembered_.erase(slight != remembered_.end() ? slight : remembered_.begin());
}

const Hypothesis* Population::find_remembered(const EntityReference& entity) const {
  const auto found = std::ranges::find_if(remembered_, [&](const Hypothesis& h) {
    return entity.name.empty() ? h.id == entity.id : h.entity == entity.name;
  });
  return found == remembered_.end() ? nullptr : &*found;
}

Hypothesis& Population::recall(std::int64_t id) {
  const auto found = std::ranges::find(remembered_, id, &Hypothesis::id);
  Hypothesis hypothesis = std::move(*found);
  remembered_.erase(found);
  hypothesis.status = RepresentativeStatus::tentative;
  hypothesis.existence = 0;
  hypothesis.type.clear();
  hypothesis.matched_revision = -1;
  return add(std::move(hypothesis));
}

void Population::save(StateWriter& state) const {
  seen_.save(state);
  elusive_.save(state);
  state.put(next_id_).put_count(all_.size());
  for (const Hypothesis* hypothesis : sorted()) hypothesis->save(state);
  state.put_count(remembered_.size());
  for (const Hypothesis& hypothesis : remembered_) hypothesis.save(state);
}

void Population::load(StateReader& state) {
  seen_.load(state);
  elusive_.load(state);
  state.get(next_id_);
  const auto read = [&] {
    Hypothesis hypothesis;
    hypothesis.load(state);
    StateReader::require(static_cast<std::size_t>(hypothesis.motion_rule) <
                         settings_->motion.size());
    return hypothesis;
  };
  const std::size_t count = state.get_count();
  all_.reserve(count);
  for (std::size_t i = 0; i < count; ++i) refresh(add(read()));
  for (std::size_t left = state.get_count(); left > 0; --left) remembered_.push_back(read());
}

}  // namespace credent::dynamic
