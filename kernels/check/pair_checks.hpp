#pragma once

// Checks of the kernels over pairs of Gaussians.

#include "kernels/args/density.hpp"
#include "kernels/check/trial.hpp"

namespace credent::kernels::check {

/// Each pair costs the cube of the dimension, so large ones get few Gaussians.
inline std::vector<Record> few_gaussians(Trial& trial, Size size) {
  const int most = size.dimension <= 2 ? 70 : 100 / size.dimension + 2;
  size.records = std::min(size.records, most);
  return trial.gaussians(size);
}

/// Kernels that are about as wide as the Gaussians, or else so wide that all gaps are tiny.
inline std::vector<WidthNode> width_nodes(Trial& trial, const Size& size) {
  const double scale = (size.records % 3 == 0 ? 1e-7 : 4.0) / size.dimension;
  return {{trial.uniform(scale, 2 * scale), trial.uniform(0.5, 1)},
          {trial.uniform(scale / 20, scale / 10), trial.uniform(1, 2)}};
}

template <class T>
Widths<T> upload_widths(Trial& trial, const std::vector<WidthNode>& nodes) {
  Vector values;
  for (const WidthNode& node : nodes) values.insert(values.end(), {node.scale, node.weight});
  return {nodes.empty() ? nullptr : trial.upload<T>(values), static_cast<int>(nodes.size())};
}

template <class T>
struct Check<PairMatrix<T>> {
  static constexpr const char* name = "pair_matrix";
  static constexpr int roundings = 32;

  static void run(Trial& trial, const Size& size) {
    constexpr int first = 1;
    constexpr int count = 3;
    constexpr double log_scale = 2.5;
    const std::vector<Record> left = trial.gaussians({size.dimension, size.diagonal, count + 2, 0});
    const std::vector<Record> right = few_gaussians(trial, size);
    const std::int64_t stride = padded(std::ssize(right));
    for (const auto& widths : {width_nodes(trial, size), std::vector<WidthNode>{}}) {
      T* out = trial.output<T>(count * stride);
      trial.device().run(PairMatrix<T>{trial.upload_gaussians<T>(left),
                                       trial.upload_gaussians<T>(right), first, count,
                                       upload_widths<T>(trial, widths), log_scale, out});
      const Vector actual = trial.results(out, count * stride);
      for (int i = 0; i < count; ++i) {
        for (std::size_t j = 0; j < right.size(); ++j) {
          trial.expect(actual[i * stride + j],
                       widths.empty() ? pair_overlap(left[first + i], right[j], log_scale)
                                      : pair_gap(left[first + i], right[j], widths));
        }
      }
    }

    const Gaussians<T> both = trial.upload_gaussians<T>(right);
    T* out = trial.output<T>(both.count * stride);
    trial.device().run(PairMatrix<T>{both, both, 0, both.count, {}, log_scale, out, true});
    const Vector actual = trial.results(out, both.count * stride);
    for (int i = 0; i < both.count; ++i) {
      trial.expect(actual[i * stride + i], pair_overlap(right[i], right[i], log_scale));
      trial.expect(actual[i * stride], pair_overlap(right[i], right[0], log_scale));
    }
  }
};

template <class T>
struct Check<RoundPairs<T>> {
  static constexpr const char* name = "round_pairs";
  static constexpr int roundings = 16;

  static void run(Trial& trial, const Size& size) {
    constexpr int count = 3;
    const std::vector<Row> rows = trial.rows(size);
    const double slope = trial.uniform(0.1, 1) / size.dimension;
    const Vector nodes{-0.5, slope, 2, 0, 1e-9 * slope, 1e9};
    for (const bool gaps : {false, true}) {
      T* out = trial.output<T>(count * size.rows);
      trial.device().run(RoundPairs<T>{trial.upload_rows<T>(rows), count, trial.upload<T>(nodes),
                                       gaps ? 2 : 1, gaps, out});
      const Vector actual = trial.results(out, count * size.rows);
      for (int pair = 0; pair < count * size.rows; ++pair) {
        double squares = 0;
        for (int j = 0; j < size.dimension; ++j) {
          squares += std::pow(rows[pair / size.rows].x[j] - rows[pair % size.rows].x[j], 2);
        }
        Expected expected{0, 1e-130};  // Powers of two saturate.
        for (int n = 0; n < (gaps ? 6 : 3); n += 3) {
          const double x = std::log(2) * (nodes[n] - nodes[n + 1] * squares);
          expected.add(nodes[n + 2] * (gaps ? -std::expm1(x) : std::exp(x)), 1 - x);
        }
        trial.expect(actual[pair], expected);
      }
    }
  }
};

template <class T>
struct Check<PairGradient<T>> {
  static constexpr const char* name = "pair_gradient";
  static constexpr int roundings = 32;

  static void run(Trial& trial, const Size& size) {
    const std::vector<Record> gaussians = few_gaussians(trial, size);
    const std::vector<WidthNode> widths = width_nodes(trial, size);
    const std::size_t fields = gaussians[0].fields().size();
    auto* out = trial.output<double>(gaussians.size() * fields);
    trial.device().run(PairGradient<T>{trial.upload_gaussians<T>(gaussians),
                                       upload_widths<T>(trial, widths), out});
    const Vector actual = trial.results(out, gaussians.size() * fields);
    for (std::size_t i = 0; i < gaussians.size(); ++i) {
      const std::vector<Expected> expected = pair_gradient(gaussians[i], gaussians, widths);
      for (std::size_t f = 0; f < fields; ++f) trial.expect(actual[i * fields + f], expected[f]);
    }
  }
};

}  // namespace credent::kernels::check
