#pragma once

// Times the kernels and jobs on one device.

#include <string>
#include <vector>

#include "credent/kernels/context.hpp"

namespace credent::bench {

struct Measurement {
  /// "limit", "kernel" or "job".
  std::string kind;
  std::string name;
  /// What an item is, in the plural.
  std::string unit;
  /// Items a second in each round, from its median call.
  std::vector<double> rates = {};
  /// Of a job's call, or of a kernel's smallest launch with the wait for it: the median and the
  /// 99th percentile.
  double latency_seconds = 0;
  double p99_seconds = 0;
  /// As in `KernelWork`.
  double multiplications = 0;

  /// The median of `rates`.
  [[nodiscard]] double rate() const;
};

struct MeasureOptions {
  /// Shared evenly by all rounds of all work, though each gets at least one call.
  double seconds = 60;
  /// Measures only what has this in its name or kind, in any letter case, and the limits.
  std::string only = {};
};

/// Goes through all work in several rounds, so that their spread shows the machine's noise.
/// Throws InvalidArgument if `only` matches nothing.
[[nodiscard]] std::vector<Measurement> measure_device(Context& context,
                                                      const MeasureOptions& options,
                                                      const ProgressCallback& progress = {});

}  // namespace credent::bench
