#pragma once

#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "credent/intent/recognize.hpp"
#include "host/intent/online/row_cells.hpp"

namespace credent::online {

/// Spelled exactly so, or else the only one in another letter case or with the same value; or -1.
[[nodiscard]] int find_state(const Domain& domain, const std::string& text);

/// The columns that a network can read, to help in finding a table's header.
[[nodiscard]] std::vector<std::string> known_columns(const Network& network);

/// For each node, whether it is to be inferred, so that its column is no measurement.
[[nodiscard]] std::vector<bool> inferred_nodes(const Network& network,
                                               const RecognizeOptions& options);

/// Finds a network's measurements among the columns of a table. A *record* is a row of the columns
/// of `selection`, whose codes refer to this object.
class TableColumns {
 public:
  /// Whose columns are read: those that are not to be inferred, or for training all.
  enum class Nodes { measured, all };

  /// Throws InvalidArgument if the table measures nothing, or lacks a column that `options` name.
  TableColumns(const Network& network, const RecognizeOptions& options, int scored_node,
               std::vector<std::string> names, std::string source, Nodes nodes = Nodes::measured);
  TableColumns(const TableColumns&) = delete;
  TableColumns& operator=(const TableColumns&) = delete;

  [[nodiscard]] const FeedSelection& selection() const { return selection_; }
  [[nodiscard]] const std::vector<std::string>& notes() const { return notes_; }
  /// Its position in a record, or -1.
  [[nodiscard]] int time() const { return time_; }
  [[nodiscard]] std::string time_name() const;
  /// Empty if there is no such column.
  [[nodiscard]] std::string sequence_name() const;
  [[nodiscard]] bool has_labels() const { return label_ >= 0; }
  /// The ids of the sequence column so far.
  [[nodiscard]] const std::vector<std::string>& sequences() const { return sequences_; }

  // These throw InvalidArgument for an unknown state or a missing id.

  /// Leaves the cells of `row` alone that the table lacks.
  void read(std::span<const double> record, std::span<double> row,
            std::span<double> window_starts) const;
  /// NaN if there is none.
  [[nodiscard]] double label(std::span<const double> record) const;
  [[nodiscard]] int sequence(std::span<const double> record) const;

 private:
  struct Link {
    int from;
    int to;
    int node;
  };

  [[nodiscard]] int find(const std::string& name) const;
  [[nodiscard]] int require(const std::string& name) const;
  /// Adds a column to the selection, and returns its position there.
  int take(FeedColumn column);
  int take_states(int position, int node);
  void match_nodes(const RecognizeOptions& options, Nodes nodes);
  void match_classifiers();
  /// The position of a column without a role so far that is no node's either, or -1.
  [[nodiscard]] int find_free(const std::string& name) const;
  void match_time();
  [[nodiscard]] double state_code(int node, const std::string& text);
  [[nodiscard]] double sequence_code(const std::string& id);
  [[nodiscard]] double checked_state(int node, double code) const;

  const Network& network_;
  RowCells cells_;
  double time_scale_;
  int scored_node_;
  std::vector<std::string> names_;
  std::string source_;
  /// -1 for a name that several columns have.
  std::unordered_map<std::string, int> positions_;
  std::unordered_map<std::string, int> lower_positions_;
  std::vector<bool> taken_;
  FeedSelection selection_;
  std::vector<std::string> notes_;

  std::vector<Link> numbers_;
  std::vector<Link> states_;
  std::vector<Link> windows_;
  int time_ = -1;
  int label_ = -1;
  int sequence_ = -1;
  /// Text that is no state has the code -1 less its position here.
  std::vector<std::string> unknown_;
  std::vector<std::string> sequences_;
  std::unordered_map<std::string, int> sequence_numbers_;
};

}  // namespace credent::online
