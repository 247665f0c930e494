#pragma once

// What each instruction of a program computes, for the CPU's interpreter and a GPU's compiler.

#include "kernels/args/program.hpp"
#include "kernels/body/functions.hpp"
#include "kernels/body/particle_pack.hpp"
#include "kernels/body/terms.hpp"

namespace credent::kernels::CREDENT_TARGET {

template <Op op, class V>
CREDENT_FN V compare(const V& a, const V& b) {
  const V one = 1.0F;
  const V zero = 0.0F;
  V result;
  CREDENT_UNROLL
  for (int p = 0; p < V::parts; ++p) {
    if constexpr (op == Op::equal) {
      result.part[p] = a.part[p] == b.part[p] ? one.part[p] : zero.part[p];
    } else {
      result.part[p] = a.part[p] <= b.part[p] ? one.part[p] : zero.part[p];
    }
  }
  return result;
}

/// Any operation from `copy` on. It ignores the operands that it lacks.
template <Op op, class V>
CREDENT_FN V operate(const V& a, [[maybe_unused]] const V& b, [[maybe_unused]] const V& c) {
  V y = a;
  if constexpr (op == Op::negate) y = -a;
  if constexpr (op == Op::abs) y = abs(a);
  if constexpr (op == Op::floor) y = floor(a);
  if constexpr (op == Op::wrap) y = wrap(a);
  if constexpr (op == Op::sqrt) y = sqrt(a);
  if constexpr (op == Op::exp) y = exp(a);
  if constexpr (op == Op::log) y = log(a);
  if constexpr (op == Op::sin) y = sin(a);
  if constexpr (op == Op::cos) y = cos(a);
  if constexpr (op == Op::tan) y = tan(a);
  if constexpr (op == Op::asin) y = asin(a);
  if constexpr (op == Op::acos) y = acos(a);
  if constexpr (op == Op::atan) y = atan(a);
  if constexpr (op == Op::sinh) y = sinh(a);
  if constexpr (op == Op::cosh) y = cosh(a);
  if constexpr (op == Op::tanh) y = tanh(a);
  if constexpr (op == Op::erf) y = erf(a);
  if constexpr (op == Op::add) y = a + b;
  if constexpr (op == Op::subtract) y = a - b;
  if constexpr (op == Op::multiply) y = a * b;
  if constexpr (op == Op::divide) y = a / b;
  if constexpr (op == Op::atan2) y = atan2(a, b);
  if constexpr (op == Op::pow) y = pow(a, b);
  if constexpr (op == Op::min) y = min(a, b);
  if constexpr (op == Op::max) y = if_less(b, a, a, b);
  if constexpr (op == Op::less) y = if_less(a, b, 1.0F, 0.0F);
  if constexpr (op == Op::less_equal || op == Op::equal) y = compare<op>(a, b);
  if constexpr (op == Op::select) y = if_less(0.0F, abs(a), b, c);
  if constexpr (op == Op::multiply_add) y = fma(a, b, c);
  if constexpr (op == Op::multiply_subtract) y = fma(a, b, -c);
  if constexpr (op == Op::subtract_product) y = fma(-a, b, c);
  return y;
}

template <class V>
CREDENT_FN V lookup(const float* table, int count, const V& position) {
  alignas(16) float positions[V::size];
  min(max(position, 0.0F), V(static_cast<float>(count - 1))).store(positions);
  return V::generate([&](int i) { return table[static_cast<int>(positions[i])]; });
}

template <class V, class S>
CREDENT_FN V pick_term(S shape, const Terms<float>& terms, const Point<V, S>& point,
                       const V& log2_total, const V& share) {
  V picked = 0.0F;
  V sum = 0.0F;
  for (int k = 0; k + 1 < terms.count; ++k) {
    sum = sum + exp2(log2_term(shape, record_of(shape, terms, k), point) - log2_total);
    picked = if_less(share, sum, picked, picked + 1.0F);
  }
  return picked;
}

/// `log2_terms` or `pick_term`.
template <class V, class S>
CREDENT_FN V over_terms(Op op, S shape, const float* records, int count, const Point<V, S>& point,
                        const V& b, const V& c) {
  const Terms<float> terms{records, count, false};
  if (op == Op::pick_term) return pick_term(shape, terms, point, b, c);
  return log2_sum(shape, terms, 0, count, point);
}

}  // namespace credent::kernels::CREDENT_TARGET
