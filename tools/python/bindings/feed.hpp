#pragma once

// Python's tables into the library's online estimators, and their results back.

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "credent/filter/filter_table.hpp"
#include "credent/io/input_file.hpp"
#include "host/io/memory.hpp"
#include "tools/python/bindings/gil.hpp"
#include "tools/python/bindings/options.hpp"

namespace credent::python {

/// Reads the `Feed` of credent/_feed.py.
class PythonFeed final : public RowFeed {
 public:
  explicit PythonFeed(nb::handle feed)
      : feed_(feed), names_(nb::cast<std::vector<std::string>>(feed.attr("names"))) {}

  [[nodiscard]] std::string name() const override { return "the table"; }
  [[nodiscard]] const std::vector<std::string>& names() const override { return names_; }
  [[nodiscard]] double fraction() const override { return fraction_; }
  void select(FeedSelection selection) override { columns_ = std::move(selection.columns); }

  std::optional<Eigen::MatrixXd> next() override {
    const WithGil gil;
    nb::list wanted;
    for (const FeedColumn& column : columns_) {
      wanted.append(nb::make_tuple(column.position, bool(column.code), column.dates));
    }
    const nb::object piece = call_python(nb::getattr(feed_, "next"), wanted);
    if (piece.is_none()) return std::nullopt;
    Eigen::MatrixXd rows = Blocks(nb::cast<nb::list>(piece[0])).matrix();
    // A column of ids holds places among its labels.
    for (std::size_t j = 0; j < columns_.size(); ++j) {
      if (!columns_[j].code) continue;
      std::vector<double> codes;
      for (const nb::handle label : piece[1][j]) {
        codes.push_back(columns_[j].value_of(nb::str(label).c_str()));
      }
      for (double& cell : rows.col(j)) cell = codes.at(static_cast<std::size_t>(cell));
    }
    fraction_ = nb::cast<double>(piece[2]);
    return rows;
  }

 private:
  nb::handle feed_;
  std::vector<std::string> names_;
  std::vector<FeedColumn> columns_;
  double fraction_ = 0;
};

/// A `Feed` or a path.
class PythonTable {
 public:
  explicit PythonTable(nb::handle table) {
    if (nb::hasattr(table, "names")) {
      feed_.emplace(table);
    } else {
      parse("the path", table, path_);
    }
  }

  /// Gives what `take` makes of the `RowFeed` or the `InputFile`. It needs no GIL.
  template <class Take>
  auto read(const Take& take) {
    if (feed_) return take(*feed_);
    InputFile file(path_);
    return take(file);
  }

 private:
  std::optional<PythonFeed> feed_;
  std::string path_;
};

class Collector final : public EstimateSink {
 public:
  explicit Collector(Eigen::Index expected_rows) : expected_rows_(expected_rows) {}

  void start(const std::vector<std::string>& names) override {
    columns = names;
    values_.resize(expected_rows_, std::ssize(names));
    io::prefer_huge_pages(values_.data(), values_.size());
  }
  void append(const Eigen::MatrixXd& rows) override {
    if (rows_ + rows.rows() > values_.rows()) {
      values_.conservativeResize(2 * rows_ + rows.rows(), Eigen::NoChange);
    }
    values_.middleRows(std::exchange(rows_, rows_ + rows.rows()), rows.rows()) = rows;
  }
  void label(int column, const std::string& word) override { words[column].push_back(word); }
  void note(const std::string& message) override { notes.push_back(message); }

  [[nodiscard]] Eigen::MatrixXd take() {
    values_.conservativeResize(rows_, Eigen::NoChange);
    return std::move(values_);
  }

  std::vector<std::string> columns;
  std::vector<std::string> notes;
  /// Of the columns that hold positions among words.
  std::map<int, std::vector<std::string>> words;

 private:
  Eigen::Index expected_rows_;
  Eigen::Index rows_ = 0;
  Eigen::MatrixXd values_;
};

}  // namespace credent::python
