#pragma once

#include <algorithm>
#include <cmath>
#include <optional>

#include "host/world/state_bytes.hpp"

namespace credent::dynamic {

/// Turns the records' time stamps into the scene's time, which never falls. A stamp that is far
/// from it is suspect, and counts as of now, until two more in a row agree with it. Then a jump
/// ahead lets that time pass, and after a jump back the scene goes on by the new stamps.
class SceneClock {
 public:
  struct Reading {
    /// Of the record, in the scene's time.
    double time = 0;
    bool suspect = false;
    /// After a jump ahead: when the suspect records before this one turn out to have been.
    std::optional<double> settled = {};
  };

  [[nodiscard]] bool started() const { return started_; }
  [[nodiscard]] double now() const { return now_; }
  [[nodiscard]] double stamp_of(double time) const { return time - offset_; }
  [[nodiscard]] double time_of(double stamp) const { return stamp + offset_; }
  [[nodiscard]] double offset() const { return offset_; }
  void set_offset(double offset) { offset_ = offset; }

  Reading read(double stamp, double max_gap, bool trusted) {
    if (!started_) now_ = stamp;
    started_ = true;
    const double ahead = time_of(stamp) - now_;
    if (std::abs(ahead) <= max_gap) {
      suspects_ = 0;
      now_ = std::max(now_, time_of(stamp));
      return {time_of(stamp)};
    }
    const double before = last_suspect_;
    const bool close = std::abs(stamp - before) <= max_gap;
    const bool agrees = close || (time_of(before) > now_ && stamp > before);
    suspects_ = suspects_ > 0 && agrees ? suspects_ + 1 : 1;
    last_suspect_ = stamp;
    if (suspects_ < 3 && !trusted) return {now_, true};

    const bool returns = left_ && !trusted && std::abs(stamp + left_offset_ - now_) <= max_gap;
    if (ahead < 0 || returns) {
      const double offset = returns ? left_offset_ : now_ - stamp;
      left_ = true;
      left_offset_ = offset_;
      offset_ = offset;
      suspects_ = 0;
      now_ = std::max(now_, time_of(stamp));
      return {std::min(now_, time_of(stamp))};
    }
    // In a sparse log each record vouches for the one before, and is suspect in its turn.
    const bool believed = close || trusted;
    const double settled = suspects_ > 1 ? time_of(std::min(before, stamp)) : now_;
    now_ = time_of(believed ? stamp : before);
    suspects_ = believed ? 0 : 2;
    return {now_, !believed, std::min(settled, now_)};
  }

  void save(StateWriter& state) const {
    state.put(started_).put(now_).put(offset_).put(left_).put(left_offset_);
    state.put(suspects_).put(last_suspect_);
  }
  void load(StateReader& state) {
    state.get(started_).get(now_).get(offset_).get(left_).get(left_offset_);
    state.get(suspects_).get(last_suspect_);
  }

 private:
  bool started_ = false;
  double now_ = 0;
  double offset_ = 0;
  /// The offset before the last jump back. No time passes if the stamps return to it.
  bool left_ = false;
  double left_offset_ = 0;
  int suspects_ = 0;
  double last_suspect_ = 0;
};

}  // namespace credent::dynamic
