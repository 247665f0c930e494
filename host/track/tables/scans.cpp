#include "host/track/tables/scans.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "credent/core/error.hpp"

namespace credent::tracking {
namespace {

/// Holds rows until their scan is complete.
class ScanQueue {
 public:
  ScanQueue(RowFeed& feed, const ColumnPicker& columns, int needed, const ScanListener& listener)
      : feed_(feed),
        columns_(columns),
        listener_(listener),
        needed_(needed),
        width_(std::ssize(columns.selection().columns)),
        live_(feed.is_live() && listener.pause) {}

  void run() {
    feed_.select(columns_.selection());
    while (const std::optional<Eigen::MatrixXd> chunk = feed_.next()) {
      pass_notes();
      for (Eigen::Index i = 0; i < chunk->rows(); ++i) add(*chunk, i);
      if (live_) listener_.pause();
    }
    pass_notes();
    hand_on();
  }

 private:
  void pass_notes() {
    for (const std::string& note : feed_.take_notes()) listener_.note(note);
  }

  [[noreturn]] void refuse(const std::string& cause) const {
    throw InvalidArgument(fmt::format("{}: row {}: {}", columns_.source(), records_, cause));
  }

  void add(const Eigen::MatrixXd& chunk, Eigen::Index i) {
    ++records_;
    const auto row = chunk.row(i).array();
    if (row.isNaN().all()) return;
    const bool only_time = row.tail(width_ - 1).isNaN().all();
    for (int j = 0; j < (only_time ? 1 : needed_); ++j) {
      if (std::isfinite(row[j])) continue;
      refuse(fmt::format("column \"{}\" needs a finite value",
                         columns_.names()[columns_.selection().columns[j].position]));
    }
    const double time = row[0];
    if (columns_.boxes() && (time != std::floor(time) || time < 0 || time > 1e15)) {
      refuse(fmt::format("the frame is {}, but must be a whole number from 0 to 1e15", time));
    }
    if (live_ && !numbers_.empty() && time != time_of(0)) {
      if (time < time_of(0)) {
        refuse(fmt::format("{} {} comes after {}; a pipe must be in order, a file need not be",
                           columns_.time_name(), time, time_of(0)));
      }
      hand_on();
    }
    cells_.insert(cells_.end(), row.begin(), row.end());
    numbers_.push_back(only_time ? 0 : records_);
  }

  [[nodiscard]] double time_of(std::size_t row) const { return cells_[row * width_]; }

  void hand_on() {
    std::vector<std::size_t> order(numbers_.size());
    std::iota(order.begin(), order.end(), 0);
    const auto time = [&](std::size_t row) { return time_of(row); };
    if (!std::ranges::is_sorted(order, {}, time)) std::ranges::stable_sort(order, {}, time);
    for (auto first = order.begin(); first != order.end();) {
      scan_.time = time(*first);
      const auto last =
          std::find_if(first, order.end(), [&](std::size_t row) { return time(row) > scan_.time; });
      scan_.cells.resize(std::count_if(first, last, [&](auto row) { return numbers_[row] > 0; }),
                         width_);
      scan_.numbers.clear();
      for (; first != last; ++first) {
        if (numbers_[*first] == 0) continue;
        scan_.cells.row(std::ssize(scan_.numbers)) =
            Eigen::RowVectorXd::Map(&cells_[*first * width_], width_);
        scan_.numbers.push_back(numbers_[*first]);
      }
      take(static_cast<double>(first - order.begin()) / static_cast<double>(order.size()));
    }
    cells_.clear();
    numbers_.clear();
  }

  void take(double fraction) const {
    try {
      listener_.take(scan_, live_ ? 0 : fraction);
    } catch (const InvalidArgument& error) {
      throw InvalidArgument(fmt::format("{}: {} {}: {}", columns_.source(), columns_.time_name(),
                                        scan_.time, error.what()));
    }
  }

  RowFeed& feed_;
  const ColumnPicker& columns_;
  const ScanListener& listener_;
  int needed_;
  Eigen::Index width_;
  bool live_;
  std::int64_t records_ = 0;
  /// Row after row.
  std::vector<double> cells_;
  /// 0 for a row with nothing but the time.
  std::vector<std::int64_t> numbers_;
  ScanRows scan_;
};

}  // namespace

void read_scans(RowFeed& feed, const ColumnPicker& columns, int needed,
                const ScanListener& listener) {
  ScanQueue(feed, columns, needed, listener).run();
}

}  // namespace credent::tracking
