#pragma once

// The inner loops of exact inference, compiled once for each instruction set. They are too short
// for a device's launch, so the host calls them directly.

#include <cstdint>

namespace credent::exact {

/// Arrays for `exponentiate` and `take_logs` have room up to the next multiple of this, and the
/// components of `mixture` are padded to one.
inline constexpr int widest_vector = 8;

/// How the entries of a block lie in a table.
struct BlockAccess {
  enum Kind : std::uint8_t { contiguous, constant, indexed };
  Kind kind = contiguous;
  /// For `indexed`: where the block's offsets start in the plan's list of them.
  std::int64_t offsets = 0;
};

/// A variable outside the block, with its strides in a, b and out.
struct OuterAxis {
  std::int64_t size = 1;
  std::int64_t strides[3] = {};
};

/// out = Σ a · b over the variables that out lacks, one block of `block` entries at a time.
struct Contraction {
  /// Of a, b and out.
  BlockAccess access[3];
  int block = 1;
  /// A range of the plan's axes, the fastest first. Those that are summed over lead, and have
  /// `terms` combinations.
  int first_axis = 0;
  int axes = 0;
  std::int64_t terms = 1;
  std::int64_t out_blocks = 1;
  std::int64_t out_size = 1;
};

/// The same sum as products of small matrices, which use each entry that they fetch many times.
struct TiledContraction {
  /// One side of those matrices: where its two lists start among the plan's offsets.
  struct Side {
    int size = 1;
    std::int64_t offsets[2] = {};
  };

  /// In a and out; in b and out; in a and b.
  Side rows;
  Side columns;
  Side terms;
  /// Its axes lead from one tile to the next, and its blocks are the tiles.
  Contraction outer;
};

struct ContractionArgs {
  const Contraction* shape;
  const OuterAxis* axes;
  const std::int32_t* offsets;
  const double* a;
  const double* b;
  double* out;
  /// Three blocks, or a tile of b whose rows are padded to `widest_vector`.
  double* scratch;
};

struct VectorLoops {
  /// out = e^x for x ≤ 0. Results below 1e-150 become 0.
  void (*exponentiate)(const double* x, double* out, int count);
  /// In place, for positive normal numbers.
  void (*take_logs)(double* x, int count);
  /// For each of `rows` mixtures, Σₖ exp(cₖ − (sₖ (y − mₖ))²) as exp(peak) · sum. Each has all its
  /// m, then all s, then all c.
  void (*mixture)(const double* numbers, int rows, int components, double y, double* peaks,
                  double* sums);
  void (*contract)(const ContractionArgs& args);
  /// The same on logarithms of all entries, and far slower.
  void (*contract_logs)(const ContractionArgs& args);
  /// `args.shape` is `tiles.outer`.
  void (*contract_tiles)(const ContractionArgs& args, const TiledContraction& tiles);
};

}  // namespace credent::exact
