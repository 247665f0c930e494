#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <deque>
#include <set>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "host/world/dynamic/hypothesis.hpp"
#include "host/world/dynamic/settings.hpp"

namespace credent::dynamic {

/// The ids that were noted last, up to a fixed number.
class RecentIds {
 public:
  static constexpr int capacity = 256;

  /// `listed` is kept for each id, and starts at 0.
  void note(std::int64_t id, std::int64_t& listed) {
    if (listed > 0 && count_ - listed < capacity / 2) return;
    listed = ++count_;
    if (ids_.size() < capacity) ids_.emplace_back();
    ids_[(count_ - 1) % capacity] = id;
  }
  /// Some may be there twice.
  [[nodiscard]] const std::vector<std::int64_t>& ids() const { return ids_; }

  void save(StateWriter& state) const { state.put(count_).put_list(ids_); }
  void load(StateReader& state) {
    ids_ = state.get(count_).get_list<std::int64_t>();
    StateReader::require(std::ssize(ids_) == std::min<std::int64_t>(count_, capacity));
  }

 private:
  std::int64_t count_ = 0;
  std::vector<std::int64_t> ids_;
};

/// The hypotheses, found by id, name, place or the time of their next threshold; and the memory of
/// deleted ones. A hypothesis stays where it is until it is taken out.
class Population {
 public:
  /// `settings` must last.
  explicit Population(const Settings& settings) : settings_(&settings) {}

  [[nodiscard]] std::int64_t size() const { return static_cast<std::int64_t>(all_.size()); }
  [[nodiscard]] std::int64_t next_id() const { return next_id_; }
  [[nodiscard]] Hypothesis* find(std::int64_t id);
  [[nodiscard]] const Hypothesis* find(std::int64_t id) const;
  /// 0 for a name that none has.
  [[nodiscard]] std::int64_t id_of(const EntityReference& entity) const;
  /// By ascending id.
  [[nodiscard]] std::vector<const Hypothesis*> sorted() const;
  /// In any order.
  template <class Visit>
  void for_each(const Visit& visit) const {
    for (const auto& entry : all_) visit(entry.second);
  }
  [[nodiscard]] const SpatialIndex& index() const { return index_; }
  [[nodiscard]] MotionModel motion_model(const Hypothesis& hypothesis) const;

  /// Gives it an id unless it has one. Call `refresh` next.
  Hypothesis& add(Hypothesis hypothesis);
  [[nodiscard]] Hypothesis take(std::int64_t id);
  /// For one without a name, and a name that none has.
  void name(Hypothesis& hypothesis, const std::string& entity);
  /// After any change of its motion, existence or status.
  void refresh(Hypothesis& hypothesis);

  /// The one whose existence next crosses a threshold, if that is before `time`, and when.
  [[nodiscard]] std::pair<Hypothesis*, double> next_crossing(double time);
  /// The same at whatever time, even an endless one.
  [[nodiscard]] Hypothesis& nearest_crossing();

  /// Two short lists, for what must be found by its attributes. The elusive are those that have no
  /// position, or may well not be there any more. Both come by ascending id.
  void note_seen(Hypothesis& hypothesis);
  void note_if_elusive(Hypothesis& hypothesis);
  [[nodiscard]] std::vector<Hypothesis*> recently_seen();
  [[nodiscard]] std::vector<Hypothesis*> elusive() { return present(elusive_.ids()); }

  void remember(Hypothesis hypothesis);
  [[nodiscard]] const std::deque<Hypothesis>& remembered() const { return remembered_; }
  [[nodiscard]] const Hypothesis* find_remembered(const EntityReference& entity) const;
  /// Moves a remembered one back among the others, outside the scene.
  Hypothesis& recall(std::int64_t id);

  void save(StateWriter& state) const;
  void load(StateReader& state);

 private:
  [[nodiscard]] double crossing_time(const Hypothesis& hypothesis) const;
  [[nodiscard]] std::vector<Hypothesis*> present(std::vector<std::int64_t> ids);
  void enqueue(Hypothesis& hypothesis, double time);
  /// Whether the head of the queue is at its true time. Otherwise it is moved there.
  bool settle_head();

  const Settings* settings_;
  std::int64_t next_id_ = 1;
  std::unordered_map<std::int64_t, Hypothesis> all_;
  std::unordered_map<std::string, std::int64_t> names_;
  SpatialIndex index_;
  /// Times and ids. A time may be too early: an observation, which puts a crossing off, then costs
  /// nothing here.
  std::set<std::pair<double, std::int64_t>> queue_;
  RecentIds seen_;
  RecentIds elusive_;
  /// Spares the table's scattered memory for those that were just seen. By id modulo its size.
  std::array<std::pair<std::int64_t, Hypothesis*>, 256> at_hand_{};
  std::deque<Hypothesis> remembered_;
};

}  // namespace credent::dynamic
