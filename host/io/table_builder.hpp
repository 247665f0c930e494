#pragma once

#include <memory>
#include <span>

#include "host/io/sheet.hpp"

namespace credent::io {

/// Chooses and checks the columns of one file after another, and joins their rows.
class TableBuilder {
 public:
  TableBuilder(Executor& executor, TableOptions options, Portion portion);

  /// `file` must last until `read` has returned false.
  void open(InputFile& file);
  /// Of all columns of the open file.
  [[nodiscard]] std::vector<std::string> names() const { return reading_.sheets->names(); }
  /// Before the first `read`, chooses the columns in place of the options.
  void select(FeedSelection selection);
  /// Adds the next portion of the open file, and returns whether there is more.
  bool read();
  /// What has been added since the last call.
  [[nodiscard]] Table take();

 private:
  /// Of one column's values so far.
  struct Total {
    double sum = 0;
    double size = 0;
    double largest = 0;

    void add(std::span<const double> values);
  };

  /// What is known of the open file.
  struct Reading {
    std::unique_ptr<SheetReader> sheets;
    /// The modelled columns, then those of the weight and the group if there are any.
    std::vector<int> used;
    /// By position in `used`.
    std::vector<Total> totals;
    std::vector<std::int64_t> gaps;
    std::int64_t rows = 0;
    std::int64_t skipped = 0;
    bool noted_brackets = false;
  };

  void start(const Sheet& sheet);
  /// The columns to model, given those that have the role of weight or group.
  std::vector<int> choose_columns(const Sheet& sheet, const std::vector<int>& roles);
  /// The columns with at least as many numbers as words. The others are noted.
  std::vector<int> numeric_columns(const Sheet& sheet, const std::vector<int>& roles);
  void note_brackets(const Sheet& sheet);
  bool ends_in_total(const Sheet& sheet);
  void drop_incomplete_rows(Sheet& sheet);
  void note_skipped_rows(const Sheet& sheet);
  void take_values(Sheet& sheet);

  Executor& executor_;
  TableOptions options_;
  Portion portion_;
  FeedSelection selection_;
  Table table_;
  Reading reading_;
  /// In the order of `Reading::used`.
  std::vector<std::vector<double>> values_;
  Labels labels_;
  std::int64_t records_ = 0;
};

}  // namespace credent::io
