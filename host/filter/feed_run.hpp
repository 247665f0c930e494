#pragma once

// What every online estimator does with a table or a pipe.

#include <Eigen/Core>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "credent/filter/filter_table.hpp"

namespace credent {

class FileFeed final : public RowFeed {
 public:
  /// As `TableFeed`.
  FileFeed(Context& context, InputFile& file, const TextFormat& format,
           std::vector<std::string> expected);

  [[nodiscard]] std::string name() const override { return file_.name(); }
  [[nodiscard]] const std::vector<std::string>& names() const override { return feed_.names(); }
  void select(FeedSelection selection) override { feed_.select(std::move(selection)); }
  std::optional<Eigen::MatrixXd> next() override;
  [[nodiscard]] double fraction() const override { return file_.fraction(); }
  std::vector<std::string> take_notes() override { return feed_.take_notes(); }
  [[nodiscard]] bool interrupted() const override { return file_.interrupted(); }
  [[nodiscard]] bool is_live() const override { return file_.size() == 0; }

 private:
  InputFile& file_;
  TableFeed feed_;
};

/// The `given` names, or without any the feed's own. Throws InvalidArgument for too few or many.
[[nodiscard]] const std::vector<std::string>& names_of(const RowFeed& feed,
                                                       const std::vector<std::string>& given);

/// Takes the rows of a feed, and hands the results on in pieces: always before it waits for more.
class FeedRun {
 public:
  using Taker = std::function<void(const std::vector<double>& row)>;

  FeedRun(Context& context, RowFeed& feed, EstimateSink& sink)
      : context_(context), feed_(feed), sink_(sink) {}

  /// Of the results; call it before `add_row`.
  void set_width(Eigen::Index columns);
  /// The cells of the next row of results, to be filled before the next call.
  [[nodiscard]] double* add_row();
  void flush();

  /// Calls `take` for each row, except empty ones if there is a time. That is cell `time`, or -1,
  /// and means seconds when multiplied by `time_scale`. InvalidArgument gets the row's place.
  void run(int time, double time_scale, const Taker& take);

  /// The rows that have been read from the feed, whether `take` has seen them yet or not.
  [[nodiscard]] std::int64_t rows_read() const { return rows_read_; }

  /// Puts the feed's name before the message.
  void note(const std::string& message);
  /// Tells of the first such row of a pipe at once.
  void note_too_late(double time, double newest);

 private:
  void pass_notes();
  /// The chunk covers the file from one fraction to another.
  void take_chunk(const Eigen::MatrixXd& chunk, double from, double to, const Taker& take);

  Context& context_;
  RowFeed& feed_;
  EstimateSink& sink_;
  /// A column for each row.
  Eigen::MatrixXd piece_;
  Eigen::Index rows_ = 0;
  std::int64_t records_ = 0;
  std::int64_t rows_read_ = 0;
  bool lost_ = false;
};

}  // namespace credent
