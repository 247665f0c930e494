#pragma once

#include <Eigen/Core>

#include "tools/cli/session.hpp"

namespace credent::cli {

/// Makes a table the product of the session: CSV, written piece by piece in constant memory, or
/// the fields `columns` and `values` of the report.
class TableProduct {
 public:
  /// `labels` are as for `write_csv_rows`.
  TableProduct(Session& session, Report& report, std::vector<std::string> columns,
               std::vector<std::vector<std::string>> labels = {});

  /// Adds one to the labels of a column.
  void add_label(int column, const std::string& label);

  void omit_header() { has_header_ = false; }

  /// Rows that make a piece of moderate size.
  [[nodiscard]] std::int64_t piece_rows() const;
  [[nodiscard]] std::int64_t rows() const { return rows_; }
  /// False once the report would hold too much.
  [[nodiscard]] bool has_room(std::int64_t more_rows) const;
  /// Throws InvalidArgument without room.
  void append(const Eigen::MatrixXd& piece);
  /// Without room it takes all rows out of the report instead, with a note, since the summary of a
  /// long run is worth having without them.
  void append_while_room(const Eigen::MatrixXd& piece);

 private:
  void write(const Eigen::MatrixXd& piece);

  Session& session_;
  Report& report_;
  std::vector<std::string> columns_;
  std::vector<std::vector<std::string>> labels_;
  std::int64_t rows_ = 0;
  bool has_header_ = true;
  bool given_up_ = false;
};

}  // namespace credent::cli
