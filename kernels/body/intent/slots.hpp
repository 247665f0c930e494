#pragma once

#include "kernels/args/intent.hpp"
#include "kernels/body/elementary.hpp"

namespace credent::kernels::CREDENT_TARGET {

/// Lanes in memory, numbered from 0.
template <class V>
struct Slots {
  using T = typename V::Scalar;
  T* first;
  std::int64_t stride;

  CREDENT_FN Slots from(int slot) const { return {first + slot * stride, stride}; }
  CREDENT_FN V operator[](int slot) const { return V::load(first + slot * stride); }
  CREDENT_FN void set(int slot, const V& value) const { value.store(first + slot * stride); }
  /// Adds to a message, which stays finite. NaN makes it impossible.
  CREDENT_FN void add(int slot, const V& value) const {
    set(slot, max((*this)[slot] + value, Format<T>::lowest));
  }
  CREDENT_FN V largest(int count) const {
    V top = Format<T>::lowest;
    for (int slot = 0; slot < count; ++slot) top = max((*this)[slot], top);
    return top;
  }
};

/// The states of the rows from `row` on, in an array that is laid out by `state_position`.
template <class V, class T>
CREDENT_FN Slots<V> states_at(T* array, int states, std::int64_t row) {
  return {array + state_position(states, 0, row), row_padding};
}

/// 2^(message − top) for a message of at most `top`; 0 only if it is impossible.
template <class V>
CREDENT_FN V message_ratio(const V& message, const V& top) {
  using T = typename V::Scalar;
  const V root = exp2(max(message - top, T(least_message_ratio)) * T(0.5));
  return if_less(T(impossible_message), message, root * root, T(0));
}

template <class V>
CREDENT_FN V if_known(const V& cell, const V& then, const V& otherwise) {
  return if_less(typename V::Scalar(-1), cell * cell, then, otherwise);
}

}  // namespace credent::kernels::CREDENT_TARGET
