#pragma once

// Runs a network over tables, as `credent recognize` does.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "credent/filter/filter_table.hpp"
#include "credent/intent/label_scores.hpp"
#include "credent/intent/network_filter.hpp"

namespace credent {

enum class RecognitionMethod {
  /// Each row from those before it, as soon as it arrives.
  filter,
  /// Each row from its whole sequence, which is held in memory until its table ends.
  smooth,
  /// Likewise, the most likely sequence of states, without probabilities.
  most_likely,
};

struct RecognizeOptions {
  RecognitionMethod method = RecognitionMethod::filter;
  NetworkFilterOptions filter;
  /// The horizon is in seconds.
  ReplayOptions replay;
  /// For `filter`: gives the belief this many seconds ahead, or rows without `step_seconds`. That
  /// is not scored.
  double predict = 0;

  TextFormat format;
  /// Names for all of a table's columns, in place of its own.
  std::vector<std::string> names;
  /// By default time, t or timestamp. Without one, rows are one slice apart.
  std::string time;
  /// What 1 in that column is in seconds.
  double time_scale = 1;
  /// The column of ids that tells people or trials apart, whose rows may be mixed. By default the
  /// one named sequence.
  std::string sequence;
  /// The true states of the first watched discrete node. By default the column of its name.
  std::string label;
  /// Nodes that are watched, or have both parents and children, are what is to be inferred. Their
  /// columns count as measurements only if they are listed here.
  std::vector<std::string> observe;
};

struct RecognitionSummary {
  /// Without those that were too late.
  std::int64_t rows = 0;
  std::int64_t sequences = 0;
  double log_likelihood = 0;
  bool approximate = false;
  /// Rows that came after one with a later time.
  std::int64_t replayed = 0;
  std::int64_t too_late = 0;
  /// As `NetworkStream::replaced`.
  std::int64_t replaced = 0;
  /// The node that has labels, and its scores over the rows with one that came in order.
  int scored_node = -1;
  std::optional<LabelScores> scores;
  SelectionPlan selection_plan = {.reason = "only the filter selects"};
  /// Summed over the sequences.
  SelectionRecord selection;

  /// Sentences on whatever was left out or approximated.
  [[nodiscard]] std::vector<std::string> warnings() const;
};

/// Gives its sink a row for each row of the tables. The columns are the time and the sequence. Then
/// for each watched discrete node its likeliest state as NODE and its probabilities as NODE=STATE,
/// and for a continuous one's numbers their mean and NUMBER_deviation. Then true_NODE if the first
/// table has labels, and for `filter` the row's log_likelihood and its `Arrival` as late.
class TableRecognizer {
 public:
  /// The references must last. `several` tells that more than one table will follow. Throws
  /// InvalidArgument for unsound options.
  TableRecognizer(Context& context, const Network& network, EstimateSink& sink,
                  const RecognizeOptions& options = {}, bool several = false);
  ~TableRecognizer();

  /// Each table has its own sequences. Throws InvalidArgument with the place and cause for one that
  /// is broken, does not suit the network or is impossible. Ends early after an interrupt.
  void add(InputFile& table);
  void add(RowFeed& table);

  [[nodiscard]] const RecognitionSummary& summary() const;

 private:
  class Run;
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace credent
