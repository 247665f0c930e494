#include "credent/localize/laser_log.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "credent/core/error.hpp"
#include "credent/io/input_file.hpp"
#include "host/localize/files/log_lines.hpp"

namespace credent {

Pose log_lines::checked_pose(double x, double y, double heading) {
  if (!(std::abs(x) <= 1e9 && std::abs(y) <= 1e9 && std::abs(heading) <= 1e9)) {
    throw InvalidArgument("the pose lies beyond 1e9");
  }
  return {x, y, heading};
}

struct LogReader::State {
  /// Some other file, of gigabytes, is not read to its end.
  static constexpr std::int64_t max_lines_without_scan = 1'000'000;

  explicit State(const std::string& path) : file(path) {}

  bool fetch() {
    try {
      return file.read_arrived(1 << 16, text);
    } catch (const CutShort&) {
      counts.cut_short = true;
    } catch (const Cancelled&) {
      text.clear();
    }
    return false;
  }

  /// Parses the next line, and sets `finished` after the last.
  void advance() {
    if (counts.scans == 0 && lines >= max_lines_without_scan) refuse_without_scans();
    std::size_t end = text.find('\n', start);
    while (end == std::string::npos) {
      text.erase(0, std::exchange(start, 0));
      const std::size_t searched = text.size();
      if (searched > log_lines::max_line_bytes) {
        throw InvalidArgument(fmt::format("{}:{}: a line of a log has at most {} bytes",
                                          file.name(), lines + 1, log_lines::max_line_bytes));
      }
      finished = !fetch();
      end = finished ? text.size() : text.find('\n', searched);
    }
    ++lines;
    parse(std::string_view(text).substr(start, end - start));
    start = end + 1;
    if (finished) carmen.finish(ready);
  }

  void parse(std::string_view line) {
    line.remove_prefix(std::min(line.find_first_not_of(" \t\r"), line.size()));
    if (line.empty() || line.front() == '#') return;
    if (counts.scans == 0 && line.find('\0') != std::string_view::npos) is_binary = true;
    try {
      if (finished && counts.cut_short) throw InvalidArgument("the line is cut off");
      if (is_json || line.front() == '{') {
        ready.push_back(log_lines::parse_json(line));
        ready.back().line = lines;
        is_json = true;
      } else {
        carmen.parse(line, lines, !finished, ready);
      }
    } catch (const InvalidArgument& error) {
      ready.push_back({.kind = LogRecord::Kind::damaged,
                       .line = lines,
                       .problem = fmt::format("{}:{}: {}", file.name(), lines, error.what())});
    }
  }

  void count(const LogRecord& record) {
    if (record.kind == LogRecord::Kind::damaged && counts.damaged_lines++ == 0) {
      first_problem = record.problem;
    }
    if (record.kind != LogRecord::Kind::scan) return;
    if (counts.scans++ > 0 && record.time < last_stamp) ++counts.backward_stamps;
    last_stamp = record.time;
    for (std::size_t beam = 0; beam < record.scan.ranges.size(); ++beam) {
      if (record.scan.has_return(beam)) return;
    }
    ++counts.empty_scans;
  }

  [[noreturn]] void refuse_without_scans() const {
    std::string cause =
        "expected FLASER, ROBOTLASER1 or RAWLASER1 lines, or JSON Lines, ended by line feeds";
    if (counts.cut_short) cause = "its compressed data is cut short";
    if (!first_problem.empty()) cause = first_problem;
    if (is_binary) cause = "it is not UTF-8 text, nor that packed by gzip or bzip2";
    throw InvalidArgument(fmt::format("{}: the log has no laser scan{}; {}", file.name(),
                                      finished ? "" : " in its first million lines", cause));
  }

  InputFile file;
  /// What has been fetched, of which all before `start` is parsed.
  std::string text;
  std::size_t start = 0;
  std::int64_t lines = 0;
  bool finished = false;
  bool is_json = false;
  bool is_binary = false;
  log_lines::Carmen carmen;
  std::deque<LogRecord> ready;
  LogCounts counts;
  std::string first_problem;
  double last_stamp = 0;
};

LogReader::LogReader(const std::string& path) : state_(std::make_unique<State>(path)) {}

LogReader::~LogReader() = default;

bool LogReader::next(LogRecord& record) {
  State& state = *state_;
  while (state.ready.empty() && !state.finished) state.advance();
  if (state.ready.empty()) {
    if (state.counts.scans == 0) state.refuse_without_scans();
    return false;
  }
  record = std::move(state.ready.front());
  state.ready.pop_front();
  state.count(record);
  return true;
}

InputFile& LogReader::file() { return state_->file; }

const InputFile& LogReader::file() const { return state_->file; }

const LogCounts& LogReader::counts() const { return state_->counts; }

std::vector<LogRecord> read_scans(const std::string& path) {
  LogReader log(path);
  std::vector<LogRecord> scans;
  for (LogRecord record; log.next(record);) {
    if (record.kind == LogRecord::Kind::scan) scans.push_back(std::exchange(record, {}));
  }
  return scans;
}

}  // namespace credent
