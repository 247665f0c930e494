// The square-root kernel beside the textbook recursion on covariances.

#include "kernels/args/kalman.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <utility>
#include <vector>

#include "kernels/check/family.hpp"
#include "kernels/check/trial.hpp"

namespace credent::kernels::check {
namespace {

/// One filter's part of the kernel's arrays.
class PlainKalman {
 public:
  PlainKalman(const KalmanFields& fields, Vector model, const Vector& belief)
      : mean(belief.begin() + KalmanFields::mean(0), belief.begin() + fields.factor(0, 0)),
        covariance(squared(belief, fields.factor(0, 0), fields.states)),
        fields_(fields),
        model_(std::move(model)) {}

  /// LLᵀ for the triangle L that starts at `first`.
  static Matrix squared(const Vector& values, int first, int size) {
    Matrix product(size, Vector(size));
    for (int i = 0; i < size; ++i) {
      for (int j = 0; j < size; ++j) {
        for (int k = 0; k <= std::min(i, j); ++k) {
          product[i][j] += values[first + triangle(i) + k] * values[first + triangle(j) + k];
        }
      }
    }
    return product;
  }

  void predict(double control) {
    const int n = fields_.states;
    append(fields_.transition(0, 0), fields_.transition_noise(0, 0), n);
    mean.erase(mean.begin(), mean.begin() + n);
    covariance.erase(covariance.begin(), covariance.begin() + n);
    for (int i = 0; i < n; ++i) {
      mean[i] += model_[fields_.control(i, 0)] * control;
      covariance[i].erase(covariance[i].begin(), covariance[i].begin() + n);
    }
  }

  /// Conditions on one entry after another.
  void update(const Vector& measured, const Vector& limits) {
    const int n = fields_.states;
    PlainKalman joint = *this;
    joint.append(fields_.observation(0, 0), fields_.observation_noise(0, 0), fields_.measured);
    int entries = 0;
    distance = 0;
    for (int e = n; e < std::ssize(joint.mean); ++e) {
      if (std::isnan(measured[e - n])) continue;
      const Vector cross = joint.covariance[e];
      const double residual = measured[e - n] - joint.mean[e];
      for (std::size_t i = 0; i < cross.size(); ++i) {
        joint.mean[i] += cross[i] / cross[e] * residual;
        for (std::size_t j = 0; j < cross.size(); ++j) {
          joint.covariance[i][j] -= cross[i] * cross[j] / cross[e];
        }
      }
      ++entries;
      distance += residual * residual / cross[e];
      joint.log_likelihood -= std::log(2 * std::numbers::pi * cross[e]) / 2;
    }
    if (entries > 0 && distance >= limits[entries - 1]) {
      ++rejected;
      return;
    }
    log_likelihood = joint.log_likelihood - distance / 2;
    std::copy_n(joint.mean.begin(), n, mean.begin());
    for (int i = 0; i < n; ++i) std::copy_n(joint.covariance[i].begin(), n, covariance[i].begin());
  }

  Vector mean;
  Matrix covariance;
  double log_likelihood = 0;
  double distance = 0;
  double rejected = 0;

 private:
  /// Extends mean and covariance by `count` entries: a matrix times the state, plus noise.
  void append(int matrix, int noise, int count) {
    const int n = fields_.states;
    const Matrix added = squared(model_, noise, count);
    mean.resize(n + count);
    covariance.resize(n + count);
    for (Vector& row : covariance) row.resize(n + count);
    for (int i = n; i < n + count; ++i) {
      const double* row = &model_[matrix + (i - n) * n];
      for (int k = 0; k < n; ++k) mean[i] += row[k] * mean[k];
      for (int j = 0; j <= i; ++j) {
        double sum = j < n ? 0 : added[i - n][j - n];
        for (int k = 0; k < n; ++k) sum += row[k] * covariance[k][j];
        covariance[i][j] = covariance[j][i] = sum;
      }
    }
  }

  KalmanFields fields_;
  Vector model_;
};

Vector drawn_fields(Trial& trial, int fields, int count, double size) {
  Vector values(static_cast<std::size_t>(fields) * count);
  for (double& value : values) value = trial.uniform(-size, size);
  return values;
}

/// Makes the diagonal of the factor that starts at field `first` dominate.
void raise_diagonal(Vector& values, int first, int size, int count) {
  for (int i = 0; i < size; ++i) {
    for (int k = 0; k < count; ++k) values[(first + triangle(i) + i) * count + k] += 1.5;
  }
}

Vector fields_of(const Vector& values, int filter, int count) {
  Vector own;
  for (std::size_t at = filter; at < values.size(); at += count) own.push_back(values[at]);
  return own;
}

}  // namespace

template <class T>
struct Check<KalmanSteps<T>> {
  static constexpr const char* name = "kalman_steps";
  /// Each result passes through three steps of sums of up to 32 terms, on both sides.
  static constexpr int roundings = 32;

  static void run(Trial& trial, const Size& size) {
    constexpr int steps = 3;
    const int n = std::min(size.dimension, most_batch_entries);
    const int m = size.dimension == most_batch_entries ? n : 1 + size.records % 3;
    const int count = std::min(size.rows, n <= 4 ? 3 * row_padding : row_padding);
    const int model_count = size.diagonal ? row_padding : count;
    const KalmanFields fields{n, m, 1};
    const double small = 1 / std::sqrt(std::max(n, m));

    Vector models = drawn_fields(trial, fields.model_fields(), model_count, small);
    raise_diagonal(models, fields.transition_noise(0, 0), n, model_count);
    raise_diagonal(models, fields.observation_noise(0, 0), m, model_count);
    Vector beliefs = drawn_fields(trial, fields.belief_fields(), count, small);
    raise_diagonal(beliefs, fields.factor(0, 0), n, count);
    std::fill_n(beliefs.begin(), KalmanFields::mean(0) * count, 0);
    Vector measured = drawn_fields(trial, steps * m, count, 4);
    for (double& value : measured) {
      if (trial.uniform(0, 1) < 0.2) value = std::numeric_limits<double>::quiet_NaN();
    }
    const Vector controls = drawn_fields(trial, steps, count, 1);
    Vector limits;
    for (int entries = 1; entries <= m; ++entries) limits.push_back(1 + 2 * entries);

    T* means = trial.output<T>(steps * n * count);
    T* after = trial.output<T>(beliefs.size());
    trial.device().copy_in(after, beliefs.data(), beliefs.size() * sizeof(T));
    const bool predict_last = size.records % 2 == 0;
    trial.device().run(KalmanSteps<T>{fields, count, steps, predict_last, trial.upload<T>(models),
                                      model_count, 0, 0, trial.upload<T>(limits),
                                      trial.upload<T>(measured), trial.upload<T>(controls), after,
                                      means});
    const Vector all_means = trial.results(means, steps * n * count);
    const Vector all_after = trial.results(after, beliefs.size());

    // The inputs are of size 1 to 4.
    const auto expect = [&](double actual, double expected) {
      trial.expect(actual, {expected, 4 + std::abs(expected)});
    };
    for (int filter = 0; filter < count; ++filter) {
      PlainKalman plain(fields, fields_of(models, filter % model_count, model_count),
                        fields_of(beliefs, filter, count));
      const Vector readings = fields_of(measured, filter, count);
      for (int step = 0; step < steps; ++step) {
        plain.update({readings.begin() + step * m, readings.end()}, limits);
        for (int i = 0; i < n; ++i)
          expect(all_means[(step * n + i) * count + filter], plain.mean[i]);
        if (step + 1 < steps || predict_last) plain.predict(controls[step * count + filter]);
      }
      const Vector actual = fields_of(all_after, filter, count);
      expect(actual[KalmanFields::log_likelihood], plain.log_likelihood);
      expect(actual[KalmanFields::distance], plain.distance);
      expect(actual[KalmanFields::rejected], plain.rejected);
      const PlainKalman found(fields, {}, actual);
      for (int i = 0; i < n; ++i) {
        expect(found.mean[i], plain.mean[i]);
        for (int j = 0; j <= i; ++j) expect(found.covariance[i][j], plain.covariance[i][j]);
      }
    }
  }
};

template std::vector<Entry> family_entries<KalmanKernels>();

}  // namespace credent::kernels::check
