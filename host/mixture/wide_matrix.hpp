#pragma once

// The algebra of small_matrix.hpp in vector registers, for sizes that are known only at run time.

#include <cstddef>

namespace credent::small {

enum class Transpose { neither, first, second };

namespace wide {

/// `multiply`, `gram`, `factorise` and `solve` need this many rows, and `solve` as many columns.
inline constexpr int least_rows = 5;

void multiply(Transpose which, std::ptrdiff_t rows, std::ptrdiff_t inner, std::ptrdiff_t columns,
              const double* a, const double* b, double* out);
void gram(int n, const double* factor, double* out);
void factorise(int n, double* matrix);
void solve(int n, std::ptrdiff_t columns, const double* factor, double* values);

/// Makes the leading square of M (rows × columns, no more rows than columns) the lower Cholesky
/// factor of M Mᵀ, by reflections, which do not square its condition number. Zeros at the end of a
/// row cost nothing.
void triangularise(int rows, int columns, double* matrix);

/// Rotates the columns before `j` of a lower triangular factor into column `j`, until row `j` has
/// no other entry. The others are then the factor given dimension `j`, and column `j` is how all
/// dimensions follow that one.
void isolate(int n, int j, double* factor);

}  // namespace wide
}  // namespace credent::small
