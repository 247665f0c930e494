#include "host/filter/program.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "credent/core/error.hpp"
#include "host/filter/equations/arithmetic.hpp"

namespace credent::equations {

void check_operations(int count) {
  if (count <= max_nodes) return;
  throw InvalidArgument(fmt::format(
      "the equations, with their noise and derivatives, take over {} operations", max_nodes));
}

bool Operation::operator==(const Operation& other) const {
  return op == other.op && operands == other.operands &&
         std::bit_cast<std::uint64_t>(number) == std::bit_cast<std::uint64_t>(other.number);
}

std::size_t Graph::Hash::operator()(const Operation& operation) const {
  auto hash = std::bit_cast<std::uint64_t>(operation.number) + static_cast<unsigned>(operation.op);
  for (const Node operand : operation.operands) {
    hash = ((hash ^ (hash >> 32)) + static_cast<unsigned>(operand)) * 0x9E3779B97F4A7C15;
  }
  return hash;
}

Graph::Graph() {
  constant(0);
  constant(1);
}

// Adding zero turns −0 into 0.
Node Graph::constant(double value) { return insert({.number = value + 0.0}); }

Node Graph::leaf(Op op, int index) {
  return insert({.op = op, .number = static_cast<double>(index)});
}

Node Graph::insert(const Operation& operation) {
  if (const auto found = positions_.find(operation); found != positions_.end()) {
    return found->second;
  }
  check_operations(size() + 1);
  dependences_.push_back(dependence_of(operation));
  operations_.push_back(operation);
  return positions_[operation] = size() - 1;
}

Dependence Graph::dependence_of(const Operation& operation) const {
  using enum Dependence;
  const auto of = [&](int i) {
    return operation.operands[i] == no_node ? none : dependence(operation.operands[i]);
  };
  const Dependence most = std::max({of(0), of(1), of(2)});
  switch (operation.op) {
    case Op::state:
    case Op::normal_draw:
    case Op::uniform_draw:
      return affine;
    case Op::lookup:
    case Op::log2_terms:
    case Op::pick_term:
      return nonlinear;
    case Op::negate:
    case Op::add:
    case Op::subtract:
      return most;
    case Op::multiply:
      return of(0) == none || of(1) == none ? most : nonlinear;
    case Op::divide:
      return of(1) == none ? most : nonlinear;
    case Op::select:
      return of(0) == none ? most : nonlinear;
    default:
      return most == none ? none : nonlinear;
  }
}

std::optional<double> Graph::constant_of(Node node) const {
  if (operations_[node].op != Op::constant) return std::nullopt;
  return operations_[node].number;
}

Node Graph::apply(Op op, Node a, Node b, Node c) {
  const auto known = [&](Node node) { return node == no_node ? 0.0 : constant_of(node); };
  if (known(a) && known(b) && known(c)) {
    return constant(compute(op, *known(a), *known(b), *known(c)));
  }
  if ((op == Op::add || op == Op::multiply || op == Op::equal) && b < a) std::swap(a, b);
  const Node simpler = simplified(op, a, b, c);
  return simpler != no_node ? simpler : insert({op, {a, b, c}});
}

Node Graph::simplified(Op op, Node a, Node b, Node c) {
  const auto negated = [&](Node node) {
    return operations_[node].op == Op::negate ? operations_[node].operands[0] : no_node;
  };
  switch (op) {
    case Op::negate:
      return negated(a);
    case Op::abs: {
      const Op inner = operations_[a].op;
      return inner == Op::abs || inner == Op::exp || inner == Op::sqrt ? a : no_node;
    }
    case Op::log:
      return operations_[a].op == Op::exp ? operations_[a].operands[0] : no_node;
    case Op::snap:
      return a == zero || b == zero ? a : no_node;
    case Op::add:
      if (a == zero) return b;
      if (negated(b) != no_node) return apply(Op::subtract, a, negated(b));
      return negated(a) != no_node ? apply(Op::subtract, b, negated(a)) : no_node;
    case Op::subtract:
      if (b == zero) return a;
      if (a == b) return zero;
      if (a == zero) return apply(Op::negate, b);
      return negated(b) != no_node ? apply(Op::add, a, negated(b)) : no_node;
    case Op::multiply:
      if (a == zero) return zero;
      if (a == one) return b;
      if (constant_of(a) == -1) return apply(Op::negate, b);
      return constant_of(b) == -1 ? apply(Op::negate, a) : no_node;
    case Op::divide:
      return a == zero || b == one ? a : no_node;
    case Op::pow: {
      const double exponent = constant_of(b).value_or(NAN);
      if (exponent == 0.5) return apply(Op::sqrt, a);
      const bool whole = std::abs(exponent) <= 16 && exponent == std::round(exponent);
      return whole ? power(a, static_cast<int>(exponent)) : no_node;
    }
    case Op::select:
      if (constant_of(a)) return a == zero ? c : b;
      return b == c ? b : no_node;
    default:
      return no_node;
  }
}

Node Graph::power(Node base, int exponent) {
  if (exponent < 0) return apply(Op::divide, one, power(base, -exponent));
  if (exponent == 0) return one;
  const Node root = power(base, exponent / 2);
  return apply(Op::multiply, apply(Op::multiply, root, root), exponent % 2 == 1 ? base : one);
}

std::vector<Node> Graph::reachable(std::span<const Node> roots) const {
  std::vector<bool> seen(size());
  std::vector<Node> nodes;
  const auto visit = [&](Node node) {
    if (node == no_node || seen[node]) return;
    seen[node] = true;
    nodes.push_back(node);
  };
  for (const Node root : roots) visit(root);
  for (std::size_t next = 0; next < nodes.size();) {
    for (const Node operand : operations_[nodes[next++]].operands) visit(operand);
  }
  std::sort(nodes.begin(), nodes.end());
  return nodes;
}

std::vector<int> Graph::leaves(Op op, std::span<const Node> roots) const {
  std::vector<int> indices;
  for (const Node node : reachable(roots)) {
    if (operations_[node].op == op) indices.push_back(operations_[node].index());
  }
  std::sort(indices.begin(), indices.end());
  return indices;
}

std::vector<Node> Graph::import(const Graph& other, std::span<const Node> nodes, int first_state) {
  std::vector<Node> here(other.size());
  for (const Node node : other.reachable(nodes)) {
    Operation operation = other[node];
    for (Node& operand : operation.operands) operand = operand == no_node ? no_node : here[operand];
    if (operation.op == Op::value && operation.index() >= first_state) {
      operation.op = Op::state;
      operation.number -= first_state;
    }
    here[node] = insert(operation);
  }
  std::vector<Node> imported;
  imported.reserve(nodes.size());
  for (const Node node : nodes) imported.push_back(here[node]);
  return imported;
}

std::vector<Step> schedule(const Graph& graph, std::span<const Node> roots) {
  const std::vector<Node> nodes = graph.reachable(roots);
  std::vector<int> uses(graph.size());
  for (const Node root : roots) ++uses[root];
  for (const Node node : nodes) {
    for (const Node operand : graph[node].operands) {
      if (operand != no_node) ++uses[operand];
    }
  }

  std::vector<Step> steps;
  for (const Node node : nodes) {
    Operation operation = graph[node];
    const auto fuse = [&](int side, Op fused) {
      const Node product = operation.operands[side];
      if (graph[product].op != Op::multiply || uses[product] != 1 ||
          graph.varies(product) != graph.varies(node)) {
        return false;
      }
      uses[product] = 0;
      const auto factors = graph[product].operands;
      operation = {fused, {factors[0], factors[1], operation.operands[1 - side]}};
      return true;
    };
    if (operation.op == Op::add) {
      if (!fuse(1, Op::multiply_add)) fuse(0, Op::multiply_add);
    } else if (operation.op == Op::subtract) {
      if (!fuse(1, Op::subtract_product)) fuse(0, Op::multiply_subtract);
    }
    steps.push_back({node, operation});
  }
  std::erase_if(steps, [&](const Step& step) { return uses[step.node] == 0; });
  return steps;
}

}  // namespace credent::equations
