#pragma once

// Checks of the kernels that multiply Gaussians by the share of a gate.

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <vector>

#include "kernels/args/algebra.hpp"
#include "kernels/check/plain_gaussians.hpp"

namespace credent::kernels::check {

struct GateProblem {
  int inputs;
  /// Some are narrow beside the Gaussians, and some wide.
  std::vector<Record> gates;
  PlainBatch bases;

  GateProblem(Trial& trial, const Size& size)
      : inputs(std::min(size.dimension, 5)),
        gates(trial.terms({inputs, false, std::min(size.records, inputs == 1 ? 33 : 5)},
                          size.rows % 3 == 0 ? 12 : 1.5)),
        bases(trial, inputs + size.records % 3, {2 * static_cast<int>(gates.size())}) {
    for (Record& gate : gates) {
      for (double& coordinate : gate.mean) coordinate = trial.uniform(-1, 1);
    }
  }

  [[nodiscard]] Gated<double> upload(Trial& trial) const {
    return {bases.upload(trial), trial.upload_terms<double>(gates), inputs};
  }
  [[nodiscard]] const Record& gate(int c) const { return gates[c % gates.size()]; }

  [[nodiscard]] double share(int c, const Vector& u) const {
    return std::exp(log2_term(gate(c), u).value * std::numbers::ln2 - log_density(gates, u).value);
  }

  /// The normalised density of the inputs of Gaussian c, times its gate if that has a `widening`.
  [[nodiscard]] PlainGaussian proposal(int c, double widening = 0) const {
    Record own = bases.components[c];
    own.mean.resize(inputs);
    own.matrix.resize(inputs);
    PlainGaussian result = PlainGaussian::of(own);
    if (widening > 0) {
      PlainGaussian noise{0, Vector(inputs), Matrix(inputs, Vector(inputs))};
      for (int i = 0; i < inputs; ++i) {
        noise.covariance[i][i] = widening * widening / (2 * std::numbers::ln2);
      }
      const Vector values =
          PlainGaussian{0, gate(c).mean, noise.covariance}.mapped(gate(c).matrix).mean;
      result = result.measured(gate(c).matrix, noise).conditioned(values);
    }
    result.log_weight = 0;
    return result;
  }
};

template <class T>
struct Check<GateScreen<T>> {
  static constexpr const char* name = "gate_screen";
  static constexpr int roundings = 256;

  static void run(Trial& trial, const Size& size) {
    const GateProblem problem(trial, size);
    const auto count = static_cast<int>(problem.bases.components.size());
    T* out = trial.output<T>(padded(count));
    trial.device().run(GateScreen<T>{problem.upload(trial), out});
    const Vector actual = trial.results(out, padded(count));
    for (int c = 0; c < count; ++c) {
      const PlainGaussian base = problem.proposal(c);
      const PlainGaussian product = problem.proposal(c, 1);
      const double ratio = std::exp(base.conditioned(product.mean).log_weight -
                                    product.conditioned(product.mean).log_weight);
      const double mass =
          std::max(problem.share(c, base.mean), ratio * problem.share(c, product.mean));
      trial.expect(actual[c], {problem.bases.components[c].scalar + std::log(mass),
                               1 + std::abs(std::log(mass))});
    }
  }
};

template <class T>
struct Check<GateMoments<T>> {
  static constexpr const char* name = "gate_moments";
  /// The reference subtracts squared means from second moments.
  static constexpr int roundings = 4096;

  static void run(Trial& trial, const Size& size) {
    const GateProblem problem(trial, size);
    const int count = 8 * problem.inputs;
    Matrix points(count, Vector(problem.inputs));
    Vector rule;
    for (Vector& point : points) {
      rule.push_back(1.0 / count);
      for (double& coordinate : point) rule.push_back(coordinate = trial.uniform(-1.7, 1.7));
    }
    Vector chosen;
    for (std::size_t c = 0; c < problem.bases.components.size(); c += 1 + c % 3) {
      chosen.push_back(static_cast<double>(c));
    }
    const Gated<T> gated = problem.upload(trial);
    const MixturesOut out =
        output_batch(trial, gated.bases.dimension, {static_cast<int>(chosen.size())});
    T* misfits = trial.output<T>(out.stride());
    trial.device().run(GateMoments<T>{gated, trial.upload<int>(chosen), trial.upload<T>(rule),
                                      count, out, misfits});
    const Vector actual = trial.results(misfits, out.stride());
    std::vector<PlainGaussian> expected;
    for (const double index : chosen) {
      const auto c = static_cast<int>(index);
      Sums sums = sum(problem, c, points, {problem.proposal(c)});
      if (sums.mass < 0.8 * sums.share) {
        sums = sum(problem, c, points,
                   {problem.proposal(c), problem.proposal(c, 3), problem.proposal(c, 1)});
      }
      const double misfit = 0.4 * std::max(sums.share - sums.mass, 0.0) * std::pow(sums.share, 4);
      trial.expect(actual[expected.size()], {misfit, 1});
      expected.push_back(sums.moments);
    }
    expect_batch(trial, out, expected);
  }

  struct Sums {
    double mass = 0;
    double share = 0;
    PlainGaussian moments;
  };

  /// The first of `proposals` is the Gaussian's own marginal.
  static Sums sum(const GateProblem& problem, int c, const Matrix& points,
                  const std::vector<PlainGaussian>& proposals) {
    const PlainGaussian base = PlainGaussian::of(problem.bases.components[c]);
    const std::size_t d = base.mean.size();
    Sums sums{.moments = {0, Vector(d), Matrix(d, Vector(d))}};
    PlainGaussian& moments = sums.moments;
    for (const PlainGaussian& proposal : proposals) {
      const Matrix factor = proposal.factor();
      for (const Vector& point : points) {
        Vector u = PlainGaussian{0, point, factor}.mapped(factor).mean;
        for (std::size_t i = 0; i < u.size(); ++i) u[i] += proposal.mean[i];
        Vector densities;
        for (const PlainGaussian& one : proposals) {
          densities.push_back(std::exp(one.conditioned(u).log_weight));
        }
        const double share = problem.share(c, u);
        const double weight = share * densities[0] / static_cast<double>(points.size()) /
                              std::accumulate(densities.begin(), densities.end(), 0.0);
        const PlainGaussian x =
            PlainGaussian{0, u, Matrix(u.size(), Vector(u.size()))}.joined(base.conditioned(u));
        sums.mass += weight;
        sums.share += weight * share;
        for (std::size_t i = 0; i < d; ++i) {
          moments.mean[i] += weight * x.mean[i];
          for (std::size_t j = 0; j < d; ++j) {
            moments.covariance[i][j] += weight * (x.covariance[i][j] + x.mean[i] * x.mean[j]);
          }
        }
      }
    }
    sums.share /= sums.mass;
    moments.log_weight = base.log_weight + std::log(sums.mass);
    for (double& mean : moments.mean) mean /= sums.mass;
    for (std::size_t i = 0; i < d; ++i) {
      for (std::size_t j = 0; j < d; ++j) {
        double& entry = moments.covariance[i][j];
        entry = entry / sums.mass - moments.mean[i] * moments.mean[j];
      }
    }
    return sums;
  }
};

}  // namespace credent::kernels::check
