#include "host/filter/equations/offsets.hpp"

#include <cmath>

#include "host/filter/equations/expression.hpp"

namespace credent::equations {
namespace {

/// base + factor · offset, of which only the offset varies. Collecting factors spares instructions.
struct Split {
  Expression base;
  Expression factor;
  Expression offset;
  Expression grain;

  [[nodiscard]] bool uniform() const { return offset.node == Graph::zero; }
  [[nodiscard]] bool has_grain() const { return grain.node != Graph::zero; }
  [[nodiscard]] Expression scaled() const { return factor * offset; }
  [[nodiscard]] Expression whole() const { return scaled_plus(apply(Op::snap, base, grain)); }

  [[nodiscard]] bool scales() const {
    return !uniform() && std::abs(factor.graph->constant_of(factor.node).value_or(0)) != 1;
  }
  /// Fused here, since which product the schedule would fuse can depend on where the bases lie.
  [[nodiscard]] Expression scaled_plus(Expression other) const {
    if (!scales() || factor.node == Graph::zero || other.node == Graph::zero)
      return scaled() + other;
    return apply(Op::multiply_add, factor, offset, other);
  }
};

Split only_base(Expression base) {
  return {base, base.at(Graph::one), base.at(Graph::zero), base.at(Graph::zero)};
}

Split only_offset(Expression offset) {
  return {offset.at(Graph::zero), offset.at(Graph::one), offset, offset.at(Graph::zero)};
}

Expression coarser(Expression a, Expression b) {
  if (a.node == Graph::zero || a.node == b.node) return b;
  return b.node == Graph::zero ? a : apply(Op::max, a, b);
}

Split sum_of(const Split& a, const Split& b) {
  Split sum = a.uniform() ? b : a;
  if (a.factor.node == b.factor.node) {
    sum.offset = a.offset + b.offset;
  } else if (!a.uniform() && !b.uniform()) {
    sum = only_offset(b.scales() ? b.scaled_plus(a.scaled()) : a.scaled_plus(b.scaled()));
  }
  sum.base = a.base + b.base;
  sum.grain = coarser(a.grain, b.grain);
  return sum;
}

Split negative_of(const Split& a) { return {-a.base, -a.factor, a.offset, a.grain}; }

/// Multiplies or divides.
Split product_of(Op op, const Split& a, const Split& b) {
  if (b.uniform()) {
    return {apply(op, a.base, b.base), apply(op, a.factor, b.base), a.offset,
            apply(op, a.grain, apply(Op::abs, b.base))};
  }
  if (a.uniform() && op == Op::multiply) return product_of(op, b, a);
  const auto baseless = [](const Split& x) {
    return x.base.node == Graph::zero ? x : only_offset(x.whole());
  };
  Split product = only_offset(apply(op, baseless(a).offset, baseless(b).offset));
  product.factor = apply(op, baseless(a).factor, baseless(b).factor);
  return product;
}

/// `choose` of the offsets of a and b from a common base.
template <class Choose>
Split choice_of(const Split& a, const Split& b, Expression base, const Choose& choose) {
  const Expression grain = coarser(a.grain, b.grain);
  const auto offset = [&](const Split& x) {
    return Split{x.base - base, x.factor, x.offset, grain}.whole();
  };
  return {base, base.at(Graph::one), choose(offset(a), offset(b)), grain};
}

Split selection_of(const Split& condition, const Split& a, const Split& b) {
  const auto choose = [&](Expression then, Expression otherwise) {
    return select(condition.whole(), then, otherwise);
  };
  if (condition.uniform()) {
    return {choose(a.base, b.base), a.base.at(Graph::one), choose(a.scaled(), b.scaled()),
            choose(a.grain, b.grain)};
  }
  // A state's base is where the particles are. Of two others, the smaller loses nothing.
  if (a.has_grain() || b.has_grain())
    return choice_of(a, b, a.has_grain() ? a.base : b.base, choose);
  return choice_of(a, b, select(apply(Op::abs, a.base) < apply(Op::abs, b.base), a.base, b.base),
                   choose);
}

Split split_of(Graph& graph, Operation operation, const Split& a, const Split& b, const Split& c) {
  const Op op = operation.op;
  switch (op) {
    case Op::snap:
      return {a.base, a.factor, a.offset, coarser(a.grain, b.base)};
    case Op::negate:
      return negative_of(a);
    case Op::add:
      return sum_of(a, b);
    case Op::subtract:
      return sum_of(a, negative_of(b));
    case Op::multiply:
    case Op::divide:
      return product_of(op, a, b);
    case Op::select:
      return selection_of(a, b, c);
    case Op::min:
    case Op::max: {
      const auto choose = [&](Expression x, Expression y) { return apply(op, x, y); };
      return choice_of(a, b, choose(a.base, b.base), choose);
    }
    case Op::less:
    case Op::less_equal:
    case Op::equal: {
      const Split gap = sum_of(a, negative_of(b));
      return only_offset(apply(op, gap.scaled(), -apply(Op::snap, gap.base, gap.grain)));
    }
    case Op::floor: {
      const Expression base = apply(Op::snap, a.base, a.grain);
      Split result = only_offset(apply(op, a.scaled_plus(base - apply(op, base))));
      result.base = apply(op, base);
      return result;
    }
    case Op::wrap:
    case Op::sin:
    case Op::cos:
    case Op::tan:
      return only_offset(
          apply(op, Split{apply(Op::wrap, a.base), a.factor, a.offset, a.grain}.whole()));
    default: {
      const Split* operands[] = {&a, &b, &c};
      for (int i = 0; i < 3; ++i) {
        if (operation.operands[i] != no_node) operation.operands[i] = operands[i]->whole().node;
      }
      return only_offset({&graph, graph.insert(operation)});
    }
  }
}

}  // namespace

std::vector<BaseAndOffset> split_bases(Graph& graph, std::span<const Node> roots,
                                       std::span<const Node> origins,
                                       std::span<const Node> grains) {
  const Expression zero{&graph, Graph::zero};
  std::vector<Split> splits(graph.size());
  for (const Node node : graph.reachable(roots)) {
    const Operation operation = graph[node];
    const auto operand = [&](int i) {
      return operation.operands[i] == no_node ? only_base(zero) : splits[operation.operands[i]];
    };
    if (!graph.varies(node)) {
      splits[node] = only_base(zero.at(node));
    } else if (operation.op == Op::state) {
      splits[node] = {zero.at(origins[operation.index()]), zero.at(Graph::one), zero.at(node),
                      zero.at(grains[operation.index()])};
    } else {
      splits[node] = split_of(graph, operation, operand(0), operand(1), operand(2));
    }
  }
  std::vector<BaseAndOffset> results;
  results.reserve(roots.size());
  for (const Node root : roots) {
    const Split& split = splits[root];
    results.push_back({split.base.node, split.scaled().node, split.whole().node});
  }
  return results;
}

}  // namespace credent::equations
