#include "host/core/dense.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "host/core/widest.hpp"

namespace credent::dense {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

/// A product takes this much of its left operand at a time, which stays in the cache.
constexpr Index block_rows = 128;
constexpr Index block_depth = 96;
/// Fewer multiplications do not repay the copies of the operands.
constexpr Index least_work = 125;
/// Triangles are halved down to this size.
constexpr Index least_triangle = 8;

Index upper_half(Index size) {
  return (size / 2 + least_triangle - 1) / least_triangle * least_triangle;
}

Operand transposed(Operand matrix) {
  std::swap(matrix.rows, matrix.columns);
  std::swap(matrix.row_stride, matrix.column_stride);
  return matrix;
}

/// Copies `Height` rows from `row` on, column after column, with zeros past the last row.
template <int Height>
void pack(const Operand& matrix, Index row, Index column, Index depth, double* __restrict out) {
  const double* from = matrix.data + row * matrix.row_stride + column * matrix.column_stride;
  const Index height = std::min<Index>(Height, matrix.rows - row);
  if (height == Height && matrix.row_stride == 1) {
    for (Index k = 0; k < depth; ++k) {
      __builtin_memcpy(out + k * Height, from + k * matrix.column_stride, Height * sizeof(double));
    }
    return;
  }
  if (height < Height) std::fill_n(out, depth * Height, 0.0);
  for (Index i = 0; i < height; ++i) {
    for (Index k = 0; k < depth; ++k) {
      out[k * Height + i] = from[i * matrix.row_stride + k * matrix.column_stride];
    }
  }
}

/// The part of a product that the registers hold.
template <class R>
struct ProductTile {
  static constexpr int height = 2 * R::lanes;
  static constexpr int width = R::lanes == 8 ? 8 : 4;

  /// Adds to the first `rows` and `columns` of `out`, from packed operands.
  static void add(double* out, Index stride, Index rows, Index columns, double scale,
                  const double* a, const double* b, Index depth) {
    typename R::Type sums[width][2] = {};
    for (Index k = 0; k < depth; ++k, a += height, b += width) {
#pragma GCC unroll 8
      for (int j = 0; j < width; ++j) {
        sums[j][0] += R::at(a) * b[j];
        sums[j][1] += R::at(a + R::lanes) * b[j];
      }
    }
    const bool whole = rows >= height && columns >= width;
    double edge[width * height];
#pragma GCC unroll 16
    for (int n = 0; n < 2 * width; ++n) {
      if (whole) {
        R::at(out + n / 2 * stride + n % 2 * R::lanes) += scale * sums[n / 2][n % 2];
      } else {
        R::at(edge + n * R::lanes) = sums[n / 2][n % 2];
      }
    }
    for (Index j = 0; !whole && j < std::min<Index>(width, columns); ++j) {
      for (Index i = 0; i < std::min<Index>(height, rows); ++i) {
        out[j * stride + i] += scale * edge[j * height + i];
      }
    }
  }
};

/// `out` += `scale` · `a` `b`ᵀ. With `lower`, tiles above the diagonal are left out.
void add_tiles(double* out, Index stride, double scale, const Operand& a, const Operand& b,
               bool lower) {
  with_widest([&]<class R>(R) {
    using Tile = ProductTile<R>;
    alignas(64) double left[block_rows * block_depth];
    alignas(64) double right[Tile::width * block_depth];
    for (Index top = 0; top < a.rows; top += block_rows) {
      const Index bottom = std::min(top + block_rows, a.rows);
      for (Index k = 0; k < a.columns; k += block_depth) {
        const Index depth = std::min(block_depth, a.columns - k);
        for (Index i = top; i < bottom; i += Tile::height) {
          pack<Tile::height>(a, i, k, depth, left + (i - top) * depth);
        }
        for (Index j = 0; j < (lower ? bottom : b.rows); j += Tile::width) {
          pack<Tile::width>(b, j, k, depth, right);
          for (Index i = top; i < bottom; i += Tile::height) {
            if (lower && i + Tile::height <= j) continue;
            Tile::add(out + j * stride + i, stride, a.rows - i, b.rows - j, scale,
                      left + (i - top) * depth, right, depth);
          }
        }
      }
    }
  });
}

}  // namespace

void add_product(Eigen::Ref<MatrixXd> out, double scale, const Operand& a, const Operand& b) {
  if (a.rows * a.columns * b.columns > least_work) {
    return add_tiles(out.data(), out.outerStride(), scale, a, transposed(b), false);
  }
  for (Index j = 0; j < b.columns; ++j) {
    for (Index i = 0; i < a.rows; ++i) {
      double sum = 0;
      for (Index k = 0; k < a.columns; ++k) sum += a(i, k) * b(k, j);
      out(i, j) += scale * sum;
    }
  }
}

MatrixXd product(const Operand& a, const Operand& b) {
  MatrixXd result = MatrixXd::Zero(a.rows, b.columns);
  add_product(result, 1, a, b);
  return result;
}

void add_square(Eigen::Ref<MatrixXd> out, double scale, const Operand& a) {
  add_tiles(out.data(), out.outerStride(), scale, a, a, true);
}

void add_columns(Eigen::Ref<VectorXd> out, Input matrix, const Eigen::Ref<const VectorXd>& weights,
                 std::span<const Index> chosen) {
  with_widest([&](auto) {
    const auto column = [&](Index i) {
      return matrix.data() + (chosen.empty() ? i : chosen[i]) * matrix.outerStride();
    };
    double* __restrict sum = out.data();
    const Index size = out.size();
    Index i = 0;
    // Four columns at a time load and store the sum a quarter as often.
    for (; i + 4 <= weights.size(); i += 4) {
      const double* c[] = {column(i), column(i + 1), column(i + 2), column(i + 3)};
      const double w[] = {weights[i], weights[i + 1], weights[i + 2], weights[i + 3]};
#pragma GCC ivdep
      for (Index r = 0; r < size; ++r) {
        sum[r] += w[0] * c[0][r] + w[1] * c[1][r] + w[2] * c[2][r] + w[3] * c[3][r];
      }
    }
    for (; i < weights.size(); ++i) {
      const double* last = column(i);
      const double weight = weights[i];
      for (Index r = 0; r < size; ++r) sum[r] += weight * last[r];
    }
  });
}

bool factorise(Eigen::Ref<MatrixXd> matrix) {
  const Index size = matrix.rows();
  if (size <= least_triangle) {
    for (Index j = 0; j < size; ++j) {
      for (Index i = j; i < size; ++i) {
        double entry = matrix(i, j);
        for (Index k = 0; k < j; ++k) entry -= matrix(i, k) * matrix(j, k);
        if (i == j && !(entry > 0)) return false;
        matrix(i, j) = i == j ? std::sqrt(entry) : entry / matrix(j, j);
      }
    }
    return true;
  }
  const Index upper = upper_half(size);
  const Index lower = size - upper;
  if (!factorise(matrix.topLeftCorner(upper, upper))) return false;
  solve_rows(matrix.topLeftCorner(upper, upper), matrix.bottomLeftCorner(lower, upper));
  add_square(matrix.bottomRightCorner(lower, lower), -1, matrix.bottomLeftCorner(lower, upper));
  return factorise(matrix.bottomRightCorner(lower, lower));
}

void solve_rows(Input factor, Eigen::Ref<MatrixXd> rows) {
  const Index size = factor.rows();
  if (size > least_triangle) {
    const Index upper = upper_half(size);
    const Index lower = size - upper;
    solve_rows(factor.topLeftCorner(upper, upper), rows.leftCols(upper));
    add_product(rows.rightCols(lower), -1, rows.leftCols(upper),
                factor.bottomLeftCorner(lower, upper).transpose());
    return solve_rows(factor.bottomRightCorner(lower, lower), rows.rightCols(lower));
  }
  with_widest([&]<class R>(R) {
    const Index count = rows.rows();
    const Index whole = count / R::lanes * R::lanes;
    for (Index j = 0; j < size; ++j) {
      const double inverse = 1 / factor(j, j);
      for (Index i = 0; i < whole; i += R::lanes) {
        typename R::Type entries = R::at(&rows(i, j));
        for (Index k = 0; k < j; ++k) entries -= R::at(&rows(i, k)) * factor(j, k);
        R::at(&rows(i, j)) = entries * inverse;
      }
      for (Index i = whole; i < count; ++i) {
        for (Index k = 0; k < j; ++k) rows(i, j) -= rows(i, k) * factor(j, k);
        rows(i, j) *= inverse;
      }
    }
  });
}

VectorXd forward_solve(Input factor, VectorXd b) {
  const Index size = b.size();
  for (Index first = 0; first < size; first += least_triangle) {
    const Index end = std::min(first + least_triangle, size);
    Eigen::Matrix<double, Eigen::Dynamic, 1, 0, least_triangle> negated(end - first);
    for (Index j = first; j < end; ++j) {
      b[j] /= factor(j, j);
      for (Index i = j + 1; i < end; ++i) b[i] -= factor(i, j) * b[j];
      negated[j - first] = -b[j];
    }
    add_columns(b.tail(size - end), factor.block(end, first, size - end, end - first), negated);
  }
  return b;
}

VectorXd back_solve(Input factor, VectorXd b) {
  with_widest([&]<class R>(R) {
    constexpr int width = 8;
    // From the end, so that the solved part is always a whole number of registers.
    for (Index end = b.size(); end > 0; end -= width) {
      const Index first = std::max<Index>(0, end - width);
      typename R::Type sums[width] = {};
      const double* columns[width];
      for (int j = 0; j < width; ++j) columns[j] = factor.col(std::min(first + j, end - 1)).data();
      for (Index i = end; i < b.size(); i += R::lanes) {
#pragma GCC unroll 8
        for (int j = 0; j < width; ++j) sums[j] += R::at(columns[j] + i) * R::at(&b[i]);
      }
      double parts[width][R::lanes];
      for (int j = 0; j < width; ++j) R::at(parts[j]) = sums[j];
      for (Index j = end - 1; j >= first; --j) {
        double known = 0;
        for (const double part : parts[j - first]) known += part;
        for (Index i = end - 1; i > j; --i) known += factor(i, j) * b[i];
        b[j] = (b[j] - known) / factor(j, j);
      }
    }
  });
  return b;
}

void invert_from_factor(MatrixXd& factor) {
  // L⁻ᵀ and its square, in panels that skip most of their zeros.
  constexpr Index panel = 64;
  const Index size = factor.rows();
  MatrixXd root = MatrixXd::Identity(size, size);
  for (Index first = 0; first < size; first += panel) {
    const Index rest = size - first;
    solve_rows(factor.bottomRightCorner(rest, rest),
               root.block(first, first, std::min(panel, rest), rest));
  }
  factor.setZero();
  for (Index first = 0; first < size; first += panel) {
    const Index end = std::min(first + panel, size);
    add_square(factor.topLeftCorner(end, end), 1, root.block(0, first, end, end - first));
  }
  mirror(factor);
}

void mirror(Eigen::Ref<MatrixXd> matrix) {
  constexpr Index line = 8;
  for (Index first = 0; first < matrix.rows(); first += line) {
    for (Index j = first + 1; j < matrix.rows(); ++j) {
      for (Index i = first; i < std::min(first + line, j); ++i) matrix(i, j) = matrix(j, i);
    }
  }
}

}  // namespace credent::dense
