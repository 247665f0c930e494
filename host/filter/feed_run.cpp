#include "host/filter/feed_run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "credent/core/error.hpp"
#include "credent/kernels/context.hpp"
#include "host/core/stopwatch.hpp"

namespace credent {
namespace {

/// Advice if `time` could be a Unix stamp of 2001 to 2096 in a unit smaller than seconds.
std::optional<std::string> advice_on_unit(double time) {
  for (const auto& [unit, digits] : {std::pair("milli", 3), {"micro", 6}, {"nano", 9}}) {
    const double seconds = time / std::pow(10, digits);
    if (seconds < 1e9 || seconds > 4e9) continue;
    return fmt::format(
        "the times look like Unix stamps in {}seconds; if the system counts seconds, add "
        "--time-scale 1e-{}",
        unit, digits);
  }
  return std::nullopt;
}

}  // namespace

FileFeed::FileFeed(Context& context, InputFile& file, const TextFormat& format,
                   std::vector<std::string> expected)
    : file_(file), feed_(context, file, format, std::move(expected)) {}

std::optional<Eigen::MatrixXd> FileFeed::next() {
  try {
    return interrupted() ? std::nullopt : feed_.next();
  } catch (const Cancelled&) {
    if (!interrupted()) throw;
    return std::nullopt;
  }
}

const std::vector<std::string>& names_of(const RowFeed& feed,
                                         const std::vector<std::string>& given) {
  if (given.empty()) return feed.names();
  if (given.size() == feed.names().size()) return given;
  throw InvalidArgument(fmt::format("{}: has {} columns, but {} names are given", feed.name(),
                                    feed.names().size(), given.size()));
}

void FeedRun::set_width(Eigen::Index columns) {
  constexpr Eigen::Index piece_cells = 1 << 17;
  piece_.resize(columns, piece_cells / columns + 1);
}

double* FeedRun::add_row() {
  if (rows_ == piece_.cols()) flush();
  return piece_.col(rows_++).data();
}

void FeedRun::flush() {
  if (rows_ > 0) sink_.append(piece_.leftCols(std::exchange(rows_, 0)).transpose());
}

void FeedRun::run(int time, double time_scale, const Taker& take) {
  bool doubts_unit = time >= 0 && time_scale == 1;
  const Taker take_row = [&](const std::vector<double>& row) {
    if (time >= 0 && std::ranges::all_of(row, [](double cell) { return std::isnan(cell); })) return;
    if (doubts_unit && !std::isnan(row[time])) {
      doubts_unit = false;
      if (const auto advice = advice_on_unit(row[time])) note(*advice);
    }
    try {
      take(row);
    } catch (const InvalidArgument& error) {
      flush();
      throw InvalidArgument(fmt::format("{}: row {}: {}", feed_.name(), records_, error.what()));
    }
  };
  double done = 0;
  while (const std::optional<Eigen::MatrixXd> chunk = feed_.next()) {
    pass_notes();
    rows_read_ += chunk->rows();
    take_chunk(*chunk, done, feed_.fraction(), take_row);
    done = feed_.fraction();
  }
  pass_notes();
}

void FeedRun::note(const std::string& message) {
  sink_.note(fmt::format("{}: {}", feed_.name(), message));
}

void FeedRun::note_too_late(double time, double newest) {
  // One time far in the future makes all others late, and a pipe's summary may be hours away.
  if (!feed_.is_live() || std::exchange(lost_, true)) return;
  note(fmt::format(
      "row {} is the first to be left out as too late: it is for time {}, after a row for {}",
      records_, time, newest));
}

void FeedRun::pass_notes() {
  for (const std::string& own : feed_.take_notes()) sink_.note(own);
}

void FeedRun::take_chunk(const Eigen::MatrixXd& chunk, double from, double to, const Taker& take) {
  // A slow filter must not hold its estimates back, nor a fast one look at the clock too often.
  constexpr double pause_seconds = 0.05;
  Eigen::Index stride = 1;
  const Stopwatch stopwatch;
  double flushed = 0;
  std::vector<double> row(chunk.cols());
  for (Eigen::Index i = 0, next_look = 0; i < chunk.rows(); ++i) {
    for (Eigen::Index j = 0; j < chunk.cols(); ++j) row[j] = chunk(i, j);
    ++records_;
    take(row);
    if (i < next_look) continue;
    const double seconds = stopwatch.seconds();
    stride = seconds < 1e-5 * static_cast<double>(i) ? std::min<Eigen::Index>(2 * stride, 64) : 1;
    next_look = i + stride;
    if (seconds < flushed + pause_seconds) continue;
    if (feed_.interrupted()) break;
    flushed = seconds;
    flush();
    context_.report("filtering", from + (to - from) * static_cast<double>(i) /
                                            static_cast<double>(chunk.rows()));
  }
  flush();
}

}  // namespace credent
