#include "kernels/args/probes.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <initializer_list>
#include <limits>
#include <numbers>
#include <vector>

#include "kernels/check/family.hpp"

namespace credent::kernels::check {
namespace {

/// A probe's fields, and what each Gaussian gives with it: the value and its derivatives.
struct CheckedProbe {
  Vector fields;
  std::vector<std::vector<Expected>> responses;
};

/// Lists `derivative({})`, `derivative({i})` and half of `derivative({i, j})`, by the mean.
template <class Derivative>
std::vector<Expected> by_mean(std::size_t dimension, double scale, const Derivative& derivative) {
  std::vector<Expected> result = {{derivative({}), scale}};
  for (std::size_t i = 0; i < dimension; ++i) result.push_back({derivative({i}), scale});
  for (std::size_t i = 0; i < dimension; ++i) {
    for (std::size_t j = 0; j <= i; ++j) result.push_back({derivative({i, j}) / 2, scale});
  }
  return result;
}

using Axes = std::initializer_list<std::size_t>;

std::vector<Expected> box_response(const Record& gaussian, const Vector& box) {
  const std::size_t d = gaussian.mean.size();
  Matrix orders(d, Vector(3));
  for (std::size_t i = 0; i < d; ++i) {
    const double deviation = std::sqrt(gaussian.matrix[i][i]);
    for (const double sign : {-1.0, 1.0}) {
      const double offset = box[sign < 0 ? i : d + i] - gaussian.mean[i];
      const double z = offset / deviation;
      orders[i][0] += sign * std::erfc(-z / std::numbers::sqrt2) / 2;
      if (std::isinf(z)) continue;
      const double density = std::exp(-z * z / 2) / std::sqrt(2 * std::numbers::pi) / deviation;
      orders[i][1] -= sign * density;
      orders[i][2] -= sign * density * z / deviation;
    }
  }
  return by_mean(d, 4, [&](Axes axes) {
    double product = 1;
    for (std::size_t i = 0; i < d; ++i)
      product *= orders[i][std::count(axes.begin(), axes.end(), i)];
    return product;
  });
}

/// The mean of the product of the jointly Gaussian factors in `set`.
double product_moment(const Vector& means, const Matrix& covariance, unsigned set) {
  if (set == 0) return 1;
  const int s = std::countr_zero(set);
  set &= set - 1;
  double sum = means[s] * product_moment(means, covariance, set);
  for (int t = 0; t < probe_factors; ++t) {
    if ((set >> t & 1) == 0) continue;
    sum += covariance[s][t] * product_moment(means, covariance, set ^ 1U << t);
  }
  return sum;
}

std::vector<Expected> polynomial_response(const Record& gaussian, const Vector& fields) {
  const std::size_t d = gaussian.mean.size();
  const auto a = [&](int s, std::size_t i) { return fields[s * (1 + d) + 1 + i]; };
  Vector means(probe_factors);
  Matrix covariance(probe_factors, means);
  double scale = 1;
  for (int s = 0; s < probe_factors; ++s) {
    means[s] = fields[s * (1 + d)];
    for (std::size_t i = 0; i < d; ++i) {
      means[s] += a(s, i) * gaussian.mean[i];
      for (std::size_t j = 0; j < d; ++j) {
        const double entry = gaussian.matrix[std::max(i, j)][std::min(i, j)];
        for (int t = 0; t < probe_factors; ++t) covariance[s][t] += a(s, i) * entry * a(t, j);
      }
    }
    scale *= 1 + std::abs(means[s]) + std::sqrt(covariance[s][s]);
  }
  constexpr unsigned all = (1U << probe_factors) - 1;
  Vector moments;
  for (unsigned set = 0; set <= all; ++set)
    moments.push_back(product_moment(means, covariance, set));
  return by_mean(d, scale, [&](Axes axes) {
    double sum = axes.size() == 0 ? moments[all] : 0;
    for (int s = 0; s < probe_factors && axes.size() > 0; ++s) {
      const double first = a(s, *axes.begin());
      if (axes.size() == 1) sum += first * moments[all ^ 1U << s];
      for (int t = 0; t < probe_factors && axes.size() == 2; ++t) {
        if (t != s) sum += first * a(t, axes.begin()[1]) * moments[all ^ 1U << s ^ 1U << t];
      }
    }
    return sum;
  });
}

CheckedProbe draw_probe(Trial& trial, ProbeKind kind, const std::vector<Record>& gaussians) {
  const int d = static_cast<int>(gaussians[0].mean.size());
  const Record bell = trial.gaussians({d, false, 1, 0})[0];
  CheckedProbe probe{bell.fields()};
  if (kind == ProbeKind::box) {
    probe.fields.assign(d, -std::numeric_limits<double>::infinity());
    for (int i = 0; i < d; ++i) {
      probe.fields.push_back(trial.uniform(0, 2) + (i > 4 ? 2 : 0));
      if (trial.word() % 3 != 0) probe.fields[i] = probe.fields.back() - trial.uniform(1, 1 + i);
    }
  } else if (kind == ProbeKind::polynomial) {
    probe.fields.resize(std::size_t{probe_factors} * (1 + d));
    for (double& field : probe.fields) field = trial.uniform(-1, 1);
  }
  for (const Record& gaussian : gaussians) {
    probe.responses.push_back(
        kind == ProbeKind::bell  ? overlap_gradient(gaussian, bell, bell.scalar)
        : kind == ProbeKind::box ? box_response(gaussian, probe.fields)
                                 : polynomial_response(gaussian, probe.fields));
  }
  return probe;
}

/// The first two Gaussians meet one set of probes, and a third another.
int set_of(std::size_t gaussian) { return static_cast<int>(gaussian / 2); }

/// Calls `check` with each kind of probe, whose sets follow each other. The first Gaussian is a
/// point mass.
template <class T, class F>
void for_each_probe_kind(Trial& trial, Size size, const F& check) {
  if (size.diagonal) return;
  const int count = size.dimension <= 4 ? size.records % 70 + 1 : 2;
  size.records = size.dimension <= 8 ? 3 : 2;
  std::vector<Record> gaussians = trial.gaussians(size);
  gaussians[0].matrix.assign(size.dimension, Vector(size.dimension));
  const int sets = set_of(gaussians.size() - 1) + 1;
  for (const ProbeKind kind : {ProbeKind::bell, ProbeKind::box, ProbeKind::polynomial}) {
    std::vector<CheckedProbe> probes;
    Vector fields;
    for (int set = 0; set < sets; ++set) {
      for (int l = 0; l < count; ++l) probes.push_back(draw_probe(trial, kind, gaussians));
      for (std::size_t f = 0; f < probes[0].fields.size(); ++f) {
        for (int l = 0; l < padded(count); ++l) {
          fields.push_back(probes[set * count + l % count].fields[f]);
        }
      }
    }
    check(gaussians, probes,
          ProbeFields<T>{trial.upload<T>(fields), count, kind, std::ssize(fields) / sets,
                         trial.upload<int>(Vector{0, 0, 1})});
  }
}

void add_scaled(Expected& sum, double weight, const Expected& term) {
  sum = {sum.value + weight * term.value, sum.scale + std::abs(weight) * term.scale};
}

}  // namespace

template <class T>
struct Check<ProbeResponses<T>> {
  static constexpr const char* name = "probe_responses";
  static constexpr int roundings = 64;

  static void run(Trial& trial, const Size& size) {
    for_each_probe_kind<T>(
        trial, size, [&](const auto& gaussians, const auto& probes, auto fields) {
          const std::int64_t stride = padded(fields.count);
          const int sets = set_of(gaussians.size() - 1) + 1;
          const int* starts = trial.upload<int>(Vector{0, 2, 3});
          T* out = trial.output<T>(sets * stride);
          trial.device().run(
              ProbeResponses<T>{trial.upload_gaussians<T>(gaussians), fields, starts, sets, out});
          const Vector actual = trial.results(out, sets * stride);
          for (int l = 0; l < fields.count; ++l) {
            std::vector<Expected> sums(sets);
            for (std::size_t k = 0; k < gaussians.size(); ++k) {
              add_scaled(sums[set_of(k)], gaussians[k].scalar,
                         probes[set_of(k) * fields.count + l].responses[k][0]);
            }
            for (int set = 0; set < sets; ++set) trial.expect(actual[set * stride + l], sums[set]);
          }
        });
  }
};

template <class T>
struct Check<ProbeSlopes<T>> {
  static constexpr const char* name = "probe_slopes";
  static constexpr int roundings = 64;

  static void run(Trial& trial, const Size& size) {
    for_each_probe_kind<T>(
        trial, size, [&](const auto& gaussians, const auto& probes, auto fields) {
          const std::size_t width = field_count(size.dimension, false);
          const std::int64_t stride = padded(fields.count);
          Vector shares(2 * stride);
          std::vector<Expected> sums(gaussians.size() * width);
          for (int l = 0; l < fields.count; ++l) {
            shares[l] = trial.uniform(-1, 1);
            shares[stride + l] = trial.uniform(-1, 1);
            for (std::size_t i = 0; i < sums.size(); ++i) {
              const int set = set_of(i / width);
              add_scaled(sums[i], shares[set * stride + l],
                         probes[set * fields.count + l].responses[i / width][i % width]);
            }
          }
          auto* out = trial.output<double>(sums.size());
          trial.device().run(ProbeSlopes<T>{trial.upload_gaussians<T>(gaussians), fields,
                                            trial.upload<T>(shares), out});
          trial.expect(trial.results(out, sums.size()), sums);
        });
  }
};

template std::vector<Entry> family_entries<ProbeKernels>();

}  // namespace credent::kernels::check
