#pragma once

#include "kernels/args/density.hpp"
#include "kernels/body/random.hpp"
#include "kernels/body/shape.hpp"

namespace credent::kernels::CREDENT_TARGET {

template <class T>
struct Body<Sample<T>> {
  static constexpr Pattern pattern = Pattern::map;
  static constexpr int parts = 1;

  CREDENT_FN static Extent extent(const Sample<T>& args) {
    return {1, args.count, args.dimension, false, 32};
  }

  template <class V, class S>
  CREDENT_FN static void apply(const Sample<T>& args, S shape, int, std::int64_t item) {
    const Draws<V> draws(args.seed, args.first + item);
    const std::int64_t stride = shape.stride();

    // Each lane's record, by a binary search of the same length for all.
    V choice;
    V unused;
    draws.uniforms(0, choice, unused);
    alignas(16) T choices[V::size];
    choice.store(choices);
    const T* record[V::size];
    for (int lane = 0; lane < V::size; ++lane) record[lane] = args.records;
    for (int left = args.components; left > 1; left -= left / 2) {
      const std::int64_t step = left / 2 * stride;
      for (int lane = 0; lane < V::size; ++lane) {
        record[lane] += record[lane][step] <= choices[lane] ? step : 0;
      }
    }

    const int d = shape.dimension();
    V normal[S::capacity + 1];
    for (int i = 0; i < d; i += 2) draws.normals(1 + i / 2, normal[i], normal[i + 1]);
    if constexpr (V::size > 1 && !S::fixed) {
      if (d >= V::size) return along_coordinates(args, record, normal, item);
    }
    for (int i = 0; i < d; ++i) {
      V value = V::generate([&](int lane) { return record[lane][1 + i]; });
      for (int j = 0; j <= i; ++j) {
        const int field = column(d, j) + i;
        value = fma(V::generate([&](int lane) { return record[lane][field]; }), normal[j], value);
      }
      value.store(args.out + i * args.count + item);
    }
  }

 private:
  /// Where column j of the factor would start if it had all d rows.
  CREDENT_FN static int column(int d, int j) { return 1 + d + j * d - triangle(j); }

  /// The same sums with the lanes along one draw's coordinates, which lie side by side in its
  /// record.
  template <class V>
  CREDENT_FN static void along_coordinates(const Sample<T>& args, const T* const* record,
                                           const V* normal, std::int64_t item) {
    const int d = args.dimension;
    const V lanes = V::generate([](int lane) { return T(lane); });
    for (int end = d; end > 0; end -= V::size) {
      const int first = end > V::size ? end - V::size : 0;
      V values[V::size];
      CREDENT_UNROLL
      for (int n = 0; n < V::size; ++n)
        __builtin_memcpy(&values[n], record[n] + 1 + first, sizeof(V));
      for (int j = 0; j < first + V::size; ++j) {
        alignas(16) T noise[V::size];
        normal[j].store(noise);
        CREDENT_UNROLL
        for (int n = 0; n < V::size; ++n) {
          V entries;
          __builtin_memcpy(&entries, record[n] + column(d, j) + first, sizeof(V));
          values[n] = if_less(lanes, T(j - first), values[n], fma(entries, noise[n], values[n]));
        }
      }
      alignas(16) T draws[V::size][V::size];
      CREDENT_UNROLL
      for (int n = 0; n < V::size; ++n) values[n].store(draws[n]);
      for (int i = 0; i < V::size; ++i) {
        T* out = args.out + (first + i) * args.count + item;
        for (int n = 0; n < V::size; ++n) out[n] = draws[n][i];
      }
    }
  }
};

}  // namespace credent::kernels::CREDENT_TARGET
