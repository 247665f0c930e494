#pragma once

#include "kernels/args/gather.hpp"
#include "kernels/body/shape.hpp"

namespace credent::kernels::CREDENT_TARGET {

template <class T>
struct Body<Gather<T>> {
  static constexpr Pattern pattern = Pattern::map;
  static constexpr int parts = 4;

  CREDENT_FN static Extent extent(const Gather<T>& args) {
    return {args.source.columns, padded(args.source.rows), 1, true, 0};
  }

  template <class V, class S>
  CREDENT_FN static void apply(const Gather<T>& args, S, int column, std::int64_t item) {
    const Number number = args.source.number;
    if (number == Number::float64) return convert<double, V::size>(args, column, item);
    if (number == Number::float32) return convert<float, V::size>(args, column, item);
    if (number == Number::int64) return convert<std::int64_t, V::size>(args, column, item);
    convert<std::int32_t, V::size>(args, column, item);
  }

  template <class From, int Count>
  CREDENT_FN static void convert(const Gather<T>& args, int column, std::int64_t item) {
    const Strided& source = args.source;
    const From* from = static_cast<const From*>(source.data) + column * source.column_stride;
    T* to = args.out + column * padded(source.rows);
    for (std::int64_t i = item; i < item + Count; ++i) {
      const T value = i < source.rows ? static_cast<T>(from[i * source.row_stride]) : T(0);
      if (!(value * value <= largest_regular * largest_regular)) *args.irregular = 1;
      to[i] = value;
    }
  }
};

}  // namespace credent::kernels::CREDENT_TARGET
