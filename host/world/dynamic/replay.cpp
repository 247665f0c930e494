#include "credent/world/replay.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace credent {
namespace {

/// A line that is too long for a record is skipped, but one beyond this may never end.
constexpr std::size_t max_skipped_bytes = std::size_t{64} << 20;
/// Some other file, of gigabytes, is not read to its end.
constexpr std::int64_t max_lines_without_record = 1'000'000;
/// What the JSON parser takes.
constexpr std::size_t max_state_line_bytes = std::size_t{4} << 30;

/// Applies lines and counts them.
class LineFeed {
 public:
  LineFeed(World& world, const ReplayListener& listener, std::int64_t lines_before)
      : world_(world), listener_(listener), line_(lines_before) {}

  [[nodiscard]] const WorldReplaySummary& summary() const { return summary_; }
  [[nodiscard]] std::int64_t line() const { return line_; }

  void take(std::string_view line) {
    ++line_;
    if (line.find_first_not_of(" \t\r") == std::string_view::npos) return;
    std::optional<WorldRecord> record;
    if (!attempt([&] { record = world_.parse(line); })) return;
    if (listener_.before) listener_.before(record->time);
    const WorldChanges* changes = nullptr;
    if (!attempt([&] { changes = &world_.apply(*record); })) return;
    ++summary_.accepted;
    if (listener_.accepted) listener_.accepted(line_, *changes);
  }

  void refuse(std::string_view cause) {
    ++line_;
    reject(cause);
  }

 private:
  template <class Step>
  bool attempt(const Step& step) {
    try {
      step();
      return true;
    } catch (const InvalidArgument& error) {
      reject(error.what());
      return false;
    }
  }

  void reject(std::string_view cause) {
    ++summary_.rejected;
    if (listener_.rejected) listener_.rejected(line_, cause);
  }

  World& world_;
  const ReplayListener& listener_;
  std::int64_t line_;
  WorldReplaySummary summary_;
};

}  // namespace

std::optional<World> read_state_line(InputFile& log) {
  // A pipe may hold just one short line so far.
  std::size_t size = 1;
  while (size < 64 && log.peek(size).size() == size && !log.peek(size).ends_with('\n')) ++size;
  if (!is_state_line(log.peek(size))) return std::nullopt;
  std::string line;
  for (bool more = true; more && !line.ends_with('\n');) {
    const std::string_view ahead = log.peek(1 << 16);
    more = !ahead.empty() && log.read(std::min(ahead.find('\n'), ahead.size() - 1) + 1, line);
    if (line.size() >= max_state_line_bytes) {
      throw InvalidArgument(log.name() + ":1: a saved state has less than 4 GiB");
    }
  }
  try {
    return load_state_line(line);
  } catch (const InvalidArgument& error) {
    throw InvalidArgument(fmt::format("{}:1: {}", log.name(), error.what()));
  }
}

WorldReplaySummary replay_log(World& world, InputFile& log, const ReplayListener& listener,
                              std::int64_t lines_before) {
  LineFeed feed(world, listener, lines_before);
  std::string text;
  // Of the line at hand, if that was too long.
  std::size_t skipped = 0;
  try {
    for (std::size_t searched = 0; log.read_arrived(1 << 18, text); searched = text.size()) {
      std::size_t start = 0;
      for (std::size_t end = text.find('\n', searched); end != std::string::npos;
           end = text.find('\n', start)) {
        if (std::exchange(skipped, 0) == 0) feed.take({text.data() + start, end - start});
        start = end + 1;
      }
      text.erase(0, start);
      if (skipped > 0 || text.size() > max_record_bytes) {
        if (skipped == 0) feed.take(text);
        skipped += text.size();
        text.clear();
      }
      if (skipped > max_skipped_bytes) {
        throw InvalidArgument(fmt::format("{}:{}: the line does not end within {} MiB", log.name(),
                                          feed.line(), max_skipped_bytes >> 20));
      }
      if (feed.summary().accepted == 0 && feed.line() - lines_before >= max_lines_without_record) {
        throw InvalidArgument(log.name() + ": none of its first million lines is a usable record");
      }
      if (listener.caught_up) listener.caught_up();
    }
    if (!text.empty()) feed.take(text);
  } catch (const CutShort& error) {
    feed.refuse(error.what());
  } catch (const Cancelled&) {
    if (!log.interrupted()) throw;
  }
  return feed.summary();
}

}  // namespace credent
