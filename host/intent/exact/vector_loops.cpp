// Uses no template of the standard library: the linker might keep this file's copy of it, which has
// instructions that the processor lacks.

#include "host/intent/exact/vector_loops.hpp"

#include "host/intent/exact/doubles.hpp"

namespace credent::kernels::CREDENT_TARGET {
namespace {

using exact::BlockAccess;

Doubles exp_or_zero(const Doubles& x) {
  return if_less(x, -345.0, Doubles(0.0), exp2(x * Format<double>::log2e));
}

void exponentiate(const double* x, double* out, int count) {
  for (int i = 0; i < count; i += doubles) write(out + i, exp_or_zero(read(x + i)));
}

void take_logs(double* x, int count) {
  for (int i = 0; i < count; i += doubles) write(x + i, log2(read(x + i)) * Format<double>::ln2);
}

void mixture(const double* numbers, int rows, int components, double y, double* peaks,
             double* sums) {
  for (int row = 0; row < rows; ++row, numbers += 3 * components) {
    const auto term = [&](int k) {
      const Doubles z = (Doubles(y) - read(numbers + k)) * read(numbers + components + k);
      return fma(-z, z, read(numbers + 2 * components + k));
    };
    Doubles tops = Format<double>::lowest;
    for (int k = 0; k < components; k += doubles) tops = max(term(k), tops);
    double peak = tops.part[0][0];
    for (int i = 1; i < doubles; ++i) peak = tops.part[0][i] > peak ? tops.part[0][i] : peak;
    Doubles total = 0.0;
    for (int k = 0; k < components; k += doubles) {
      total = total + exp2((term(k) - peak) * Format<double>::log2e);
    }
    peaks[row] = peak > Format<double>::lowest ? peak : nothing;
    sums[row] = sum_of(total);
  }
}

/// Counts through the combinations of the outer axes.
class Odometer {
 public:
  explicit Odometer(const exact::ContractionArgs& args)
      : axes_(args.axes + args.shape->first_axis), count_(args.shape->axes) {
    for (int axis = 0; axis < count_; ++axis) left_[axis] = axes_[axis].size;
  }

  /// The start of the current block in a, b or out.
  [[nodiscard]] std::int64_t at(int table) const { return at_[table]; }

  void advance() {
    for (int axis = 0; axis < count_; ++axis) {
      const exact::OuterAxis& outer = axes_[axis];
      if (--left_[axis] > 0) {
        for (int table = 0; table < 3; ++table) at_[table] += outer.strides[table];
        return;
      }
      left_[axis] = outer.size;
      for (int table = 0; table < 3; ++table) at_[table] -= (outer.size - 1) * outer.strides[table];
    }
  }

 private:
  const exact::OuterAxis* axes_;
  int count_;
  /// Every axis has two states or more, so no table that fits in memory has as many.
  std::int64_t left_[64];
  std::int64_t at_[3] = {};
};

/// A factor's blocks. One that has to be gathered is kept while the odometer stays on it.
class Operand {
 public:
  Operand(const exact::ContractionArgs& args, int table)
      : table_(table == 0 ? args.a : args.b),
        kind_(args.shape->access[table].kind),
        offsets_(args.offsets + args.shape->access[table].offsets),
        size_(args.shape->block),
        gathered_(args.scratch + table * size_) {}

  /// Null if the block is known to hold only zeros.
  const double* block(std::int64_t at) {
    const double* start = table_ + at;
    if (kind_ == BlockAccess::contiguous) return start;
    if (kind_ == BlockAccess::constant) return *start == 0 ? nullptr : start;
    if (at != kept_) {
      kept_ = at;
      bits_ = 0;
      for (int i = 0; i < size_; ++i) {
        std::uint64_t entry = 0;
        __builtin_memcpy(&entry, start + offsets_[i], sizeof entry);
        __builtin_memcpy(gathered_ + i, &entry, sizeof entry);
        bits_ |= entry;
      }
    }
    return bits_ == 0 ? nullptr : gathered_;
  }

 private:
  const double* table_;
  BlockAccess::Kind kind_;
  const std::int32_t* offsets_;
  int size_;
  double* gathered_;
  std::int64_t kept_ = -1;
  std::uint64_t bits_ = 0;
};

/// sums = a · b, plus sums if `Adds`; `a` is a single number if `Constant`.
template <bool Constant, bool Adds>
void multiply(const double* a, const double* b, double* sums, int size) {
  const double first = *a;
  int i = 0;
  for (; i + doubles <= size; i += doubles) {
    const Doubles factor = Constant ? Doubles(first) : read(a + i);
    write(sums + i, Adds ? factor * read(b + i) + read(sums + i) : factor * read(b + i));
  }
  for (; i < size; ++i) {
    const double product = (Constant ? first : a[i]) * b[i];
    sums[i] = Adds ? product + sums[i] : product;
  }
}

/// Only a can be constant over a block, and out never is.
template <bool Constant>
void contract_blocks(const exact::ContractionArgs& args) {
  const exact::Contraction& shape = *args.shape;
  const int size = shape.block;
  const bool scatters = shape.access[2].kind == BlockAccess::indexed;
  const std::int32_t* targets = args.offsets + shape.access[2].offsets;
  if (scatters) __builtin_memset(args.out, 0, shape.out_size * sizeof(double));
  Operand first(args, 0);
  Operand second(args, 1);
  Odometer odometer(args);
  for (std::int64_t block = 0; block < shape.out_blocks; ++block) {
    double* out = args.out + odometer.at(2);
    double* sums = scatters ? args.scratch + 2 * size : out;
    bool started = false;
    for (std::int64_t term = 0; term < shape.terms; ++term, odometer.advance()) {
      const double* a = first.block(odometer.at(0));
      const double* b = a == nullptr ? nullptr : second.block(odometer.at(1));
      if (b == nullptr) continue;
      if (started) {
        multiply<Constant, true>(a, b, sums, size);
      } else {
        multiply<Constant, false>(a, b, sums, size);
      }
      started = true;
    }
    if (started && scatters) {
      for (int i = 0; i < size; ++i) out[targets[i]] += sums[i];
    } else if (!started && !scatters) {
      __builtin_memset(out, 0, size * sizeof(double));
    }
  }
}

void contract(const exact::ContractionArgs& args) {
  if (args.shape->access[0].kind == BlockAccess::constant) {
    contract_blocks<true>(args);
  } else {
    contract_blocks<false>(args);
  }
}

/// One tile of each table. That of b has been copied to rows of `width` entries.
struct Tile {
  const double* a;
  const double* b;
  double* out;
  int width;
  /// Whether out already holds the terms of other tiles.
  bool adds;
};

/// The columns from `first` on that `Vectors` registers hold, for four rows at a time.
template <int Vectors>
void multiply_columns(const exact::TiledContraction& tiles, const std::int32_t* offsets,
                      const Tile& tile, int first) {
  constexpr int height = 4;
  const std::int32_t* terms = offsets + tiles.terms.offsets[0];
  const std::int32_t* targets = offsets + tiles.columns.offsets[1] + first;
  const int left = tiles.columns.size - first;
  const int count = left < Vectors * doubles ? left : Vectors * doubles;
  for (int row = 0; row < tiles.rows.size; row += height) {
    const int rows = tiles.rows.size - row < height ? tiles.rows.size - row : height;
    const double* a[height];
    Doubles sums[height][Vectors];
    CREDENT_UNROLL
    for (int r = 0; r < height; ++r) {
      a[r] = tile.a + offsets[tiles.rows.offsets[0] + row + (r < rows ? r : 0)];
      CREDENT_UNROLL
      for (int v = 0; v < Vectors; ++v) sums[r][v] = 0.0;
    }
    const double* b = tile.b + first;
    for (int k = 0; k < tiles.terms.size; ++k, b += tile.width) {
      CREDENT_UNROLL
      for (int r = 0; r < height; ++r) {
        const Doubles factor = a[r][terms[k]];
        CREDENT_UNROLL
        for (int v = 0; v < Vectors; ++v)
          sums[r][v] = fma(factor, read(b + v * doubles), sums[r][v]);
      }
    }
    double results[height][Vectors * doubles];
    CREDENT_UNROLL
    for (int r = 0; r < height; ++r) {
      CREDENT_UNROLL
      for (int v = 0; v < Vectors; ++v) write(results[r] + v * doubles, sums[r][v]);
    }
    for (int r = 0; r < rows; ++r) {
      double* out = tile.out + offsets[tiles.rows.offsets[1] + row + r];
      if (tile.adds) {
        for (int i = 0; i < count; ++i) out[targets[i]] += results[r][i];
      } else {
        for (int i = 0; i < count; ++i) out[targets[i]] = results[r][i];
      }
    }
  }
}

void contract_tiles(const exact::ContractionArgs& args, const exact::TiledContraction& tiles) {
  const std::int32_t* terms = args.offsets + tiles.terms.offsets[1];
  const std::int32_t* columns = args.offsets + tiles.columns.offsets[0];
  const int size = tiles.columns.size;
  const int width = (size + doubles - 1) / doubles * doubles;
  __builtin_memset(args.scratch, 0, sizeof(double) * width * tiles.terms.size);
  Odometer odometer(args);
  std::int64_t copied = -1;
  for (std::int64_t block = 0; block < tiles.outer.out_blocks; ++block) {
    for (std::int64_t term = 0; term < tiles.outer.terms; ++term, odometer.advance()) {
      for (int k = 0; k < tiles.terms.size && copied != odometer.at(1); ++k) {
        const double* source = args.b + odometer.at(1) + terms[k];
        for (int i = 0; i < size; ++i) args.scratch[k * width + i] = source[columns[i]];
      }
      copied = odometer.at(1);
      const Tile tile = {args.a + odometer.at(0), args.scratch, args.out + odometer.at(2), width,
                         term > 0};
      for (int first = 0; first < width; first += 3 * doubles) {
        const int vectors = (width - first) / doubles;
        (vectors == 1   ? multiply_columns<1>
         : vectors == 2 ? multiply_columns<2>
                        : multiply_columns<3>)(tiles, args.offsets, tile, first);
      }
    }
  }
}

void contract_logs(const exact::ContractionArgs& args) {
  const exact::Contraction& shape = *args.shape;
  for (std::int64_t i = 0; i < shape.out_size; ++i) args.out[i] = nothing;
  Odometer odometer(args);
  const auto position = [&](int table, int i) {
    const BlockAccess& access = shape.access[table];
    if (access.kind == BlockAccess::indexed) i = args.offsets[access.offsets + i];
    return odometer.at(table) + (access.kind == BlockAccess::constant ? 0 : i);
  };
  for (std::int64_t left = shape.out_blocks * shape.terms; left > 0; --left, odometer.advance()) {
    for (int i = 0; i < shape.block; ++i) {
      const double term = args.a[position(0, i)] + args.b[position(1, i)];
      if (term == nothing) continue;
      double& sum = args.out[position(2, i)];
      const double gap = __builtin_fabs(sum - term);
      sum = (sum > term ? sum : term) + (gap > 40 ? 0 : __builtin_log1p(__builtin_exp(-gap)));
    }
  }
}

}  // namespace

extern const exact::VectorLoops exact_loops;
const exact::VectorLoops exact_loops = {exponentiate, take_logs,     mixture,
                                        contract,     contract_logs, contract_tiles};

}  // namespace credent::kernels::CREDENT_TARGET
