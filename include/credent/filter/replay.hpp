#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <deque>
#include <iterator>
#include <limits>
#include <utility>
#include <vector>

#include "credent/core/error.hpp"

namespace credent {

struct ReplayOptions {
  /// How far behind the newest time an event may lie and still count. 0 keeps no history.
  double horizon = 0;
  /// An event that must go behind more than this many others may be refused too. At most about
  /// twice as many are kept.
  std::int64_t max_events = 1'000'000;
  /// Copies of the state, at least 4. More shorten a replay.
  int max_checkpoints = 8;
};

enum class Arrival {
  in_order,
  /// Put in its place, after any events of the same time.
  replayed,
  /// Beyond the horizon; the state is unchanged.
  too_late
};

/// Keeps a state equal to what its events would give in the order of their times. It holds the
/// events of the horizon and a few copies of the state, denser towards the present, so that a
/// replay costs a small multiple of the events that it has to pass. `State` and `Event` are
/// copyable, and the state holds all that applying an event changes, random numbers included.
template <class State, class Event>
class Replay {
 public:
  /// Throws InvalidArgument for an option out of range.
  Replay(State initial, const ReplayOptions& options)
      : options_(options), state_(std::move(initial)) {
    if (!(options.horizon >= 0)) throw InvalidArgument("the horizon must not be negative");
    if (options.max_events < 1 || options.max_checkpoints < 4) {
      throw InvalidArgument("a replay needs room for at least 1 event and 4 checkpoints");
    }
    if (options.horizon > 0) checkpoints_.push_back({state_, 0, newest_});
  }

  /// Calls `apply(state, event)` for this event, and again for those around it if it is late.
  /// `apply` may refuse an event by throwing before it changes the state; the event is then left
  /// out. Throws InvalidArgument for a time that is not finite.
  template <class Apply>
  Arrival push(double time, const Event& event, const Apply& apply) {
    if (!std::isfinite(time)) throw InvalidArgument("the time is missing");
    if (time >= newest_) {
      apply(state_, event);
      newest_ = time;
      if (checkpoints_.empty()) return Arrival::in_order;
      events_.push_back({time, event});
      checkpoint_after(events_.size() - 1);
      forget();
      return Arrival::in_order;
    }
    if (checkpoints_.empty() || time < std::max(oldest_time(), checkpoints_[0].time)) {
      return Arrival::too_late;
    }
    stride_ = short_stride;
    const auto place = std::ranges::upper_bound(events_, time, {}, &Timed::time) - events_.begin();
    events_.insert(events_.begin() + place, {time, event});
    try {
      replay(place, apply);
    } catch (...) {
      events_.erase(events_.begin() + place);
      replay(place, apply);
      throw;
    }
    forget();
    return Arrival::replayed;
  }

  [[nodiscard]] State& state() { return state_; }
  [[nodiscard]] const State& state() const { return state_; }
  /// The latest time so far; -∞ before the first event.
  [[nodiscard]] double newest() const { return newest_; }
  [[nodiscard]] std::int64_t kept_events() const { return std::ssize(events_); }

 private:
  struct Timed {
    double time;
    Event event;
  };

  struct Checkpoint {
    State state;
    /// How many of `events_` it has taken in, and the time of the last.
    std::size_t events;
    double time;
  };

  /// Events between checkpoints, until one has been late and afterwards.
  static constexpr std::size_t long_stride = 128;
  static constexpr std::size_t short_stride = 4;

  /// With room for rounding, so that a delay of exactly the horizon counts.
  [[nodiscard]] double oldest_time() const {
    constexpr double rounding = 4 * std::numeric_limits<double>::epsilon();
    return newest_ - options_.horizon - rounding * (std::abs(newest_) + options_.horizon);
  }

  template <class Apply>
  void replay(std::size_t changed, const Apply& apply) {
    while (checkpoints_.back().events > changed) retire(checkpoints_.size() - 1);
    state_ = checkpoints_.back().state;
    for (std::size_t i = checkpoints_.back().events; i < events_.size(); ++i) {
      apply(state_, events_[i].event);
      checkpoint_after(i);
    }
  }

  void checkpoint_after(std::size_t event) {
    const std::size_t taken = event + 1;
    if (taken - checkpoints_.back().events < stride_) return;
    if (std::ssize(checkpoints_) == options_.max_checkpoints) retire(least_useful(taken));
    if (spare_.empty()) {
      checkpoints_.push_back({state_, taken, events_[event].time});
      return;
    }
    spare_.back() = state_;
    checkpoints_.push_back({std::move(spare_.back()), taken, events_[event].time});
    spare_.pop_back();
  }

  /// The checkpoint whose loss leaves the smallest gap for its age. The first two stay, as the
  /// second must grow old for the history to be cut.
  [[nodiscard]] std::size_t least_useful(std::size_t taken) const {
    const auto loss = [&](std::size_t i) {
      const std::size_t next = i + 1 < checkpoints_.size() ? checkpoints_[i + 1].events : taken;
      return static_cast<double>(next - checkpoints_[i - 1].events) /
             static_cast<double>(taken - next + stride_);
    };
    std::size_t best = 2;
    for (std::size_t i = 3; i < checkpoints_.size(); ++i) {
      if (loss(i) < loss(best)) best = i;
    }
    return best;
  }

  void retire(std::size_t checkpoint) {
    spare_.push_back(std::move(checkpoints_[checkpoint].state));
    checkpoints_.erase(checkpoints_.begin() + static_cast<std::ptrdiff_t>(checkpoint));
  }

  void forget() {
    while (checkpoints_.size() > 1) {
      const auto cut = static_cast<std::ptrdiff_t>(checkpoints_[1].events);
      if (checkpoints_[1].time > oldest_time() && kept_events() - cut < options_.max_events) return;
      retire(0);
      events_.erase(events_.begin(), events_.begin() + cut);
      for (Checkpoint& checkpoint : checkpoints_) checkpoint.events -= cut;
    }
  }

  ReplayOptions options_;
  State state_;
  double newest_ = -std::numeric_limits<double>::infinity();
  /// In the order of time, from the first checkpoint on.
  std::deque<Timed> events_;
  std::vector<Checkpoint> checkpoints_;
  /// States whose memory the next checkpoints reuse.
  std::vector<State> spare_;
  std::size_t stride_ = long_stride;
};

}  // namespace credent
