#include "credent/intent/network_filter.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "credent/core/error.hpp"
#include "host/intent/online/slice_engine.hpp"
#include "host/intent/select/selecting_step.hpp"

namespace credent {

std::vector<int> watched_nodes(const Network& network, const NetworkFilterOptions& options) {
  std::set<int> seen;
  for (const int node : options.watch) {
    if (node < 0 || node >= network.size()) {
      throw InvalidArgument(fmt::format("there is no node {} to watch", node));
    }
    if (seen.insert(node).second) continue;
    throw InvalidArgument(fmt::format("node \"{}\" is watched twice", network.name(node)));
  }
  if (!options.watch.empty()) return options.watch;
  if (network.target() >= 0) return {network.target()};
  std::vector<int> carried = online::discrete_among(network, network.carried());
  if (!carried.empty()) return carried;
  throw InvalidArgument("the network has no target, so name the nodes to watch");
}

int row_width(const Network& network) { return online::RowCells(network).classifiers.back(); }

struct NetworkFilter::State {
  State(Context& context, const Network& network, const NetworkFilterOptions& options)
      : engine(context, network, options, online::SliceEngine::Purpose::beliefs),
        step(context, engine, options) {}

  online::SliceEngine engine;
  SelectingStep step;
  NetworkBelief belief = engine.start();
  NetworkBelief next = engine.start();
  NetworkBelief predicted = engine.start();
};

NetworkFilter::NetworkFilter(Context& context, const Network& network,
                             const NetworkFilterOptions& options)
    : state_(std::make_unique<State>(context, network, options)) {}
NetworkFilter::NetworkFilter(NetworkFilter&&) noexcept = default;
NetworkFilter& NetworkFilter::operator=(NetworkFilter&&) noexcept = default;
NetworkFilter::~NetworkFilter() = default;

const Network& NetworkFilter::network() const { return state_->engine.network(); }
const std::vector<int>& NetworkFilter::watched() const { return state_->engine.watched(); }
bool NetworkFilter::continuous_time() const { return state_->engine.timeless(); }
const SelectionPlan& NetworkFilter::selection() const { return state_->step.plan(); }
const NetworkBelief& NetworkFilter::belief() const { return state_->belief; }

double NetworkFilter::step(std::span<const double> row, double slices) {
  return step(state_->belief, row, slices, state_->belief);
}

double NetworkFilter::step(const NetworkBelief& before, std::span<const double> row, double slices,
                           NetworkBelief& after) {
  const double log_likelihood = state_->step(before, row, slices, state_->next);
  std::swap(after, state_->next);
  return log_likelihood;
}

std::span<const double> NetworkFilter::probabilities(int node) const {
  if (belief().steps == 0) throw InvalidArgument("there is no belief before the first row");
  return probabilities(belief(), node);
}

std::span<const double> NetworkFilter::probabilities(const NetworkBelief& belief, int node) const {
  std::size_t first = 0;
  for (const int own : watched()) {
    const std::size_t size = network().domain(own).states.size();
    if (own == node && size > 0 && first + size <= belief.marginals.size()) {
      return std::span(belief.marginals).subspan(first, size);
    }
    first += size;
  }
  throw InvalidArgument(fmt::format("node {} is not a discrete one that is watched", node));
}

const NetworkBelief& NetworkFilter::predict(double slices) {
  if (belief().steps > 0 && slices == 0) return state_->predicted = belief();
  if (belief().steps > 0) {
    step(belief(), {}, slices, state_->predicted);
  } else {
    step(belief(), {}, 1, state_->predicted);
    if (slices != 1) step(state_->predicted, {}, slices - 1, state_->predicted);
  }
  return state_->predicted;
}

void NetworkFilter::restart() { state_->belief = state_->engine.start(); }

Eigen::MatrixXd NetworkFilter::transition_matrix() {
  Eigen::MatrixXd matrix;
  state_->engine.write_transitions(matrix);
  return matrix;
}

}  // namespace credent
