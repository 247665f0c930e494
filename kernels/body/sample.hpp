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

    V normal[S::capacity + 1];
    for (int i = 0; i < shape.dimension(); ++i) {
      if (i % 2 == 0) draws.normals(1 + i / 2, normal[i], normal[i + 1]);
      V value = V::generate([&](int lane) { return record[lane][1 + i]; });
      for (int j = 0; j <= i; ++j) {
        const int field = 1 + shape.dimension() + triangle(i) + j;
        value = fma(V::generate([&](int lane) { return record[lane][field]; }), normal[j], value);
      }
      value.store(args.out + i * args.count + item);
    }
  }
};

}  // namespace credent::kernels::CREDENT_TARGET
