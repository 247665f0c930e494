#include "host/mixture/wide_matrix.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "credent/mixture/point_set.hpp"
#include "host/core/widest.hpp"

namespace credent::small::wide {
namespace {

using Size = std::ptrdiff_t;
/// Wider registers would leave more of these short columns to scalar code.
using Four [[gnu::vector_size(32), gnu::aligned(8), gnu::may_alias]] = double;

/// Entry (k, j) is at `first`[k · `down` + j · `across`].
struct Stepped {
  const double* first;
  Size down;
  Size across;

  [[nodiscard]] Stepped from(Size j) const { return {first + j * across, down, across}; }
};

/// Sets 4 · `Fours` rows and `Columns` columns of a · b, or subtracts them. The columns of `a` and
/// of `out` are `stride` apart.
template <int Fours, int Columns, bool Subtract = false>
[[gnu::always_inline]] inline void product_tile(const double* a, Stepped b, Size inner, double* out,
                                                Size stride) {
  Four sums[Columns][Fours] = {};
  for (Size k = 0; k < inner; ++k, a += stride, b.first += b.down) {
#pragma GCC unroll 4
    for (int j = 0; j < Columns; ++j) {
#pragma GCC unroll 4
      for (int i = 0; i < Fours; ++i) {
        sums[j][i] += *reinterpret_cast<const Four*>(a + 4 * i) * b.first[j * b.across];
      }
    }
  }
#pragma GCC unroll 4
  for (int j = 0; j < Columns; ++j) {
#pragma GCC unroll 4
    for (int i = 0; i < Fours; ++i) {
      Four* target = reinterpret_cast<Four*>(out + j * stride + 4 * i);
      *target = Subtract ? *target - sums[j][i] : sums[j][i];
    }
  }
}

/// Rows `begin` to `end` of `Columns` columns. Where tiles do not fit, they overlap.
template <int Columns>
[[gnu::always_inline]] inline void product_rows(Size begin, Size end, const double* a, Stepped b,
                                                Size inner, double* out, Size stride) {
  for (; begin + 8 <= end; begin += 8) {
    product_tile<2, Columns>(a + begin, b, inner, out + begin, stride);
  }
  for (; begin < end; begin += 4) {
    const Size i = std::min(begin, end - 4);
    product_tile<1, Columns>(a + i, b, inner, out + i, stride);
  }
}

/// `out` −= a · b for `rows` rows and one column.
[[gnu::always_inline]] inline void subtract_columns(Size rows, const double* a, Stepped b,
                                                    Size inner, double* out, Size stride) {
  Size i = 0;
  for (; i + 16 <= rows; i += 16) product_tile<4, 1, true>(a + i, b, inner, out + i, stride);
  for (; i + 4 <= rows; i += 4) product_tile<1, 1, true>(a + i, b, inner, out + i, stride);
  for (; i < rows; ++i) {
    double sum = 0;
    for (Size k = 0; k < inner; ++k) sum += a[k * stride + i] * b.first[k * b.down];
    out[i] -= sum;
  }
}

[[gnu::always_inline]] inline void scale_run(Size count, double factor, double* values) {
  Size i = 0;
  for (; i + 4 <= count; i += 4) *reinterpret_cast<Four*>(values + i) *= factor;
  for (; i < count; ++i) values[i] *= factor;
}

[[gnu::always_inline]] inline void add_run(Size count, double factor, const double* from,
                                           double* to) {
  Size i = 0;
  for (; i + 4 <= count; i += 4) {
    *reinterpret_cast<Four*>(to + i) += *reinterpret_cast<const Four*>(from + i) * factor;
  }
  for (; i < count; ++i) to[i] += from[i] * factor;
}

void transpose_into(Size rows, Size columns, const double* from, double* to) {
  for (Size j = 0; j < columns; ++j) {
    for (Size i = 0; i < rows; ++i) to[i * columns + j] = from[j * rows + i];
  }
}

/// It lasts until the thread's next call.
double* transposed_copy(Size rows, Size columns, const double* from) {
  thread_local std::vector<double> room;
  room.resize(std::max<std::size_t>(room.size(), rows * columns));
  transpose_into(rows, columns, from, room.data());
  return room.data();
}

void multiply_in_tiles(Size rows, Size inner, Size columns, const double* a, Stepped b,
                       double* out) {
  with_widest([=](auto) {
    // This many rows of a tall matrix stay in the cache while the columns pass.
    constexpr Size band = 64;
    for (Size begin = 0; begin < rows; begin += band) {
      const Size end = std::min(rows, begin + band);
      for (Size next = 0; next < columns; next += columns < 4 ? 1 : 4) {
        if (columns < 4) {
          product_rows<1>(begin, end, a, b.from(next), inner, out + next * rows, rows);
        } else {
          const Size j = std::min(next, columns - 4);
          product_rows<4>(begin, end, a, b.from(j), inner, out + j * rows, rows);
        }
      }
    }
  });
}

/// `out` = aᵀ b for one column b, which is not worth transposing a.
void multiply_transposed(Size rows, Size inner, const double* a, const double* b, double* out) {
  with_widest([=](auto) {
    for (Size i = 0; i < rows; ++i) {
      const double* column = a + i * inner;
      Four sums{};
      Size k = 0;
      for (; k + 4 <= inner; k += 4) {
        sums += *reinterpret_cast<const Four*>(column + k) * *reinterpret_cast<const Four*>(b + k);
      }
      double sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
      for (; k < inner; ++k) sum += column[k] * b[k];
      out[i] = sum;
    }
  });
}

}  // namespace

void multiply(Transpose which, Size rows, Size inner, Size columns, const double* a,
              const double* b, double* out) {
  if (which == Transpose::first && columns == 1) return multiply_transposed(rows, inner, a, b, out);
  multiply_in_tiles(
      rows, inner, columns, which == Transpose::first ? transposed_copy(inner, rows, a) : a,
      which == Transpose::second ? Stepped{b, columns, 1} : Stepped{b, 1, inner}, out);
}

void gram(int n, const double* factor, double* out) {
  with_widest([=](auto) {
    // An entry and its mirror image are the same products, added in the same order.
    for (Size next = 0; next < n; next += 4) {
      const Size j = std::min<Size>(next, n - 4);
      const Stepped row{factor + j, n, 1};
      for (Size i = 0; i < j; i += 4)
        product_tile<1, 4>(factor + i, row, i + 4, out + j * n + i, n);
      product_rows<4>(j, n, factor, row, j + 4, out + j * n, n);
    }
  });
}

void factorise(int n, double* matrix) {
  with_widest([=](auto) {
    for (Size j = 0; j < n; ++j) {
      double* column = matrix + j * n;
      // Whole registers start above the diagonal.
      const Size top = j >= n % 4 ? n - (n - j + 3) / 4 * 4 : j;
      subtract_columns(n - top, matrix + top, {matrix + j, n, 0}, j, column + top, n);
      const double root = column[j] > 0 ? std::sqrt(column[j]) : std::nan("");
      scale_run(n - top, 1 / root, column + top);
      column[j] = root;
    }
    for (Size j = 1; j < n; ++j) std::fill_n(matrix + j * n, j, 0.0);
  });
}

void solve(int n, Size columns, const double* factor, double* values) {
  double* rows = transposed_copy(n, columns, values);
  with_widest([=](auto) {
    for (Size i = 0; i < n; ++i) {
      subtract_columns(columns, rows, {factor + i, n, 0}, i, rows + i * columns, columns);
      scale_run(columns, 1 / factor[i * n + i], rows + i * columns);
    }
  });
  transpose_into(columns, n, rows, values);
}

void triangularise(int rows, int columns, double* matrix) {
  with_widest([=](auto) {
    for (Size r = 0; r < rows; ++r) {
      double* corner = matrix + r * rows + r;
      const Size below = rows - r - 1;
      Size width = columns - r;
      for (; width > 1; --width) {
        double* last = corner + (width - 1) * rows;
        if (*last == 0) continue;
        if (*corner != 0) break;
        // Unlike a reflection this is exact, so an axis-aligned factor stays so.
        std::swap_ranges(corner, corner + below + 1, last);
      }
      if (width > 1) {
        double square = 0;
        for (Size c = 0; c < width; ++c) square += corner[c * rows] * corner[c * rows];
        const double length = std::copysign(std::sqrt(square), *corner);
        *corner += length;
        const double inverse = 1 / (length * *corner);
        double along[max_dimension];
        std::fill_n(along, below, 0.0);
        subtract_columns(below, corner + 1, {corner, rows, 0}, width, along, rows);
        for (double* column = corner; column < corner + width * rows; column += rows) {
          add_run(below, inverse * *column, along, column + 1);
          *column = 0;
        }
        *corner = -length;
      }
      if (*corner < 0) scale_run(below + 1, -1, corner);
    }
  });
}

void isolate(int n, int j, double* factor) {
  with_widest([=](auto) {
    double* own = factor + Size{j} * n;
    double deviation = own[j];
    double variance = deviation * deviation;
    for (Size c = j - 1; c >= 0; --c) {
      double* other = factor + c * n;
      if (other[j] == 0) continue;
      variance += other[j] * other[j];
      const double wider = std::sqrt(variance);
      const double cosine = deviation * (1 / wider);
      const double sine = other[j] * (1 / wider);
      deviation = wider;
      // From the end, so that each rotation reads the registers that the last one wrote.
      Size i = n;
      for (; i > c && i >= 4; i -= 4) {
        Four* kept = reinterpret_cast<Four*>(own + i - 4);
        Four* cleared = reinterpret_cast<Four*>(other + i - 4);
        const Four before = *kept;
        *kept = before * cosine + *cleared * sine;
        *cleared = *cleared * cosine - before * sine;
      }
      while (--i >= c) {
        const double before = own[i];
        own[i] = before * cosine + other[i] * sine;
        other[i] = other[i] * cosine - before * sine;
      }
    }
  });
}

}  // namespace credent::small::wide
