#include "host/filter/equations/lane_program.hpp"

#include <algorithm>
#include <limits>

namespace credent::equations {
namespace {

using kernels::Operand;
using kernels::Space;

/// The expressions in a list, first to last; none if `node` is no list.
std::vector<Node> members_of(const Graph& graph, Node node) {
  std::vector<Node> members;
  for (; node != no_node && graph[node].op == Op::list; node = graph[node].operands[0]) {
    members.insert(members.begin(), graph[node].operands[1]);
  }
  return members;
}

std::vector<Node> inputs_of(const Graph& graph, const Operation& operation) {
  std::vector<Node> inputs = members_of(graph, operation.operands[0]);
  for (const Node operand : operation.operands) {
    if (operand != no_node && graph[operand].op != Op::list) inputs.push_back(operand);
  }
  return inputs;
}

}  // namespace

LaneProgram::LaneProgram(const Graph& graph, std::span<const LaneOutput> outputs,
                         std::span<const LaneTable> tables, int first_constant) {
  std::vector<Node> roots;
  for (const LaneOutput& output : outputs) roots.push_back(output.node);
  std::vector<Step> steps = schedule(graph, roots);
  std::erase_if(steps, [&](const Step& step) {
    return !graph.varies(step.node) || step.operation.op == Op::list ||
           step.operation.op == Op::state;
  });

  // The last step that reads each expression, and each of the old states.
  std::vector<int> last_use(graph.size(), -1);
  std::vector<int> last_state_use(outputs.size(), -1);
  for (int i = 0; i < std::ssize(steps); ++i) {
    for (const Node input : inputs_of(graph, steps[i].operation)) {
      last_use[input] = i;
      if (graph[input].op == Op::state && graph[input].index() < std::ssize(outputs)) {
        last_state_use[graph[input].index()] = i;
      }
    }
  }
  for (const Node root : roots) last_use[root] = std::numeric_limits<int>::max();

  std::vector<Operand> places(graph.size());
  const auto place = [&](Node node) {
    if (node == no_node || graph[node].op == Op::list) return Operand{};
    if (places[node].space == Space::none && graph[node].op == Op::state) {
      places[node] = {Space::states, graph[node].index()};
    } else if (places[node].space == Space::none) {
      places[node] = {Space::constants, first_constant + static_cast<int>(constants_.size())};
      constants_.push_back(node);
    }
    return places[node];
  };
  const auto in_place = [&](const LaneOutput& output) {
    const Operand source = place(output.node);
    return source.space == output.target.space && source.index == output.target.index;
  };

  // A state that becomes another is saved before any is overwritten.
  std::vector<kernels::Instruction> last_copies;
  for (const LaneOutput& output : outputs) {
    if (graph[output.node].op != Op::state || in_place(output)) continue;
    const Operand saved{Space::registers, registers_++};
    instructions_.push_back({Op::copy, saved, place(output.node)});
    last_copies.push_back({Op::copy, output.target, saved});
  }

  std::vector<int> spare;
  for (int i = 0; i < std::ssize(steps); ++i) {
    const auto& [node, operation] = steps[i];
    const auto [a, b, c] = operation.operands;
    kernels::Instruction instruction{operation.op, {}, place(a), place(b), place(c)};
    if (operation.op == Op::normal_draw || operation.op == Op::uniform_draw) {
      instruction.count = operation.index();
    } else if (operation.op < Op::copy) {
      instruction.table = tables[operation.index()].start;
      instruction.count = tables[operation.index()].count;
      instruction.first_argument = static_cast<int>(arguments_.size());
      for (const Node member : members_of(graph, a)) arguments_.push_back(place(member));
      instruction.dimension = static_cast<int>(arguments_.size()) - instruction.first_argument;
    }

    for (const Node input : inputs_of(graph, operation)) {
      if (last_use[input] != i || places[input].space != Space::registers) continue;
      spare.push_back(places[input].index);
      last_use[input] = -1;
    }
    const auto direct = std::ranges::find_if(outputs, [&, own = node](const LaneOutput& output) {
      return output.node == own &&
             (output.target.space != Space::states || last_state_use[output.target.index] <= i);
    });
    if (direct != outputs.end()) {
      places[node] = direct->target;
    } else {
      if (spare.empty()) spare.push_back(registers_++);
      places[node] = {Space::registers, spare.back()};
      spare.pop_back();
    }
    instruction.result = places[node];
    instructions_.push_back(instruction);
  }

  for (const LaneOutput& output : outputs) {
    if (graph[output.node].op == Op::state || in_place(output)) continue;
    instructions_.push_back({Op::copy, output.target, place(output.node)});
  }
  instructions_.insert(instructions_.end(), last_copies.begin(), last_copies.end());
}

}  // namespace credent::equations
