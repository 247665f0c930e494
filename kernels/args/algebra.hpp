#pragma once

// The algebra of mixtures. No kernel here normalises the weights that it writes.

#include "kernels/args/common.hpp"
#include "kernels/args/mixtures.hpp"

namespace credent::kernels {

/// With J components in mixture m of `right`, component i·J + j of mixture m of `out` comes from
/// components i of `left` and j of `right`. A side that has one mixture gives it to every m.
template <class T>
struct MixturePairs {
  MixtureFields<const T> left;
  MixtureFields<const T> right;
  MixtureFields<T> out;
};

/// The product of each pair's densities.
template <class T>
struct MixtureProduct {
  MixturePairs<T> pairs;
};

/// The density of each pair's sum.
template <class T>
struct MixtureConvolution {
  MixturePairs<T> pairs;
};

/// Models y = mean + slope · (x − origin) + noise, one array per field. Each kernel says what the
/// lower triangle holds.
template <class T>
struct LinearModels {
  T* fields;
  int count;
  int inputs;
  int outputs;

  CREDENT_FN std::int64_t size() const {
    return std::int64_t{count} * (1 + inputs + outputs * (1 + inputs) + triangle(outputs));
  }
  CREDENT_FN T* log_weights() const { return fields; }
  CREDENT_FN T* origins(int k) const { return field(1 + k); }
  CREDENT_FN T* means(int r) const { return field((1 + r) * (1 + inputs)); }
  CREDENT_FN T* slopes(int r, int k) const { return field((1 + r) * (1 + inputs) + 1 + k); }
  CREDENT_FN T* lower(int r, int c) const {
    return field((1 + outputs) * (1 + inputs) + triangle(r) + c);
  }

 private:
  CREDENT_FN T* field(int f) const { return fields + std::int64_t{f} * count; }
};

/// The density of y for each component of `in`, with that component's weight. The lower triangle is
/// the noise's Cholesky factor, and may be singular. A direction in which y does not vary gets a
/// deviation near the rounding error.
template <class T>
struct MixtureMap {
  MixtureFields<const T> in;
  LinearModels<const T> models;
  /// Component c takes model `chosen[c]`, or c if this is null, modulo their count.
  const int* chosen;
  MixtureFields<T> out;
};

/// Component i·`models.count` + j of `out` is component i of `in`, times the weight of model j,
/// times the likelihood of its first `observed` outputs. With D the unit lower triangular matrix
/// that makes the noise independent, the slope is given as D · slope. The lower triangle is D, with
/// the deviations of D · noise on its diagonal.
template <class T>
struct MixtureObservation {
  MixtureFields<const T> in;
  LinearModels<const T> models;
  int observed;
  /// Output r for mixture m is values[r * in.mixtures + m].
  const T* values;
  MixtureFields<T> out;
};

/// Each component of `in` at fixed values of the leading dimensions that `out` lacks.
template <class T>
struct MixtureCondition {
  MixtureFields<const T> in;
  /// Dimension r for mixture m is values[r * in.mixtures + m].
  const T* values;
  MixtureFields<T> out;
};

/// The most inputs that gates may have.
inline constexpr int max_gate_inputs = 16;

/// Gaussians, each to be multiplied by the share π that its gate has of the sum of all gates.
/// Gaussian c has gate c modulo their count, which reads its first `inputs` dimensions.
template <class T>
struct Gated {
  MixtureFields<const T> bases;
  /// Not diagonal.
  Terms<T> gates;
  int inputs;
};

/// The logarithm of a rough mass for each of those products: the larger of what π gives at the
/// Gaussian's mean, and at the mean of its product with the gate.
template <class T>
struct GateScreen {
  Gated<T> gated;
  T* out;
};

/// Component c of `out` has the mass, mean and covariance of product `chosen[c]`. They are sums
/// over `points`, placed on the Gaussian. Where π varies too much for that, the points are also
/// placed on its products with the gate and with a gate three times as wide.
template <class T>
struct GateMoments {
  Gated<T> gated;
  const int* chosen;
  /// Each is a weight and `inputs` coordinates. They have the moments of a standard normal.
  const T* points;
  int point_count;
  MixtureFields<T> out;
  /// Roughly the total variation between each product and that Gaussian.
  T* misfits;
};

/// out[s] = ln Σ exp(values[i]), over i from starts[s] up to starts[s + 1]. No segment is empty.
template <class T>
struct SegmentLogSums {
  const T* values;
  const int* starts;
  int segments;
  /// Padded.
  T* out;
};

/// Subtracts `totals[m]`, unless it is minus infinity, from the log weights of mixture m.
template <class T>
struct ShiftLogWeights {
  const T* totals;
  MixtureFields<T> mixtures;
};

CREDENT_KERNEL_FAMILY(AlgebraKernels,
                      List<MixtureProduct<double>, MixtureConvolution<double>, MixtureMap<double>,
                           MixtureObservation<double>, MixtureCondition<double>, GateScreen<double>,
                           GateMoments<double>, SegmentLogSums<double>, ShiftLogWeights<double>>);

}  // namespace credent::kernels
