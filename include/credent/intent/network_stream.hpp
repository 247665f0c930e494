#pragma once

// A `NetworkFilter` for rows with time stamps: sensors at different rates, late rows and batches.

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "credent/filter/replay.hpp"
#include "credent/intent/network_filter.hpp"
#include "credent/intent/sequences.hpp"

namespace credent {

/// Times are in seconds. A row goes to the nearest slice, counted from the earliest row, and in
/// continuous time each time is a slice. The rows of one slice are joined. Without `step_seconds`,
/// every row is a slice and times only order them.
class NetworkStream {
 public:
  /// Without a horizon, `push` allocates as little as `NetworkFilter::step`.
  explicit NetworkStream(NetworkFilter filter, const ReplayOptions& replay = {});
  /// Streams on one thread may share a filter, whose own belief they start from.
  explicit NetworkStream(std::shared_ptr<NetworkFilter> filter, const ReplayOptions& replay = {});
  NetworkStream(NetworkStream&&) noexcept;
  NetworkStream& operator=(NetworkStream&&) noexcept;
  ~NetworkStream();

  /// `window_starts` is empty, or has for each classifier the start of the batch that its
  /// probabilities cover, or NaN. The batch ends at `time`. It counts only with the share of its
  /// length that the classifier's earlier batches have not covered. Throws as `NetworkFilter::step`
  /// does, and then leaves the row out.
  Arrival push(double time, std::span<const double> row,
               std::span<const double> window_starts = {});

  /// At the latest time, equal to what the rows would give in the order of their times.
  [[nodiscard]] const NetworkBelief& belief() const;
  /// The belief so many seconds later, or rows without `step_seconds`; valid until the next call.
  const NetworkBelief& predict(double seconds);
  /// The latest time; -∞ before the first row.
  [[nodiscard]] double time() const;
  /// Values that a later one for the same node and slice has replaced.
  [[nodiscard]] std::int64_t replaced() const;

  [[nodiscard]] NetworkFilter& filter();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Rows with time stamps as the arguments of `NetworkSmoother`.
struct SlicedRows {
  Sequence rows;
  std::vector<double> slices;
  /// For each row that was given, the one that it went into.
  std::vector<std::int64_t> places;
  std::int64_t replaced = 0;
};

/// Joins rows, which may be in any order, as `NetworkStream` does. `window_starts` has no columns,
/// or one for each classifier.
[[nodiscard]] SlicedRows slice_rows(const Network& network, std::span<const double> times,
                                    const Eigen::Ref<const Sequence>& rows,
                                    const Eigen::Ref<const Sequence>& window_starts = Sequence());

}  // namespace credent
