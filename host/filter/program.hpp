#pragma once

// Equations as a graph of operations, from which every evaluator is compiled.

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "kernels/args/operations.hpp"

namespace credent::equations {

using kernels::Op;

/// An expression: a position in a graph, after those of its operands.
using Node = std::int32_t;
inline constexpr Node no_node = -1;

inline constexpr int max_nodes = 1'000'000;
/// Throws InvalidArgument beyond `max_nodes`.
void check_operations(int count);

/// How an expression depends on the state and on random draws.
enum class Dependence : std::uint8_t { none, affine, nonlinear };

struct Operation {
  Op op = Op::constant;
  std::array<Node, 3> operands{no_node, no_node, no_node};
  /// The value of a constant; otherwise which state, value, draw or table is meant.
  double number = 0;

  [[nodiscard]] int index() const { return static_cast<int>(number); }
  bool operator==(const Operation& other) const;
};

/// Holds each distinct expression once, with constants folded and zeros and ones dropped. Throws
/// InvalidArgument beyond `max_nodes`.
class Graph {
 public:
  static constexpr Node zero = 0;
  static constexpr Node one = 1;

  Graph();

  Node constant(double value);
  Node leaf(Op op, int index);
  Node apply(Op op, Node a, Node b = no_node, Node c = no_node);
  /// Adds `operation` as it stands.
  Node insert(const Operation& operation);
  /// Copies `nodes` from `other`, and returns their positions here. The values from `first_state`
  /// on become states 0, 1, ...
  std::vector<Node> import(const Graph& other, std::span<const Node> nodes,
                           int first_state = max_nodes);

  [[nodiscard]] int size() const { return static_cast<int>(operations_.size()); }
  [[nodiscard]] Operation operator[](Node node) const { return operations_[node]; }
  [[nodiscard]] std::optional<double> constant_of(Node node) const;
  [[nodiscard]] Dependence dependence(Node node) const { return dependences_[node]; }
  [[nodiscard]] bool varies(Node node) const { return dependence(node) != Dependence::none; }
  /// `roots` and all that they are computed from, ascending.
  [[nodiscard]] std::vector<Node> reachable(std::span<const Node> roots) const;
  /// The indices of the leaves of one kind that `roots` read, ascending.
  [[nodiscard]] std::vector<int> leaves(Op op, std::span<const Node> roots) const;

 private:
  struct Hash {
    std::size_t operator()(const Operation& operation) const;
  };

  Node simplified(Op op, Node a, Node b, Node c);
  Node power(Node base, int exponent);
  [[nodiscard]] Dependence dependence_of(const Operation& operation) const;

  std::vector<Operation> operations_;
  std::vector<Dependence> dependences_;
  std::unordered_map<Operation, Node, Hash> positions_;
};

/// One instruction of a program: `operation` gives `node`.
struct Step {
  Node node;
  Operation operation;
};

/// The steps that compute `roots`, leaves included, with each product that is used once fused into
/// its sum. A product that does not vary stays out of a sum that does, so that it can be hoisted.
[[nodiscard]] std::vector<Step> schedule(const Graph& graph, std::span<const Node> roots);

}  // namespace credent::equations
