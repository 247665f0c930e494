#pragma once

// Reads tables into the sequences that `train` takes.

#include <functional>
#include <string>
#include <vector>

#include "credent/filter/filter_table.hpp"
#include "credent/intent/sequences.hpp"

namespace credent {

/// The fields mean what they do in `RecognizeOptions`.
struct TrainingTableOptions {
  TextFormat format;
  std::vector<std::string> names;
  std::string time;
  double time_scale = 1;
  std::string sequence;
  /// The column of the target's states, if it does not have the target's name.
  std::string label;
  /// Is told what was left out or assumed.
  std::function<void(const std::string&)> note;
};

/// The sequences of one table, with a row per slice. Every node that has a column is read, and an
/// empty cell is a missing value. Throws InvalidArgument with the place and cause for a table that
/// is broken or does not suit the network.
[[nodiscard]] std::vector<Sequence> read_sequences(Context& context, const Network& network,
                                                   InputFile& table,
                                                   const TrainingTableOptions& options = {});
[[nodiscard]] std::vector<Sequence> read_sequences(Context& context, const Network& network,
                                                   RowFeed& table,
                                                   const TrainingTableOptions& options = {});

}  // namespace credent
