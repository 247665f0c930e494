#include "host/intent/exact/blocking.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace credent::exact {
namespace {

/// A block grows past this only if one variable alone has more states.
constexpr std::int64_t longest_block = 1024;

BlockAccess::Kind access_kind(const std::vector<OuterAxis>& inner, int table) {
  bool contiguous = true;
  bool constant = true;
  std::int64_t stride = 1;
  for (const OuterAxis& axis : inner) {
    contiguous = contiguous && axis.strides[table] == stride;
    constant = constant && axis.strides[table] == 0;
    stride *= axis.size;
  }
  if (contiguous) return BlockAccess::contiguous;
  return constant && table != 2 ? BlockAccess::constant : BlockAccess::indexed;
}

/// The first `count` of `axes` make the block.
Blocking split_axes(const std::vector<OuterAxis>& axes, std::size_t count) {
  Blocking blocking = {{axes.begin(), axes.begin() + count}, {axes.begin() + count, axes.end()}};
  std::stable_partition(blocking.outer.begin(), blocking.outer.end(),
                        [](const OuterAxis& axis) { return axis.strides[2] == 0; });
  for (int table = 0; table < 3; ++table)
    blocking.kinds[table] = access_kind(blocking.inner, table);
  if (blocking.kinds[0] == BlockAccess::constant && blocking.kinds[1] == BlockAccess::constant) {
    blocking.kinds[1] = BlockAccess::indexed;
  }
  return blocking;
}

/// Roughly in cycles per multiplication.
double blocking_cost(const Blocking& blocking) {
  double block = 1;
  for (const OuterAxis& axis : blocking.inner) block *= static_cast<double>(axis.size);
  double cost = (20 + std::fmod(block, widest_vector)) / block;
  for (int table = 0; table < 3; ++table) {
    if (blocking.kinds[table] != BlockAccess::indexed) continue;
    double reuses = 1;
    for (const OuterAxis& axis : blocking.outer) {
      if (axis.strides[table] != 0) break;
      reuses *= static_cast<double>(axis.size);
    }
    // A sum into one entry waits for the addition before it, and far entries each take a line of
    // the cache.
    const std::int64_t stride = blocking.inner.front().strides[table];
    const double each = table == 2 ? (stride == 0 ? 5 : 2) : 1;
    cost += (each + (stride >= 8 ? 1 : 0)) / reuses;
  }
  return cost;
}

}  // namespace

std::vector<std::int32_t> Blocking::offsets(int table) const {
  std::vector<std::int32_t> result = {0};
  for (const OuterAxis& axis : inner) {
    const std::size_t period = result.size();
    result.resize(period * axis.size);
    for (std::size_t i = period; i < result.size(); ++i) {
      result[i] = result[i - period] + static_cast<std::int32_t>(axis.strides[table]);
    }
  }
  return result;
}

Blocking choose_blocking(const std::array<const Scope*, 3>& scopes,
                         const std::vector<int>& states) {
  std::vector<int> variables;
  std::vector<OuterAxis> axes;
  for (int table = 0; table < 3; ++table) {
    std::int64_t stride = 1;
    for (auto variable = scopes[table]->rbegin(); variable != scopes[table]->rend(); ++variable) {
      const std::size_t axis =
          std::find(variables.begin(), variables.end(), *variable) - variables.begin();
      if (axis == variables.size()) {
        variables.push_back(*variable);
        axes.push_back({.size = states[*variable]});
      }
      axes[axis].strides[table] = stride;
      stride *= states[*variable];
    }
  }
  Blocking best;
  double least = HUGE_VAL;
  // The candidates follow the layout of each table in turn.
  for (int table = 0; table < 3; ++table) {
    std::stable_sort(axes.begin(), axes.end(), [&](const OuterAxis& x, const OuterAxis& y) {
      return std::pair(x.strides[table] == 0, x.strides[table]) <
             std::pair(y.strides[table] == 0, y.strides[table]);
    });
    std::int64_t block = 1;
    for (std::size_t count = 1; count <= axes.size(); ++count) {
      block *= axes[count - 1].size;
      if (count > 1 && block > longest_block) break;
      Blocking candidate = split_axes(axes, count);
      const double cost = blocking_cost(candidate);
      if (cost < least) {
        least = cost;
        best = std::move(candidate);
      }
    }
  }
  return best;
}

}  // namespace credent::exact
