#include "host/world/dynamic/population.hpp"

#include <algorithm>
#include <cmath>

namespace credent::dynamic {

Hypothesis* Population::find(std::int64_t id) {
  const auto found = all_.find(id);
  return found == all_.end() ? nullptr : &found->second;
}

const Hypothesis* Population::find(std::int64_t id) const {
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
  // Listed anew when half way out, so that in a small scene none drops off.
  if (hypothesis.listed > 0 && listings_ - hypothesis.listed < recent_count / 2) return;
  hypothesis.listed = ++listings_;
  recent_[listings_ % recent_count] = hypothesis.id;
}

std::vector<Hypothesis*> Population::recently_seen() {
  std::vector<Hypothesis*> list;
  if (size() <= recent_count) {
    for (auto& entry : all_) list.push_back(&entry.second);
  } else {
    for (const std::int64_t id : recent_) {
      if (Hypothesis* hypothesis = find(id)) list.push_back(hypothesis);
    }
  }
  std::ranges::sort(list, {}, &Hypothesis::id);
  list.erase(std::unique(list.begin(), list.end()), list.end());
  return list;
}

void Population::remember(Hypothesis hypothesis) {
  remembered_.push_back(std::move(hypothesis));
  if (std::ssize(remembered_) <= settings_->association.remembered) return;
  // What was hardly seen gives way first, so that clutter does not crowd out the rest.
  const auto slight = std::find_if(remembered_.begin(), remembered_.end(), [](const Hypothesis& h) {
    return h.observations < 3 && h.entity.empty() && h.label.empty();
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
  state.put(next_id_).put(listings_).put_list(recent_).put_count(all_.size());
  for (const Hypothesis* hypothesis : sorted()) hypothesis->save(state);
  state.put_count(remembered_.size());
  for (const Hypothesis& hypothesis : remembered_) hypothesis.save(state);
}

void Population::load(StateReader& state) {
  state.get(next_id_).get(listings_);
  recent_ = state.get_list<std::int64_t>();
  StateReader::require(recent_.size() == recent_count);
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
