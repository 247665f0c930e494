#include "credent/learn/stream.hpp"

#include <fmt/core.h>
#include <malloc.h>

#include "credent/core/error.hpp"
#include "host/core/memory_use.hpp"
#include "host/learn/fit_checks.hpp"
#include "host/learn/fit_stages.hpp"
#include "host/learn/incomplete_rows.hpp"
#include "host/learn/stream/foreign_blocks.hpp"
#include "host/learn/stream/foreign_fit.hpp"
#include "host/learn/stream/message.hpp"
#include "host/learn/stream/one_chunk.hpp"
#include "host/learn/stream/row_sampler.hpp"
#include "host/learn/stream/sample_repairs.hpp"
#include "host/learn/stream/shared_rows.hpp"
#include "host/learn/stream/stored_rows.hpp"
#include "host/mixture/checks.hpp"

namespace credent {
namespace {

/// Where one process puts its rows.
struct Holdings {
  Holdings(const MemoryPlan& memory, int dimension, std::uint64_t seed)
      : plan(memory),
        sampler(dimension, plan.sample_rows, seed),
        shelf(plan.resident_bytes),
        complete(shelf, dimension, plan.block_rows),
        incomplete(shelf, dimension, plan.block_rows) {}

  MemoryPlan plan;
  RowSampler sampler;
  Shelf shelf;
  RowStore complete;
  RowStore incomplete;
  /// In place of the two stores.
  std::optional<ForeignBlocks> foreign;
};

class StreamedFit {
 public:
  StreamedFit(Context& context, const FitOptions& options, const StreamOptions& stream,
              bool guide = false)
      : guide_(guide),
        context_(context),
        options_(options),
        stream_(stream),
        cluster_(stream.cluster != nullptr ? *stream.cluster : alone_),
        journal_(leads() ? stream.checkpoint : ""),
        earlier_peak_(stream.memory_limit ? peak_memory() : 0) {
    if (!options.validation.groups.empty()) {
      throw InvalidArgument("the group labels of a stream belong in its chunks");
    }
  }

  StreamResult run(RowSource& source) {
    read(source);
    return solve();
  }

  std::optional<StreamResult> run(ForeignRows rows) {
    census_.dimension = column_count(rows);
    check_dimension(census_.dimension);
    Holdings& held = holdings();
    ForeignBlocks& blocks = held.foreign.emplace(context_, rows, held.plan.block_rows);
    const std::optional<Census> census = blocks.census();
    if (!census) return std::nullopt;
    census_ = *census;
    held.sampler.draw(census_.rows, [&](auto positions) { return blocks.pick(positions); });
    return solve();
  }

 private:
  /// Once the rows are counted and sampled.
  StreamResult solve() {
    const Stopwatch stopwatch;
    RowChunk sample = holdings().sampler.gather(cluster_);
    summary_ = {.rows = census_.rows,
                .incomplete_rows = census_.incomplete_rows,
                .sample_rows = sample.values.rows()};
    if (summary_.sample_rows == 0) throw InvalidArgument("too many rows have the same place");
    const bool whole = summary_.sample_rows == census_.usable_rows && census_.incomplete_rows == 0;
    if (!leads()) {
      if (!whole) follow();
      return {{MessageReader(broadcast(cluster_)).get_mixture(), {}}, summary_};
    }

    journal_.identify(census_.digest + scramble(options_.seed));
    FitResult result = whole ? fit_whole(std::move(sample)) : lead(std::move(sample));
    if (cluster_.size() > 1) {
      static_cast<void>(broadcast(cluster_, MessageWriter().put_mixture(result.mixture).take()));
    }
    summary_.resumed_passes = journal_.replayed();
    add_notes(result.summary.notes);
    result.summary.seconds = stopwatch.seconds();
    return {std::move(result), summary_};
  }

  [[nodiscard]] bool leads() const { return cluster_.rank() == 0; }

  /// Made once the number of columns is known.
  Holdings& holdings() {
    if (holdings_) return *holdings_;
    check_fit_options(census_.dimension, options_);
    return holdings_.emplace(plan_memory(context_, census_.dimension, options_, stream_),
                             census_.dimension, options_.seed);
  }

  void read(RowSource& source) {
    while (std::optional<RowChunk> chunk = source.next()) {
      context_.poll();
      if (chunk->values.rows() == 0) continue;
      without_output_[0] += empty_rows_without_output(chunk->values);
      const UsableRows usable = census_.add(*chunk);
      holdings().sampler.add(*chunk, usable);
      holdings().complete.add(*chunk, usable.complete);
      holdings().incomplete.add(*chunk, usable.incomplete);
    }
    census_ = census_.merged(cluster_);
    cluster_.sum(without_output_);
    if (census_.rows == 0) throw InvalidArgument("there are no rows");
    if (census_.usable_rows == 0)
      throw InvalidArgument("every row has weight 0 or no value to model");
  }

  void take_groups(RowChunk& sample) {
    if (census_.labelled || options_.validation.scheme == ValidationScheme::groups) {
      options_.validation.groups = std::move(sample.groups);
    }
  }

  FitResult fit_whole(RowChunk rows) {
    take_groups(rows);
    holdings_.reset();
    const PointSet data(std::move(rows.values), std::move(rows.weights));
    return fit_in_memory(context_, data, options_, journal_);
  }

  StoredRows own_rows(const Frame& frame) {
    // What the source has freed would otherwise stay resident.
    malloc_trim(0);
    Holdings& held = holdings();
    if (held.foreign) return {context_, frame, census_, held.shelf, *held.foreign};
    return {context_, frame, census_, held.shelf, held.complete.finish(), held.incomplete.finish()};
  }

  void count_spilled_rows(const StoredRows& own) {
    std::array count{static_cast<double>(own.spilled_rows())};
    cluster_.sum(count);
    summary_.spilled_rows = static_cast<std::int64_t>(count[0]);
  }

  /// Draws the sample's missing cells from a mixture that was learnt from all its values. The
  /// complete rows alone may not cover the data. Returns the rows that had missing cells.
  std::vector<std::int64_t> complete(RowChunk& sample) {
    if (guide_) return settle_missing_cells_roughly(context_, sample, options_);
    std::vector<std::int64_t> incomplete = Census().add(sample).incomplete;
    if (incomplete.empty()) return {};
    OneChunk source({sample.values, sample.weights});
    const FitOptions options{.max_components = 128,
                             .validation = {.scheme = ValidationScheme::rows},
                             .seed = options_.seed,
                             .column_names = options_.column_names};
    const StreamOptions stream;
    const GaussianMixture guide =
        StreamedFit(context_, options, stream, true).run(source).fit.mixture;
    sample.values = complete_rows_from(context_, sample.values, guide, options_);
    return incomplete;
  }

  /// A row without any output says nothing about the outputs. This empties such rows, which skips
  /// them, and counts them.
  [[nodiscard]] double empty_rows_without_output(Eigen::MatrixXd& values) const {
    const Eigen::Index outputs = values.cols() - options_.given;
    double count = 0;
    if (options_.given <= 0 || outputs <= 0) return count;
    for (auto row : values.rowwise()) {
      if (!row.tail(outputs).array().isNaN().all()) continue;
      row.setConstant(NAN);
      ++count;
    }
    return count;
  }

  FitResult lead(RowChunk sample) {
    context_.report("preparing", 0);
    const std::vector<std::int64_t> completed = complete(sample);
    take_groups(sample);
    show_extremes(sample.values, census_);
    if (cluster_.size() > 1) {
      static_cast<void>(broadcast(
          cluster_, MessageWriter().put_matrix(sample.values).put_matrix(sample.weights).take()));
    }
    const PointSet data(std::move(sample.values), std::move(sample.weights));
    check_fit_options(data, options_);
    FitSummary summary;
    const Frame frame(context_, data, options_, summary.notes);
    StoredRows own = own_rows(frame);
    const Sample all(context_, frame, frame.enter(data.points()), data.weights());
    if (census_.incomplete_rows > 0) own.stand_in(all, completed);
    SharedRows shared(own, cluster_);
    JournalledRows everything(shared, journal_);
    FitResult result = solve_problem({data, all, everything, options_, summary}, true);
    shared.dismiss();
    count_spilled_rows(own);
    summary_.pass_seconds = shared.pass_seconds();
    return result;
  }

  /// The same sample gives the same frame, since no rounding of a device enters that.
  Frame receive_frame() {
    const std::string message = broadcast(cluster_);
    MessageReader reader(message);
    Eigen::MatrixXd values = reader.get_matrix();
    std::vector<std::string> notes;
    return {context_, PointSet(std::move(values), reader.get_matrix()), options_, notes};
  }

  void follow() {
    const Frame frame = receive_frame();
    StoredRows own = own_rows(frame);
    SharedRows(own, cluster_).serve();
    count_spilled_rows(own);
  }

  void add_notes(std::vector<std::string>& notes) const {
    if (summary_.sample_rows < census_.usable_rows) {
      const bool tight = holdings_.value().plan.sample_rows < MemoryPlan::full_sample_rows;
      const bool saw_all =
          ends_with_em(options_) || (options_.method == FitMethod::lcd && options_.given == 0);
      notes.insert(
          notes.begin(),
          fmt::format("a sample of {} rows stood for the {}{}{}", summary_.sample_rows,
                      census_.usable_rows, saw_all ? " until the final passes, which saw all" : "",
                      tight ? "; a higher memory limit allows a larger sample" : ""));
    }
    if (summary_.incomplete_rows > 0) {
      notes.push_back(fmt::format("{} of {} rows lack a value, and count for those that they have",
                                  summary_.incomplete_rows, summary_.rows));
    }
    if (without_output_[0] > 0) {
      notes.push_back(
          fmt::format("{:.0f} rows without any output were left out", without_output_[0]));
    }
    if (journal_.replayed() > 0) {
      notes.push_back(
          fmt::format("{}: resumed after pass {}", stream_.checkpoint, journal_.replayed()));
    }
    if (!journal_.failure().empty()) notes.push_back(journal_.failure());
    if (stream_.memory_limit && peak_memory() > std::max(earlier_peak_, *stream_.memory_limit)) {
      notes.push_back(fmt::format("the fit took {} MB, which is more than the memory limit",
                                  peak_memory() / 1'000'000 + 1));
    }
  }

  /// Whether this fit only serves to complete the sample of another.
  bool guide_;
  Context& context_;
  FitOptions options_;
  const StreamOptions& stream_;
  LoneProcess alone_;
  Cluster& cluster_;
  Journal journal_;
  std::int64_t earlier_peak_;
  Census census_;
  std::optional<Holdings> holdings_;
  StreamSummary summary_;
  std::array<double, 1> without_output_{};
};

}  // namespace

StreamResult fit(Context& context, RowSource& source, const FitOptions& options,
                 const StreamOptions& stream) {
  return StreamedFit(context, options, stream).run(source);
}

std::optional<StreamResult> fit_in_place(Context& context, ForeignRows rows,
                                         const FitOptions& options, const StreamOptions& stream) {
  if (row_count(rows) < 2 || !stream.checkpoint.empty() || stream.cluster != nullptr) {
    return std::nullopt;
  }
  return StreamedFit(context, options, stream).run(rows);
}

}  // namespace credent
