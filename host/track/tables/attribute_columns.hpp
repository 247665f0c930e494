#pragma once

#include <map>
#include <string>
#include <vector>

#include "host/track/tables/columns.hpp"

namespace credent::tracking {

/// The attributes of point detections, from the columns of one table to those of another. A label
/// is one column in both, and a share for each class in the tracker.
class AttributeColumns {
 public:
  /// Picks the columns and adds their names to `results`. `sink` is told of each new label.
  AttributeColumns(ColumnPicker& columns, const PointTrackOptions& options,
                   std::vector<std::string>& results, EstimateSink& sink);
  AttributeColumns(const AttributeColumns&) = delete;
  AttributeColumns& operator=(const AttributeColumns&) = delete;

  [[nodiscard]] const std::vector<TrackAttribute>& attributes() const { return attributes_; }

  /// `Detections::attributes`, from rows of the picked columns.
  [[nodiscard]] Eigen::MatrixXd read(const Eigen::MatrixXd& cells) const;
  /// Fills the attributes' cells of a row of results.
  void write(const Track& track, Eigen::MatrixXd& results, Eigen::Index row) const;

 private:
  /// Where an attribute starts.
  struct Place {
    int picked;
    int tracked;
    int result;
  };

  void add(const std::string& name, TrackAttributeKind kind, const std::vector<int>& positions);
  [[nodiscard]] std::vector<int> bins(const std::string& prefix) const;
  [[nodiscard]] double code(const std::string& name, int result, const std::string& label);

  ColumnPicker& columns_;
  std::vector<std::string>& results_;
  EstimateSink& sink_;
  int max_labels_;
  std::vector<TrackAttribute> attributes_;
  std::vector<Place> places_;
  int width_ = 0;
  /// By the column of the results.
  std::map<int, std::map<std::string, int>> labels_;
};

}  // namespace credent::tracking
