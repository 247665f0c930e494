#pragma once

// The parts of one filter's step that fill vector registers: algebra with a matrix's rows in the
// lanes, and equations with a point in each. They are compiled for every instruction set.
// Matrices are dense and go by columns, and a triangular one holds its zeros.

#include <cstdint>

#include "kernels/args/operations.hpp"

namespace credent::vectors {

/// Of a state, and of the outputs that condition it.
inline constexpr int most_rows = 64;
/// Doubles in the widest register.
inline constexpr int most_lanes = 8;

inline constexpr int normal_block = 4 * most_lanes;

/// What stands on the right of a product.
enum class Right { dense, lower, lower_transposed };

/// A state x = μ + `factor` · u, and outputs y = ŷ + `spread` · u + `noise` · e.
struct Joint {
  int states;
  int outputs;
  const double* factor;
  const double* spread;
  const double* noise;
  /// Of the outputs. Those that are NaN are left out.
  const double* values;
  /// Whether an output that holds only rounding errors gets stand-in noise, or is left out.
  bool stands_in;
};

/// The state of a `Joint` given its outputs.
struct Conditioned {
  /// Of each output: alone, and given those before it. The second is 0 if it was left out.
  alignas(64) double variances[most_rows];
  double conditional_variances[most_rows];
  /// The rest is in the layout of the functions that read it.
  int states;
  int outputs;
  alignas(64) double gains[2 * most_rows * most_rows];
  alignas(64) double columns[2 * most_rows * most_rows];
};

struct Instruction {
  kernels::Op op;
  int result;
  int a;
  int b;
  int c;
};

struct Steps {
  /// `out` (rows × columns) = `left` (rows × inner) · `right`.
  void (*multiply)(int rows, int inner, int columns, const double* left, const double* right,
                   Right form, double* out);
  /// Makes `wide`, which may be `factor`, the lower triangular factor of factor · factorᵀ +
  /// columns · columnsᵀ. There are from 1 to 2 · `most_rows` columns.
  void (*widen)(int rows, int count, const double* columns, const double* factor, double* wide);

  void (*condition)(const Joint& joint, Conditioned& given);
  /// The lower triangular factor of the state.
  void (*posterior)(const Conditioned& given, double* factor);
  /// Sets `shift` to the change of the state's mean that `residual` causes, and returns the
  /// residual's squared Mahalanobis length.
  double (*correct)(const Conditioned& given, const double* residual, double* shift);
  /// The matrices that give from a residual that shift, and unless null the residual whitened.
  /// `correct` may not follow.
  void (*gain)(Conditioned& given, double* to_shift, double* to_whitened);

  /// Runs instructions on registers of `width` numbers, a multiple of `most_lanes`. It stops at the
  /// first that has no vector form, and returns that.
  const Instruction* (*interpret)(const Instruction* first, const Instruction* end, int width,
                                  double* registers);
  /// Standard normal numbers from the `first` on of that seed's sequence. That and `count` are
  /// multiples of `normal_block`, and `out` is aligned to 16 bytes.
  void (*normals)(std::uint64_t seed, std::uint64_t first, int count, double* out);
};

/// For the widest instruction set, or that of CREDENT_ISA.
[[nodiscard]] const Steps& steps();

}  // namespace credent::vectors
