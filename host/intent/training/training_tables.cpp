#include "credent/intent/training_tables.hpp"

#include <cmath>
#include <limits>

#include "credent/core/error.hpp"
#include "credent/intent/train.hpp"
#include "host/filter/feed_run.hpp"
#include "host/intent/online/table_columns.hpp"
#include "host/io/memory.hpp"

namespace credent {
namespace {

/// Reading makes no rows of results.
class NoteSink final : public EstimateSink {
 public:
  explicit NoteSink(const TrainingTableOptions& options) : options_(options) {}

  void start(const std::vector<std::string>& /*columns*/) override {}
  void append(const Eigen::MatrixXd& /*rows*/) override {}
  void note(const std::string& message) override {
    if (options_.note) options_.note(message);
  }

 private:
  const TrainingTableOptions& options_;
};

struct TimedRows {
  std::vector<double> times;
  std::vector<double> cells;
};

}  // namespace

std::vector<Sequence> read_sequences(Context& context, const Network& network, InputFile& table,
                                     const TrainingTableOptions& options) {
  FileFeed feed(context, table, options.format, online::known_columns(network));
  return read_sequences(context, network, feed, options);
}

std::vector<Sequence> read_sequences(Context& context, const Network& network, RowFeed& table,
                                     const TrainingTableOptions& options) {
  if (!(options.time_scale > 0 && std::isfinite(options.time_scale))) {
    throw InvalidArgument("time_scale must be positive and finite");
  }
  if (!options.label.empty() && network.target() < 0) {
    throw InvalidArgument("a column of labels needs a network with a target");
  }
  const RecognizeOptions roles{.time = options.time,
                               .time_scale = options.time_scale,
                               .sequence = options.sequence,
                               .label = options.label};
  const online::TableColumns columns(network, roles, network.target(),
                                     names_of(table, options.names), table.name(),
                                     online::TableColumns::Nodes::all);
  NoteSink sink(options);
  FeedRun run(context, table, sink);
  for (const std::string& note : columns.notes()) run.note(note);
  table.select(columns.selection());

  std::vector<TimedRows> parts;
  std::vector<double> row(row_width(network), std::numeric_limits<double>::quiet_NaN());
  std::vector<double> window_starts(network.settings().classifiers.size());
  const int label_cell = columns.has_labels() ? value_offsets(network)[network.target()] : -1;
  run.run(columns.time(), options.time_scale, [&](const std::vector<double>& record) {
    if (columns.time() >= 0 && std::isnan(record[columns.time()])) {
      throw InvalidArgument("the time is missing");
    }
    columns.read(record, row, window_starts);
    if (label_cell >= 0) row[label_cell] = columns.label(record);
    const std::size_t number = columns.sequence(record);
    if (number >= parts.size()) parts.resize(number + 1);
    if (columns.time() >= 0)
      parts[number].times.push_back(record[columns.time()] * options.time_scale);
    if (columns.sequences().empty()) {
      io::make_room(parts[0].cells, run.rows_read() * row.size(), table.fraction());
    }
    parts[number].cells.insert(parts[number].cells.end(), row.begin(), row.end());
  });
  if (parts.empty()) throw InvalidArgument(table.name() + ": has no rows");

  std::vector<Sequence> sequences;
  std::int64_t joined = 0;
  for (TimedRows& part : parts) {
    Sequence rows = Eigen::Map<const Sequence>(
        part.cells.data(), std::ssize(part.cells) / std::ssize(row), std::ssize(row));
    // Rows of a static network have no order, and equal times do not make them one.
    if (!part.times.empty() && network.dynamic())
      rows = on_slices(network, part.times, rows, &joined);
    sequences.push_back(std::move(rows));
    part = {};
  }
  if (joined > 0) {
    run.note(std::to_string(joined) +
             " values were replaced by later ones of the same slice; a shorter step_seconds would "
             "keep them");
  }
  return sequences;
}

}  // namespace credent
