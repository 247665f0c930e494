#include "kernels/check/problems.hpp"

#include <array>
#include <cmath>
#include <numeric>

#include "kernels/args/common.hpp"

namespace credent::kernels::check {
namespace {

double rounded(double value) { return static_cast<float>(value); }

/// Far enough from the origin that terms at one cluster are negligible at the other.
constexpr double second_cluster = 12;

}  // namespace

std::vector<Size> awkward_sizes() {
  constexpr std::array records = {1, 7, 8, 9, 31, 32, 33, 2, 65, 16, 5};
  constexpr std::array rows = {64, 192, 576, 1088, 128};
  std::vector<Size> sizes = {{2, false, 3, 70'016}, {1, true, 300, 192}};
  for (const int dimension : {1, 2, 3, 4, 5, 6, 7, 8, 9, 16, 17, 64}) {
    for (const bool diagonal : {false, true}) {
      for (int repeat = 0; repeat < (dimension <= 5 ? 3 : 1); ++repeat) {
        const std::size_t n = sizes.size();
        sizes.push_back({dimension, diagonal, records[n % records.size()],
                         dimension <= 8 ? rows[n % rows.size()] : 2 * row_padding});
      }
    }
  }
  return sizes;
}

double Problems::uniform(double low, double high) {
  return rounded(low + (high - low) * std::ldexp(static_cast<double>(engine_() >> 11), -53));
}

Vector Problems::point(int dimension, double centre, double spread) {
  Vector x(dimension);
  for (double& coordinate : x) coordinate = uniform(centre - spread, centre + spread);
  return x;
}

Matrix Problems::triangular(const Size& size, double scale) {
  Matrix matrix(size.dimension, Vector(size.dimension));
  const double coupling = size.diagonal ? 0 : scale / 2 / std::sqrt(size.dimension);
  for (int i = 0; i < size.dimension; ++i) {
    for (int j = 0; j < i; ++j) matrix[i][j] = uniform(-coupling, coupling);
    matrix[i][i] = uniform(0.75 * scale, 1.25 * scale);
  }
  return matrix;
}

std::vector<Row> Problems::rows(const Size& size, double spread) {
  std::vector<Row> rows(size.rows);
  for (int i = 0; i < size.rows; ++i) {
    // Runs of 40 rows, so that some registers hold one cluster and some hold both.
    const double centre = i / 40 % 3 == 2 ? second_cluster * spread : 0;
    const bool far = i % 61 == 17;
    rows[i].x = point(size.dimension, centre, far ? 1e4 * spread : spread);
    rows[i].weight = far || i % 13 == 5 ? 0 : uniform(0.1, 3);
  }
  return rows;
}

std::vector<Record> Problems::terms(const Size& size, double widening) {
  std::vector<Record> terms(size.records);
  for (int k = 0; k < size.records; ++k) {
    const double sharpness = uniform(0.5, 4) / std::sqrt(size.dimension) / widening;
    terms[k] = {uniform(-4 / (widening * widening), 0),
                point(size.dimension, k % 3 == 1 ? second_cluster : 0, 1),
                triangular(size, sharpness), size.diagonal};
  }
  return terms;
}

std::vector<Record> Problems::gaussians(const Size& size) {
  std::vector<Record> gaussians(size.records);
  for (int k = 0; k < size.records; ++k) {
    const Matrix factor = triangular(size, uniform(0.6, 0.8));
    Matrix covariance = factor;
    for (int i = 0; i < size.dimension; ++i) {
      for (int j = 0; j <= i; ++j) {
        covariance[i][j] =
            rounded(std::inner_product(factor[i].begin(), factor[i].end(), factor[j].begin(), 0.0));
      }
    }
    gaussians[k] = {uniform(-0.5, 1),
                    point(size.dimension, k == 3 ? 100 : 0, 2 / std::sqrt(size.dimension)),
                    covariance, size.diagonal};
  }
  return gaussians;
}

}  // namespace credent::kernels::check
