#include "credent/intent/train.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <set>

#include "credent/core/error.hpp"
#include "credent/intent/training_tables.hpp"
#include "tools/cli/inputs.hpp"
#include "tools/cli/network_product.hpp"

namespace credent::cli {
namespace {

/// Counts the missing values that inference has to integrate over numerically: those of the
/// continuous parents of gates and of `joint` mixtures.
std::int64_t count_costly_gaps(const Network& network, std::span<const Sequence> sequences) {
  std::set<int> inputs;
  for (int node = 0; node < network.size(); ++node) {
    const NodeParameters& parameters = network.parameters(node);
    const auto is_curved = [](const NodeDensity& density) {
      return density.joint && density.mixture.size() > 1;
    };
    if (parameters.kind != NodeParameters::Kind::gate &&
        std::ranges::none_of(parameters.densities, is_curved)) {
      continue;
    }
    for (const Parent& parent : network.parents(node)) {
      if (!network.discrete(parent.node)) inputs.insert(parent.node);
    }
  }
  const std::vector<int> offsets = value_offsets(network);
  std::int64_t count = 0;
  for (const Sequence& sequence : sequences) {
    for (const int node : inputs) {
      const auto values = sequence.middleCols(offsets[node], network.domain(node).size());
      count += values.array().isNaN().rowwise().any().count();
    }
  }
  return count;
}

class TrainCommand final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.file("NETWORK", network_path_, "A network file, with or without parameters");
    arguments.files("TABLE", table_paths_, "A column for each known node; - is standard input");
    arguments.option("--pseudo-count C", options_.pseudo_count, "Added to each count of a table");
    arguments.option("--iterations N", options_.iterations,
                     "The most passes of EM from each start");
    arguments.option("--tolerance NATS", options_.tolerance,
                     "Stop when a pass gains less per slice");
    arguments.option("--starts N", options_.starts,
                     "Random starts for what the data do not show directly");
    arguments.option("--variance-floor SHARE", options_.variance_floor,
                     "The least variance of a component, as a share of its mixture's");
    declare_format_options(arguments, tables_.format);
    arguments.option("--label COLUMN", tables_.label, "The target's states, if not under its name");
    arguments.option("--sequence COLUMN", tables_.sequence,
                     "Ids that tell people or trials apart [sequence]");
    arguments.option("--time COLUMN", tables_.time, "The time column [time, t or timestamp]");
    declare_time_scale(arguments, tables_.time_scale);
    declare_names(arguments, tables_.names);
  }

  void run(Session& session) override {
    session.protect({network_path_});
    session.protect(table_paths_);
    const NetworkFormat format = network_format_of(session.options().output);
    const Network network = read_network(network_path_);
    if (format != NetworkFormat::yaml) require_tables(network, format);

    tables_.note = [&](const std::string& note) { session.note(note); };
    std::vector<Sequence> sequences;
    for (const std::string& path : table_paths_) {
      InputFile file(path);
      std::ranges::move(read_sequences(session.context(), network, file, tables_),
                        std::back_inserter(sequences));
    }
    if (const std::int64_t gaps = count_costly_gaps(network, sequences); gaps >= 100) {
      session.note(fmt::format(
          "{} missing values are parents of a gate or a joint mixture; each pass integrates over "
          "them numerically, which is slow. To avoid that, leave out \"joint\", or cut the "
          "sequences at the gaps",
          gaps));
    }
    options_.seed = session.options().seed;
    const auto [trained, summary] = train(session.context(), network, sequences, options_);
    for (const std::string& note : summary.notes) session.note(note);

    Report report;
    write_network_text(session, report, format_network(trained, format));
    report.fields["sequences"] = sequences.size();
    report.fields["slices"] = summary.slices;
    report.fields["log_likelihood"] = summary.log_likelihood;
    report.fields["history"] = summary.history;
    report.fields["iterations"] = summary.iterations;
    report.fields["stop_reason"] = to_string(summary.stop_reason);
    report.fields["inferred"] = summary.inferred;
    report.fields["seconds"] = summary.seconds;
    report.text = fmt::format(
        "sequences       {}\nslices          {}\nlog-likelihood  {:.4f}\npasses          {}, {}\n",
        sequences.size(), summary.slices, summary.log_likelihood, summary.iterations,
        to_string(summary.stop_reason));
    session.finish(report);
  }

 private:
  /// Refuses before the work what could not be written after it.
  static void require_tables(const Network& network, NetworkFormat format) {
    if (format == NetworkFormat::graphviz)
      throw InvalidArgument("a drawing holds no parameters; write .yaml or .bif");
    std::vector<NodeParameters> stand_ins = network.all_parameters();
    for (NodeParameters& parameters : stand_ins) parameters.untrained = false;
    static_cast<void>(format_network(network.with_parameters(std::move(stand_ins)), format));
  }

  std::string network_path_;
  std::vector<std::string> table_paths_;
  TrainOptions options_;
  TrainingTableOptions tables_;
};

}  // namespace

std::unique_ptr<Command> train_command() { return std::make_unique<TrainCommand>(); }

}  // namespace credent::cli
