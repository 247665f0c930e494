// The commands `network` and `kitchen`, which give a network as a file or as data drawn from it.

#include <algorithm>
#include <optional>

#include "credent/core/error.hpp"
#include "credent/intent/kitchen.hpp"
#include "credent/intent/sequences.hpp"
#include "tools/cli/network_product.hpp"
#include "tools/cli/table_product.hpp"

namespace credent::cli {
namespace {

/// The options for drawing sequences, and the table that they ask for.
class NetworkSimulation {
 public:
  void declare(Arguments& arguments) {
    arguments.section("Simulation");
    arguments.option("-n,--steps STEPS", steps_, "Draw this many slices and write them as CSV");
    arguments.option("--sequences COUNT", sequences_, "How many sequences of that length");
    arguments.flag("--all-nodes", all_nodes_,
                   "Write every node, not only the target and the leaves");
  }

  [[nodiscard]] bool wanted() const { return steps_ || sequences_ != 1 || all_nodes_; }

  void run(Session& session, Report& report, const Network& network) const {
    if (steps_.value_or(0) < 1 || sequences_ < 1) {
      throw InvalidArgument(
          "say how many slices to draw with -n STEPS; it and --sequences count from 1 up");
    }
    const Layout layout = layout_of(network);
    NetworkSampler sampler(network, session.options().seed);
    TableProduct table(session, report, layout.columns, layout.labels);
    // Dividing gives 0.3 for three steps of 0.1, as multiplying does not.
    const double rate = 1 / network.settings().step_seconds;
    for (int sequence = 0; sequence < sequences_; ++sequence, sampler.restart()) {
      for (std::int64_t step = 0; step < *steps_;) {
        session.context().report("simulating",
                                 (sequence + static_cast<double>(step) / *steps_) / sequences_);
        Eigen::MatrixXd piece(std::min(table.piece_rows(), *steps_ - step), layout.columns.size());
        for (int row = 0; row < piece.rows(); ++row, ++step) {
          const std::span<const double> values = sampler.next();
          int column = 0;
          if (sequences_ > 1) piece(row, column++) = sequence + 1;
          if (layout.timed) piece(row, column++) = static_cast<double>(step) / rate;
          for (const int cell : layout.cells) piece(row, column++) = values[cell];
        }
        table.append(piece);
      }
    }
    report.fields["steps"] = table.rows();
    report.fields["synthetic"] = true;
  }

 private:
  struct Layout {
    std::vector<std::string> columns;
    std::vector<std::vector<std::string>> labels;
    bool timed = false;
    /// In a row of the sampler, for the columns after those of the sequence and the time.
    std::vector<int> cells;
  };

  [[nodiscard]] Layout layout_of(const Network& network) const {
    Layout layout{.timed = network.settings().step_seconds > 0};
    if (sequences_ > 1) layout.columns.emplace_back("sequence");
    if (layout.timed) layout.columns.emplace_back("time");
    const std::vector<std::string> leading = layout.columns;
    layout.labels.resize(leading.size());
    const std::vector<int> offsets = value_offsets(network);
    for (int node = 0; node < network.size(); ++node) {
      const bool shown = all_nodes_ || network.target() < 0 || node == network.target() ||
                         network.children(node).empty();
      for (int cell = offsets[node];
           const std::string& column : shown ? network.columns(node) : std::vector<std::string>()) {
        if (std::ranges::count(leading, column) > 0) {
          throw InvalidArgument("the table's own column \"" + column +
                                "\" clashes with a node; rename that");
        }
        layout.columns.push_back(column);
        layout.labels.push_back(network.domain(node).states);
        layout.cells.push_back(cell++);
      }
    }
    return layout;
  }

  std::optional<std::int64_t> steps_;
  int sequences_ = 1;
  bool all_nodes_ = false;
};

class NetworkCommand final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.file("NETWORK", path_, "A network in YAML, BIF, XMLBIF or Hugin's format");
    arguments.choice("--to", format_,
                     {{"yaml", NetworkFormat::yaml},
                      {"bif", NetworkFormat::bif},
                      {"dot", NetworkFormat::graphviz}},
                     "The format to write [by -o's ending, or yaml]");
    arguments.option("--unroll SLICES", slices_, "Make one static network of this many slices");
    simulation_.declare(arguments);
  }

  void run(Session& session) override {
    session.protect({path_});
    Network network = read_network(path_);
    if (slices_) network = unroll(network, *slices_);
    Report report;
    report.fields["nodes"] = network.size();
    if (simulation_.wanted()) {
      if (format_) throw InvalidArgument("-n writes CSV, so leave out --to");
      simulation_.run(session, report, network);
    } else {
      write_network_text(
          session, report,
          format_network(network,
                         format_ ? *format_ : network_format_of(session.options().output)));
    }
    session.finish(report);
  }

 private:
  std::string path_;
  std::optional<NetworkFormat> format_;
  std::optional<int> slices_;
  NetworkSimulation simulation_;
};

class KitchenCommand final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.option("--nodes COUNT", options_.nodes, "The size of the network");
    arguments.option("--intentions COUNT", options_.intentions, "How many intentions");
    arguments.option("--situations COUNT", options_.situations, "How many situations");
    arguments.option("--components COUNT", options_.components, "Gaussians in each sensor density");
    arguments.flag("--unstructured", options_.unstructured, "Let intentions ignore the situation");
    arguments.flag("--independent-actions", options_.independent_actions,
                   "Let any actions happen at once, in place of listed combinations");
    simulation_.declare(arguments);
  }

  void run(Session& session) override {
    Report report;
    if (simulation_.wanted()) {
      simulation_.run(session, report, kitchen_network(options_));
    } else if (const auto format = network_format_of(session.options().output);
               format == NetworkFormat::yaml) {
      write_network_text(session, report, kitchen_file(options_));
    } else {
      write_network_text(session, report, format_network(kitchen_network(options_), format));
    }
    report.fields["synthetic"] = true;
    session.finish(report);
  }

 private:
  KitchenOptions options_;
  NetworkSimulation simulation_;
};

}  // namespace

void write_network_text(Session& session, Report& report, const std::string& text) {
  if (session.embeds_product()) {
    report.fields["network"] = text;
  } else {
    session.product().write(text);
  }
}

std::unique_ptr<Command> network_command() { return std::make_unique<NetworkCommand>(); }
std::unique_ptr<Command> kitchen_command() { return std::make_unique<KitchenCommand>(); }

}  // namespace credent::cli
