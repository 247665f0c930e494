#pragma once

// What the columns of a table of detections or objects mean.

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "credent/track/track_table.hpp"

namespace credent::tracking {

/// Finds columns, and gathers those to be read. The time is the first.
class ColumnPicker {
 public:
  /// Picks the time. `ids` tells whether unnamed columns have an id after it.
  ColumnPicker(const RowFeed& feed, const TrackTableLayout& layout, bool ids);

  [[nodiscard]] bool boxes() const { return boxes_; }
  [[nodiscard]] const std::string& source() const { return source_; }
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  [[nodiscard]] const std::string& time_name() const { return time_name_; }

  /// Positions in the table.
  [[nodiscard]] const std::vector<int>& coordinates() const { return coordinates_; }
  [[nodiscard]] std::vector<std::string> coordinate_names() const;
  [[nodiscard]] int id() const;
  [[nodiscard]] std::optional<int> score() const;
  /// The class in MOTChallenge's ground truth.
  [[nodiscard]] std::optional<int> box_class() const;
  /// The first of these names that the table has.
  [[nodiscard]] std::optional<int> find(std::initializer_list<std::string_view> wanted) const;
  /// Throws InvalidArgument if there is none.
  [[nodiscard]] int require(const std::string& name) const;

  /// Returns the column's place in a row that is read. Throws InvalidArgument if it has one.
  int pick(FeedColumn column);
  [[nodiscard]] bool is_picked(int position) const;
  [[nodiscard]] const FeedSelection& selection() const { return selection_; }

 private:
  void find_box();
  void find_point(const TrackTableLayout& layout, bool ids);

  std::string source_;
  std::vector<std::string> names_;
  /// Whether positions count, and not names.
  bool in_order_;
  bool boxes_;
  std::string time_name_;
  std::vector<int> coordinates_;
  FeedSelection selection_;
};

/// The names that help to find a header.
[[nodiscard]] std::vector<std::string> expected_names(const TrackTableLayout& layout);

}  // namespace credent::tracking
