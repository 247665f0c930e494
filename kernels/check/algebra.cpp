#include "kernels/args/algebra.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "kernels/check/family.hpp"
#include "kernels/check/gate_checks.hpp"
#include "kernels/check/plain_gaussians.hpp"

namespace credent::kernels::check {
namespace {

/// The reference squares the factors and sums over up to 128 dimensions.
constexpr int algebra_roundings = 256;

Matrix scaled_identity(int dimension, double scale) {
  Matrix matrix(dimension, Vector(dimension));
  for (int i = 0; i < dimension; ++i) matrix[i][i] = scale;
  return matrix;
}

/// Without the second part of what `measured` gives.
PlainGaussian leading_part(PlainGaussian gaussian, std::size_t dimension) {
  gaussian.mean.resize(dimension);
  gaussian.covariance.resize(dimension);
  return gaussian;
}

/// A diagonal `size` stands for a right side that is one mixture for all.
template <template <class> class Kernel, class Combine>
void check_pairs(Trial& trial, const Size& size, const Combine& combine) {
  const std::vector<int> rows = mixture_sizes(size);
  const std::vector<int> columns =
      size.diagonal ? std::vector{rows[0]} : std::vector{rows[2], rows[0], rows[1]};
  const PlainBatch left(trial, size.dimension, rows);
  const PlainBatch right(trial, size.dimension, columns);
  std::vector<int> sizes;
  std::vector<PlainGaussian> expected;
  for (int m = 0; m < 3; ++m) {
    const int other = size.diagonal ? 0 : m;
    sizes.push_back(rows[m] * columns[other]);
    for (int c = 0; c < sizes.back(); ++c) {
      expected.push_back(
          combine(PlainGaussian::of(left.components[left.first(m) + c / columns[other]]),
                  PlainGaussian::of(right.components[right.first(other) + c % columns[other]])));
    }
  }
  const MixturesOut out = output_batch(trial, size.dimension, sizes);
  trial.device().run(Kernel<double>{{left.upload(trial), right.upload(trial), out}});
  expect_batch(trial, out, expected);
}

struct PlainModels {
  /// Each one's log weight, mean and lower triangle.
  std::vector<Record> noises;
  std::vector<Matrix> slopes;
  Matrix origins;

  PlainModels(Trial& trial, int count, int inputs, int outputs)
      : noises(PlainBatch(trial, outputs, {count}).components),
        slopes(count, Matrix(outputs, Vector(inputs))),
        origins(count, Vector(inputs)) {
    for (int j = 0; j < count; ++j) {
      for (double& origin : origins[j]) origin = trial.uniform(-1, 1);
      for (Vector& row : slopes[j]) {
        for (double& slope : row) slope = trial.uniform(-1, 1) / std::sqrt(inputs);
      }
    }
  }

  [[nodiscard]] LinearModels<const double> upload(Trial& trial) const {
    LinearModels<double> host{nullptr, static_cast<int>(noises.size()),
                              static_cast<int>(origins[0].size()),
                              static_cast<int>(slopes[0].size())};
    Vector fields(host.size());
    host.fields = fields.data();
    for (int j = 0; j < host.count; ++j) {
      host.log_weights()[j] = noises[j].scalar;
      for (int r = 0; r < host.outputs; ++r) {
        host.means(r)[j] = noises[j].mean[r];
        for (int c = 0; c <= r; ++c) host.lower(r, c)[j] = noises[j].matrix[r][c];
      }
      for (int k = 0; k < host.inputs; ++k) {
        host.origins(k)[j] = origins[j][k];
        for (int r = 0; r < host.outputs; ++r) host.slopes(r, k)[j] = slopes[j][r][k];
      }
    }
    return {trial.upload<double>(fields), host.count, host.inputs, host.outputs};
  }

  /// Of slope · (x − origin) + `noise`, and after it x.
  [[nodiscard]] PlainGaussian measured(int j, const Record& x, PlainGaussian noise) const {
    for (std::size_t r = 0; r < slopes[j].size(); ++r) {
      for (std::size_t k = 0; k < origins[j].size(); ++k) {
        noise.mean[r] -= slopes[j][r][k] * origins[j][k];
      }
    }
    return PlainGaussian::of(x).measured(slopes[j], noise);
  }
};

/// For three mixtures, laid out as the kernels read them.
struct PlainValues {
  Matrix rows;
  const double* on_device;

  PlainValues(Trial& trial, int columns) : rows(3) {
    Vector values(std::max(3 * columns, 1));
    for (int i = 0; i < 3 * columns; ++i) rows[i % 3].push_back(values[i] = trial.uniform(-1, 1));
    on_device = trial.upload<double>(values);
  }
};

}  // namespace

template <class T>
struct Check<MixtureProduct<T>> {
  static constexpr const char* name = "mixture_product";
  static constexpr int roundings = algebra_roundings;

  static void run(Trial& trial, const Size& size) {
    check_pairs<MixtureProduct>(trial, size, [&](const PlainGaussian& f, const PlainGaussian& g) {
      return f.measured(scaled_identity(size.dimension, -1), g).conditioned(Vector(size.dimension));
    });
  }
};

template <class T>
struct Check<MixtureConvolution<T>> {
  static constexpr const char* name = "mixture_convolution";
  static constexpr int roundings = algebra_roundings;

  static void run(Trial& trial, const Size& size) {
    check_pairs<MixtureConvolution>(trial, size, [&](PlainGaussian f, const PlainGaussian& g) {
      f.log_weight += g.log_weight;
      for (int i = 0; i < size.dimension; ++i) {
        f.mean[i] += g.mean[i];
        for (int j = 0; j <= i; ++j) f.covariance[i][j] += g.covariance[i][j];
      }
      return f;
    });
  }
};

template <class T>
struct Check<MixtureMap<T>> {
  static constexpr const char* name = "mixture_map";
  static constexpr int roundings = algebra_roundings;

  static void run(Trial& trial, const Size& size) {
    const int inputs = 1 + size.records % 7;
    const std::vector<int> sizes = mixture_sizes(size);
    const PlainBatch in(trial, inputs, sizes);
    const PlainModels models(trial, 3, inputs, size.dimension);
    Vector chosen;
    std::vector<PlainGaussian> expected;
    for (const Record& x : in.components) {
      const std::size_t choice = size.diagonal ? chosen.size() : trial.word() % 100;
      chosen.push_back(static_cast<double>(choice));
      const auto j = static_cast<int>(choice % 3);
      expected.push_back(
          leading_part(models.measured(j, x, PlainGaussian::of(models.noises[j])), size.dimension));
      expected.back().log_weight = x.scalar;
    }
    const MixturesOut out = output_batch(trial, size.dimension, sizes);
    trial.device().run(MixtureMap<T>{in.upload(trial), models.upload(trial),
                                     size.diagonal ? nullptr : trial.upload<int>(chosen), out});
    expect_batch(trial, out, expected);
  }
};

template <class T>
struct Check<MixtureObservation<T>> {
  static constexpr const char* name = "mixture_observation";
  static constexpr int roundings = algebra_roundings;

  static void run(Trial& trial, const Size& size) {
    const int outputs = 1 + size.records % 5;
    const int count = size.dimension > 9 ? 1 : 3;
    std::vector<int> sizes = mixture_sizes(size);
    const PlainBatch in(trial, size.dimension, sizes);
    const PlainModels models(trial, count, size.dimension, outputs);
    const PlainValues values(trial, outputs);
    std::vector<PlainGaussian> expected;
    for (int m = 0; m < 3; ++m) {
      sizes[m] *= count;
      for (int c = 0; c < sizes[m]; ++c) {
        const Record& model = models.noises[c % count];
        PlainGaussian noise{model.scalar, Vector(outputs), scaled_identity(outputs, 0)};
        Vector excess(outputs);
        for (int r = 0; r < outputs; ++r) {
          noise.covariance[r][r] = model.matrix[r][r] * model.matrix[r][r];
          for (int k = 0; k <= r; ++k) {
            excess[r] += (k == r ? 1 : model.matrix[r][k]) * (values.rows[m][k] - model.mean[k]);
          }
        }
        const Record& x = in.components[in.first(m) + c / count];
        expected.push_back(models.measured(c % count, x, noise).conditioned(excess));
      }
    }
    const MixturesOut out = output_batch(trial, size.dimension, sizes);
    trial.device().run(MixtureObservation<T>{in.upload(trial), models.upload(trial), outputs,
                                             values.on_device, out});
    expect_batch(trial, out, expected);
  }
};

template <class T>
struct Check<MixtureCondition<T>> {
  static constexpr const char* name = "mixture_condition";
  static constexpr int roundings = algebra_roundings;

  static void run(Trial& trial, const Size& size) {
    const int given = size.records % size.dimension;
    const std::vector<int> sizes = mixture_sizes(size);
    const PlainBatch in(trial, size.dimension, sizes);
    const PlainValues values(trial, given);
    std::vector<PlainGaussian> expected;
    for (int m = 0; m < 3; ++m) {
      for (int c = in.first(m); c < in.first(m + 1); ++c) {
        expected.push_back(PlainGaussian::of(in.components[c]).conditioned(values.rows[m]));
      }
    }
    const MixturesOut out = output_batch(trial, size.dimension - given, sizes);
    trial.device().run(MixtureCondition<T>{in.upload(trial), values.on_device, out});
    expect_batch(trial, out, expected);
  }
};

template <class T>
struct Check<SegmentLogSums<T>> {
  static constexpr const char* name = "segment_log_sums";
  static constexpr int roundings = 16;

  static void run(Trial& trial, const Size& size) {
    Vector values;
    Vector starts{0};
    Vector totals;
    for (int s = 0; s < size.records; ++s) {
      const double level = trial.uniform(-2000, 2000);
      double sum = 0;
      for (std::uint64_t i = trial.word() % 70 + 1; i > 0; --i) {
        const double weight = s % 5 == 3 || i % 7 == 2 ? 0 : std::exp(trial.uniform(-9, 0));
        values.push_back(level + std::log(weight));
        sum += weight;
      }
      starts.push_back(static_cast<double>(values.size()));
      totals.push_back(level + std::log(sum));
    }
    T* out = trial.output<T>(padded(size.records));
    trial.device().run(
        SegmentLogSums<T>{trial.upload<T>(values), trial.upload<int>(starts), size.records, out});
    const Vector actual = trial.results(out, padded(size.records));
    for (int s = 0; s < size.records; ++s) {
      trial.expect(actual[s], {totals[s], 10 + std::abs(totals[s])});
    }
  }
};

template <class T>
struct Check<ShiftLogWeights<T>> {
  static constexpr const char* name = "shift_log_weights";
  static constexpr int roundings = 1;

  static void run(Trial& trial, const Size& size) {
    const std::vector<int> sizes{size.records, 1, 2, 70};
    const Vector totals{trial.uniform(-9, 9), 700, -std::numeric_limits<T>::infinity(), -3};
    const MixturesOut batch = output_batch(trial, 1, sizes);
    Vector log_weights(batch.stride());
    for (double& log_weight : log_weights) log_weight = trial.uniform(-9, 9);
    trial.device().copy_in(batch.fields, log_weights.data(), log_weights.size() * sizeof(T));
    trial.device().run(ShiftLogWeights<T>{trial.upload<T>(totals), batch});
    const Vector actual = trial.results(batch.fields, 3 * batch.stride());
    for (int m = 0, c = 0; m < 4; ++m) {
      for (int k = 0; k < sizes[m]; ++k, ++c) {
        trial.expect(actual[c], {log_weights[c] - (m == 2 ? 0 : totals[m]), 1});
      }
    }
  }
};

template std::vector<Entry> family_entries<AlgebraKernels>();

}  // namespace credent::kernels::check
