#include "host/intent/online/slice_joiner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "credent/core/error.hpp"
#include "credent/intent/network_stream.hpp"
#include "host/io/memory.hpp"

namespace credent {
namespace online {
namespace {

constexpr double absent = std::numeric_limits<double>::quiet_NaN();

}  // namespace

SliceJoiner::SliceJoiner(const Network& network)
    : network_(network),
      cells_(network),
      step_(network.settings().step_seconds),
      continuous_(has_continuous_time(network)) {}

OpenSlice SliceJoiner::start() const {
  return {.row = std::vector(cells_.classifiers.back(), absent),
          .covered =
              std::vector(cells_.classifiers.size() - 1, -std::numeric_limits<double>::infinity())};
}

double SliceJoiner::slices_in(double seconds) const {
  const double slices = step_ > 0 ? seconds / step_ : seconds;
  return continuous_ ? slices : std::round(slices);
}

bool SliceJoiner::leaves_alone(std::span<const double> times) const {
  if (cells_.classifiers.size() > 1 || !std::ranges::is_sorted(times)) return false;
  for (std::size_t i = 0; step_ > 0 && i < times.size(); ++i) {
    if (slices_in(times[i] - times[0]) != static_cast<double>(i)) return false;
  }
  return true;
}

bool SliceJoiner::add(OpenSlice& slice, double time, std::span<const double> row,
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

bool SliceJoiner::move_to(OpenSlice& slice, double time) const {
  if (std::isnan(slice.origin)) {
    slice.origin = time;
    return true;
  }
  if (step_ == 0) return true;
  const double position = slices_in(time - slice.origin);
  if (position == slice.position) return false;
  slice.gap = position - slice.position;
  slice.position = position;
  return true;
}

void SliceJoiner::add_batch(OpenSlice& slice, std::size_t number, std::span<const double> row,
                            double start, double end) const {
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

}  // namespace online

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
  if (!std::ranges::is_sorted(times)) {
    std::ranges::stable_sort(order, {}, [&](std::int64_t i) { return times[i]; });
  }
  const online::SliceJoiner joiner(network);
  online::OpenSlice slice = joiner.start();
  SlicedRows sliced{Sequence(rows.rows(), slice.row.size()), {}, order};
  io::prefer_huge_pages(sliced.rows.data(), sliced.rows.size());
  sliced.slices.reserve(times.size());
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
