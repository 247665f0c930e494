#pragma once

// Tables of detections in, tables of tracks out: points under named columns, or MOTChallenge boxes.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "credent/filter/filter_table.hpp"
#include "credent/track/box_tracker.hpp"
#include "credent/track/score.hpp"

namespace credent {

enum class TrackFormat {
  /// `mot` for six or more columns without names, and for columns named as those of a box.
  automatic,
  /// A time and coordinates.
  points,
  /// Frame, id, left, top, width, height and score, in this order unless they have those names.
  mot,
};

/// How to read a table of detections, tracks or true objects.
struct TrackTableLayout {
  TrackFormat format = TrackFormat::automatic;
  TextFormat text;
  /// Names for all the table's columns, in place of its own.
  std::vector<std::string> names;
  /// Of points. By default time, t, timestamp or frame, or the first of unnamed columns.
  std::string time;
  /// Of points. By default those of x, y and z that there are, or the other unnamed columns.
  std::vector<std::string> coordinates;
};

/// Tracks or true objects, by ascending time.
struct ObjectTable {
  bool boxes = false;
  std::string time_name;
  /// Of the frames' values.
  std::vector<std::string> columns;
  std::vector<ObjectFrame> frames;
  /// What the user should know of how it was read.
  std::vector<std::string> notes;
};

struct ObjectTableOptions {
  TrackTableLayout layout;
  /// Reads MOTChallenge's ground truth: a row whose seventh column is 0 is not scored. From MOT16
  /// on there are nine columns, the eighth is a class, and only class 1 is scored.
  bool truth = false;
  /// The classes on which a track is no error. MOT20 adds 6.
  std::vector<int> distractors = {2, 7, 8, 12};
};

/// Reads rows in any order. Points have their ids, which may be text, under id, track or target, or
/// second among unnamed columns. Throws InvalidArgument with the place and cause for a table that
/// is broken, lacks a column or has an id twice at one time.
[[nodiscard]] ObjectTable read_objects(RowFeed& table, const ObjectTableOptions& options = {});
[[nodiscard]] ObjectTable read_objects(Context& context, InputFile& file,
                                       const ObjectTableOptions& options = {});
[[nodiscard]] ObjectTable read_objects(const Table& table, const std::string& source,
                                       const ObjectTableOptions& options = {});

/// Whether columns of these names hold tracks.
[[nodiscard]] bool holds_objects(const std::vector<std::string>& names);

/// Points move at a nearly constant velocity. Lengths and times are in the table's units.
struct PointTrackOptions {
  TrackerOptions tracker;
  /// The deviation of a coordinate whose row has none under NAME_deviation. By default the median
  /// of those in the first scan, or an estimate from the scans so far.
  std::optional<double> noise;
  /// As in `ConstantVelocity`; by default 1 and 10 times the noise, in a unit of time that is
  /// kept between one scan and five.
  std::optional<double> acceleration;
  std::optional<double> speed;
  /// The time between scans. Those that the table skips are then empty. By default 1 for a column
  /// named frame; otherwise an empty scan needs a row with only its time.
  std::optional<double> period;
  /// A confirmed track is reported while it has this existence.
  double report_existence = 0.5;
  /// Further attributes. Columns named size, class, label, colour and color are used anyway, and so
  /// are histograms in colour_0, colour_1, ... or color_0, .... A histogram is named by what its
  /// columns start with.
  std::vector<std::string> numbers;
  std::vector<std::string> labels;
  std::vector<std::string> histograms;
  /// False leaves all attributes out.
  bool attributes = true;
  /// The most distinct labels in a column.
  int max_labels = 100;
  /// Turns the table's times into the unit of the other options. The result keeps the table's.
  double time_scale = 1;
};

struct TrackTableOptions {
  TrackTableLayout layout;
  PointTrackOptions points;
  BoxTrackerOptions boxes;
  /// Leaves out detections with a lower score.
  std::optional<double> min_score;
  /// Also returns the tracks as an `ObjectTable`, to be scored or drawn.
  bool keep = false;
};

struct TrackTableSummary {
  TrackerSummary tracker;
  /// Rows that were written, and the distinct ids among them.
  std::int64_t rows = 0;
  std::int64_t tracks = 0;
  /// Detections below `min_score`, and boxes without an area.
  std::int64_t left_out = 0;
  /// The attributes that were used.
  std::vector<std::string> attributes;
  /// Of points, given or found.
  std::optional<double> noise;
  /// Has frames only by `keep`, and only those with a track.
  ObjectTable objects;
};

/// Of a MOTChallenge result: frame, id, left, top, width, height, existence, and x, y and z of −1.
[[nodiscard]] std::vector<std::string> mot_columns();

/// Tracks online: the rows for a time depend on no later detection. A file may be in any order. A
/// pipe must ascend in time, and a scan is answered when the first row of the next has arrived.
/// `sink` gets `mot_columns` for boxes. For points it gets the time, id, each coordinate,
/// NAME_velocity, NAME_deviation, existence, detected and the attributes. Throws InvalidArgument
/// with the place and cause for a table that is broken.
[[nodiscard]] TrackTableSummary track_table(Context& context, InputFile& table, EstimateSink& sink,
                                            const TrackTableOptions& options = {});
[[nodiscard]] TrackTableSummary track_table(Context& context, RowFeed& table, EstimateSink& sink,
                                            const TrackTableOptions& options = {});

/// Throws InvalidArgument unless both hold boxes or both points. `options.boxes` is not read.
[[nodiscard]] TrackScore score_tracks(const ObjectTable& truth, const ObjectTable& tracks,
                                      TrackScoreOptions options = {});

}  // namespace credent
