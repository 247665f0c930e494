#include "host/intent/exact/junction_tree.hpp"

#include <algorithm>
#include <span>
#include <tuple>
#include <utility>

#include "host/intent/exact/blocking.hpp"

namespace credent::exact {
namespace {

/// Underflow costs each entry 1e-308 at most, which a sum above this does not notice.
constexpr double least_plain_sum = 1e-200;
/// The product of two entries above this does not underflow.
constexpr double least_safe_entry = 1e-150;
/// Of more tables than this, the best pair is not searched for.
constexpr std::size_t most_compared = 8;
/// A step with fewer is not worth the time to plan tiles for it.
constexpr std::int64_t least_tiled_products = 32;

std::span<double> entries_of(const TreeTable& table, std::vector<double>& all) {
  return {all.data() + static_cast<std::int64_t>(table.offset),
          static_cast<std::size_t>(table.entries)};
}

bool has_variable(const Scope& scope, int variable) {
  return std::find(scope.begin(), scope.end(), variable) != scope.end();
}

double product_entries(const TreeTable& a, const TreeTable& b, const std::vector<int>& states) {
  double entries = a.entries;
  for (const int variable : b.scope)
    entries *= has_variable(a.scope, variable) ? 1 : states[variable];
  return entries;
}

}  // namespace

JunctionTree::JunctionTree(std::vector<TreeTable> inputs, const Elimination& elimination,
                           const std::vector<int>& states, double start)
    : tables_(std::move(inputs)), inputs_(static_cast<int>(tables_.size())), end_(start) {
  tables_.emplace_back();
  std::vector<int> ranks(states.size());
  std::vector<int> uses(states.size());
  for (std::size_t i = 0; i < elimination.order.size(); ++i) {
    ranks[elimination.order[i]] = static_cast<int>(i);
  }
  // A table waits for the first of its variables to be eliminated.
  std::vector<std::vector<int>> buckets(elimination.order.size());
  const auto file = [&](int table) {
    int first = static_cast<int>(buckets.size());
    for (const int variable : tables_[table].scope) first = std::min(first, ranks[variable]);
    (tables_[table].scope.empty() ? roots_ : buckets[first]).push_back(table);
  };
  for (int table = 0; table < inputs_; ++table) {
    for (const int variable : tables_[table].scope) ++uses[variable];
    largest_table_ = std::max(largest_table_, tables_[table].entries);
    file(table);
  }
  for (std::vector<int>& bucket : buckets) {
    if (bucket.empty()) continue;
    if (bucket.size() == 1) bucket.push_back(inputs_);
    std::stable_sort(bucket.begin(), bucket.end(), [&](int x, int y) {
      return std::tie(tables_[x].entries, tables_[x].scope) >
             std::tie(tables_[y].entries, tables_[y].scope);
    });
    while (bucket.size() > 1) {
      std::size_t a = bucket.size() - 2;
      std::size_t b = a + 1;
      const auto entries = [&](std::size_t i, std::size_t j) {
        return product_entries(tables_[bucket[i]], tables_[bucket[j]], states);
      };
      for (std::size_t j = 1; j < bucket.size() && bucket.size() <= most_compared; ++j) {
        for (std::size_t i = 0; i < j; ++i) {
          if (entries(i, j) < entries(a, b)) std::tie(a, b) = std::pair(i, j);
        }
      }
      bucket[a] = add_step(bucket[a], bucket[b], states, ranks, uses);
      bucket.erase(bucket.begin() + static_cast<std::ptrdiff_t>(b));
    }
    file(bucket.front());
  }
}

int JunctionTree::add_step(int a, int b, const std::vector<int>& states,
                           const std::vector<int>& ranks, std::vector<int>& uses) {
  TreeTable out = {tables_[a].scope, end_, 1, tables_[a].wanted || tables_[b].wanted};
  for (const int variable : tables_[b].scope) {
    if (has_variable(tables_[a].scope, variable)) {
      --uses[variable];
    } else {
      out.scope.push_back(variable);
    }
  }
  std::erase_if(out.scope, [&](int variable) { return uses[variable] == 1; });
  // The variables that last longest run fastest, so that successive tables share their blocks.
  std::sort(out.scope.begin(), out.scope.end(), [&](int x, int y) { return ranks[x] < ranks[y]; });
  for (const int variable : out.scope) out.entries *= states[variable];
  const double clique = product_entries(tables_[a], tables_[b], states);
  multiplications_ += clique;
  largest_clique_ = std::max(largest_clique_, clique);
  largest_table_ = std::max(largest_table_, out.entries);
  end_ += out.entries;
  steps_.push_back({a, b, static_cast<int>(tables_.size())});
  tables_.push_back(std::move(out));
  return steps_.back().out;
}

std::int64_t JunctionTree::add_offsets(std::vector<std::int32_t> list, OffsetLists& known) {
  const auto [entry, added] = known.emplace(std::move(list), offsets_.size());
  if (added) offsets_.insert(offsets_.end(), entry->first.begin(), entry->first.end());
  return entry->second;
}

Contraction JunctionTree::add_axes(const std::vector<OuterAxis>& outer, int first) {
  Contraction shape = {.first_axis = static_cast<int>(axes_.size()),
                       .axes = static_cast<int>(outer.size())};
  for (const OuterAxis& axis : outer) {
    (axis.strides[2] == 0 ? shape.terms : shape.out_blocks) *= axis.size;
    axes_.push_back({axis.size, {axis.strides[first], axis.strides[1 - first], axis.strides[2]}});
  }
  return shape;
}

int JunctionTree::add_tiled(std::vector<OuterAxis> axes, double cost, OffsetLists& known) {
  Tiling tiling = choose_tiling(axes);
  for (OuterAxis& axis : axes) std::swap(axis.strides[0], axis.strides[1]);
  Tiling other = choose_tiling(std::move(axes));
  const bool swapped = other.cost < tiling.cost;
  if (swapped) tiling = std::move(other);
  if (tiling.cost > cost) return -1;
  const auto side = [&](const std::vector<OuterAxis>& own, int x, int y) {
    std::vector<std::int32_t> list = offsets_along(own, x);
    const auto size = static_cast<int>(list.size());
    return TiledContraction::Side{
        size, {add_offsets(std::move(list), known), add_offsets(offsets_along(own, y), known)}};
  };
  const TiledContraction shape = {side(tiling.rows, 0, 2), side(tiling.columns, 1, 2),
                                  side(tiling.terms, 0, 1), add_axes(tiling.outer, 0)};
  scratch_size_ = std::max(scratch_size_, static_cast<std::size_t>(shape.terms.size) *
                                              (shape.columns.size + widest_vector));
  tiled_.push_back({shape, swapped});
  return static_cast<int>(tiled_.size()) - 1;
}

JunctionTree::Loop JunctionTree::make_loop(int a, int b, int out, const std::vector<int>& states,
                                           OffsetLists& known) {
  std::vector<OuterAxis> axes =
      contraction_axes({&tables_[a].scope, &tables_[b].scope, &tables_[out].scope}, states);
  const Blocking blocking = choose_blocking(axes);
  // Only the first factor may be constant, and its zeros spare the gathering of the second.
  const int first =
      blocking.kinds[1] == BlockAccess::constant ||
              (blocking.kinds[0] == BlockAccess::indexed &&
               blocking.kinds[1] == BlockAccess::indexed && tables_[b].entries < tables_[a].entries)
          ? 1
          : 0;
  if (first == 1) std::swap(a, b);
  const int source[3] = {first, 1 - first, 2};
  Contraction shape = add_axes(blocking.outer, first);
  shape.out_size = static_cast<std::int64_t>(tables_[out].entries);
  for (const OuterAxis& axis : blocking.inner) shape.block *= static_cast<int>(axis.size);
  scratch_size_ = std::max(scratch_size_, std::size_t{3} * shape.block);
  for (int table = 0; table < 3; ++table) {
    shape.access[table].kind = blocking.kinds[source[table]];
    if (shape.access[table].kind != BlockAccess::indexed) continue;
    shape.access[table].offsets = add_offsets(offsets_along(blocking.inner, source[table]), known);
  }
  const auto offset = [&](int table) { return static_cast<std::int64_t>(tables_[table].offset); };
  for (OuterAxis& axis : axes) std::swap(axis.strides[0], axis.strides[first]);
  const bool tiny = shape.block * shape.terms * shape.out_blocks < least_tiled_products;
  const int tiled = tiny ? -1 : add_tiled(std::move(axes), blocking.cost, known);
  return {shape, offset(a), offset(b), offset(out), first, 0, tiled};
}

void JunctionTree::compile(const std::vector<int>& states) {
  OffsetLists known;
  for (const Step& step : steps_) {
    forward_.push_back(make_loop(step.a, step.b, step.out, states, known));
  }
  for (int i = static_cast<int>(steps_.size()); i-- > 0;) {
    const Step& step = steps_[i];
    for (const auto& [target, other] : {std::pair(step.a, step.b), std::pair(step.b, step.a)}) {
      if (!tables_[target].wanted) continue;
      backward_.push_back(make_loop(step.out, other, target, states, known));
      backward_.back().step = i;
    }
  }
}

void JunctionTree::reserve(Arena& arena) const {
  arena.scratch.resize(std::max(arena.scratch.size(), scratch_size_));
  arena.scales.resize(std::max(arena.scales.size(), steps_.size()));
}

void JunctionTree::run(const Loop& loop, const double* a, const double* b, double* out,
                       Arena& arena) const {
  ContractionArgs args = {&loop.shape, axes_.data(),   offsets_.data(),     a + loop.a,
                          b + loop.b,  out + loop.out, arena.scratch.data()};
  if (arena.logs) return loops_->contract_logs(args);
  if (loop.tiled < 0) return loops_->contract(args);
  const Tiled& tiled = tiled_[loop.tiled];
  args.shape = &tiled.shape.outer;
  if (tiled.swapped) std::swap(args.a, args.b);
  loops_->contract_tiles(args, tiled.shape);
}

std::optional<double> JunctionTree::collect(Arena& arena) const {
  double* values = arena.values.data();
  values[0] = arena.logs ? 0 : 1;
  arena.scaled = false;
  for (const Loop& loop : forward_) run(loop, values, values, values, arena);
  double total = 0;
  for (const int root : roots_) {
    const double sum = entries_of(tables_[root], arena.values)[0];
    if (!arena.logs && !(sum > least_plain_sum && sum < 1 / least_plain_sum)) {
      return collect_scaled(arena);
    }
    total += arena.logs ? sum : std::log(sum);
  }
  return total;
}

/// Much evidence makes every entry small, which a scale per table takes care of. Evidence in sharp
/// conflict makes some entries far smaller than others, and for that there are logarithms.
std::optional<double> JunctionTree::collect_scaled(Arena& arena) const {
  const auto safe = [](std::span<const double> entries) {
    return std::none_of(entries.begin(), entries.end(),
                        [](double entry) { return entry > 0 && entry < least_safe_entry; });
  };
  for (int table = 0; table < inputs_; ++table) {
    if (!safe(entries_of(tables_[table], arena.values))) return std::nullopt;
  }
  double* values = arena.values.data();
  arena.scaled = true;
  double total = 0;
  for (std::size_t i = 0; i < steps_.size(); ++i) {
    run(forward_[i], values, values, values, arena);
    const std::span<double> out = entries_of(tables_[steps_[i].out], arena.values);
    const double peak = *std::max_element(out.begin(), out.end());
    if (peak == 0) return impossible;
    const double scale = 1 / peak;
    arena.scales[i] = scale;
    for (double& entry : out) entry *= scale;
    if (!safe(out)) return std::nullopt;
    total += std::log(peak);
  }
  for (const int root : roots_) total += std::log(entries_of(tables_[root], arena.values)[0]);
  return total;
}

void JunctionTree::differentiate(Arena& arena) const {
  double* values = arena.values.data();
  double* derivatives = arena.derivatives.data();
  for (const int root : roots_) {
    if (!tables_[root].wanted) continue;
    const auto at = static_cast<std::int64_t>(tables_[root].offset);
    derivatives[at] = arena.logs ? -values[at] : 1 / values[at];
  }
  int scaled_step = -1;
  for (const Loop& loop : backward_) {
    if (arena.scaled && std::exchange(scaled_step, loop.step) != loop.step) {
      // The derivative by an entry of zero is unbounded, and adds to no posterior.
      const TreeTable& result = tables_[steps_[loop.step].out];
      const double* value = entries_of(result, arena.values).data();
      for (double& entry : entries_of(result, arena.derivatives)) {
        entry = *value++ > 0 ? entry * arena.scales[loop.step] : 0;
      }
    }
    run(loop, loop.derivative == 0 ? derivatives : values,
        loop.derivative == 1 ? derivatives : values, derivatives, arena);
  }
}

void JunctionTree::write_posteriors(Arena& arena) const {
  for (int table = 0; table < inputs_; ++table) {
    if (!tables_[table].wanted) continue;
    const double* value = entries_of(tables_[table], arena.values).data();
    for (double& entry : entries_of(tables_[table], arena.derivatives)) {
      entry = arena.logs ? std::exp(entry + *value) : entry * *value;
      ++value;
    }
  }
}

}  // namespace credent::exact
