#include "credent/intent/recognize.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "credent/core/error.hpp"
#include "credent/intent/network_stream.hpp"
#include "host/filter/feed_run.hpp"
#include "host/intent/online/belief_rows.hpp"
#include "host/intent/online/kept_sequence.hpp"
#include "host/intent/online/table_columns.hpp"

namespace credent {
namespace {

constexpr double no_number = std::numeric_limits<double>::quiet_NaN();
/// Of one table. Each keeps a belief until the table ends.
constexpr int most_table_sequences = 100'000;

void check_recognition(const Network& network, const RecognizeOptions& options,
                       const std::vector<int>& watched) {
  network.require_trained();
  if (!(options.time_scale > 0) || std::isinf(options.time_scale)) {
    throw InvalidArgument("the time scale must be positive");
  }
  if (!(options.replay.horizon >= 0)) throw InvalidArgument("the horizon must not be negative");
  if (!(options.predict >= 0)) throw InvalidArgument("the time to predict must not be negative");
  const std::size_t discrete = online::discrete_among(network, watched).size();
  if (discrete == 0 && !options.label.empty()) {
    throw InvalidArgument("labels need a watched node that is discrete");
  }
  if (options.method == RecognitionMethod::filter) return;
  if (options.filter.selection.mode == SelectionMode::on) {
    throw InvalidArgument("only the filter selects submodels");
  }
  if (options.predict > 0) throw InvalidArgument("only the filter predicts");
  if (discrete < watched.size()) throw InvalidArgument("only the filter watches continuous nodes");
}

}  // namespace

std::vector<std::string> RecognitionSummary::warnings() const {
  std::vector<std::string> all;
  if (too_late > 0) {
    all.push_back(fmt::format(
        "rows left out as too late: {}; --horizon replays them, and --sequence tells trials apart",
        too_late));
  }
  if (replaced > 0) {
    all.push_back(fmt::format(
        "values replaced by a later one in the same slice: {}; a shorter step would keep them",
        replaced));
  }
  if (approximate) all.emplace_back("hidden continuous nodes made the beliefs approximate");
  if (selection.approximate) {
    all.emplace_back("submodel selection left sensors out; for exact beliefs, turn --select off");
  }
  return all;
}

struct TableRecognizer::State {
  Context& context;
  Network network;
  EstimateSink& sink;
  RecognizeOptions options;
  bool several;
  std::vector<int> watched;
  std::shared_ptr<NetworkFilter> filter = {};
  std::optional<NetworkSmoother> smoother = {};
  /// From the first table on.
  std::optional<online::BeliefRows> output = {};
  RecognitionSummary summary = {};
};

/// One table.
class TableRecognizer::Run {
 public:
  Run(State& all, RowFeed& feed)
      : all_(all),
        feed_(feed),
        run_(all.context, feed, all.sink),
        columns_(all.network, all.options, all.summary.scored_node,
                 names_of(feed, all.options.names), feed.name()),
        first_sequence_(static_cast<int>(all.summary.sequences)),
        step_(all.network.settings().step_seconds > 0 ? all.network.settings().step_seconds : 1),
        row_(row_width(all.network), no_number),
        window_starts_(all.network.settings().classifiers.size(), no_number) {}

  void run() {
    for (const std::string& note : columns_.notes()) run_.note(note);
    start_output();
    feed_.select(columns_.selection());
    run_.run(columns_.time(), all_.options.time_scale,
             [this](const std::vector<double>& record) { take(record); });
    if (tracks_.empty()) throw InvalidArgument(feed_.name() + ": has no rows");
    if (all_.smoother) return write_kept();
    for (const Track& track : tracks_) {
      const NetworkBelief& belief = track.stream->belief();
      add_sequence(belief.log_likelihood, belief.approximate, track.stream->replaced());
      all_.summary.selection += belief.selection;
    }
  }

 private:
  using Line = online::BeliefRows::Line;

  /// One sequence: its filter, or its rows so far and then its results.
  struct Track {
    std::int64_t rows = 0;
    std::optional<NetworkStream> stream;
    online::KeptSequence kept;
  };

  void start_output() {
    const RecognizeOptions& options = all_.options;
    if (!all_.output) {
      std::string sequence = columns_.sequence_name();
      if (sequence.empty() && all_.several) sequence = "sequence";
      all_.output.emplace(all_.network, all_.watched, options.method, columns_.time_name(),
                          sequence, columns_.has_labels() ? all_.summary.scored_node : -1);
      all_.sink.start(all_.output->columns());
      all_.output->label_states(all_.sink);
    }
    run_.set_width(std::ssize(all_.output->columns()));
  }

  Track& track_of(int number) {
    const bool has_ids = !columns_.sequences().empty();
    if (number >= most_table_sequences) {
      throw InvalidArgument(
          fmt::format("a table may have at most {} sequences", most_table_sequences));
    }
    while (std::ssize(tracks_) <= number) {
      const std::string id = has_ids ? columns_.sequences()[tracks_.size()] : "";
      if (all_.several) all_.sink.label(1, has_ids ? feed_.name() + ": " + id : feed_.name());
      if (has_ids && !all_.several) all_.sink.label(1, id);
      Track& track = tracks_.emplace_back();
      if (all_.filter) track.stream.emplace(all_.filter, all_.options.replay);
    }
    return tracks_[number];
  }

  void take(const std::vector<double>& record) {
    columns_.read(record, row_, window_starts_);
    const int number = columns_.sequence(record);
    Line line{0, first_sequence_ + number, columns_.label(record)};
    Track& track = track_of(number);
    line.time = columns_.time() >= 0 ? record[columns_.time()] * all_.options.time_scale
                                     : static_cast<double>(track.rows) * step_;
    if (!std::isfinite(line.time))
      throw InvalidArgument(std::isnan(line.time) ? "the time is missing" : "the time is infinite");
    ++track.rows;
    if (track.stream) return filter_row(*track.stream, line);
    if (!columns_.sequences().empty()) {
      kept_order_.push_back(number);
    } else if (std::exchange(rows_expected_, run_.rows_read()) < run_.rows_read()) {
      track.kept.expect(rows_expected_, row_.size(), feed_.fraction());
    }
    track.kept.add(line.time, line.label, row_, window_starts_);
  }

  void filter_row(NetworkStream& stream, Line line) {
    RecognitionSummary& summary = all_.summary;
    const double before = stream.belief().log_likelihood;
    line.arrival = stream.push(line.time, row_, window_starts_);
    line.log_likelihood = stream.belief().log_likelihood - before;
    if (line.arrival == Arrival::too_late) run_.note_too_late(line.time, stream.time());
    ++(line.arrival == Arrival::too_late ? summary.too_late : summary.rows);
    if (line.arrival == Arrival::replayed) ++summary.replayed;
    // A late row's label is not that of the belief in its line.
    if (line.arrival != Arrival::in_order) line.label = no_number;
    line.time = stream.time();
    const NetworkBelief& belief = stream.predict(all_.options.predict);
    const int state = all_.output->write(line, belief.marginals, belief.densities, run_.add_row());
    if (all_.options.predict == 0) score(line.label, state);
  }

  void score(double label, int state) {
    if (std::isnan(label)) return;
    std::optional<LabelScores>& scores = all_.summary.scores;
    if (!scores) scores.emplace(all_.network.domain(all_.summary.scored_node).size());
    scores->add(static_cast<int>(label), state);
  }

  void add_sequence(double log_likelihood, bool approximate, std::int64_t replaced) {
    RecognitionSummary& summary = all_.summary;
    ++summary.sequences;
    summary.log_likelihood += log_likelihood;
    summary.approximate = summary.approximate || approximate;
    summary.replaced += replaced;
  }

  void write_kept() {
    std::int64_t rows = 0;
    for (std::size_t i = 0; i < tracks_.size(); ++i) {
      try {
        const auto totals =
            tracks_[i].kept.solve(all_.network, *all_.smoother, all_.options.method);
        add_sequence(totals.log_likelihood, totals.approximate, totals.replaced);
        rows += std::exchange(tracks_[i].rows, 0);
      } catch (const InvalidArgument& error) {
        const std::string id = columns_.sequences().empty()
                                   ? ""
                                   : fmt::format(" sequence \"{}\":", columns_.sequences()[i]);
        throw InvalidArgument(fmt::format("{}:{} {}", feed_.name(), id, error.what()));
      }
    }
    all_.summary.rows += rows;
    for (std::int64_t i = 0; i < rows; ++i) {
      const int number = kept_order_.empty() ? 0 : kept_order_[i];
      Track& track = tracks_[number];
      const std::int64_t row = track.rows++;
      score(track.kept.label(row),
            track.kept.write(row, first_sequence_ + number, *all_.output, run_.add_row()));
    }
    run_.flush();
  }

  State& all_;
  RowFeed& feed_;
  FeedRun run_;
  online::TableColumns columns_;
  int first_sequence_;
  /// Between rows without a time.
  double step_;
  std::vector<double> row_;
  std::vector<double> window_starts_;
  std::vector<Track> tracks_;
  /// The sequence of each kept row, if the table has ids.
  std::vector<int> kept_order_;
  std::int64_t rows_expected_ = 0;
};

TableRecognizer::TableRecognizer(Context& context, const Network& network, EstimateSink& sink,
                                 const RecognizeOptions& options, bool several)
    : state_(new State{context, network, sink, options, several,
                       watched_nodes(network, options.filter)}) {
  check_recognition(network, options, state_->watched);
  const std::vector<int> discrete = online::discrete_among(network, state_->watched);
  if (!discrete.empty()) state_->summary.scored_node = discrete[0];
  if (options.method == RecognitionMethod::filter) {
    state_->filter = std::make_shared<NetworkFilter>(context, network, options.filter);
    state_->summary.selection_plan = state_->filter->selection();
  } else {
    state_->smoother.emplace(context, network, options.filter);
  }
}

TableRecognizer::~TableRecognizer() = default;

void TableRecognizer::add(InputFile& table) {
  FileFeed feed(state_->context, table, state_->options.format,
                online::known_columns(state_->network));
  add(feed);
}

void TableRecognizer::add(RowFeed& table) {
  if (state_->output && !state_->several) throw InvalidArgument("only one table was announced");
  Run(*state_, table).run();
}

const RecognitionSummary& TableRecognizer::summary() const { return state_->summary; }

}  // namespace credent
