#pragma once

// The algebra of `vectors::Steps`. Every transformation is orthogonal, as in square_root.hpp, but
// these keep a triangle's zeros, which halves the work on large matrices.

#include "host/filter/vectors/registers.hpp"
#include "host/filter/vectors/vector_steps.hpp"
#include "kernels/body/square_root.hpp"

namespace credent::kernels::CREDENT_TARGET::stepping {

using vectors::most_rows;

/// The root of `square_root::least_variance`.
inline constexpr double least_deviation = 1e-100;

/// NaN stays.
CREDENT_FN double floored(double deviation) {
  return deviation < least_deviation ? least_deviation : deviation;
}

/// `Count` registers of rows, of which the last may be `partial`, times `Width` columns at a time.
template <int Count, int Width>
void multiply_rows(int rows, int inner, int columns, const double* left, const double* right,
                   vectors::Right form, Leading partial, double* out) {
  const bool transposed = form == vectors::Right::lower_transposed;
  const int down = transposed ? columns : 1;
  for (int j = 0; j < columns; j += Width) {
    const double* own[Width];
    R sums[Width][Count] = {};
    CREDENT_UNROLL
    for (int c = 0; c < Width; ++c) {
      own[c] = right + (j + c < columns ? j + c : j) * (transposed ? 1 : inner);
    }
    const int end = transposed && j + Width < inner ? j + Width : inner;
    for (int k = form == vectors::Right::lower ? j : 0; k < end; ++k) {
      CREDENT_UNROLL
      for (int r = 0; r < Count; ++r) {
        const double* source = left + k * rows + r * lanes;
        const R value = r + 1 < Count ? load(source) : partial.load(source);
        CREDENT_UNROLL
        for (int c = 0; c < Width; ++c) {
          sums[c][r] = native::fma(value, all(own[c][k * down]), sums[c][r]);
        }
      }
    }
    CREDENT_UNROLL
    for (int c = 0; c < Width; ++c) {
      if (j + c >= columns) continue;
      double* target = out + (j + c) * rows;
      CREDENT_UNROLL
      for (int r = 0; r + 1 < Count; ++r) store(sums[c][r], target + r * lanes);
      partial.store(sums[c][Count - 1], target + (Count - 1) * lanes);
    }
  }
}

inline void multiply(int rows, int inner, int columns, const double* left, const double* right,
                     vectors::Right form, double* out) {
  in_groups<3>(0, registers_for(rows), [&](auto count, int first) {
    constexpr int size = decltype(count)::value;
    const Leading partial(rows - (first + size - 1) * lanes);
    (columns == 1 ? multiply_rows<size, 1>
                  : multiply_rows<size, 4>)(rows, inner, columns, left + first * lanes, right, form,
                                            partial, out + first * lanes);
  });
}

/// Takes `multiples` of row `done` out of `Count` registers of rows, and gives their products with
/// row `next`. The columns are an even number.
template <int Count>
void reflect_rows(double* work, int stride, int count, int first, int done, int next,
                  const double* multiples, double* products) {
  R own[Count];
  R sums[2][Count] = {};
  CREDENT_UNROLL
  for (int r = 0; r < Count; ++r) own[r] = -load(multiples + first + r * lanes);
  const R of_next = all(-multiples[next]);
  for (const double* end = work + count * stride; work < end;) {
    CREDENT_UNROLL
    for (auto& sum : sums) {
      const R old = all(work[done]);
      const R partner = native::fma(of_next, old, all(work[next]));
      CREDENT_UNROLL
      for (int r = 0; r < Count; ++r) {
        const R value = native::fma(own[r], old, load(work + first + r * lanes));
        store(value, work + first + r * lanes);
        sum[r] = native::fma(value, partner, sum[r]);
      }
      work += stride;
    }
  }
  CREDENT_UNROLL
  for (int r = 0; r < Count; ++r) store(sums[0][r] + sums[1][r], products + first + r * lanes);
}

// Householder's method, with each row reflected onto its entry in the factor's diagonal.
inline void widen(int rows, int count, const double* columns, const double* factor, double* wide) {
  const int registers = registers_for(rows);
  const int stride = registers * lanes;
  alignas(64) double work[2 * most_rows * most_rows];
  alignas(64) double multiples[most_rows];
  alignas(64) double products[most_rows];
  for (int k = 0; k < count; ++k) copy_padded(columns + k * rows, rows, work + k * stride);
  for (int j = 0; j < stride; j += lanes) {
    store(R{}, multiples + j);
    if (count % 2 == 1) store(R{}, work + count * stride + j);
  }
  count += count % 2;

  for (int i = 0; i < rows; ++i, factor += rows, wide += rows) {
    in_groups<4>(i / lanes, registers, [&](auto size, int first) {
      reflect_rows<decltype(size)::value>(work, stride, count, first * lanes, i > 0 ? i - 1 : 0, i,
                                          multiples, products);
    });
    const double own = floored(__builtin_fabs(factor[i]));
    const R sign = all(factor[i] < 0 ? -1 : 1);
    const double length = __builtin_sqrt(own * own + products[i]);
    const R by_length = all(1 / length);
    const R by_sum = all(1 / (own + length));
    for (int j = 0; j < i / lanes * lanes; j += lanes) store(R{}, wide + j);
    for (int j = i / lanes * lanes; j < rows; j += lanes) {
      const Leading part(rows - j);
      const R row = counting_from(j);
      const R before = sign * part.load(factor + j);
      const R after = native::fma(all(own), before, load(products + j)) * by_length;
      store(row > all(i) ? (before + after) * by_sum : R{}, multiples + j);
      part.store(row > all(i) ? after : row == all(i) ? all(length) : R{}, wide + j);
    }
  }
}

/// The rows of a column in `Conditioned`: the outputs and then the states, each in whole registers.
struct Layout {
  CREDENT_FN explicit Layout(const vectors::Conditioned& given)
      : first_state(registers_for(given.outputs) * lanes),
        stride(first_state + registers_for(given.states) * lanes) {}

  int first_state;
  int stride;
};

/// Rotates `Count` registers of the columns from `last` down to 0 into the `sums` of one column.
template <int Count>
void rotate_rows(double* columns, int stride, int last, const double* entries, const double* kept,
                 const double* taken, double* sums) {
  R own[Count];
  CREDENT_UNROLL
  for (int r = 0; r < Count; ++r) own[r] = load(sums + r * lanes);
  for (int j = last; j >= 0; --j) {
    const R entry = all(entries[j]);
    const R keep = all(kept[j]);
    const R take = all(taken[j]);
    CREDENT_UNROLL
    for (int r = 0; r < Count; ++r) {
      double* place = columns + j * stride + r * lanes;
      const R value = load(place);
      store(native::fma(take, own[r], keep * value), place);
      own[r] = native::fma(entry, value, own[r]);
    }
  }
  CREDENT_UNROLL
  for (int r = 0; r < Count; ++r) store(own[r], sums + r * lanes);
}

/// The later outputs keep the noise that they share with output `i`, which is left out.
inline void pass_noise_on(double* noise, int stride, int outputs, int i) {
  double* lost = noise + i * stride;
  for (int j = i + 1; j < outputs; ++j) {
    if (lost[j] * lost[j] < square_root::least_variance) continue;
    double* column = noise + j * stride;
    const double length = __builtin_sqrt(column[j] * column[j] + lost[j] * lost[j]);
    const double cosine = column[j] / length;
    const double sine = lost[j] / length;
    for (int k = j; k < outputs; ++k) {
      const double value = column[k];
      column[k] = cosine * value + sine * lost[k];
      lost[k] = cosine * lost[k] - sine * value;
    }
  }
}

// Carlson's (1973) update. Rotating each output's row into its noise from the last column to the
// first leaves the state's factor triangular, and running sums give all of the angles at once.
inline void condition(const vectors::Joint& joint, vectors::Conditioned& given) {
  const int n = given.states = joint.states;
  const int m = given.outputs = joint.outputs;
  const Layout layout(given);
  const int stride = layout.stride;
  for (int j = 0; j < n; ++j) {
    copy_padded(joint.spread + j * m, m, given.columns + j * stride);
    copy_padded(joint.factor + j * n, n, given.columns + j * stride + layout.first_state);
  }
  for (int j = 0; j < m; ++j) {
    copy_padded(joint.noise + j * m, m, given.gains + j * stride);
    for (int r = layout.first_state; r < stride; r += lanes)
      store(R{}, given.gains + j * stride + r);
  }
  for (int r = 0; r < m; r += lanes) {
    const auto squares = [&](const double* matrix, int count) {
      R sum{};
      for (int j = 0; j < count; ++j) {
        sum = native::fma(load(matrix + j * stride + r), load(matrix + j * stride + r), sum);
      }
      return sum;
    };
    store(squares(given.columns, n) + squares(given.gains, m), given.variances + r);
  }

  alignas(64) double entries[most_rows];
  alignas(64) double totals[most_rows + 2 * lanes];
  alignas(64) double kept[most_rows];
  alignas(64) double taken[most_rows];
  const int padded = stride - layout.first_state;
  store(R{}, entries + padded - lanes);
  int last_present = m - 1;
  while (last_present >= 0 && __builtin_isnan(joint.values[last_present])) --last_present;
  for (int i = 0; i < m; ++i) {
    double* sums = given.gains + i * stride;
    const double value = __builtin_fabs(joint.values[i]);
    double own = floored(sums[i]);
    if (joint.stands_in) {
      const double scale =
          square_root::max(square_root::max(value, 1e-80), __builtin_sqrt(given.variances[i]));
      if (own < scale * square_root::negligible_noise) own = scale * square_root::stand_in_noise;
    }
    // Entry j is the variance that the noise and the columns from j on give the output.
    double total = own * own;
    for (int j = n; j < padded + lanes; j += lanes) store(all(total), totals + j);
    for (int j = n - 1; j >= 0; --j) {
      entries[j] = given.columns[j * stride + i];
      totals[j] = total += entries[j] * entries[j];
    }
    const double rounded = square_root::negligible_noise * value;
    const double least =
        square_root::stand_in_noise * square_root::stand_in_noise * given.variances[i] +
        rounded * rounded + 2 * square_root::least_variance;
    if (__builtin_isnan(value) || (!joint.stands_in && total < least)) {
      given.conditional_variances[i] = 0;
      if (i < last_present) pass_noise_on(given.gains, stride, m, i);
      for (int r = 0; r < stride; r += lanes) store(R{}, sums + r);
      continue;
    }
    given.conditional_variances[i] = total;
    for (int j = 0; j < n; j += lanes) {
      const R after = load(totals + j + 1);
      const R inverse = all(1) / (native::sqrt(after) * native::sqrt(load(totals + j)));
      store(after * inverse, kept + j);
      store(-load(entries + j) * inverse, taken + j);
    }

    const int begin = (i + 1 < m ? i + 1 : layout.first_state) / lanes;
    for (int r = begin * lanes; r < layout.first_state; r += lanes) {
      store(all(own) * load(sums + r), sums + r);
    }
    in_groups<4>(begin, stride / lanes, [&](auto count, int first) {
      constexpr int size = decltype(count)::value;
      // States lie on or below the diagonal.
      const int end =
          first * lanes < layout.first_state ? n : (first + size) * lanes - layout.first_state;
      rotate_rows<size>(given.columns + first * lanes, stride, (end < n ? end : n) - 1, entries,
                        kept, taken, sums + first * lanes);
    });
    const R precision = all(1 / total);
    for (int r = 0; r < stride; r += lanes) {
      store(counting_from(r) > all(i) ? load(sums + r) * precision : R{}, sums + r);
    }
  }
}

inline void posterior(const vectors::Conditioned& given, double* factor) {
  const Layout layout(given);
  const int n = given.states;
  for (int j = 0; j < n; ++j) {
    const double* column = given.columns + j * layout.stride + layout.first_state;
    copy_trimmed(column, n, factor + j * n);
    if (column[j] < least_deviation) factor[j + j * n] = least_deviation;
  }
}

inline double correct(const vectors::Conditioned& given, const double* residual, double* shift) {
  const Layout layout(given);
  // The residuals less what the earlier ones explain of them, and then minus the shift.
  alignas(64) double rest[2 * most_rows];
  copy_padded(residual, given.outputs, rest);
  for (int r = layout.first_state; r < layout.stride; r += lanes) store(R{}, rest + r);
  double distance = 0;
  for (int i = 0; i < given.outputs; ++i) {
    if (given.conditional_variances[i] == 0) continue;
    const double news = rest[i];
    distance += news / given.conditional_variances[i] * news;
    for (int r = i / lanes * lanes; r < layout.stride; r += lanes) {
      store(native::fma(load(given.gains + i * layout.stride + r), all(-news), load(rest + r)),
            rest + r);
    }
  }
  for (int j = 0; j < given.states; ++j) shift[j] = -rest[layout.first_state + j];
  return distance;
}

// With U the unit triangle of the gains among the outputs, all of the gains are multiplied by U⁻¹.
// Those among the outputs then are I − U⁻¹.
inline void gain(vectors::Conditioned& given, double* to_shift, double* to_whitened) {
  const Layout layout(given);
  const int m = given.outputs;
  const int first_row = to_whitened == nullptr ? layout.first_state : 0;
  for (int i = m - 1; i >= 0; --i) {
    double* own = given.gains + i * layout.stride;
    alignas(64) double multiples[most_rows];
    copy_padded(own, m, multiples);
    in_groups<4>(first_row / lanes, layout.stride / lanes, [&](auto count, int first) {
      constexpr int size = decltype(count)::value;
      R sums[size];
      CREDENT_UNROLL
      for (int r = 0; r < size; ++r) sums[r] = load(own + (first + r) * lanes);
      for (int j = m - 1; j > i; --j) {
        const double* later = given.gains + j * layout.stride + first * lanes;
        CREDENT_UNROLL
        for (int r = 0; r < size; ++r) {
          sums[r] = native::fma(load(later + r * lanes), all(-multiples[j]), sums[r]);
        }
      }
      CREDENT_UNROLL
      for (int r = 0; r < size; ++r) store(sums[r], own + (first + r) * lanes);
    });
    copy_trimmed(own + layout.first_state, given.states, to_shift + i * given.states);
    for (int j = 0; to_whitened != nullptr && j < m; ++j) {
      to_whitened[j + i * m] =
          ((i == j ? 1 : 0) - own[j]) / __builtin_sqrt(given.conditional_variances[j]);
    }
  }
}

}  // namespace credent::kernels::CREDENT_TARGET::stepping
