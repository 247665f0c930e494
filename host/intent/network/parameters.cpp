// Checks parameters against the nodes that use them.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "host/intent/network/family.hpp"
#include "host/intent/network/graph.hpp"
#include "host/intent/network/rates.hpp"

namespace credent {
namespace {

/// Admits rows rounded to two digits, such as six times 0.17.
constexpr double row_tolerance = 0.0201;

class ParameterCheck {
 public:
  using Kind = NodeParameters::Kind;

  ParameterCheck(const NetworkGraph& graph, int node, bool initial, NodeParameters& parameters)
      : graph_(graph),
        node_(node),
        initial_(initial),
        parameters_(parameters),
        shape_(node, graph.parents[node], initial,
               [&](int member) -> const Domain& { return graph.domain(member); }),
        size_(shape_.own->size()),
        rows_(parameters.kind == Kind::action ? 2 : shape_.rows) {}

  /// Nodes that agree in this get the same answer from `check_numbers`.
  [[nodiscard]] std::array<std::int64_t, 3> sizes() const { return {rows_, size_, shape_.inputs}; }

  void check_kind() const {
    const std::span<const Parent> parents = graph_.parents[node_];
    if (parameters_.kind == Kind::action) {
      if (shape_.kind() != Kind::table || shape_.given.size() != 1) {
        fail("an action has states, and one parent with states");
      }
      for (const int state : graph_.active_in[node_]) {
        if (state < 0 || state >= shape_.rows) fail("it is active in a state its parent lacks");
      }
    } else if (parameters_.kind != shape_.kind()) {
      fail(shape_.kind() == Kind::density ? "a continuous node needs densities"
           : shape_.kind() == Kind::gate
               ? "a node with states and continuous parents needs a gate"
               : "a node with states and no continuous parent needs a table");
    } else if (!initial_ && !graph_.active_in[node_].empty()) {
      fail("only an action is active in states of its parent");
    }
    if (!parameters_.rates.empty() && (initial_ || parameters_.kind != Kind::table ||
                                       parents.size() != 1 || parents[0] != Parent{node_, true})) {
      fail("rates need the node itself, in the previous slice, as the only parent");
    }
  }

  void check_numbers(double step_seconds) {
    if (!parameters_.rates.empty()) apply_rates(step_seconds);
    const bool continuous = parameters_.kind == Kind::density;
    const std::int64_t cells = continuous ? 0 : rows_ * size_;
    const std::int64_t densities = continuous ? rows_ : parameters_.kind == Kind::gate ? cells : 0;
    require_count(parameters_.probabilities.size(), cells, "probabilities");
    require_count(parameters_.densities.size(), densities, "densities");
    for (std::int64_t row = 0; row * size_ < cells; ++row) rescale(row);
    for (NodeDensity& density : parameters_.densities) check_density(density);
  }

 private:
  [[noreturn]] void fail(std::string_view message) const {
    graph_.fail(node_, fmt::format("{}{}", initial_ ? "in the first slice, " : "", message));
  }

  void require_count(std::size_t count, std::int64_t wanted, std::string_view what) const {
    if (wanted > max_table_size)
      fail(fmt::format("it needs more than {} {}", max_table_size, what));
    if (static_cast<std::int64_t>(count) != wanted) {
      fail(fmt::format("it has {} {}, but its states and parents need {}", count, what, wanted));
    }
  }

  [[nodiscard]] std::string row_name(std::int64_t row) const {
    if (parameters_.kind == Kind::action) return row == 0 ? "the inactive row" : "the active row";
    return shape_.given.empty() ? "its row" : "the row for " + shape_.describe(row);
  }

  void rescale(std::int64_t row) {
    const std::span cells(parameters_.probabilities.data() + row * size_, size_);
    for (const double cell : cells) {
      if (!(cell >= 0))
        fail(fmt::format("{} holds {}, which is no probability", row_name(row), cell));
    }
    const double sum = std::accumulate(cells.begin(), cells.end(), 0.0);
    if (!(std::abs(sum - 1) <= row_tolerance)) {
      fail(fmt::format("{} sums to {:.6g}, not to 1", row_name(row), sum));
    }
    // Leaves alone what is only rounding, so that saving and reading change nothing.
    if (std::abs(sum - 1) <= size_ * 0x1p-52) return;
    for (double& cell : cells) cell /= sum;
  }

  void apply_rates(double step_seconds) {
    if (step_seconds == 0) fail("rates need the network's step_seconds");
    require_count(parameters_.rates.size(), rows_ * size_, "rates");
    for (int row = 0; row < size_; ++row) {
      const std::span rates(parameters_.rates.data() + std::int64_t{row} * size_, size_);
      const double given = std::exchange(rates[row], 0);
      const double leaving = std::accumulate(rates.begin(), rates.end(), 0.0);
      if (!std::isfinite(leaving * step_seconds) || *std::ranges::min_element(rates) < 0) {
        fail(fmt::format("{} has a rate that is negative or not finite", row_name(row)));
      }
      if (!(std::abs(given + leaving) <= row_tolerance * leaving)) {
        fail(fmt::format("{} has rates that sum to {:.6g}, not to 0", row_name(row),
                         given + leaving));
      }
      rates[row] = -leaving;
    }
    parameters_.probabilities = transitions_after(parameters_.rates, size_, step_seconds);
  }

  void check_density(NodeDensity& density) const {
    const bool gate = parameters_.kind == Kind::gate;
    const int inputs = gate ? 0 : shape_.inputs;
    if (inputs == 0) density.joint = false;
    const int dimension = gate ? shape_.inputs : density.joint ? inputs + size_ : size_;
    if (density.mixture.dimension() != dimension) {
      fail(fmt::format("a density is over {} numbers, not {}", density.mixture.dimension(),
                       dimension));
    }
    if (inputs == 0 || density.joint) {
      if (density.gain.size() > 0) fail("a density has a gain, but nothing to apply it to");
    } else if (density.gain.rows() != size_ || density.gain.cols() != inputs ||
               !density.gain.allFinite()) {
      fail(fmt::format("a density needs a gain of {} x {} finite numbers", size_, inputs));
    }
  }

  const NetworkGraph& graph_;
  int node_;
  bool initial_;
  NodeParameters& parameters_;
  FamilyShape shape_;
  int size_;
  std::int64_t rows_;
};

}  // namespace

void fit_parameters(const NetworkGraph& graph, double step_seconds,
                    std::vector<NodeParameters>& all) {
  std::vector<std::array<std::int64_t, 3>> checked(all.size());
  const auto check = [&](int node, bool initial, int index) {
    if (index < 0 || index >= std::ssize(all)) {
      graph.fail(node,
                 initial ? "it needs parameters for the first slice" : "it has no parameters");
    }
    ParameterCheck use(graph, node, initial, all[index]);
    use.check_kind();
    if (std::exchange(checked[index], use.sizes()) != use.sizes()) use.check_numbers(step_seconds);
  };
  for (int node = 0; node < graph.size(); ++node) {
    check(node, false, graph.parameters_of[node]);
    if (std::ranges::any_of(graph.parents[node], &Parent::previous)) {
      check(node, true, graph.initial_of[node]);
    } else if (graph.initial_of[node] != graph.parameters_of[node]) {
      graph.fail(
          node,
          "without a parent in the previous slice, the first slice needs no parameters of its own");
    }
  }
}

}  // namespace credent
