#include "tools/cli/track_arguments.hpp"

#include <fmt/core.h>

#include "tools/cli/inputs.hpp"

namespace credent::cli {
namespace {

void declare_tracker(Arguments& arguments, TrackerOptions& points, TrackerOptions& boxes) {
  const auto both = [&](const char* usage, auto member, const std::string& help) {
    const auto set = [&points, &boxes, member](const std::string& text) {
      parse_value(text, points.*member);
      parse_value(text, boxes.*member);
    };
    arguments.add(usage, set, help, "");
  };
  const auto number = [&](const char* usage, double TrackerOptions::*member, const char* help) {
    const std::string other =
        boxes.*member == points.*member ? "" : fmt::format("; boxes {}", boxes.*member);
    both(usage, member, fmt::format("{} [{}{}]", help, points.*member, other));
  };
  using Own = TrackerOptions;
  number("--detection-probability P", &Own::detection_probability, "That a target is detected");
  both("--clutter-density D", &Own::clutter_density,
       "Detections without a track, per scan and volume [estimated; boxes 1]");
  both("--initial-existence P", &Own::initial_existence, "That such a detection is a new target");
  number("--gate P", &Own::gate, "The share of true detections outside the gate");
  number("--survival P", &Own::survival, "That a target stays for another scan");
  both("--lifetime TIME", &Own::lifetime, "The mean stay, in place of --survival");
  number("--occlusion P", &Own::occlusion, "That a target becomes hidden in a scan");
  number("--reappearance P", &Own::reappearance, "That a hidden one reappears");
  number("--confirm-existence P", &Own::confirm_existence, "What a track needs for an id");
  both("--confirm-hits N", &Own::confirm_hits, "And the detections that it needs [2; boxes 1]");
  number("--delete-existence P", &Own::delete_existence, "A track ends below this");
  both("--max-misses N", &Own::max_misses, "Or after more misses in a row");
}

void declare_points(Arguments& arguments, TrackTableLayout& layout, PointTrackOptions& points) {
  arguments.section("Points");
  arguments.option("--time COLUMN", layout.time, "[time, t, timestamp or frame]");
  declare_time_scale(arguments, points.time_scale);
  arguments.option("--columns A,B", layout.coordinates, "The coordinates [x,y,z]");
  arguments.option("--noise S", points.noise,
                   "The deviation of a coordinate without a column NAME_deviation [estimated]");
  arguments.option("--acceleration S", points.acceleration,
                   "That of a velocity's change in one unit of time [the noise]");
  arguments.option("--speed S", points.speed, "That of a new target's velocity [10 x the noise]");
  arguments.option("--period TIME", points.period, "Scans that the table skips were empty");
  arguments.option("--report-existence P", points.report_existence,
                   "Write a track while it is this probable [0.5]");
  arguments.option("--numbers A,B", points.numbers, "Attributes like size");
  arguments.option("--labels A,B", points.labels, "Attributes like class");
  arguments.option("--histograms A,B", points.histograms,
                   "Attributes like colour_0, colour_1, ..., by what their columns start with");
  arguments.option("--max-labels N", points.max_labels, "The most labels in a column");
  arguments.choice("--attributes", points.attributes, {{"on", true}, {"off", false}},
                   "Whether association uses them");
}

void declare_boxes(Arguments& arguments, BoxTrackerOptions& boxes) {
  arguments.section("Boxes");
  arguments.choice("--score-scale", boxes.score_scale, words_of<ScoreScale>(),
                   "What scores mean; auto takes ranks once one lies outside 0 to 1");
  arguments.option("--pace V", boxes.pace, "The typical speed in heights per frame [learned]");
  arguments.choice("--camera", boxes.camera, {{"auto", true}, {"fixed", false}},
                   "Whether a jolt that all boxes share may be the camera's");
  arguments.option("--report-probability P", boxes.report_probability,
                   "Write an undetected box that is this probably right; 1 for never [0.6]");
}

}  // namespace

void declare_track_options(Arguments& arguments, TrackTableOptions& options,
                           std::optional<ReduceMethod>& reduction) {
  TrackerOptions& points = options.points.tracker;
  arguments.choice("--format", options.layout.format, words_of<TrackFormat>(),
                   "Points under named columns, or MOTChallenge boxes");
  arguments.section("Tracker");
  arguments.choice("--method", points.method, words_of<TrackMethod>(), "How to associate");
  Choices<std::optional<ReduceMethod>> reductions;
  for (const auto& [word, method] : words_of<ReduceMethod>()) reductions.emplace_back(word, method);
  arguments.choice("--reduction", reduction, reductions,
                   "How mht reduces a track's hypotheses [auto; boxes runnalls]");
  arguments.option("--components K", points.reduction.components, "And to how many [8]");
  arguments.option("--min-score S", options.min_score, "Leave out detections with a lower score");
  declare_tracker(arguments, points, options.boxes.tracker);
  declare_points(arguments, options.layout, options.points);
  declare_boxes(arguments, options.boxes);
  declare_format_options(arguments, options.layout.text);
  declare_names(arguments, options.layout.names);
}

}  // namespace credent::cli
