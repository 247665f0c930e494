// Reads tracks and true objects.

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <utility>

#include "credent/core/error.hpp"
#include "host/filter/feed_run.hpp"
#include "host/track/tables/scans.hpp"

namespace credent {
namespace {

class WholeTableFeed final : public RowFeed {
 public:
  WholeTableFeed(const Table& table, std::string source)
      : table_(table), source_(std::move(source)) {}

  [[nodiscard]] std::string name() const override { return source_; }
  [[nodiscard]] const std::vector<std::string>& names() const override { return table_.columns; }
  [[nodiscard]] double fraction() const override { return 0; }
  void select(FeedSelection selection) override {
    for (const FeedColumn& column : selection.columns) positions_.push_back(column.position);
  }
  std::optional<Eigen::MatrixXd> next() override {
    if (std::exchange(done_, true)) return std::nullopt;
    return table_.values(Eigen::all, positions_);
  }

 private:
  const Table& table_;
  std::string source_;
  std::vector<int> positions_;
  bool done_ = false;
};

constexpr double largest_id = 1e15;

/// A whole number stands for itself, and any other text for a number beyond those.
class IdCodes {
 public:
  double operator()(const std::string& text) {
    double number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error == std::errc() && end == text.data() + text.size() && number == std::floor(number) &&
        std::abs(number) < largest_id) {
      return number;
    }
    return words_.try_emplace(text, largest_id + static_cast<double>(words_.size())).first->second;
  }

 private:
  std::map<std::string, double> words_;
};

void read_ids(const tracking::ScanRows& scan, ObjectFrame& frame) {
  std::vector<std::pair<double, std::int64_t>> sorted;
  for (Eigen::Index i = 0; i < scan.cells.rows(); ++i) {
    const double id = scan.cells(i, 1);
    if (id != std::floor(id) || std::abs(id) > 2 * largest_id) {
      throw InvalidArgument(
          fmt::format("row {}: the id {} is no whole number", scan.numbers[i], id));
    }
    frame.ids.push_back(static_cast<std::int64_t>(id));
    sorted.emplace_back(id, scan.numbers[i]);
  }
  std::ranges::sort(sorted);
  const auto twice = std::ranges::adjacent_find(sorted, {}, [](auto& own) { return own.first; });
  if (twice == sorted.end()) return;
  throw InvalidArgument(
      fmt::format("rows {} and {} have the same id{}", twice[0].second, twice[1].second,
                  twice->first == -1 ? "; these are detections, not tracks" : ""));
}

TruthRole role_of(double flag, double kind, const std::vector<int>& distractors) {
  if (std::ranges::count(distractors, kind) > 0) return TruthRole::distractor;
  return flag == 0 || kind > 1 ? TruthRole::unscored : TruthRole::scored;
}

}  // namespace

ObjectTable read_objects(RowFeed& table, const ObjectTableOptions& options) {
  tracking::ColumnPicker columns(table, options.layout, /*ids=*/true);
  ObjectTable objects{columns.boxes(), columns.time_name(), columns.coordinate_names()};
  FeedColumn id{columns.id()};
  if (!objects.boxes) id.code = IdCodes();
  columns.pick(std::move(id));
  for (const int position : columns.coordinates()) columns.pick({position});
  const int size = static_cast<int>(objects.columns.size());
  const bool has_roles = objects.boxes && options.truth;
  const auto pick = [&](std::optional<int> position) {
    return has_roles && position ? columns.pick({*position}) : -1;
  };
  const int flag = pick(columns.score());
  const int kind = pick(columns.box_class());

  const auto take = [&](const tracking::ScanRows& scan, double) {
    ObjectFrame& frame = objects.frames.emplace_back();
    frame.time = scan.time;
    frame.values = scan.cells.middleCols(2, size);
    read_ids(scan, frame);
    for (Eigen::Index i = 0; has_roles && i < scan.cells.rows(); ++i) {
      frame.roles.push_back(role_of(flag < 0 ? 1 : scan.cells(i, flag),
                                    kind < 0 ? 1 : scan.cells(i, kind), options.distractors));
    }
  };
  read_scans(table, columns, 2 + size,
             {take, [&](const std::string& note) { objects.notes.push_back(note); }});
  return objects;
}

ObjectTable read_objects(Context& context, InputFile& file, const ObjectTableOptions& options) {
  FileFeed feed(context, file, options.layout.text, {});
  return read_objects(feed, options);
}

ObjectTable read_objects(const Table& table, const std::string& source,
                         const ObjectTableOptions& options) {
  WholeTableFeed feed(table, source);
  return read_objects(feed, options);
}

TrackScore score_tracks(const ObjectTable& truth, const ObjectTable& tracks,
                        TrackScoreOptions options) {
  if (truth.boxes != tracks.boxes) {
    throw InvalidArgument(truth.boxes ? "the truth has boxes, but the tracks are points"
                                      : "the truth has points, but the tracks are boxes");
  }
  options.boxes = truth.boxes;
  return score_tracks(truth.frames, tracks.frames, options);
}

}  // namespace credent
