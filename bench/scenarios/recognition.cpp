#include <algorithm>
#include <fstream>
#include <limits>

#include "bench/scenarios/scenarios.hpp"
#include "bench/scenarios/timing.hpp"
#include "credent/intent/kitchen.hpp"
#include "credent/intent/network_batch.hpp"
#include "credent/intent/network_file.hpp"
#include "credent/io/table.hpp"
#include "credent/kernels/context.hpp"

namespace credent::bench {
namespace {

constexpr double unmeasured = std::numeric_limits<double>::quiet_NaN();

Sequence leaf_rows(const Network& network, int count) {
  Sequence rows = sample_sequence(network, count, 1);
  const std::vector<int> offsets = value_offsets(network);
  for (int node = 0; node < network.size(); ++node) {
    if (!network.children(node).empty()) rows.col(offsets[node]).setConstant(unmeasured);
  }
  return rows;
}

/// The measured states of a discrete network's row, by name.
nlohmann::json named_states(const Network& network, const double* row) {
  nlohmann::json states;
  for (int node = 0; node < network.size() && network.discrete(node); ++node) {
    if (!(row[node] >= 0)) continue;
    states[network.name(node)] = network.domain(node).states[static_cast<int>(row[node])];
  }
  return states;
}

Network gaussian_chain(const nlohmann::json& model) {
  std::vector<std::string> states;
  std::vector<NodeDensity> densities;
  const auto d = static_cast<int>(model["means"][0].size());
  for (std::size_t s = 0; s < model["means"].size(); ++s) {
    const std::vector<double> mean = model["means"][s];
    const std::vector<double> variances = model["variances"][s];
    states.push_back(std::to_string(s));
    densities.push_back({{Eigen::VectorXd::Ones(1),
                          Eigen::MatrixXd::Map(mean.data(), 1, d),
                          {Eigen::VectorXd::Map(variances.data(), d).asDiagonal()}}});
  }
  NetworkBuilder builder;
  builder.add_discrete("state", states, {{0, true}}, model["transitions"], model["start"]);
  builder.add_continuous("sensors", d, {{0}}, densities);
  return builder.build();
}

}  // namespace

nlohmann::json time_network_step(const std::vector<std::string>& words) {
  const bool kitchen = words[0].starts_with("kitchen");
  const Network network =
      kitchen ? kitchen_network({.nodes = std::stoi(words[0].substr(7))}) : read_network(words[0]);
  const int people = std::stoi(words[1]);
  Context context({words[2] == "cuda" ? DeviceChoice::cuda : DeviceChoice::cpu, 1});
  const NetworkFilterOptions options{.watch = {network.node(kitchen ? "intention" : "Intention")},
                                     .selection = {.mode = SelectionMode::off}};
  const int slices = std::clamp(200'000 / network.size(), 2, 200);
  const Sequence rows = leaf_rows(network, std::max(slices, people));
  NetworkFilter filter(context, network, options);
  const double seconds = best_seconds([&] {
    for (int t = 0; t < slices; ++t) filter.step(std::span(rows.row(t).data(), rows.cols()));
  });
  NetworkBatch batch(context, network, people, options);
  const Sequence crowd = rows.topRows(people);
  return {{"nodes", network.size()},
          {"seconds", seconds / slices},
          {"batch_seconds", best_seconds([&] { batch.step(crowd); }) / people},
          {"evidence", kitchen ? nlohmann::json() : named_states(network, &rows(slices - 1, 0))},
          {"intention", filter.belief().marginals}};
}

nlohmann::json time_long_sequence(const std::vector<std::string>& paths) {
  Context context({DeviceChoice::cpu, 1});
  const Network network = gaussian_chain(nlohmann::json::parse(std::ifstream(paths[0])));
  const Eigen::MatrixXd values = read_table(context, {paths[1]}).values;
  Sequence rows = Sequence::Constant(values.rows(), 1 + values.cols(), unmeasured);
  rows.rightCols(values.cols()) = values;
  SequenceBeliefs beliefs;
  StatePath path;
  const double seconds =
      best_seconds([&] { beliefs = NetworkSmoother(context, network).smooth(rows); });
  const double path_seconds =
      best_seconds([&] { path = NetworkSmoother(context, network).most_likely(rows); });
  return {{"seconds", seconds},
          {"path_seconds", path_seconds},
          {"log_likelihood", beliefs.log_likelihood},
          {"first_state_share", beliefs.probabilities.col(0).mean()},
          {"path_log_probability", path.log_probability}};
}

}  // namespace credent::bench
