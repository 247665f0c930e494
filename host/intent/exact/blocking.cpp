#include "host/intent/exact/blocking.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace credent::exact {
namespace {

/// A block grows past this only if one variable alone has more states.
constexpr std::int64_t longest_block = 1024;
/// Likewise a side of a tile.
constexpr double longest_side = 128;

double entries_along(const std::vector<OuterAxis>& axes) {
  double entries = 1;
  for (const OuterAxis& axis : axes) entries *= static_cast<double>(axis.size);
  return entries;
}

std::int64_t nearest_stride(const OuterAxis& axis) {
  std::int64_t least = std::numeric_limits<std::int64_t>::max();
  for (const std::int64_t stride : axis.strides)
    least = stride > 0 ? std::min(least, stride) : least;
  return least;
}

void put_summed_first(std::vector<OuterAxis>& axes) {
  std::stable_partition(axes.begin(), axes.end(),
                        [](const OuterAxis& axis) { return axis.strides[2] == 0; });
}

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
  put_summed_first(blocking.outer);
  for (int table = 0; table < 3; ++table)
    blocking.kinds[table] = access_kind(blocking.inner, table);
  if (blocking.kinds[0] == BlockAccess::constant && blocking.kinds[1] == BlockAccess::constant) {
    blocking.kinds[1] = BlockAccess::indexed;
  }
  return blocking;
}

double blocking_cost(const Blocking& blocking) {
  const double block = entries_along(blocking.inner);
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
  // As measured beside tiles on published networks.
  return 2 * cost;
}

}  // namespace

std::vector<std::int32_t> offsets_along(const std::vector<OuterAxis>& axes, int table) {
  std::vector<std::int32_t> result = {0};
  for (const OuterAxis& axis : axes) {
    const std::size_t period = result.size();
    result.resize(period * axis.size);
    for (std::size_t i = period; i < result.size(); ++i) {
      result[i] = result[i - period] + static_cast<std::int32_t>(axis.strides[table]);
    }
  }
  return result;
}

std::vector<OuterAxis> contraction_axes(const std::array<const Scope*, 3>& scopes,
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
  return axes;
}

Blocking choose_blocking(std::vector<OuterAxis> axes) {
  Blocking best;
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
      candidate.cost = blocking_cost(candidate);
      if (candidate.cost < best.cost) best = std::move(candidate);
    }
  }
  return best;
}

Tiling choose_tiling(std::vector<OuterAxis> axes) {
  std::ranges::stable_sort(axes, {}, nearest_stride);
  Tiling tiling;
  for (const OuterAxis& axis : axes) {
    const auto& [a, b, out] = axis.strides;
    std::vector<OuterAxis>& side = out == 0 ? tiling.terms
                                   : a == 0 ? tiling.columns
                                   : b == 0 ? tiling.rows
                                            : tiling.outer;
    const bool fits =
        side.empty() || entries_along(side) * static_cast<double>(axis.size) <= longest_side;
    (fits ? side : tiling.outer).push_back(axis);
  }
  put_summed_first(tiling.outer);
  const double rows = entries_along(tiling.rows);
  const double columns = entries_along(tiling.columns);
  const double terms = entries_along(tiling.terms);
  const double vectors = std::ceil(columns / widest_vector);
  const double products =
      std::ceil(rows / 4) * (terms * (2 + 2.5 * vectors) + 40 * std::ceil(vectors / 3));
  // A tile of b is copied and one of out is scattered, entry by entry.
  tiling.cost = (60 + products + 1.5 * terms * columns + 10 * terms + 2 * rows * columns) /
                (rows * columns * terms);
  return tiling;
}

}  // namespace credent::exact
