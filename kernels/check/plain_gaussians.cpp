#include "kernels/check/plain_gaussians.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace credent::kernels::check {
namespace {

/// a · bᵀ.
Matrix times_transposed(const Matrix& a, const Matrix& b) {
  Matrix result(a.size(), Vector(b.size()));
  for (std::size_t i = 0; i < a.size(); ++i) {
    for (std::size_t j = 0; j < b.size(); ++j) {
      result[i][j] = std::inner_product(a[i].begin(), a[i].end(), b[j].begin(), 0.0);
    }
  }
  return result;
}

Vector offsets_of(const std::vector<int>& sizes) {
  Vector offsets{0};
  for (const int size : sizes) offsets.push_back(offsets.back() + size);
  return offsets;
}

}  // namespace

PlainGaussian PlainGaussian::of(const Record& record) {
  return {record.scalar, record.mean, times_transposed(record.matrix, record.matrix)};
}

Matrix plain_factor(const Matrix& covariance) {
  Matrix lower(covariance.size(), Vector(covariance.size()));
  for (std::size_t i = 0; i < lower.size(); ++i) {
    for (std::size_t j = 0; j <= i; ++j) {
      const double rest = covariance[i][j] - std::inner_product(lower[j].begin(), lower[j].end(),
                                                                lower[i].begin(), 0.0);
      lower[i][j] = i == j ? std::sqrt(rest) : rest / lower[j][j];
    }
  }
  return lower;
}

PlainGaussian PlainGaussian::mapped(const Matrix& matrix) const {
  return {log_weight, times_transposed({mean}, matrix)[0],
          times_transposed(times_transposed(matrix, covariance), matrix)};
}

PlainGaussian PlainGaussian::joined(const PlainGaussian& other) const {
  PlainGaussian both = *this;
  both.log_weight += other.log_weight;
  both.mean.insert(both.mean.end(), other.mean.begin(), other.mean.end());
  for (Vector& row : both.covariance) row.resize(both.mean.size());
  for (const Vector& row : other.covariance) {
    Vector& longer = both.covariance.emplace_back(mean.size());
    longer.insert(longer.end(), row.begin(), row.end());
  }
  return both;
}

PlainGaussian PlainGaussian::conditioned(const Vector& values) const {
  PlainGaussian rest = *this;
  Matrix& c = rest.covariance;
  for (std::size_t k = 0; k < values.size(); ++k) {
    const double gap = values[k] - rest.mean[k];
    rest.log_weight -= (gap * gap / c[k][k] + std::log(2 * std::numbers::pi * c[k][k])) / 2;
    for (std::size_t i = k + 1; i < c.size(); ++i) {
      const double gain = c[i][k] / c[k][k];
      rest.mean[i] += gain * gap;
      for (std::size_t j = k + 1; j < c.size(); ++j) c[i][j] -= gain * c[k][j];
    }
  }
  const auto drop = [&](auto& list) {
    list.erase(list.begin(), list.begin() + std::ssize(values));
  };
  drop(rest.mean);
  drop(c);
  for (Vector& row : c) drop(row);
  return rest;
}

PlainGaussian PlainGaussian::measured(const Matrix& slope, const PlainGaussian& noise) const {
  const std::size_t outputs = slope.size();
  Matrix map = slope;
  map.resize(outputs + mean.size());
  for (std::size_t r = 0; r < map.size(); ++r) {
    map[r].resize(map.size());
    map[r][r < outputs ? mean.size() + r : r - outputs] = 1;
  }
  return joined(noise).mapped(map);
}

PlainBatch::PlainBatch(Trial& trial, int dimension, const std::vector<int>& sizes)
    : offsets(offsets_of(sizes)) {
  for (const Record& gaussian :
       trial.gaussians({dimension, false, static_cast<int>(offsets.back())})) {
    Record& own = components.emplace_back(gaussian);
    for (double& coordinate : own.mean) coordinate = trial.uniform(-1, 1);
    own.matrix = plain_factor(own.matrix);
  }
}

MixturesIn PlainBatch::upload(Trial& trial) const {
  const Gaussians<double> all = trial.upload_gaussians<double>(components);
  return {all.fields, trial.upload<int>(offsets), static_cast<int>(offsets.size()) - 1, all.count,
          all.dimension};
}

std::vector<int> mixture_sizes(const Size& size) {
  if (size.dimension > 9) return {1, 1, 1};
  return {std::min(size.records, size.dimension > 4 ? 3 : 17), 1, 3};
}

MixturesOut output_batch(Trial& trial, int dimension, const std::vector<int>& sizes) {
  const Vector offsets = offsets_of(sizes);
  const auto count = static_cast<int>(offsets.back());
  return {trial.output<double>(padded(count) * field_count(dimension, false)),
          trial.upload<int>(offsets), static_cast<int>(sizes.size()), count, dimension};
}

void expect_batch(Trial& trial, const MixturesOut& batch,
                  const std::vector<PlainGaussian>& expected) {
  const Vector actual =
      trial.results(batch.fields, batch.stride() * field_count(batch.dimension, false));
  trial.require(std::ssize(expected) == batch.components);
  for (std::size_t c = 0; c < expected.size(); ++c) {
    const PlainGaussian& own = expected[c];
    const Vector fields = Record{own.log_weight, own.mean, own.factor(), false}.fields();
    // The problems' numbers are all of about unit size.
    for (std::size_t f = 0; f < fields.size(); ++f) {
      trial.expect(actual[f * batch.stride() + c], {fields[f], 1 + std::abs(fields[f])});
    }
  }
}

}  // namespace credent::kernels::check
