#pragma once

// The JSON that `credent bench` writes, and its comparison with an earlier one.

#include <optional>
#include <string>
#include <vector>

#include "tools/bench/measure.hpp"
#include "tools/cli/session.hpp"

namespace credent::cli {

struct BenchRow {
  /// The instruction set, or the name of the card.
  std::string device;
  int threads = 1;
  bench::Measurement measured;
  /// For a kernel, the multiply-adds of its precision that the device does in an item's time.
  std::optional<double> cost = {};
  /// The same work on the same device and threads, in the earlier record.
  std::optional<bench::Measurement> before = {};

  /// The kernel's necessary multiplications over its cost, if they are counted.
  [[nodiscard]] std::optional<double> share_of_limit() const;
  /// Whether every round was over 10% slower than every round before. The fastest rounds of a
  /// quiet machine differ by less.
  [[nodiscard]] bool regressed() const;
};

[[nodiscard]] Json bench_record(const std::vector<BenchRow>& rows);
/// Of the measurements it reads the names and rates. Throws InvalidArgument for any other file.
[[nodiscard]] std::vector<BenchRow> read_bench_record(const std::string& path);

}  // namespace credent::cli
