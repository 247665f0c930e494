#pragma once

// Checks of the kernels that visit or draw rows.

#include "kernels/args/density.hpp"
#include "kernels/check/trial.hpp"

namespace credent::kernels::check {

/// Adding n rows in turn, as the reference does with up to 70,016, costs about √n / 4 roundings.
inline constexpr int long_sum = 128;

template <class T>
struct Check<LogDensity<T>> {
  static constexpr const char* name = "log_density";
  static constexpr int roundings = 16;

  static void run(Trial& trial, const Size& size) {
    const std::vector<Row> rows = trial.rows(size);
    std::vector<Record> terms = trial.terms(size);
    // Beyond the range of float32 unless the sum is rescaled.
    for (Record& term : terms) term.scalar = size.records % 2 == 0 ? term.scalar : 200;
    T* out = trial.output<T>(size.rows);
    trial.device().run(
        LogDensity<T>{trial.upload_rows<T>(rows), trial.upload_terms<T>(terms), out});
    const Vector actual = trial.results(out, size.rows);
    for (int i = 0; i < size.rows; ++i) trial.expect(actual[i], log_density(terms, rows[i].x));
  }
};

template <class T>
struct Check<BestTerm<T>> {
  static constexpr const char* name = "best_term";
  static constexpr int roundings = 16;

  static void run(Trial& trial, const Size& size) {
    const std::vector<Row> rows = trial.rows(size);
    std::vector<Record> terms = trial.terms(size);
    terms.push_back(terms[0]);  // never the first of equals
    const BestTerm<T> args{trial.upload_rows<T>(rows), trial.upload_terms<T>(terms),
                           trial.output<T>(size.rows), trial.output<T>(size.rows)};
    trial.device().run(args);
    const Vector index = trial.results(args.index, size.rows);
    const Vector value = trial.results(args.log2_value, size.rows);
    for (int i = 0; i < size.rows; ++i) {
      // Rounding may decide a near tie either way, so the chosen term is judged by its value.
      bool found = false;
      for (int k = 0; k < size.records; ++k) {
        const Expected term = log2_term(terms[k], rows[i].x);
        if (index[i] == k || term.value > value[i]) trial.expect(value[i], term);
        found = found || index[i] == k;
      }
      trial.require(found);
    }
  }
};

template <class T>
struct Check<Moments<T>> {
  static constexpr const char* name = "moments";
  static constexpr int roundings = long_sum;

  static void run(Trial& trial, const Size& size) {
    const int batches = size.records < 9 && size.rows < 1000 ? 3 : 1;
    for (const bool normalise : {true, false}) {
      std::vector<Row> all_rows;
      std::vector<Record> all_terms;
      std::vector<Expected> expected;
      for (int batch = 0; batch < batches; ++batch) {
        const std::vector<Row> rows = trial.rows(size);
        const std::vector<Record> terms = trial.terms(size);
        append(expected, moments(terms, rows, normalise, std::numeric_limits<T>::epsilon()));
        append(all_rows, rows);
        append(all_terms, terms);
      }
      auto* out = trial.output<double>(expected.size());
      trial.device().run(Moments<T>{trial.upload_rows<T>(all_rows),
                                    trial.upload_terms<T>(all_terms), batches, normalise, out});
      trial.expect(trial.results(out, expected.size()), expected);
    }
  }

  template <class Item>
  static void append(std::vector<Item>& all, const std::vector<Item>& more) {
    all.insert(all.end(), more.begin(), more.end());
  }
};

template <class T>
struct Check<RowGaps<T>> {
  static constexpr const char* name = "row_gaps";
  static constexpr int roundings = long_sum;

  static void run(Trial& trial, const Size& size) {
    const std::vector<Row> rows = trial.rows(size);
    // The wide terms differ from 1 by about the rounding error of float32.
    for (const double widening : {1.0, 1e4}) {
      const std::vector<Record> terms = trial.terms(size, widening);
      auto* out = trial.output<double>(size.records);
      trial.device().run(RowGaps<T>{trial.upload_rows<T>(rows), trial.upload_terms<T>(terms), out});
      const Vector actual = trial.results(out, size.records);
      for (int k = 0; k < size.records; ++k) trial.expect(actual[k], row_gap(terms[k], rows));
    }
  }
};

template <class T>
struct Check<PointGaps<T>> {
  static constexpr const char* name = "point_gaps";
  static constexpr int roundings = long_sum;

  static void run(Trial& trial, const Size& size) {
    // Alternately the short series alone, and the long one with the continued fraction.
    const double spread = (size.diagonal ? 0.015 : 1.5) / std::sqrt(size.dimension);
    std::vector<Row> rows = trial.rows(size, spread);
    for (Row& row : rows) {
      if (size.diagonal && row.weight == 0) row.x = rows[0].x;  // keeps the reach small
    }
    std::vector<Row> centres(size.records);
    double reach = 0;
    for (Row& centre : centres) {
      do centre = rows[trial.word() % rows.size()];
      while (centre.weight == 0);
      for (const Row& row : rows) reach = std::max(reach, squared_distance(row.x, centre.x));
    }
    auto* out = trial.output<double>(size.records);
    trial.device().run(PointGaps<T>{trial.upload_rows<T>(rows), trial.upload_rows<T>(centres),
                                    size.records, static_cast<T>(reach), out});
    const Vector actual = trial.results(out, size.records);
    for (int k = 0; k < size.records; ++k) trial.expect(actual[k], point_gap(centres[k].x, rows));
  }
};

template <class T>
struct Check<Sample<T>> {
  static constexpr const char* name = "sample";
  static constexpr int roundings = 16;

  static void run(Trial& trial, const Size& size) {
    std::vector<Record> components = trial.terms({size.dimension, false, size.records, 0});
    for (int k = 0; k < size.records; ++k) {
      components[k].scalar =
          k == 0 ? 0 : trial.uniform((k - 0.5) / size.records, 1.0 * k / size.records);
    }
    // The counter's low word wraps within a register.
    const std::int64_t first = (std::int64_t{size.records} << 32) - 37;
    const std::uint64_t seed = trial.word();
    T* out = trial.output<T>(size.rows * size.dimension);
    Vector records;
    for (const Record& component : components) {
      records.push_back(component.scalar);
      records.insert(records.end(), component.mean.begin(), component.mean.end());
      for (int j = 0; j < size.dimension; ++j) {
        for (int i = j; i < size.dimension; ++i) records.push_back(component.matrix[i][j]);
      }
      records.resize(padded(std::ssize(records), 4));
    }
    trial.device().run(Sample<T>{trial.upload<T>(records), size.records, size.dimension, seed,
                                 first, size.rows, out});
    const Vector actual = trial.results(out, size.rows * size.dimension);
    for (int i = 0; i < size.rows; ++i) {
      const auto x = draw(components, seed, first + i, std::numeric_limits<T>::digits - 1);
      for (int j = 0; j < size.dimension; ++j) trial.expect(actual[j * size.rows + i], x[j]);
    }
  }
};

}  // namespace credent::kernels::check
