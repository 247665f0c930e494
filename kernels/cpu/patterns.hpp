#pragma once

// The loops that drive map and sum bodies on the CPU.

#include "kernels/body/lanes.hpp"
#include "kernels/body/shape.hpp"
#include "kernels/cpu/workers.hpp"

namespace credent::kernels::CREDENT_TARGET {

/// Rows whose terms are added in the kernel's own precision before they go into float64.
inline constexpr int tile_rows = 1024;

template <class I>
CREDENT_FN I smaller(I a, I b) {
  return a < b ? a : b;
}

template <class F>
Task task_of(const F& work) {
  return {[](const void* closure, std::int64_t begin, std::int64_t end, double* totals) {
            (*static_cast<const F*>(closure))(begin, end, totals);
          },
          &work};
}

/// Groups of `row_padding` items that make a task long enough to be worth handing over.
CREDENT_FN std::int64_t groups_per_task(std::int64_t effort) { return 1 + 1024 / (effort + 4); }

/// The most dimensions for which a kernel has a body of its own, with full covariances.
template <class Args>
inline constexpr int most_fixed = 4;

template <int MostFixed, class Action>
void with_cpu_shape(int dimension, bool diagonal, const Action& action) {
  if constexpr (MostFixed > 4) {
    if (!diagonal && dimension == MostFixed)
      return action(Shape<MostFixed, true, false>{dimension});
    return with_cpu_shape<MostFixed - 1>(dimension, diagonal, action);
  } else {
    diagonal ? with_shape<true, 64>(dimension, action) : with_shape<false, 64>(dimension, action);
  }
}

template <class T, class Args, class S>
void run_map(const Args& shared_args, S shape, Workers& workers) {
  using V = Lanes<T, Body<Args>::parts>;
  const Extent extent = Body<Args>::extent(shared_args);
  const std::int64_t groups = extent.items / row_padding;
  const auto work = [&](std::int64_t begin, std::int64_t end, double*) {
    const Args args = shared_args;  // a local copy cannot alias the stores
    for (std::int64_t group = begin; group < end; ++group) {
      const auto outer = static_cast<int>(group / groups);
      const std::int64_t first = group % groups * row_padding;
      for (std::int64_t item = first; item < first + row_padding; item += V::size) {
        Body<Args>::template apply<V>(args, shape, outer, item);
      }
    }
  };
  workers.for_each(extent.outer * groups, groups_per_task(extent.effort), task_of(work));
}

template <class T, class Args, class S>
void run_sum(const Args& args, S shape, Workers& workers) {
  using V = Lanes<T, Body<Args>::parts>;
  const Extent extent = Body<Args>::extent(args);
  const int width = Body<Args>::width(shape);
  const auto work = [&](std::int64_t begin, std::int64_t end, double* totals) {
    for (std::int64_t tile = begin * row_padding; tile < end * row_padding; tile += tile_rows) {
      const std::int64_t tile_end = smaller(tile + tile_rows, end * row_padding);
      for (int outer = 0; outer < extent.outer; ++outer) {
        typename V::Part sums[S::field_capacity];
        for (int i = 0; i < width; ++i) sums[i] = T(0);
        for (std::int64_t item = tile; item < tile_end; item += V::size) {
          Body<Args>::template add<V>(args, shape, outer, item, sums);
        }
        double* own = totals + std::int64_t{outer} * width;
        for (int i = 0; i < width; ++i) own[i] += native::total<T>(sums[i].part[0]);
      }
    }
  };
  const std::int64_t grain =
      groups_per_task(std::int64_t{extent.outer} * extent.effort) + 16 / extent.effort;
  workers.sum(extent.items / row_padding, grain, std::int64_t{extent.outer} * width, task_of(work),
              args.out);
}

}  // namespace credent::kernels::CREDENT_TARGET
