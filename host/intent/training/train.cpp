#include "credent/intent/train.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <optional>

#include "credent/core/error.hpp"
#include "credent/intent/network_stream.hpp"
#include "credent/kernels/context.hpp"
#include "host/core/stopwatch.hpp"
#include "host/intent/training/statistics.hpp"
#include "host/intent/training/survey.hpp"
#include "host/io/cell.hpp"

namespace credent {
namespace {

using training::Statistics;

/// Sequences are summed in this many groups, whatever the number of threads.
constexpr std::size_t max_sequence_groups = 16;

class Trainer {
 public:
  Trainer(Context& context, const Network& network, std::span<const Sequence> sequences,
          const TrainOptions& options)
      : context_(context),
        given_(network),
        sequences_(sequences),
        options_(options),
        survey_(network, sequences, options.seed) {
    for (const Sequence& sequence : sequences) slices_ += sequence.rows();
  }

  TrainResult run() {
    const int starts = survey_.has_hidden_start() ? options_.starts : 1;
    std::optional<TrainResult> best;
    for (int attempt = 0; attempt < starts; ++attempt) {
      TrainResult result = climb(survey_.start(context_, options_, attempt), attempt, starts);
      if (!best || result.summary.log_likelihood > best->summary.log_likelihood)
        best = std::move(result);
    }
    return std::move(*best);
  }

 private:
  /// Null unless one small chain holds all hidden nodes.
  [[nodiscard]] std::unique_ptr<online::Chain> chain_of(const Network& network) const {
    // Beyond it, a junction tree gains more from several nodes' structure than it loses.
    constexpr int most_joint_states = 128;
    if (!survey_.needs_inference()) return nullptr;
    const std::vector<int> hidden = survey_.hidden_nodes();
    auto chain = hidden.size() == 1 ? online::Chain::compile(context_.device(), network, hidden)
                                    : online::Chain::compile(context_.device(), network, hidden,
                                                             most_joint_states);
    // A missing leaf must teach nothing, but the chain would count its states.
    const auto is_missing_leaf = [&](int node) {
      return survey_.is_missing(node) && !std::ranges::binary_search(hidden, node);
    };
    if (chain && std::ranges::any_of(chain->nodes(), is_missing_leaf)) return nullptr;
    return chain;
  }

  [[nodiscard]] Statistics expect(const Network& network) const {
    using Sharing = Statistics::Sharing;
    const std::unique_ptr<online::Chain> chain = chain_of(network);
    const std::size_t groups = std::min(sequences_.size(), max_sequence_groups);
    const Sharing sharing = survey_.needs_inference() ? Sharing::by_density : Sharing::scored;
    std::vector<Statistics> parts(groups, Statistics(network, survey_.scales(), sharing));
    context_.for_each(std::ssize(parts), 1, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t group = begin; group < end; ++group) {
        const std::size_t first = group * sequences_.size() / groups;
        const auto share =
            sequences_.subspan(first, (group + 1) * sequences_.size() / groups - first);
        if (chain) {
          parts[group].infer_chain(context_, share, *chain);
        } else if (survey_.needs_inference()) {
          parts[group].infer(context_, share);
        } else {
          parts[group].count(share);
        }
      }
    });
    for (std::size_t group = 1; group < groups; ++group) parts[0].merge(parts[group]);
    return std::move(parts[0]);
  }

  [[nodiscard]] bool is_learned(int index) const {
    return survey_.node_of(index) >= 0 && !given_.all_parameters()[index].fixed;
  }
  [[nodiscard]] int states_of(int index) const {
    return given_.domain(survey_.node_of(index)).size();
  }

  [[nodiscard]] TrainResult climb(Network network, int attempt, int starts) const {
    TrainSummary summary{.slices = slices_, .inferred = survey_.needs_inference()};
    for (;; ++summary.iterations) {
      context_.report("training",
                      (attempt + summary.iterations / (options_.iterations + 1.0)) / starts);
      std::vector<NodeParameters> all = network.all_parameters();
      const Statistics statistics = expect(network);
      const double change = statistics.log_likelihood() - summary.log_likelihood;
      summary.history.push_back(summary.log_likelihood = statistics.log_likelihood());
      const bool converged =
          summary.iterations > 0 &&
          (survey_.is_direct() || !(std::abs(change) > options_.tolerance * slices_));
      if (converged || summary.iterations == options_.iterations) {
        summary.stop_reason = converged ? StopReason::converged : StopReason::out_of_budget;
        summary.notes = notes_on(statistics);
        return {std::move(network), std::move(summary)};
      }
      for (int index = 0; index < std::ssize(all); ++index) {
        if (is_learned(index))
          all[index] = statistics.maximise(index, states_of(index), given_.all_parameters()[index],
                                           options_);
      }
      network = network.with_parameters(std::move(all));
    }
  }

  [[nodiscard]] std::vector<std::string> notes_on(const Statistics& statistics) const {
    constexpr std::size_t most_notes = 10;
    std::vector<std::string> notes;
    for (int index = 0; index < std::ssize(given_.all_parameters()); ++index) {
      if (!is_learned(index)) continue;
      const NodeParameters& given = given_.all_parameters()[index];
      const int node = survey_.node_of(index);
      const std::int64_t rows = given.probabilities.empty()
                                    ? std::ssize(given.densities)
                                    : std::ssize(given.probabilities) / states_of(index);
      std::int64_t unseen = 0;
      for (std::int64_t row = 0; row < rows; ++row)
        unseen += statistics.seen(index, row, states_of(index)) > 0 ? 0 : 1;
      if (unseen == 0) continue;
      if (notes.size() == most_notes) {
        notes.emplace_back("further nodes have rows without data");
        break;
      }
      notes.push_back(
          fmt::format("node {}: the data show nothing of {} of its {} rows{}; those {}",
                      io::quote(given_.name(node)), unseen, rows,
                      index == given_.parameters_index(node) ? "" : " for the first slice",
                      given.untrained ? "are guesses" : "stay as they were"));
    }
    return notes;
  }

  Context& context_;
  const Network& given_;
  std::span<const Sequence> sequences_;
  const TrainOptions& options_;
  training::Survey survey_;
  std::int64_t slices_ = 0;
};

void check_train_options(const TrainOptions& options) {
  const auto require = [](bool holds, std::string_view message) {
    if (!holds) throw InvalidArgument(std::string(message));
  };
  require(options.pseudo_count >= 0 && options.pseudo_count <= 1e15,
          "pseudo_count must be from 0 to 1e15");
  require(options.iterations >= 1, "iterations must be at least 1");
  require(options.tolerance >= 0, "tolerance cannot be negative");
  require(options.starts >= 1, "starts must be at least 1");
  require(options.variance_floor >= 0 && options.variance_floor <= 1,
          "variance_floor must be from 0 to 1");
}

}  // namespace

TrainResult train(Context& context, const Network& network, std::span<const Sequence> sequences,
                  const TrainOptions& options) {
  const Stopwatch stopwatch;
  check_train_options(options);
  training::check_values(network, sequences);
  if (std::ranges::all_of(
          sequences, [](const Sequence& sequence) { return sequence.array().isNaN().all(); })) {
    throw InvalidArgument("there are no values to learn from");
  }
  TrainResult result = Trainer(context, network, sequences, options).run();
  result.summary.seconds = stopwatch.seconds();
  return result;
}

Sequence on_slices(const Network& network, std::span<const double> times, const Sequence& rows,
                   std::int64_t* replaced) {
  constexpr double max_cells = 1 << 28;
  // Without its rates the network has whole slices only.
  std::vector<NodeParameters> tables = network.all_parameters();
  for (NodeParameters& parameters : tables) parameters.rates.clear();
  const SlicedRows joined = slice_rows(network.with_parameters(std::move(tables)), times, rows);
  if (replaced != nullptr) *replaced += joined.replaced;
  if (joined.slices.empty() || !network.dynamic()) return joined.rows;

  std::vector<double> places = {0};
  for (std::size_t row = 1; row < joined.slices.size(); ++row)
    places.push_back(places.back() + joined.slices[row]);
  if ((places.back() + 1 - joined.rows.rows()) * rows.cols() > max_cells) {
    throw InvalidArgument(
        fmt::format("the times span {:.0f} slices of {} s, too many to learn from; split the "
                    "data into sequences at its gaps, or raise step_seconds",
                    places.back() + 1, network.settings().step_seconds));
  }
  Sequence sequence =
      Sequence::Constant(static_cast<Eigen::Index>(places.back()) + 1, joined.rows.cols(),
                         std::numeric_limits<double>::quiet_NaN());
  for (int row = 0; row < joined.rows.rows(); ++row)
    sequence.row(static_cast<Eigen::Index>(places[row])) = joined.rows.row(row);
  return sequence;
}

}  // namespace credent
