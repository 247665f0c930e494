#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>
#include <string>

#include "credent/core/error.hpp"
#include "host/localize/files/log_lines.hpp"

namespace credent::log_lines {
namespace {

using nlohmann::json;

/// Python writes these words for numbers that JSON lacks. No string that is used can hold them.
std::string with_nulls(std::string_view line) {
  constexpr std::array<std::string_view, 3> words{"NaN", "-Infinity", "Infinity"};
  std::string text;
  while (!line.empty()) {
    const auto* word = std::ranges::find_if(words, [&](auto w) { return line.starts_with(w); });
    text += word == words.end() ? line.substr(0, 1) : "null";
    line.remove_prefix(word == words.end() ? 1 : word->size());
  }
  return text;
}

[[noreturn]] void expected(const char* key, std::string_view what) {
  throw InvalidArgument(fmt::format("\"{}\" must be {}", key, what));
}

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

Scan scan_of(const json& object) {
  Scan scan{.time = number_field(object, "time")};
  const json& ranges = field(object, "ranges");
  if (!ranges.is_array() || ranges.size() > max_beams) {
    expected("ranges", fmt::format("a list of at most {} numbers", max_beams));
  }
  for (const json& range : ranges) {
    if (!range.is_number() && !range.is_null()) expected("ranges", "a list of numbers and nulls");
    scan.ranges.push_back(range.is_null() ? std::numeric_limits<float>::quiet_NaN()
                                          : range.get<float>());
  }
  if (const json& angles = field(object, "angles"); !angles.is_null()) {
    scan.angles = numbers_of(angles, ranges.size(), "angles");
  } else if (!ranges.empty()) {
    scan.angle_min = number_field(object, "angle_min");
    scan.angle_increment = number_field(object, "angle_increment");
  }
  scan.range_min = number_field(object, "range_min", scan.range_min);
  scan.range_max = number_field(object, "range_max", scan.range_max);
  return scan;
}

}  // namespace

LogRecord parse_json(std::string_view line) {
  const json object = json::parse(with_nulls(line), nullptr, /*allow_exceptions=*/false);
  if (!object.is_object()) throw InvalidArgument("the line is cut off, or is no JSON object");
  const json& type = field(object, "type");
  LogRecord record{.pose = pose_field(object)};
  if (type == "scan") {
    record.scan = scan_of(object);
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
