#include "host/serve/event_feed.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <thread>

namespace credent {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view frame_id = "id: ";
constexpr std::string_view frame_kind = "\nevent: ";
constexpr std::string_view frame_end = "\n\n";
/// What a run takes besides its text.
constexpr std::int64_t run_overhead_bytes = 128;
/// The most that a subscriber takes at once, and so keeps alive while it stalls.
constexpr std::size_t subscriber_share_bytes = 1 << 20;
/// Under load, events gather for this long, since each write costs both sides a wake-up.
constexpr auto subscriber_pause = 5ms;
/// Lets the client tell a quiet world from a dead connection.
constexpr auto heartbeat_interval = 5s;

std::string_view take_frame(std::string_view& frames) {
  const std::string_view frame = frames.substr(0, frames.find(frame_end) + frame_end.size());
  frames.remove_prefix(frame.size());
  return frame;
}

std::int64_t first_id(std::string_view frames) {
  std::int64_t id = 0;
  std::from_chars(frames.data() + frame_id.size(), frames.data() + frames.size(), id);
  return id;
}

bool write_frames(HttpOutput& output, std::string_view frames,
                  const std::vector<std::string>& kinds) {
  if (kinds.empty()) return output.write(frames);
  while (!frames.empty()) {
    const std::string_view frame = take_frame(frames);
    std::string_view kind = frame.substr(frame.find('\n') + frame_kind.size());
    kind = kind.substr(0, kind.find('\n'));
    if (std::find(kinds.begin(), kinds.end(), kind) != kinds.end() && !output.write(frame)) {
      return false;
    }
  }
  return true;
}

}  // namespace

void EventFeed::begin_frame(std::string& frames, std::int64_t id, std::string_view kind) {
  const fmt::format_int digits(id);
  frames.append(frame_id).append(digits.data(), digits.size());
  frames.append(frame_kind).append(kind).append("\ndata: ");
}

void EventFeed::publish(std::string_view frames, std::int64_t last_id) {
  std::vector<Run> fresh;
  while (!frames.empty()) {
    const std::string_view run = frames.substr(
        0, std::min(frames.find(frame_end, run_bytes), frames.size()) + frame_end.size());
    frames.remove_prefix(run.size());
    fresh.push_back({first_id(run), frames.empty() ? last_id : first_id(frames) - 1,
                     std::make_shared<const std::string>(run)});
  }
  const auto weight = [](const Run& of) { return std::ssize(*of.frames) + run_overhead_bytes; };
  {
    const std::lock_guard lock(mutex_);
    last_id_ = last_id;
    for (Run& run : fresh) {
      bytes_ += weight(run);
      runs_.push_back(std::move(run));
    }
    for (; runs_.size() > 1 && bytes_ > capacity_bytes_; runs_.pop_front()) {
      bytes_ -= weight(runs_.front());
    }
  }
  if (!fresh.empty()) published_.notify_all();
}

std::string EventFeed::tail(std::int64_t max_bytes) const {
  const std::lock_guard lock(mutex_);
  auto first = runs_.end();
  for (std::int64_t bytes = 0; first != runs_.begin() && bytes < max_bytes;) {
    bytes += std::ssize(*(--first)->frames);
  }
  std::string text;
  for (; first != runs_.end(); ++first) text += *first->frames;
  std::string_view kept = text;
  while (std::ssize(kept) > max_bytes) take_frame(kept);
  text.erase(0, text.size() - kept.size());
  return text;
}

std::int64_t EventFeed::last_id() const {
  const std::lock_guard lock(mutex_);
  return last_id_;
}

bool EventFeed::await(std::int64_t after, std::vector<Run>& runs) const {
  std::unique_lock lock(mutex_);
  // GCC 11's ThreadSanitizer does not know the call behind a wait on the steady clock.
  if (after == last_id_) published_.wait_until(lock, std::chrono::system_clock::now() + 250ms);
  if (after == last_id_) return true;
  if (after > last_id_ || runs_.empty() || after + 1 < runs_.front().first_id) return false;
  auto run = std::partition_point(runs_.begin(), runs_.end(),
                                  [&](const Run& other) { return other.last_id <= after; });
  for (std::size_t bytes = 0; run != runs_.end() && bytes < subscriber_share_bytes; ++run) {
    bytes += run->frames->size();
    runs.push_back(*run);
  }
  return true;
}

void EventFeed::follow(HttpOutput& output, std::int64_t after,
                       const std::vector<std::string>& kinds) const {
  using Clock = std::chrono::steady_clock;
  // An id without data is no event, but it is where a client resumes.
  bool open = output.write(fmt::format("retry: 1000\nid: {}\n\n", after));
  std::vector<Run> runs;
  for (auto beat = Clock::now(); open && output.flush() && output.wanted(); runs.clear()) {
    if (!await(after, runs)) {
      const std::int64_t present = last_id();
      std::string frame;
      begin_frame(frame, present, "reset");
      frame += fmt::format(R"({{"id":{},"event":"reset","after":{}}})", present, after);
      open = output.write(frame.append(frame_end));
      after = present;
    }
    const auto start = Clock::now();
    for (const Run& run : runs) {
      std::string_view frames = *run.frames;
      for (std::int64_t id = run.first_id; id <= after; ++id) take_frame(frames);
      open = open && write_frames(output, frames, kinds);
      after = run.last_id;
    }
    if (start - beat >= heartbeat_interval) {
      open = open && output.write(fmt::format("id: {}\n\n", after));
      beat = start;
    }
    if (open && !runs.empty() && output.flush() && after == last_id()) {
      std::this_thread::sleep_until(start + subscriber_pause);
    }
  }
}

}  // namespace credent
