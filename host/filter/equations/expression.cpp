#include "host/filter/equations/expression.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace credent::equations {
namespace {

/// The derivative of y = op(a) by a.
Expression slope_of(Op op, Expression a, Expression y) {
  switch (op) {
    case Op::abs:
      return select(a < a.constant(0), a.constant(-1), a.constant(1));
    case Op::wrap:
      return a.constant(1);
    case Op::sqrt:
      // Finite at 0, where the derivative of a sum of squares is 0 too.
      return 0.5 / apply(Op::max, y.constant(1e-150), y);
    case Op::exp:
      return y;
    case Op::log:
      return 1 / a;
    case Op::sin:
      return apply(Op::cos, a);
    case Op::cos:
      return -apply(Op::sin, a);
    case Op::tan:
      return 1 + y * y;
    case Op::asin:
      return 1 / apply(Op::sqrt, 1 - a * a);
    case Op::acos:
      return -1 / apply(Op::sqrt, 1 - a * a);
    case Op::atan:
      return 1 / (1 + a * a);
    case Op::sinh:
      return apply(Op::cosh, a);
    case Op::cosh:
      return apply(Op::sinh, a);
    case Op::tanh:
      return 1 - y * y;
    case Op::erf:
      return 2 * std::numbers::inv_sqrtpi * apply(Op::exp, -(a * a));
    default:
      return a.constant(0);
  }
}

/// The derivative of `y`, from those of its operands in `changes`.
Expression change_of(Expression y, const std::vector<Node>& changes) {
  const Operation operation = (*y.graph)[y.node];
  const auto operand = [&](int i) { return y.at(operation.operands[i]); };
  const auto change = [&](int i) {
    return y.at(operation.operands[i] == no_node ? Graph::zero : changes[operation.operands[i]]);
  };
  const Expression a = operand(0);
  const Expression b = operand(1);
  const Expression da = change(0);
  const Expression db = change(1);
  if (std::max({da.node, db.node, change(2).node}) == Graph::zero) return da;
  switch (operation.op) {
    case Op::negate:
      return -da;
    case Op::add:
      return da + db;
    case Op::subtract:
      return da - db;
    case Op::multiply:
      return da * b + a * db;
    case Op::divide:
      return (da - y * db) / b;
    case Op::atan2:
      return (b * da - a * db) / apply(Op::max, y.constant(1e-300), a * a + b * b);
    case Op::pow:
      return b * apply(Op::pow, a, b - 1) * da + y * apply(Op::log, a) * db;
    case Op::min:
      return select(a < b, da, db);
    case Op::max:
      return select(b < a, da, db);
    case Op::select:
      return select(a, db, change(2));
    default:
      return slope_of(operation.op, a, y) * da;
  }
}

}  // namespace

std::vector<Node> jacobian(Graph& graph, std::span<const Node> roots, int states) {
  const std::vector<Node> nodes = graph.reachable(roots);
  std::vector<Node> changes(graph.size());
  std::vector<Node> matrix;
  for (int state = 0; state < states; ++state) {
    const Node variable = graph.leaf(Op::state, state);
    for (const Node node : nodes) {
      changes[node] = node == variable ? Graph::one : change_of({&graph, node}, changes).node;
    }
    for (const Node root : roots) matrix.push_back(changes[root]);
  }
  return matrix;
}

std::vector<Node> outer_square(Graph& graph, std::span<const Node> factor, int size) {
  std::vector<Node> square(static_cast<std::size_t>(size) * size, Graph::zero);
  for (std::size_t first = 0; first < factor.size(); first += size) {
    for (int j = 0; j < size; ++j) {
      for (int i = 0; i < size; ++i) {
        const Node product = graph.apply(Op::multiply, factor[first + i], factor[first + j]);
        square[i + j * size] = graph.apply(Op::add, square[i + j * size], product);
      }
    }
  }
  return square;
}

std::vector<Node> cholesky(Graph& graph, std::span<const Node> matrix, int size) {
  const Expression zero{&graph, Graph::zero};
  std::vector<Node> factor(matrix.size(), Graph::zero);
  const auto entry = [&](int i, int j) { return zero.at(factor[i + j * size]); };
  const auto remainder = [&](int i, int j) {
    Expression rest = zero.at(matrix[i + j * size]);
    for (int k = 0; k < j; ++k) rest = rest - entry(i, k) * entry(j, k);
    return rest;
  };
  for (int j = 0; j < size; ++j) {
    const Expression diagonal = zero.at(matrix[j + j * size]);
    Expression pivot = remainder(j, j);
    if (pivot.node != diagonal.node) {
      // In a singular matrix only rounding is left of the pivot. Particles round in float32, and
      // people to a few digits.
      const double below = graph.varies(pivot.node) ? -1e-4 : -1e-6;
      pivot =
          select(pivot < below * diagonal, pivot, select(pivot < 1e-14 * diagonal, zero, pivot));
    }
    const Expression root = apply(Op::sqrt, pivot);
    factor[j + j * size] = root.node;
    for (int i = j + 1; i < size; ++i) {
      factor[i + j * size] = select(root, remainder(i, j) / root, zero).node;
    }
  }
  return factor;
}

}  // namespace credent::equations
