#pragma once

#include "kernels/body/elementary.hpp"

namespace credent::kernels::CREDENT_TARGET {

/// Whether any lane is a number above `bound`.
template <class V>
CREDENT_FN bool any_above(const V& values, typename V::Scalar bound) {
  auto most = native::broadcast(bound);
  CREDENT_UNROLL
  for (int p = 0; p < V::parts; ++p) most = native::max(values.part[p], most);
#if defined(CREDENT_VECTOR_BYTES)
  return native::any_greater(most, native::broadcast(bound));
#else
  return most > bound;
#endif
}

}  // namespace credent::kernels::CREDENT_TARGET
