#pragma once

// Checks of the conditional kernels, against plain loops.

#include <numbers>

#include "kernels/args/density.hpp"
#include "kernels/check/trial.hpp"

namespace credent::kernels::check {

/// The terms at the first `given` coordinates of `x`, divided by their sum.
inline std::vector<Expected> gate_shares(const std::vector<Record>& terms, const Vector& x,
                                         int given) {
  const Vector inputs(x.begin(), x.begin() + given);
  const Expected total = log_density(terms, inputs);
  std::vector<Expected> shares(terms.size());
  for (std::size_t k = 0; k < terms.size(); ++k) {
    const Expected gate = log2_term(terms[k], inputs);
    shares[k].add(std::exp2(gate.value - total.value / std::numbers::ln2),
                  gate.scale + total.scale);
  }
  return shares;
}

template <class T>
struct Check<ConditionalDensity<T>> {
  static constexpr const char* name = "conditional_density";
  static constexpr int roundings = 16;

  static void run(Trial& trial, const Size& size) {
    const std::vector<Row> rows = trial.rows(size);
    const std::vector<Record> gates = trial.terms(size);
    const int given = size.records % size.dimension;
    std::vector<Record> joint = gates;
    Vector peaks;
    for (Record& term : joint) term.scalar += peaks.emplace_back(trial.uniform(-3, 3));
    T* out = trial.output<T>(size.rows);
    trial.device().run(ConditionalDensity<T>{trial.upload_rows<T>(rows),
                                             trial.upload_terms<T>(gates), given,
                                             trial.upload<T>(peaks), out});
    const Vector actual = trial.results(out, size.rows);
    for (int i = 0; i < size.rows; ++i) {
      const Expected whole = log_density(joint, rows[i].x);
      const Expected inputs = log_density(gates, {rows[i].x.begin(), rows[i].x.begin() + given});
      trial.expect(actual[i], {whole.value - inputs.value, whole.scale + inputs.scale});
    }
  }
};

/// A run of `Slice` on rows whose last coordinate is the output.
template <class T>
struct SliceTrial {
  /// One term at one row.
  struct Part {
    Expected share;
    Expected mean;
    double sigma;
  };

  std::vector<Row> rows;
  std::vector<Record> terms;
  Slice<T> args;

  SliceTrial(Trial& trial, const Size& size)
      : rows(trial.rows(size)),
        terms(trial.terms(size)),
        args{trial.upload_rows<T>(rows), trial.upload_terms<T>(terms),
             trial.output<T>(size.rows * size.records * room_fields),
             trial.output<T>(size.rows * slice_fields)} {
    --args.rows.dimension;
    trial.device().run(args);
    static_cast<void>(trial.results(args.room, size.rows * size.records * room_fields));
  }

  [[nodiscard]] std::vector<Part> parts(int i) const {
    const Vector& x = rows[i].x;
    const int last = args.rows.dimension;
    const std::vector<Expected> shares = gate_shares(terms, x, last);
    std::vector<Part> result;
    for (std::size_t k = 0; k < terms.size(); ++k) {
      const Vector& row = terms[k].matrix[last];
      Part part{shares[k], {}, 1 / (row[last] * std::sqrt(2 * std::numbers::ln2))};
      part.mean.add(terms[k].mean[last]);
      for (int j = 0; j < last; ++j) part.mean.add(row[j] / row[last] * (terms[k].mean[j] - x[j]));
      result.push_back(part);
    }
    return result;
  }
};

template <class T>
struct Check<Slice<T>> {
  static constexpr const char* name = "slice";
  static constexpr int roundings = 32;

  static void run(Trial& trial, const Size& size) {
    const SliceTrial<T> slice(trial, size);
    const Vector actual = trial.results(slice.args.out, size.rows * slice_fields);
    for (int i = 0; i < size.rows; ++i) {
      const auto parts = slice.parts(i);
      Expected mean;
      Expected variance;
      Expected sharpness;
      for (const auto& part : parts) {
        mean.value += part.share.value * part.mean.value;
        mean.scale += part.share.scale * (part.mean.scale + part.sigma);
      }
      for (const auto& part : parts) {
        const double gap = part.mean.value - mean.value;
        variance.value += part.share.value * (gap * gap + part.sigma * part.sigma);
        variance.scale += part.share.scale * std::pow(part.mean.scale + mean.scale + part.sigma, 2);
        sharpness.value += part.share.value * std::pow(part.sigma, -6);
        sharpness.scale += (1 + part.share.scale) * std::pow(part.sigma, -6);
      }
      trial.expect(actual[slice_mean * size.rows + i], mean);
      trial.expect(actual[slice_variance * size.rows + i], variance);
      trial.expect(actual[slice_sharpness * size.rows + i], sharpness);
    }
  }
};

template <class T>
struct Check<SliceValues<T>> {
  static constexpr const char* name = "slice_values";
  /// The polynomial of the tail is good to 30 roundings.
  static constexpr int roundings = 64;

  static void run(Trial& trial, const Size& size) {
    const SliceTrial<T> slice(trial, size);
    // The second point is asked for at one row only.
    Vector at(2 * size.rows, std::numeric_limits<double>::quiet_NaN());
    for (int i = 0; i < size.rows; ++i) at[i] = slice.rows[i].x.back();
    at.back() = -0.25;
    T* out = trial.output<T>(at.size() * line_fields);
    trial.device().run(SliceValues<T>{slice.args, 2, trial.upload<T>(at), out});
    const Vector actual = trial.results(out, at.size() * line_fields);
    for (int n = 0; n < std::ssize(at); ++n) {
      if (std::isnan(at[n])) continue;
      const int i = n % size.rows;
      const std::vector<Expected> fields = line(slice.parts(i), at[n]);
      for (int f = 0; f < line_fields; ++f) {
        trial.expect(actual[(n - i) * line_fields + f * size.rows + i], fields[f]);
      }
    }
  }

  static std::vector<Expected> line(const auto& parts, double y) {
    std::vector<Expected> fields(line_fields);
    for (const auto& part : parts) {
      const double sigma = part.sigma;
      const double z = (y - part.mean.value) / sigma;
      const double density = std::exp(-z * z / 2) / (sigma * std::sqrt(2 * std::numbers::pi));
      // Each value is judged against a bound on itself and on its change with z.
      const auto add = [&](int field, double value, double bound) {
        fields[field].value += part.share.value * value;
        fields[field].scale += part.share.scale * bound * (1 + part.mean.scale / sigma);
      };
      add(line_below, std::erfc(-z / std::numbers::sqrt2) / 2, 1);
      add(line_density, density, 1 / sigma);
      add(line_slope, -density * z / sigma, std::pow(sigma, -2));
      add(line_curvature, density * (z * z - 1) / (sigma * sigma), std::pow(sigma, -3));
    }
    return fields;
  }
};

template <class T>
struct Check<PickTerm<T>> {
  static constexpr const char* name = "pick_term";
  static constexpr int roundings = 16;

  static void run(Trial& trial, const Size& size) {
    const std::vector<Row> rows = trial.rows(size);
    const std::vector<Record> terms = trial.terms(size);
    Vector levels(size.rows);
    for (double& level : levels) level = trial.uniform(1e-6, 1);
    T* out = trial.output<T>(size.rows);
    trial.device().run(PickTerm<T>{trial.upload_rows<T>(rows), trial.upload_terms<T>(terms),
                                   trial.upload<T>(levels),
                                   trial.output<T>(size.rows * size.records * room_fields), out});
    const Vector index = trial.results(out, size.rows);
    for (int i = 0; i < size.rows; ++i) {
      // The level must lie within the chosen term's stretch of the running total.
      const std::vector<Expected> shares = gate_shares(terms, rows[i].x, size.dimension);
      double before = 0;
      double after = 0;
      double scale = 0;
      for (int k = 0; k < size.records; ++k) {
        before += k < index[i] ? shares[k].value : 0;
        after += k <= index[i] ? shares[k].value : 0;
        scale += shares[k].scale;
      }
      trial.expect(std::clamp(levels[i], before, after), {levels[i], scale});
    }
  }
};

}  // namespace credent::kernels::check
