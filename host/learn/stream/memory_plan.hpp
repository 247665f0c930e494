#pragma once

#include <cstdint>

#include "credent/learn/stream.hpp"

namespace credent {

/// How a fit spends its memory limit.
struct MemoryPlan {
  static constexpr std::int64_t full_sample_rows = 1 << 18;

  /// The most rows of the sample; fewer than `full_sample_rows` only under a tight limit.
  std::int64_t sample_rows;
  /// Rows that are stored, read and summed together.
  std::int64_t block_rows;
  /// What blocks may take up before the rest go to disk.
  std::int64_t resident_bytes;
};

/// Throws InvalidArgument, with the least limit that would do, if the options' is too small.
[[nodiscard]] MemoryPlan plan_memory(const Context& context, int dimension,
                                     const FitOptions& options, const StreamOptions& stream);

}  // namespace credent
