#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "credent/core/error.hpp"
#include "credent/intent/network_file.hpp"
#include "credent/intent/sequences.hpp"
#include "credent/mixture/model.hpp"
#include "tools/cli/evidence_arguments.hpp"
#include "tools/cli/session.hpp"
#include "tools/cli/terminal.hpp"

namespace credent::cli {
namespace {

using Lines = std::vector<std::vector<std::string>>;

/// Appends a field without the search for its name, which would take quadratic time.
void append_field(Json& object, std::string_view name, Json value) {
  object.get_ref<Json::object_t&>().emplace_back(std::string(name), std::move(value));
}

class Infer final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.file("NETWORK", network_path_, "A network: YAML, BIF, XMLBIF or Hugin .net");
    arguments.files("EVIDENCE", words_, "NODE=STATE, NODE=NUMBER,... or NODE~LIKELIHOOD,...",
                    false);
    arguments.option("--evidence FILE", evidence_path_, "More of it, as JSON with hard and soft");
    arguments.option("--query A,B", queries_, "The nodes to report [all that are not observed]");
    arguments.option("--slices N", slices_, "Unroll over time, to nodes NAME@0, NAME@1, ...");
    arguments.option("--components K", options_.components,
                     "Gaussians that a message may have before it is reduced");
    arguments.option("--repeat N", repeat_, "Answer this many times, to measure the time of one");
    arguments.option("--memory-limit SIZE", memory_limit_,
                     "Refuse a network whose tables need more [what is available]");
  }

  void run(Session& session) override {
    session.protect({network_path_, evidence_path_});
    if (network_path_ == "-" && evidence_path_ == "-") {
      throw InvalidArgument("standard input can be only one of the network and the evidence");
    }
    if (repeat_ < 1) throw InvalidArgument("--repeat must be at least 1");
    Network network = read_network(network_path_);
    if (slices_) {
      network = unroll(network, *slices_);
    } else if (network.dynamic()) {
      session.note("this is the first slice; --slices N gives more, and recognize follows data");
    }
    Findings findings(network);
    if (!evidence_path_.empty()) findings.add_file(evidence_path_);
    for (const std::string& word : words_) findings.add_word(word);
    findings.declare(options_);
    options_.query = queried_nodes(network, findings);
    if (memory_limit_) options_.memory_limit = memory_limit_->bytes;

    const Stopwatch stopwatch;
    Inference inference(network, options_);
    const double compile_seconds = stopwatch.seconds();
    InferenceSummary summary;
    for (int query = 0; query < repeat_; ++query) {
      session.context().poll();
      inference.forget();
      findings.enter(inference);
      summary = inference.run();
    }
    const double seconds = (stopwatch.seconds() - compile_seconds) / repeat_;
    if (summary.reductions > 0) {
      session.note(fmt::format("approximate: {} reduced to {}; raise --components to compare",
                               count_of(summary.reductions, "message"),
                               count_of(options_.components, "component")));
    }
    if (summary.integrated) {
      session.note(
          "a gate or a conditional mixture has a hidden input, so its messages are from "
          "quadrature, and densities keep only each component's mean and covariance");
    }
    Report report = {{{"ln_evidence", summary.log_evidence},
                      {"exact", summary.reductions == 0 && !summary.integrated},
                      {"reductions", summary.reductions},
                      {"integrated", summary.integrated},
                      {"nodes", network.size()},
                      {"largest_clique", inference.size().largest_clique},
                      {"bytes", inference.size().bytes},
                      {"compile_seconds", compile_seconds},
                      {"seconds_per_query", seconds}},
                     fmt::format("log evidence  {:.9g}\n", summary.log_evidence)};
    if (repeat_ > 1) report.text += fmt::format("one query     {:.3g} s\n", seconds);
    report_states(inference, report);
    report_densities(inference, findings, report);
    session.finish(report);
  }

 private:
  [[nodiscard]] std::vector<int> queried_nodes(const Network& network,
                                               const Findings& findings) const {
    std::vector<int> nodes;
    std::unordered_set<int> seen;
    for (const std::string& name : queries_) {
      const int node = network.node(name);
      if (!network.discrete(node) && findings.settles(node)) {
        throw InvalidArgument(fmt::format("node \"{}\" is observed, and has no density", name));
      }
      if (seen.insert(node).second) nodes.push_back(node);
    }
    for (int node = 0; node < network.size() && queries_.empty(); ++node) {
      if (!findings.settles(node)) nodes.push_back(node);
    }
    return nodes;
  }

  void report_states(const Inference& inference, Report& report) const {
    const Network& network = inference.network();
    Json states = Json::object();
    Json marginals = Json::object();
    Lines lines = {{"node", "state", "probability"}};
    for (const int node : *options_.query) {
      if (!network.discrete(node)) continue;
      const std::span<const double> marginal = inference.marginal(node);
      const std::vector<std::string>& names = network.domain(node).states;
      append_field(states, network.name(node), names);
      append_field(marginals, network.name(node), std::vector(marginal.begin(), marginal.end()));
      for (std::size_t s = 0; s < names.size(); ++s) {
        lines.push_back({s == 0 ? printable(network.name(node)) : "", printable(names[s]),
                         fmt::format("{:.6g}", marginal[s])});
      }
    }
    report.fields["states"] = std::move(states);
    report.fields["marginals"] = std::move(marginals);
    if (lines.size() > 1) report.text += '\n' + align("<<<", lines);
  }

  void report_densities(const Inference& inference, const Findings& findings,
                        Report& report) const {
    const Network& network = inference.network();
    Json densities = Json::object();
    Lines lines = {{"number", "mean", "deviation", "components"}};
    for (const int node : *options_.query) {
      if (network.discrete(node)) continue;
      const Model model = {findings.hidden_columns(node), {}, inference.density(node)};
      const Eigen::VectorXd mean = model.mixture.mean();
      const Eigen::VectorXd deviation = model.mixture.covariance().diagonal().cwiseSqrt();
      append_field(densities, network.name(node),
                   {{"mean", std::vector(mean.begin(), mean.end())},
                    {"deviation", std::vector(deviation.begin(), deviation.end())},
                    {"model", Json::parse(format_model(model))}});
      for (int i = 0; i < mean.size(); ++i) {
        lines.push_back({printable(model.columns[i]), fmt::format("{:.6g}", mean[i]),
                         fmt::format("{:.6g}", deviation[i]),
                         std::to_string(model.mixture.size())});
      }
    }
    report.fields["densities"] = std::move(densities);
    if (lines.size() > 1) report.text += '\n' + align("<>>>", lines);
  }

  std::string network_path_;
  std::vector<std::string> words_;
  std::string evidence_path_;
  std::vector<std::string> queries_;
  std::optional<int> slices_;
  int repeat_ = 1;
  std::optional<ByteCount> memory_limit_;
  InferenceOptions options_;
};

}  // namespace

std::unique_ptr<Command> infer_command() { return std::make_unique<Infer>(); }

}  // namespace credent::cli
