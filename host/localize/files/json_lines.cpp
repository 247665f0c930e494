#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>
#include <string>
#include <utility>
#include <vector>

#include "credent/core/error.hpp"
#include "host/io/bare_number.hpp"
#include "host/localize/files/log_lines.hpp"

namespace credent::log_lines {
namespace {

using nlohmann::json;

[[noreturn]] void expected(const char* key, std::string_view what) {
  throw InvalidArgument(fmt::format("\"{}\" must be {}", key, what));
}

[[noreturn]] void refuse_json() {
  throw InvalidArgument("the line is cut off, or is no JSON object; each line holds one");
}

/// Takes the ranges out of a line, since they are most of it and the JSON library reads numbers
/// several times slower. Elsewhere, Python's words for the numbers that JSON lacks become null.
class SplitLine {
 public:
  explicit SplitLine(std::string_view line) : line_(line) {
    std::string_view key;
    int depth = 0;
    while (!line_.empty()) {
      const char next = line_.front();
      if (next == '"') {
        key = copy(string_length());
      } else if (depth == 1 && key == R"("ranges")" && skip("[")) {
        read_ranges();
        rest += "[]";
      } else if (skip("NaN") || skip("Infinity") || skip("-Infinity")) {
        rest += "null";
      } else {
        depth += static_cast<int>(next == '[' || next == '{');
        depth -= static_cast<int>(next == ']' || next == '}');
        if (depth > 16) throw InvalidArgument("the line nests more than 16 deep");
        copy(1);
      }
    }
  }

  std::vector<float> ranges;
  /// The line with an empty list in their place.
  std::string rest;

 private:
  std::string_view copy(std::size_t count) {
    const std::string_view piece = line_.substr(0, count);
    rest += piece;
    line_.remove_prefix(piece.size());
    return piece;
  }

  bool skip(std::string_view word) {
    if (!line_.starts_with(word)) return false;
    line_.remove_prefix(word.size());
    return true;
  }

  void skip_blanks() {
    while (skip(" ") || skip("\t")) {
    }
  }

  [[nodiscard]] std::size_t string_length() const {
    std::size_t end = 1;
    while (end < line_.size() && line_[end] != '"') end += line_[end] == '\\' ? 2 : 1;
    return end + 1;
  }

  float read_range() {
    if (skip("null")) return std::numeric_limits<float>::quiet_NaN();
    double range = 0;
    const char* begin = line_.data();
    const char* end = io::read_bare_number(begin, begin + line_.size(), '.', range);
    if (line_.empty()) refuse_json();
    if (end == begin) expected("ranges", "a list of numbers and nulls");
    line_.remove_prefix(end - begin);
    return static_cast<float>(range);
  }

  void read_ranges() {
    ranges.clear();
    for (skip_blanks(); !skip("]"); skip_blanks()) {
      if (!ranges.empty() && !skip(",")) refuse_json();
      if (ranges.size() == max_beams) {
        expected("ranges", fmt::format("a list of at most {} numbers", max_beams));
      }
      skip_blanks();
      ranges.push_back(read_range());
    }
  }

  std::string_view line_;
};

/// Null if it is absent.
const json& field(const json& object, const char* key) {
  static const json absent;
  const auto found = object.find(key);
  return found == object.end() ? absent : *found;
}

double number_field(const json& object, const char* key, std::optional<double> otherwise = {}) {
  const json& value = field(object, key);
  if (value.is_null() && otherwise) return *otherwise;
  if (!value.is_number()) expected(key, "a number");
  return value.get<double>();
}

std::vector<double> numbers_of(const json& list, std::size_t count, const char* key) {
  if (!list.is_array() || list.size() != count ||
      !std::all_of(list.begin(), list.end(), [](const json& item) { return item.is_number(); })) {
    expected(key, fmt::format("a list of {} numbers", count));
  }
  return list.get<std::vector<double>>();
}

std::optional<Pose> pose_field(const json& object) {
  if (field(object, "pose").is_null()) return {};
  const std::vector<double> pose = numbers_of(field(object, "pose"), 3, "pose");
  return checked_pose(pose[0], pose[1], pose[2]);
}

Scan scan_of(const json& object, std::vector<float> ranges) {
  Scan scan{.time = number_field(object, "time"), .ranges = std::move(ranges)};
  if (field(object, "ranges") != json::array()) expected("ranges", "a list of numbers and nulls");
  if (const json& angles = field(object, "angles"); !angles.is_null()) {
    scan.angles = numbers_of(angles, scan.ranges.size(), "angles");
  } else if (!scan.ranges.empty()) {
    scan.angle_min = number_field(object, "angle_min");
    scan.angle_increment = number_field(object, "angle_increment");
  }
  scan.range_min = number_field(object, "range_min", scan.range_min);
  scan.range_max = number_field(object, "range_max", scan.range_max);
  return scan;
}

}  // namespace

LogRecord parse_json(std::string_view line) {
  SplitLine split(line);
  const json object = json::parse(split.rest, nullptr, /*allow_exceptions=*/false);
  if (!object.is_object()) refuse_json();
  const json& type = field(object, "type");
  LogRecord record{.pose = pose_field(object)};
  if (type == "scan") {
    record.scan = scan_of(object, std::move(split.ranges));
    record.time = record.scan.time;
  } else if (type == "odometry") {
    record.kind = LogRecord::Kind::odometry;
    record.time = number_field(object, "time");
    if (!record.pose) expected("pose", "a list of 3 numbers");
  } else if (type == "reset") {
    record.kind = LogRecord::Kind::reset;
    if (const json& covariance = field(object, "covariance"); !covariance.is_null()) {
      record.covariance = Eigen::Matrix3d::Map(numbers_of(covariance, 9, "covariance").data());
    }
  } else {
    expected("type", R"("odometry", "scan" or "reset")");
  }
  return record;
}

}  // namespace credent::log_lines
