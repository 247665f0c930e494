#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <utility>

#include "credent/core/error.hpp"
#include "host/io/bare_number.hpp"
#include "host/io/cell.hpp"
#include "host/localize/files/log_lines.hpp"

namespace credent::log_lines {
namespace {

constexpr double one_degree = std::numbers::pi / 180;

bool is_blank(char byte) { return byte <= ' ' && (byte == ' ' || byte == '\t' || byte == '\r'); }

[[noreturn]] void refuse_word(std::string_view word) {
  throw InvalidArgument(word.empty() ? "the line is cut off"
                                     : io::quote(word) + " stands where a number belongs");
}

}  // namespace

class Carmen::Words {
 public:
  explicit Words(std::string_view line) : next_(line.data()), end_(next_ + line.size()) {}

  /// Empty at the end of the line.
  std::string_view next() {
    while (next_ != end_ && is_blank(*next_)) ++next_;
    const char* begin = next_;
    while (next_ != end_ && !is_blank(*next_)) ++next_;
    return {begin, next_};
  }

  /// `word` is one of this line.
  [[nodiscard]] bool read(std::string_view word, double& value) const {
    return !word.empty() &&
           io::read_bare_number(word.data(), end_, '.', value) == word.data() + word.size();
  }

  double any_number() {
    const std::string_view word = next();
    double value = 0;
    if (!read(word, value)) refuse_word(word);
    return value;
  }

  double number() {
    const double value = any_number();
    if (!std::isfinite(value)) throw InvalidArgument("only a range may be NaN or infinite");
    return value;
  }

  std::size_t count() {
    const double value = number();
    if (value < 0 || value > max_beams || value != std::floor(value)) {
      throw InvalidArgument(fmt::format("a scan has 0 to {} readings, not {}", max_beams, value));
    }
    return static_cast<std::size_t>(value);
  }

  void skip(std::size_t numbers) {
    while (numbers-- > 0) any_number();
  }

  Pose pose() {
    const double x = number();
    const double y = number();
    return checked_pose(x, y, number());
  }

  std::vector<float> ranges() {
    std::vector<float> ranges(count());
    for (float& range : ranges) range = static_cast<float>(next_range());
    return ranges;
  }

  [[nodiscard]] int remaining() const {
    int count = 0;
    for (Words ahead = *this; !ahead.next().empty();) ++count;
    return count;
  }

  struct Stamps {
    double measured;
    double logged;
  };

  /// Reads what ends every line.
  Stamps stamps() {
    const double measured = number();
    next();
    const double logged = number();
    if (remaining() > 0) throw InvalidArgument("the line is longer than its counts say");
    return {measured, logged};
  }

 private:
  /// Nearly all of a log is ranges like " 1.07", so alike that a plain loop over their digits is
  /// well predicted, and twice as fast as the general way.
  double next_range() {
    if (end_ - next_ < 20) return any_number();
    const char* text = next_ + 1;
    std::int64_t digits = 0;
    const auto take_digits = [&] {
      int count = 0;
      for (; count < 7 && *text >= '0' && *text <= '9'; ++count)
        digits = 10 * digits + *text++ - '0';
      return count;
    };
    if (take_digits() == 0 || *text++ != '.') return any_number();
    const auto scale = static_cast<std::int64_t>(io::powers_of_ten[take_digits()]);
    if (*text != ' ') return any_number();
    next_ = text;
    return static_cast<double>(digits) / static_cast<double>(scale);
  }

  const char* next_;
  const char* end_;
};

void Carmen::parse(std::string_view line, std::int64_t number, bool ended,
                   std::deque<LogRecord>& ready) {
  Words words(line);
  const auto offer_scan = [&](Source source, LogRecord record) {
    // A cut within the last stamp leaves a sound line, except that the stamp lacks digits.
    const bool whole_stamp = line.find('.', line.find_last_of(" \t")) != std::string_view::npos;
    if (!ended && !whole_stamp && record.time < last_time_) {
      throw InvalidArgument("the line is cut off");
    }
    if (record.pose) last_time_ = record.time;
    record.line = number;
    offer(source, std::move(record), ready);
  };
  const std::string_view kind = words.next();
  if (kind == "FLASER") {
    offer_scan(Source::front, read_front(words));
  } else if (kind == "ROBOTLASER1") {
    offer_scan(Source::robot, read_configured(words, Source::robot));
  } else if (kind == "RAWLASER1") {
    offer_scan(Source::raw, read_configured(words, Source::raw));
  } else if (kind == "ODOM") {
    LogRecord record = read_odometry(words);
    record.line = number;
    offer(Source::raw, std::move(record), ready);
  } else if (kind == "PARAM") {
    read_parameter(words);
  } else if (!ended && words.remaining() == 0) {
    throw InvalidArgument("the line is cut off");
  }
}

void Carmen::read_parameter(Words& words) {
  const std::string_view name = words.next();
  double value = 0;
  if (!words.read(words.next(), value) || !(std::abs(value) < 1e4)) return;
  if (name == "robot_frontlaser_offset") offset_ = value;
  if (name == "robot_frontlaser_side_offset") side_offset_ = value;
  if (name == "robot_frontlaser_angular_offset") angular_offset_ = value;
  if (value <= 0) return;
  if (name == "robot_front_laser_max") range_max_ = value;
  if (name == "laser_front_laser_resolution") angle_step_ = value * one_degree;
  // Radians in some versions of CARMEN, degrees in others.
  if (name == "laser_front_laser_fov") field_of_view_ = value < 7 ? value : value * one_degree;
}

LogRecord Carmen::read_front(Words& words) const {
  LogRecord record;
  Scan& scan = record.scan;
  scan.ranges = words.ranges();
  record.pose = words.pose();
  words.skip(3);
  record.time = scan.time = words.stamps().logged;
  scan.range_max = range_max_;
  if (configured_.ranges.size() == scan.ranges.size()) {
    scan.angle_min = configured_.angle_min;
    scan.angle_increment = configured_.angle_increment;
    scan.range_max = std::min(range_max_, configured_.range_max);
  } else {
    guess_angles(scan);
  }
  return record;
}

void Carmen::guess_angles(Scan& scan) const {
  const auto beams = static_cast<double>(scan.ranges.size());
  // A SICK laser sweeps 180 degrees, or 100 in 400 steps, and its last beam is often left out.
  const double even = 2 * std::floor(beams / 2);
  const bool sick = even == 180 || even == 360 || even == 400 || even == 720;
  const double span = field_of_view_.value_or((even == 400 ? 100 : 180) * one_degree);
  scan.angle_min = -span / 2;
  scan.angle_increment = span / (sick ? even : std::max(beams - 1, 1.0));
  if (field_of_view_ && angle_step_ && std::abs(span / *angle_step_ - beams + 0.5) < 1) {
    scan.angle_increment = *angle_step_;
  }
}

LogRecord Carmen::read_configured(Words& words, Source source) {
  LogRecord record;
  Scan& scan = record.scan;
  words.skip(1);
  scan.angle_min = words.number();
  words.skip(1);
  scan.angle_increment = words.number();
  // "No return" lies a little under the stated maximum: 81.91 m where that is 81.92 m.
  const double maximum = words.number();
  scan.range_max = maximum > 0 ? 0.998 * maximum : range_max_;
  words.skip(2);
  scan.ranges = words.ranges();
  words.skip(words.count());
  if (source == Source::robot) {
    record.pose = words.pose();
    // The robot's pose, two velocities and two safety distances; later versions add a turn axis.
    words.skip(words.remaining() > 10 ? 8 : 7);
  }
  const Words::Stamps stamps = words.stamps();
  // Odometry is interpolated to a scan without a pose, which takes the times of measurement.
  record.time = scan.time = record.pose ? stamps.logged : stamps.measured;
  if (scan.angle_increment == 0) guess_angles(scan);
  configured_ = scan;
  return record;
}

LogRecord Carmen::read_odometry(Words& words) const {
  LogRecord record{.kind = LogRecord::Kind::odometry};
  record.pose = compose(words.pose(), {offset_, side_offset_, angular_offset_});
  words.skip(3);
  record.time = words.stamps().measured;
  return record;
}

void Carmen::offer(Source source, LogRecord record, std::deque<LogRecord>& ready) {
  if (source_ == Source::undecided && source == Source::front) source_ = source;
  if (source_ != Source::undecided) {
    if (source == source_) ready.push_back(std::move(record));
    return;
  }
  if (source == Source::raw) {
    // Of the odometry before the first scan, only the last matters.
    if (held_raw_scans_ == 0 && held_raw_.size() > 16) held_raw_.erase(held_raw_.begin());
    if (record.kind == LogRecord::Kind::scan) ++held_raw_scans_;
  }
  (source == Source::raw ? held_raw_ : held_robot_).push_back(std::move(record));
  // Raw scans may come many times as often as the others.
  if (held_robot_.size() == 3 || held_raw_scans_ == 50 || held_raw_.size() == 10'000) finish(ready);
}

void Carmen::finish(std::deque<LogRecord>& ready) {
  if (source_ != Source::undecided) return;
  source_ = held_robot_.empty() ? Source::raw : Source::robot;
  for (LogRecord& record : source_ == Source::raw ? held_raw_ : held_robot_) {
    ready.push_back(std::move(record));
  }
}

}  // namespace credent::log_lines
