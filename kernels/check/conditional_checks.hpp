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

template <class T>
struct Check<ConditionalLine<T>> {
  static constexpr const char* name = "conditional_line";
  /// The polynomial of the tail is good to 30 roundings.
  static constexpr int roundings = 64;

  static void run(Trial& trial, const Size& size) {
    const std::vector<Row> rows = trial.rows(size);
    const std::vector<Record> terms = trial.terms(size);
    T* out = trial.output<T>(size.rows * line_fields);
    trial.device().run(
        ConditionalLine<T>{trial.upload_rows<T>(rows), trial.upload_terms<T>(terms), out});
    const Vector actual = trial.results(out, size.rows * line_fields);
    for (int i = 0; i < size.rows; ++i) {
      const std::vector<Expected> fields = line(terms, rows[i].x);
      for (int f = 0; f < line_fields; ++f) trial.expect(actual[f * size.rows + i], fields[f]);
    }
  }

  static std::vector<Expected> line(const std::vector<Record>& terms, const Vector& x) {
    const int last = static_cast<int>(x.size()) - 1;
    const std::vector<Expected> shares = gate_shares(terms, x, last);
    std::vector<Expected> fields(line_fields);
    for (std::size_t k = 0; k < terms.size(); ++k) {
      const Vector& row = terms[k].matrix[last];
      const double sigma = 1 / (row[last] * std::sqrt(2 * std::numbers::ln2));
      Expected gap;
      for (int j = 0; j <= last; ++j) gap.add(row[j] / row[last] * (x[j] - terms[k].mean[j]));
      const double z = gap.value / sigma;
      const double density = std::exp(-z * z / 2) / (sigma * std::sqrt(2 * std::numbers::pi));
      // Each value is judged against a bound on itself and on its change with z.
      const auto add = [&](int field, double value, double bound) {
        fields[field].value += shares[k].value * value;
        fields[field].scale += shares[k].scale * bound * (1 + gap.scale / sigma);
      };
      add(line_below, std::erfc(-z / std::numbers::sqrt2) / 2, 1);
      add(line_density, density, 1 / sigma);
      add(line_slope, -density * z / sigma, std::pow(sigma, -2));
      add(line_curvature, density * (z * z - 1) / (sigma * sigma), std::pow(sigma, -3));
      add(line_offset, -gap.value, sigma);
      add(line_square, gap.value * gap.value + sigma * sigma, sigma * (sigma + gap.scale));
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
                                   trial.upload<T>(levels), out});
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
