#include "host/serve/history.hpp"

#include <algorithm>
#include <utility>

#include "host/serve/batch.hpp"
#include "host/serve/http.hpp"

namespace credent {
namespace {

[[noreturn]] void refuse_dropped_history() {
  throw HttpRefusal(410, "that time is no longer in the store; --retain sets how much it keeps");
}

bool is_past(const World& world, double time) {
  const std::optional<double> now = steady_time(world);
  return now && *now > time;
}

bool remembers(const World& world, double time) {
  const std::optional<double> from = world.status().history_from;
  return !from || *from + world.clock_offset() <= time;
}

}  // namespace

std::optional<double> steady_time(const World& world) {
  const std::optional<double> time = world.status().time;
  return time ? std::optional(*time + world.clock_offset()) : std::nullopt;
}

bool write_stored_log(Store& store, std::int64_t last,
                      const std::function<bool(std::string_view)>& write) {
  const std::int64_t first = store.snapshots().at(0).batch;
  if (const auto base = store.snapshot(first); !base || !write(state_line(base->state) + '\n')) {
    return false;
  }
  for (std::int64_t number = first + 1; number <= last; ++number) {
    std::optional<StoredBatch> batch = store.batch(number);
    if (!batch) return false;
    if (!batch->lines.empty() && batch->lines.back() != '\n') batch->lines += '\n';
    if (!write(batch->lines)) return false;
  }
  return true;
}

void StoredHistory::ask(Moment moment, const std::function<void(const World&)>& query) {
  const double time = moment.time + moment.clock_offset;
  const std::lock_guard lock(mutex_);
  const std::vector<SnapshotMark> marks = store_->snapshots();
  const auto before = std::find_if(marks.rbegin(), marks.rend(), [&](const SnapshotMark& mark) {
    return mark.time.value_or(time) <= time;
  });
  if (before == marks.rend()) refuse_dropped_history();
  // The world is put back only when it is sound, whatever is thrown meanwhile.
  std::optional<World> world = std::exchange(world_, std::nullopt);
  if (!world || place_.batch <= before->batch || !remembers(*world, time)) {
    world = start_from(*before);
  }
  const Place last = advance(*world, time, std::nullopt);
  if (!remembers(*world, time)) {
    // The last record came so much later that it pushed `time` out of the history.
    world = start_from(*before);
    advance(*world, time, last);
  }
  const double own_offset = world->clock_offset();
  world->set_clock_offset(moment.clock_offset);
  query(*world);
  world->set_clock_offset(own_offset);
  world_ = std::move(world);
}

World StoredHistory::start_from(const SnapshotMark& mark) {
  const std::optional<StoredSnapshot> snapshot = store_->snapshot(mark.batch);
  if (!snapshot) refuse_dropped_history();
  place_ = {mark.batch + 1, 0};
  return World::load(snapshot->state);
}

StoredHistory::Place StoredHistory::advance(World& world, double time,
                                            const std::optional<Place>& end) {
  Place last = place_;
  for (const std::int64_t newest = store_->last_batch();
       place_.batch <= newest && !is_past(world, time); place_ = {place_.batch + 1, 0}) {
    const std::optional<StoredBatch> stored = store_->batch(place_.batch);
    if (!stored) refuse_dropped_history();
    RecordBatch batch(world, stored->lines);
    for (std::size_t i = 0; i < batch.lines().size(); ++i) {
      if (batch.lines()[i].number <= place_.line) continue;
      const Place next{place_.batch, batch.lines()[i].number};
      if (is_past(world, time) || next == end) return last;
      batch.apply(world, i);
      last = place_ = next;
    }
  }
  return last;
}

}  // namespace credent
