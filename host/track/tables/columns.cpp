#include "host/track/tables/columns.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "credent/core/error.hpp"
#include "credent/io/column_names.hpp"
#include "host/filter/feed_run.hpp"

namespace credent {
namespace {

/// Frame, id, left, top, width and height.
constexpr int least_box_columns = 6;

std::optional<int> first_column(const std::vector<std::string>& names,
                                std::initializer_list<std::string_view> wanted,
                                std::string_view source) {
  for (const std::string_view name : wanted) {
    if (const auto position = find_column(names, name, source)) return position;
  }
  return std::nullopt;
}

bool are_unnamed(const std::vector<std::string>& names) {
  return names == default_column_names(names.size());
}

bool look_like_boxes(const std::vector<std::string>& names, std::string_view source) {
  return are_unnamed(names) ? std::ssize(names) >= least_box_columns
                            : first_column(names, {"left", "bb_left"}, source).has_value();
}

std::optional<int> id_column(const std::vector<std::string>& names, std::string_view source) {
  return first_column(names, {"id", "track", "track_id", "target"}, source);
}

}  // namespace

bool holds_objects(const std::vector<std::string>& names) {
  // A filter's state may have any name, and names that differ only in case.
  const auto has = [&](const char* name) { return std::ranges::count(names, name) > 0; };
  if (has("log_likelihood")) return false;
  return look_like_boxes(names, "the table") || id_column(names, "the table").has_value();
}

std::vector<std::string> mot_columns() {
  return {"frame", "id", "left", "top", "width", "height", "existence", "x", "y", "z"};
}

namespace tracking {

ColumnPicker::ColumnPicker(const RowFeed& feed, const TrackTableLayout& layout, bool ids)
    : source_(feed.name()),
      names_(names_of(feed, layout.names)),
      in_order_(are_unnamed(names_)),
      boxes_(layout.format == TrackFormat::mot ||
             (layout.format == TrackFormat::automatic && layout.time.empty() &&
              layout.coordinates.empty() && look_like_boxes(names_, source_))) {
  if (!boxes_) {
    find_point(layout, ids);
  } else if (layout.time.empty() && layout.coordinates.empty()) {
    find_box();
  } else {
    throw InvalidArgument("the time and the coordinates can be named only for points");
  }
}

void ColumnPicker::find_box() {
  time_name_ = "frame";
  const std::optional<int> named[] = {
      find({"frame"}), find({"left", "bb_left", "x"}), find({"top", "bb_top", "y"}),
      find({"width", "bb_width", "w"}), find({"height", "bb_height", "h"})};
  in_order_ = !std::ranges::all_of(named, [](const auto& one) { return one.has_value(); });
  if (in_order_ && (std::ssize(names_) < least_box_columns || named[1].value_or(2) != 2)) {
    throw InvalidArgument(fmt::format(
        "{}: boxes need the columns frame, id, left, top, width and height, but there are {}",
        source_, are_unnamed(names_) ? fmt::format("only {}", names_.size()) : list_names(names_)));
  }
  pick({in_order_ ? 0 : named[0].value_or(0)});
  for (int k = 1; k <= 4; ++k) coordinates_.push_back(in_order_ ? k + 1 : named[k].value_or(0));
}

void ColumnPicker::find_point(const TrackTableLayout& layout, bool ids) {
  std::optional<int> time = in_order_ ? 0 : find({"time", "t", "timestamp", "frame"});
  if (!time && ids && names_.size() > 1 && names_[1] == "id") time = 0;
  if (!layout.time.empty()) time = require(layout.time);
  if (!time) {
    throw InvalidArgument(fmt::format("{}: none of {} is the time; name it with --time", source_,
                                      list_names(names_)));
  }
  time_name_ = in_order_ ? "time" : names_[*time];
  pick({.position = *time, .dates = true});
  for (const std::string& name : layout.coordinates) coordinates_.push_back(require(name));
  if (!coordinates_.empty()) return;
  for (int j = 0; in_order_ && j < std::ssize(names_); ++j) {
    if (j != *time && !(ids && j == 1)) coordinates_.push_back(j);
  }
  // A table of tracks tells its coordinates by their velocities.
  for (int j = 0; ids && find({"existence"}) && j < std::ssize(names_); ++j) {
    if (find({names_[j] + "_velocity"})) coordinates_.push_back(j);
  }
  if (!coordinates_.empty()) return;
  for (const char* name : {"x", "y", "z"}) {
    if (const auto position = find({name})) coordinates_.push_back(*position);
  }
  if (coordinates_.empty()) {
    throw InvalidArgument(
        fmt::format("{}: none of {} is x, y or z; name the coordinates with "
                    "--columns",
                    source_, list_names(names_)));
  }
}

std::vector<std::string> ColumnPicker::coordinate_names() const {
  if (boxes_) return {"left", "top", "width", "height"};
  std::vector<std::string> own;
  for (const int position : coordinates_) {
    const bool spatial = in_order_ && coordinates_.size() <= 3;
    own.push_back(spatial ? std::string(1, "xyz"[own.size()]) : names_[position]);
  }
  return own;
}

int ColumnPicker::id() const {
  if (in_order_ && names_.size() > 1) return 1;
  if (const auto position = id_column(names_, source_)) return *position;
  return require("id");
}

std::optional<int> ColumnPicker::score() const {
  if (!in_order_) return find({"score", "confidence", "conf"});
  return boxes_ && names_.size() > 6 ? std::optional(6) : std::nullopt;
}

std::optional<int> ColumnPicker::box_class() const {
  if (!in_order_) return find({"class"});
  // Ten columns end in the position on the ground.
  return names_.size() == 8 || names_.size() == 9 ? std::optional(7) : std::nullopt;
}

std::optional<int> ColumnPicker::find(std::initializer_list<std::string_view> wanted) const {
  return first_column(names_, wanted, source_);
}

int ColumnPicker::require(const std::string& name) const {
  return match_columns(names_, {&name, 1}, source_)[0];
}

int ColumnPicker::pick(FeedColumn column) {
  if (is_picked(column.position)) {
    throw InvalidArgument(
        fmt::format("{}: column \"{}\" is given two roles", source_, names_[column.position]));
  }
  selection_.columns.push_back(std::move(column));
  return static_cast<int>(selection_.columns.size()) - 1;
}

bool ColumnPicker::is_picked(int position) const {
  return std::ranges::count(selection_.columns, position, &FeedColumn::position) > 0;
}

std::vector<std::string> expected_names(const TrackTableLayout& layout) {
  if (!layout.names.empty()) return {};
  std::vector<std::string> names = layout.coordinates;
  if (!layout.time.empty()) names.push_back(layout.time);
  return names;
}

}  // namespace tracking
}  // namespace credent
