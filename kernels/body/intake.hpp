#pragma once

#include "kernels/args/intake.hpp"
#include "kernels/body/shape.hpp"

namespace credent::kernels::CREDENT_TARGET {

template <class T>
struct Body<Extremes<T>> {
  static constexpr Pattern pattern = Pattern::map;
  static constexpr int parts = 1;

  CREDENT_FN static Extent extent(const Extremes<T>& args) {
    return {args.rows.dimension, args.slices, 1, true, static_cast<int>(args.size / args.slices)};
  }

  template <class V, class S>
  CREDENT_FN static void apply(const Extremes<T>& args, S, int column, std::int64_t item) {
    const T* values = args.rows.values + column * args.rows.count;
    for (std::int64_t slice = item; slice < item + V::size; ++slice) {
      const std::int64_t range = std::int64_t{column} * args.slices + slice;
      T low = args.low[range];
      T high = args.high[range];
      for (std::int64_t i = slice; i < args.size; i += args.slices) {
        low = values[i] < low ? values[i] : low;
        high = values[i] > high ? values[i] : high;
      }
      args.low[range] = low;
      args.high[range] = high;
    }
  }
};

template <class T>
struct Body<Pick<T>> {
  static constexpr Pattern pattern = Pattern::map;
  static constexpr int parts = 1;

  CREDENT_FN static Extent extent(const Pick<T>& args) {
    return {args.rows.dimension, padded(args.count), 1, true, 0};
  }

  template <class V, class S>
  CREDENT_FN static void apply(const Pick<T>& args, S, int column, std::int64_t item) {
    const T* values = args.rows.values + column * args.rows.count;
    for (std::int64_t i = item; i < item + V::size && i < args.count; ++i) {
      args.out[column * args.count + i] = values[args.index[i] - args.first];
    }
  }
};

template <class T>
struct Body<Whiten<T>> {
  static constexpr Pattern pattern = Pattern::map;
  static constexpr int parts = 1;

  CREDENT_FN static Extent extent(const Whiten<T>& args) {
    return {args.rows.dimension + 1, args.rows.count, 1, true, 0};
  }

  template <class V, class S>
  CREDENT_FN static void apply(const Whiten<T>& args, S, int column, std::int64_t item) {
    for (std::int64_t i = item; i < item + V::size; ++i) {
      const bool real = i < args.size;
      const T value = column == args.rows.dimension
                          ? T(real ? 1 : 0)
                          : coordinate(args, column, real ? i : args.size - 1);
      const std::int64_t place = column * args.rows.count + i;
      if (args.out != nullptr) {
        args.out[place] = value;
      } else {
        args.narrow_out[place] = static_cast<float>(value);
      }
    }
  }

  CREDENT_FN static T coordinate(const Whiten<T>& args, int column, std::int64_t row) {
    const Rows<T>& rows = args.rows;
    T sum = 0;
    for (int j = 0; j <= column; ++j) {
      sum += args.matrix[j * rows.dimension + column] *
             (rows.values[j * rows.count + row] - args.centre[j]);
    }
    return sum;
  }
};

}  // namespace credent::kernels::CREDENT_TARGET
