#pragma once

#include "credent/core/cluster.hpp"
#include "credent/core/row_source.hpp"
#include "credent/learn/fit.hpp"

namespace credent {

struct StreamOptions {
  /// The peak resident memory of this process, in bytes. Rows beyond it go to a nameless file in
  /// the folder TMPDIR, or else in /var/tmp. By default half of what the machine or its control
  /// group offers, shared among the cluster's processes there.
  std::optional<std::int64_t> memory_limit;
  /// A file in which a fit that has run for a second records its passes, and from which the same
  /// fit resumes; none when empty. It stays until `remove_checkpoint`.
  std::string checkpoint;
  /// The processes that share the fit, each with its own rows and the same options.
  Cluster* cluster = nullptr;
};

/// Counts are of the whole cluster.
struct StreamSummary {
  std::int64_t rows = 0;
  /// Rows that lack some of their cells.
  std::int64_t incomplete_rows = 0;
  /// The rows that the model was chosen on.
  std::int64_t sample_rows = 0;
  /// Rows that the passes read from disk.
  std::int64_t spilled_rows = 0;
  /// Passes that were taken from the checkpoint.
  int resumed_passes = 0;
  /// The mean time of the passes after the first; 0 if there were none, or the sample is all.
  double pass_seconds = 0;
};

struct StreamResult {
  /// Every process gets the mixture, and the first of a cluster the summaries too.
  FitResult fit;
  StreamSummary stream;
};

/// Learns a density from rows that need not fit in memory, and reads them once. Up to 2¹⁸ complete
/// rows are fitted as a `PointSet`. Beyond that the model is chosen on a sample, and the final
/// passes see every row. Chunks, threads and processes change the result by rounding at most.
///
/// The scheme `groups` takes the chunks' labels, or their parts if they have none. Throws as the
/// other `fit` does, and InvalidArgument for a malformed chunk or too small a memory limit.
[[nodiscard]] StreamResult fit(Context& context, RowSource& source, const FitOptions& options = {},
                               const StreamOptions& stream = {});

/// For when the model is safe. Leaves a file that is not a checkpoint alone.
void remove_checkpoint(const std::string& path);

}  // namespace credent
