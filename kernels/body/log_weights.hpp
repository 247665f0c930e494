#pragma once

// The two steps that normalise the weights of every mixture in a batch.

#include "kernels/args/algebra.hpp"
#include "kernels/body/components.hpp"

namespace credent::kernels::CREDENT_TARGET {

template <class T>
struct Body<SegmentLogSums<T>> : OverComponents {
  CREDENT_FN static Extent extent(const SegmentLogSums<T>& args) {
    return over(args.segments, 1, 64);
  }

  template <class V, class S>
  CREDENT_FN static void apply(const SegmentLogSums<T>& args, S, int, std::int64_t item) {
    if (item >= args.segments) return;
    const auto own = Picks<V>::from(item, args.segments);
    const auto length = [&](int lane) {
      return args.starts[own[lane] + 1] - args.starts[own[lane]];
    };
    const Picks<V> first([&](int lane) { return args.starts[own[lane]]; });
    int shortest = length(0);
    int longest = shortest;
    for (int lane = 1; lane < V::size; ++lane) {
      shortest = length(lane) < shortest ? length(lane) : shortest;
      longest = length(lane) > longest ? length(lane) : longest;
    }
    const auto value = [&](int i) {
      if (i < shortest) return first.of(args.values + i);
      return V::generate([&](int lane) {
        return i < length(lane) ? args.values[first[lane] + i] : Format<T>::lowest;
      });
    };
    V top = Format<T>::lowest;
    for (int i = 0; i < longest; ++i) top = max(value(i), top);
    V sum = T(0);
    for (int i = 0; i < longest; ++i) sum = sum + exp2((value(i) - top) * Format<T>::log2e);
    // Twice the lowest number is minus infinity.
    const V total = fma(log2(sum), Format<T>::ln2, top);
    if_less(Format<T>::lowest, top, total, top + top).store(args.out + item);
  }
};

template <class T>
struct Body<ShiftLogWeights<T>> : OverComponents {
  CREDENT_FN static Extent extent(const ShiftLogWeights<T>& args) {
    return over(args.mixtures.components, 1, 1);
  }

  template <class V, class S>
  CREDENT_FN static void apply(const ShiftLogWeights<T>& args, S, int, std::int64_t item) {
    if (item >= args.mixtures.components) return;
    const auto own = Picks<V>::from(item, args.mixtures.components);
    const V total = owners_of(args.mixtures, own).of(args.totals);
    T* log_weights = args.mixtures.log_weights() + item;
    (V::load(log_weights) - if_less(Format<T>::lowest, total, total, T(0))).store(log_weights);
  }
};

}  // namespace credent::kernels::CREDENT_TARGET
