#pragma once

#include <cmath>

#include "kernels/body/functions.hpp"
#include "kernels/body/grain.hpp"

namespace credent::kernels::CREDENT_TARGET {

/// A number for each of several particles: a `Base` that they share, plus float32 offsets.
///
/// Sums, and products with plain numbers, keep the two apart. Anything else first joins them in
/// float32, so a difference such as `x[0] - anchor` is as exact far from zero as near it. Whether
/// there is a base is known once the model is inlined, so a value without one costs nothing extra.
template <class V, class Base = double>
class Value {
 public:
  using In = const Value&;

  Value() = default;
  CREDENT_FN Value(double number) : base_(number), grain_(0), offset_(-0.0F), based_(true) {}
  CREDENT_FN explicit Value(const V& lanes) : base_(0), grain_(0), offset_(lanes), based_(false) {}
  CREDENT_FN Value(Base base, double grain, const V& offset)
      : base_(base), grain_(grain), offset_(offset), based_(true) {}

  [[nodiscard]] CREDENT_FN Base base() const { return base_; }
  [[nodiscard]] CREDENT_FN const V& offset() const { return offset_; }
  /// Base and offset together, for the functions of `Lanes`.
  [[nodiscard]] CREDENT_FN V lanes() const {
    if (!based_) return offset_;
    return offset_ + static_cast<float>(snapped(static_cast<double>(base_), grain_));
  }

  CREDENT_FN friend Value operator+(In a, In b) {
    if (!a.based_) return b.with_offset(a.offset_ + b.offset_);
    if (!b.based_) return a.with_offset(a.offset_ + b.offset_);
    return {a.base_ + b.base_, a.grain_ < b.grain_ ? b.grain_ : a.grain_, a.offset_ + b.offset_};
  }
  CREDENT_FN friend Value operator+(In a, double b) { return {a.base_ + b, a.grain_, a.offset_}; }
  CREDENT_FN friend Value operator+(double a, In b) { return b + a; }
  CREDENT_FN friend Value operator-(In a) {
    return a.based_ ? Value(-a.base_, a.grain_, -a.offset_) : Value(-a.offset_);
  }
  CREDENT_FN friend Value operator-(In a, In b) { return a + -b; }
  CREDENT_FN friend Value operator-(In a, double b) { return a + -b; }
  CREDENT_FN friend Value operator-(double a, In b) { return -b + a; }

  CREDENT_FN friend Value operator*(In a, double b) {
    const V offset = a.offset_ * static_cast<float>(b);
    return a.based_ ? Value(a.base_ * b, a.grain_ * ::fabs(b), offset) : Value(offset);
  }
  CREDENT_FN friend Value operator*(double a, In b) { return b * a; }
  CREDENT_FN friend Value operator*(In a, In b) { return Value(a.lanes() * b.lanes()); }
  CREDENT_FN friend Value operator/(In a, double b) { return a * (1 / b); }
  CREDENT_FN friend Value operator/(In a, In b) { return Value(a.lanes() / b.lanes()); }

  CREDENT_FN Value& operator+=(In other) { return *this = *this + other; }
  CREDENT_FN Value& operator-=(In other) { return *this = *this - other; }
  CREDENT_FN Value& operator*=(In other) { return *this = *this * other; }
  CREDENT_FN Value& operator*=(double other) { return *this = *this * other; }

  /// `then` where a < b, and elsewhere `otherwise`.
  CREDENT_FN friend Value if_less(In a, In b, In then, In otherwise) {
    const Value common = (then.has_finite_base() ? then : otherwise).base_alone();
    return common.with_offset(
        if_less((a - b).lanes(), 0.0F, (then - common).lanes(), (otherwise - common).lanes()));
  }
  CREDENT_FN friend Value min(In a, In b) { return if_less(a, b, a, b); }
  CREDENT_FN friend Value max(In a, In b) { return if_less(b, a, a, b); }

  /// The same angle within ±π.
  CREDENT_FN friend Value wrap(In angle) {
    if (!angle.based_) return Value(wrap(angle.offset_));
    constexpr double turn = 6.283185307179586;
    const double turns = snapped(static_cast<double>(angle.base_) * (1 / turn), 1);
    return Value(wrap((angle - turns * turn).lanes()));
  }

#define CREDENT_OF_LANES(name) \
  CREDENT_FN friend Value name(In a) { return Value(name(a.lanes())); }
  CREDENT_OF_LANES(abs)
  CREDENT_OF_LANES(sqrt)
  CREDENT_OF_LANES(exp)
  CREDENT_OF_LANES(log)
  CREDENT_OF_LANES(sin)
  CREDENT_OF_LANES(cos)
  CREDENT_OF_LANES(tan)
  CREDENT_OF_LANES(asin)
  CREDENT_OF_LANES(acos)
  CREDENT_OF_LANES(atan)
  CREDENT_OF_LANES(sinh)
  CREDENT_OF_LANES(cosh)
  CREDENT_OF_LANES(tanh)
  CREDENT_OF_LANES(erf)
  CREDENT_OF_LANES(floor)
#undef CREDENT_OF_LANES
  CREDENT_FN friend Value atan2(In y, In x) { return Value(atan2(y.lanes(), x.lanes())); }
  CREDENT_FN friend Value pow(In a, In b) { return Value(pow(a.lanes(), b.lanes())); }
  CREDENT_FN friend Value hypot(In a, In b) { return sqrt(a * a + b * b); }

  /// ln N(measured; predicted, deviation²), or 0 if `measured` is missing. The deviation is a
  /// number or a `Value`, and is copied because CUDA code cannot refer to a static member.
  template <class Deviation>
  CREDENT_FN friend Value log_normal(double measured, In predicted, Deviation deviation) {
    return unless_missing(measured, measured - predicted, deviation);
  }
  /// The same for an angle whose deviation is well below π.
  template <class Deviation>
  CREDENT_FN friend Value log_normal_angle(double measured, In predicted, Deviation deviation) {
    return unless_missing(measured, wrap(measured - predicted), deviation);
  }

 private:
  [[nodiscard]] CREDENT_FN Value with_offset(const V& offset) const {
    return based_ ? Value(base_, grain_, offset) : Value(offset);
  }

  [[nodiscard]] CREDENT_FN bool has_finite_base() const {
    return based_ && ::fabs(static_cast<double>(base_)) < HUGE_VAL;
  }
  [[nodiscard]] CREDENT_FN Value base_alone() const {
    return has_finite_base() ? with_offset(0.0F) : Value(V(0.0F));
  }

  template <class Deviation>
  CREDENT_FN static Value unless_missing(double measured, In residual, Deviation deviation) {
    if (measured != measured) return Value(V(0.0F));
    using ::log;
    const V z = (residual / deviation).lanes();
    return Value(fma(z * -0.5F, z, Value(-0.91893853320467274 - log(deviation)).lanes()));
  }

  Base base_;
  double grain_;
  V offset_;
  bool based_;
};

}  // namespace credent::kernels::CREDENT_TARGET
