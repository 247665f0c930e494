#include "kernels/check/greedy_reference.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <utility>

#include "kernels/check/plain_gaussians.hpp"

namespace credent::kernels::check {
namespace {

Record moment_merge(const Record& a, const Record& b) {
  Record both = a;
  both.scalar = a.scalar + b.scalar;
  const double p = a.scalar / both.scalar;
  const double q = b.scalar / both.scalar;
  for (std::size_t i = 0; i < a.mean.size(); ++i) {
    both.mean[i] = p * a.mean[i] + q * b.mean[i];
    for (std::size_t j = 0; j <= i; ++j) {
      both.matrix[i][j] = p * a.matrix[i][j] + q * b.matrix[i][j] +
                          p * q * (a.mean[i] - b.mean[i]) * (a.mean[j] - b.mean[j]);
    }
  }
  return both;
}

double half_log_det(const Matrix& factor) {
  double sum = 0;
  for (std::size_t i = 0; i < factor.size(); ++i) sum += std::log(factor[i][i]);
  return sum;
}

double whitened_gap(const Record& a, const Record& b, const Matrix& factor) {
  Vector z(a.mean.size());
  double sum = 0;
  for (std::size_t i = 0; i < z.size(); ++i) {
    z[i] = a.mean[i] - b.mean[i];
    for (std::size_t j = 0; j < i; ++j) z[i] -= factor[i][j] * z[j];
    z[i] /= factor[i][i];
    sum += z[i] * z[i];
  }
  return sum;
}

/// ∫ f g, but for a constant factor.
double product_integral(const PlainMixture& f, const PlainMixture& g) {
  double sum = 0;
  for (const Record& a : f) {
    for (const Record& b : g) {
      Matrix both = a.matrix;
      for (std::size_t i = 0; i < both.size(); ++i) {
        for (std::size_t j = 0; j <= i; ++j) both[i][j] += b.matrix[i][j];
      }
      const Matrix factor = plain_factor(both);
      sum += a.scalar * b.scalar * std::exp(-whitened_gap(a, b, factor) / 2 - half_log_det(factor));
    }
  }
  return sum;
}

/// With component j merged into i, or pruned if they are the same.
PlainMixture after_step(PlainMixture mixture, int i, int j) {
  const double left = i == j ? 1 - mixture[j].scalar : 1;
  if (i != j) mixture[i] = moment_merge(mixture[i], mixture[j]);
  mixture.erase(mixture.begin() + j);
  for (Record& component : mixture) component.scalar /= left;
  return mixture;
}

/// Infinite for a step that the rule does not take.
double step_cost(GreedyRule rule, const PlainMixture& original, const Matrix& spread,
                 const PlainMixture& now, int i, int j) {
  constexpr double excluded = std::numeric_limits<double>::infinity();
  const Record& a = now[i];
  const Record& b = now[j];
  if (rule == GreedyRule::williams) {
    const PlainMixture next = after_step(now, i, j);
    return product_integral(next, next) - 2 * product_integral(original, next);
  }
  if (rule == GreedyRule::prune) return i == j ? a.scalar : excluded;
  if (i == j) return excluded;
  if (rule == GreedyRule::west) {
    const double lightest = std::ranges::min_element(now, {}, &Record::scalar)->scalar;
    return std::min(a.scalar, b.scalar) == lightest ? whitened_gap(a, b, spread) : excluded;
  }
  if (rule == GreedyRule::salmond) {
    return a.scalar * b.scalar / (a.scalar + b.scalar) * whitened_gap(a, b, spread);
  }
  const auto entropy = [](const Record& r) {
    return r.scalar * half_log_det(plain_factor(r.matrix));
  };
  return entropy(moment_merge(a, b)) - entropy(a) - entropy(b);
}

}  // namespace

PlainMixture plain_reduction(PlainMixture mixture, GreedyRule rule, int count) {
  if (std::ssize(mixture) <= count) return mixture;
  std::ranges::stable_sort(mixture, std::ranges::greater{}, &Record::scalar);
  const PlainMixture original = mixture;
  Record whole = mixture[0];
  for (std::size_t k = 1; k < mixture.size(); ++k) whole = moment_merge(whole, mixture[k]);
  const Matrix spread = plain_factor(whole.matrix);

  while (std::ssize(mixture) > count) {
    double lowest = std::numeric_limits<double>::infinity();
    std::pair<int, int> best;
    for (int j = 0; j < std::ssize(mixture); ++j) {
      for (int i = 0; i <= j; ++i) {
        const double cost = step_cost(rule, original, spread, mixture, i, j);
        if (cost < lowest) best = {i, j};
        lowest = std::min(lowest, cost);
      }
    }
    mixture = after_step(std::move(mixture), best.first, best.second);
  }
  return mixture;
}

}  // namespace credent::kernels::check
