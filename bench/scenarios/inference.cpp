#include <cmath>
#include <fstream>
#include <map>

#include "bench/scenarios/scenarios.hpp"
#include "bench/scenarios/timing.hpp"
#include "credent/intent/inference.hpp"
#include "credent/intent/kitchen.hpp"
#include "credent/intent/network_file.hpp"
#include "credent/intent/sequences.hpp"

namespace credent::bench {

nlohmann::json time_inference(const std::vector<std::string>& paths) {
  const Network network = read_network(paths[0]);
  const auto evidence = nlohmann::json::parse(std::ifstream(paths[1]));
  const auto hard = evidence["hard"].get<std::map<std::string, std::string>>();
  const auto soft = evidence["soft"].get<std::map<std::string, std::vector<double>>>();
  InferenceOptions known = {.evidence = std::vector<int>()};
  for (const auto& entry : hard) known.observed.push_back(network.node(entry.first));
  for (const auto& entry : soft) known.evidence->push_back(network.node(entry.first));

  // From evidence by name to a copy of every marginal.
  std::vector<std::vector<double>> marginals(network.size());
  const auto answer = [&](Inference& inference) {
    inference.forget();
    for (const auto& [name, state] : hard) {
      const int node = network.node(name);
      inference.observe(node, network.state(node, state));
    }
    for (const auto& [name, likelihoods] : soft) inference.weigh(network.node(name), likelihoods);
    inference.run();
    for (int node = 0; node < network.size(); ++node) {
      const std::span<const double> marginal = inference.marginal(node);
      marginals[node].assign(marginal.begin(), marginal.end());
    }
  };
  const auto measure = [&](const InferenceOptions& options) {
    const Stopwatch stopwatch;
    Inference inference(network, options);
    const double compile_seconds = stopwatch.seconds();
    nlohmann::json result = {{"compile_seconds", compile_seconds},
                             {"seconds", best_seconds([&] { answer(inference); })},
                             {"multiplications", inference.size().multiplications},
                             {"bytes", inference.size().bytes}};
    for (int node = 0; node < network.size(); ++node) {
      result["marginals"][std::string(network.name(node))] = marginals[node];
    }
    return result;
  };
  return {{"any", measure({})}, {"known", measure(known)}};
}

nlohmann::json time_forest(const std::vector<std::string>& words) {
  const Network network = kitchen_network({.nodes = std::stoi(words[0]),
                                           .components = std::stoi(words[1]),
                                           .independent_actions = true});
  Sequence row = sample_sequence(network, 1, 1);
  const std::vector<int> offsets = value_offsets(network);
  for (int node = 0; node < network.size(); ++node) {
    if (!network.children(node).empty()) row(0, offsets[node]) = NAN;
  }
  const auto seconds_for = [&](const InferenceOptions& options) {
    Inference inference(network, options);
    return best_seconds([&] {
      inference.collect({row.data(), static_cast<std::size_t>(row.size())});
      inference.distribute();
    });
  };
  return {{"nodes", network.size()},
          {"compile_seconds", best_seconds([&] { const Inference inference(network); })},
          {"target_seconds", seconds_for({.query = std::vector{network.target()}})},
          {"all_seconds", seconds_for({})}};
}

}  // namespace credent::bench
