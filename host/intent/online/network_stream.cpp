#include "credent/intent/network_stream.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "credent/core/error.hpp"
#include "host/intent/online/row_cells.hpp"

namespace credent {
namespace {

constexpr double absent = std::numeric_limits<double>::quiet_NaN();

/// The newest slice, as far as its rows have arrived.
struct OpenSlice {
  /// The time of the first row; NaN before it.
  double origin = absent;
  /// In slices since then, and since the slice before.
  double position = 0;
  double gap = 1;
  std::vector<double> row;
  /// For each classifier, the end of its last batch.
  std::vector<double> covered;
  std::int64_t replaced = 0;
};

class SliceJoiner {
 public:
  explicit SliceJoiner(const Network& network)
      : network_(network), cells_(network), continuous_(online::has_continuous_time(network)) {}

  [[nodiscard]] OpenSlice start() const {
    return {.row = std::vector(cells_.classifiers.back(), absent),
            .covered = std::vector(cells_.classifiers.size() - 1,
                                   -std::numeric_limits<double>::infinity())};
  }

  [[nodiscard]] double slices_in(double seconds) const {
    const double step = network_.settings().step_seconds;
    const double slices = step > 0 ? seconds / step : seconds;
    return continuous_ ? slices : std::round(slices);
  }

  /// For rows in the order of their times. Returns whether this one starts a slice.
  bool add(OpenSlice& slice, double time, std::span<const double> row,
           std::span<const double> window_starts) const {
    const bool classified = !row.empty() && cells_.has_classifiers(std::ssize(row));
    if (!window_starts.empty() && window_starts.size() != slice.covered.size()) {
      throw InvalidArgument(fmt::format("there are {} classifiers, but {} starts of windows",
                                        slice.covered.size(), window_starts.size()));
    }
    const bool starts = move_to(slice, time);
    const auto values = std::min<std::int64_t>(std::ssize(row), cells_.values.back());
    if (starts) {
      std::fill(std::copy_n(row.begin(), values, slice.row.begin()), slice.row.end(), absent);
    }
    for (std::int64_t i = 0; !starts && i < values; ++i) {
      if (std::isnan(row[i])) continue;
      if (!std::isnan(slice.row[i]) && slice.row[i] != row[i]) ++slice.replaced;
      slice.row[i] = row[i];
    }
    for (std::size_t i = 0; classified && i < slice.covered.size(); ++i) {
      add_batch(slice, i, row, window_starts.empty() ? absent : window_starts[i], time);
    }
    return starts;
  }

 private:
  bool move_to(OpenSlice& slice, double time) const {
    if (std::isnan(slice.origin)) {
      slice.origin = time;
      return true;
    }
    if (network_.settings().step_seconds == 0) return true;
    const double position = slices_in(time - slice.origin);
    if (position == slice.position) return false;
    slice.gap = position - slice.position;
    slice.position = position;
    return true;
  }

  /// Multiplies the slice's likelihood by the batch's, raised to the share of it that is new.
  void add_batch(OpenSlice& slice, std::size_t number, std::span<const double> row, double start,
                 double end) const {
    const Classifier& classifier = network_.settings().classifiers[number];
    const int first = cells_.classifiers[number];
    const std::span<const double> batch = row.subspan(first, classifier.prior.size());
    if (std::ranges::all_of(batch, [](double cell) { return std::isnan(cell); })) return;
    if (start > end || std::isinf(start)) {
      throw InvalidArgument(fmt::format("node \"{}\": a window that ends at {} cannot start at {}",
                                        network_.name(classifier.node), end, start));
    }
    const double covered = std::exchange(slice.covered[number], end);
    const double share = start < covered ? (end - covered) / (end - start) : 1;
    const bool fresh = std::isnan(slice.row[first]);
    for (std::size_t s = 0; s < batch.size(); ++s) {
      double& cell = slice.row[first + s];
      const double prior = classifier.prior[s];
      // What is no probability stays so, for the filter to refuse.
      const double ratio = batch[s] >= 0 ? std::pow(batch[s] / prior, share) : -1;
      cell = (fresh ? prior : std::abs(cell)) * ratio;
    }
  }

  Network network_;
  online::RowCells cells_;
  bool continuous_;
};

}  // namespace

struct NetworkStream::State {
  struct Moment {
    OpenSlice slice;
    /// Without that slice, and with it.
    NetworkBelief before;
    NetworkBelief after;
  };

  struct Event {
    double time = 0;
    std::vector<double> row;
    std::vector<double> window_starts;
  };

  State(std::shared_ptr<NetworkFilter> own_filter, const ReplayOptions& options)
      : filter(std::move(own_filter)),
        joiner(filter->network()),
        spare{joiner.start(), filter->belief(), filter->belief()},
        replay(spare, options),
        event{0, spare.slice.row, spare.slice.covered},
        predicted(filter->belief()) {}

  void apply(Moment& moment, const Event& own) {
    spare.slice = moment.slice;
    const bool starts = joiner.add(spare.slice, own.time, own.row, own.window_starts);
    filter->step(starts ? moment.after : moment.before, spare.slice.row, spare.slice.gap,
                 spare.after);
    std::swap(moment.slice, spare.slice);
    if (starts) std::swap(moment.before, moment.after);
    std::swap(moment.after, spare.after);
  }

  std::shared_ptr<NetworkFilter> filter;
  SliceJoiner joiner;
  /// Takes a row first, so that one which is refused changes nothing.
  Moment spare;
  Replay<Moment, Event> replay;
  Event event;
  NetworkBelief predicted;
};

NetworkStream::NetworkStream(NetworkFilter filter, const ReplayOptions& replay)
    : NetworkStream(std::make_shared<NetworkFilter>(std::move(filter)), replay) {}
NetworkStream::NetworkStream(std::shared_ptr<NetworkFilter> filter, const ReplayOptions& replay)
    : state_(std::make_unique<State>(std::move(filter), replay)) {}
NetworkStream::NetworkStream(NetworkStream&&) noexcept = default;
NetworkStream& NetworkStream::operator=(NetworkStream&&) noexcept = default;
NetworkStream::~NetworkStream() = default;

Arrival NetworkStream::push(double time, std::span<const double> row,
                            std::span<const double> window_starts) {
  State::Event& event = state_->event;
  event.time = time;
  event.row.assign(row.begin(), row.end());
  event.window_starts.assign(window_starts.begin(), window_starts.end());
  return state_->replay.push(time, event, [this](State::Moment& moment, const State::Event& own) {
    state_->apply(moment, own);
  });
}

const NetworkBelief& NetworkStream::belief() const { return state_->replay.state().after; }

const NetworkBelief& NetworkStream::predict(double seconds) {
  const double slices = state_->joiner.slices_in(seconds);
  if (slices == 0 && belief().steps > 0) return belief();
  state_->filter->step(belief(), {}, slices, state_->predicted);
  return state_->predicted;
}

double NetworkStream::time() const { return state_->replay.newest(); }
std::int64_t NetworkStream::replaced() const { return state_->replay.state().slice.replaced; }
NetworkFilter& NetworkStream::filter() { return *state_->filter; }

SlicedRows slice_rows(const Network& network, std::span<const double> times,
                      const Eigen::Ref<const Sequence>& rows,
                      const Eigen::Ref<const Sequence>& window_starts) {
  const bool windowed = window_starts.cols() > 0;
  if (std::ssize(times) != rows.rows() || (windowed && window_starts.rows() != rows.rows())) {
    throw InvalidArgument("times, rows and starts of windows must be equally many");
  }
  if (!std::ranges::all_of(times, [](double time) { return std::isfinite(time); })) {
    throw InvalidArgument("a time is missing");
  }
  std::vector<std::int64_t> order(times.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::int64_t i) { return times[i]; });
  const SliceJoiner joiner(network);
  OpenSlice slice = joiner.start();
  SlicedRows sliced{Sequence(rows.rows(), slice.row.size()), {}, order};
  for (const std::int64_t i : order) {
    const std::span starts(windowed ? window_starts.row(i).data() : nullptr, window_starts.cols());
    if (joiner.add(slice, times[i], std::span(rows.row(i).data(), rows.cols()), starts)) {
      sliced.slices.push_back(slice.gap);
    }
    sliced.places[i] = std::ssize(sliced.slices) - 1;
    std::ranges::copy(slice.row, sliced.rows.row(sliced.places[i]).data());
  }
  sliced.rows.conservativeResize(std::ssize(sliced.slices), Eigen::NoChange);
  sliced.replaced = slice.replaced;
  return sliced;
}

}  // namespace credent
