#pragma once

// Formulas that add to a graph, written with operators.

#include <span>
#include <vector>

#include "host/filter/program.hpp"

namespace credent::equations {

struct Expression {
  Graph* graph = nullptr;
  Node node = no_node;

  /// Another expression of the same graph.
  [[nodiscard]] Expression at(Node other) const { return {graph, other}; }
  [[nodiscard]] Expression constant(double value) const { return at(graph->constant(value)); }
};

inline Expression apply(Op op, Expression a, Expression b = {}, Expression c = {}) {
  return a.at(a.graph->apply(op, a.node, b.node, c.node));
}

inline Expression operator-(Expression a) { return apply(Op::negate, a); }

#define CREDENT_OPERATOR(symbol, op)                                                           \
  inline Expression operator symbol(Expression a, Expression b) { return apply(op, a, b); }    \
  inline Expression operator symbol(Expression a, double b) { return a symbol a.constant(b); } \
  inline Expression operator symbol(double a, Expression b) { return b.constant(a) symbol b; }
CREDENT_OPERATOR(+, Op::add)
CREDENT_OPERATOR(-, Op::subtract)
CREDENT_OPERATOR(*, Op::multiply)
CREDENT_OPERATOR(/, Op::divide)
CREDENT_OPERATOR(<, Op::less)
#undef CREDENT_OPERATOR

inline Expression select(Expression condition, Expression then, Expression otherwise) {
  return apply(Op::select, condition, then, otherwise);
}

/// The derivatives of `roots` by the first `states` states, as a matrix by columns. At a kink they
/// are those of one side, and the length of a zero vector has none but 0.
[[nodiscard]] std::vector<Node> jacobian(Graph& graph, std::span<const Node> roots, int states);

/// GGᵀ for a matrix G of `size` rows; both by columns.
[[nodiscard]] std::vector<Node> outer_square(Graph& graph, std::span<const Node> factor, int size);

/// The lower Cholesky factor of a positive semi-definite matrix, of which it reads the lower
/// triangle; both by columns. A negative pivot gives NaN.
[[nodiscard]] std::vector<Node> cholesky(Graph& graph, std::span<const Node> matrix, int size);

}  // namespace credent::equations
