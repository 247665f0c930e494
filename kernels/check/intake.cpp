#include "kernels/args/intake.hpp"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "kernels/check/family.hpp"

namespace credent::kernels::check {

template <class T>
struct Check<Extremes<T>> {
  static constexpr const char* name = "extremes";
  static constexpr int roundings = 1;

  static void run(Trial& trial, const Size& size) {
    if (size.diagonal) return;
    const std::vector<Row> rows = trial.rows(size);
    const int count = size.rows - 3;
    const int slices = 2 * row_padding;
    // The ranges start as the point 0.25.
    const Vector start(std::size_t{slices} * size.dimension, 0.25);
    std::vector<Expected> least(start.size(), {0.25, 1});
    std::vector<Expected> most = least;
    for (int j = 0; j < size.dimension; ++j) {
      for (int i = 0; i < count; ++i) {
        const int range = j * slices + i % slices;
        least[range].value = std::min(least[range].value, rows[i].x[j]);
        most[range].value = std::max(most[range].value, rows[i].x[j]);
      }
    }
    T* low = trial.output<T>(start.size());
    T* high = trial.output<T>(start.size());
    for (T* end : {low, high}) {
      trial.device().copy_within(end, trial.upload<T>(start), start.size() * sizeof(T));
    }
    trial.device().run(Extremes<T>{trial.upload_rows<T>(rows), count, slices, low, high});
    trial.expect(trial.results(low, start.size()), least);
    trial.expect(trial.results(high, start.size()), most);
  }
};

template <class T>
struct Check<Pick<T>> {
  static constexpr const char* name = "pick";
  static constexpr int roundings = 1;

  static void run(Trial& trial, const Size& size) {
    if (size.diagonal) return;
    const std::vector<Row> rows = trial.rows(size);
    const int first = 1000;
    Vector index(size.records);
    for (double& one : index) one = static_cast<double>(first + trial.word() % rows.size());
    std::vector<Expected> expected;
    for (int j = 0; j < size.dimension; ++j) {
      for (const double one : index) {
        expected.push_back({rows[static_cast<int>(one) - first].x[j], 1});
      }
    }
    T* out = trial.output<T>(expected.size());
    trial.device().run(Pick<T>{trial.upload_rows<T>(rows), trial.upload<std::int64_t>(index), first,
                               size.records, out});
    trial.expect(trial.results(out, expected.size()), expected);
  }
};

template <class T>
struct Check<Whiten<T>> {
  static constexpr const char* name = "whiten";
  static constexpr int roundings = 16;

  static void run(Trial& trial, const Size& size) {
    if (size.diagonal) return;
    const int d = size.dimension;
    const std::vector<Row> rows = trial.rows(size);
    const int count = size.rows - 3;
    Vector centre(d);
    Vector matrix(centre.size() * d);
    for (double& entry : centre) entry = trial.uniform(-1, 1);
    for (double& entry : matrix) entry = trial.uniform(-1, 1);
    std::vector<Expected> expected;
    for (int k = 0; k < d; ++k) {
      for (int i = 0; i < size.rows; ++i) {
        const Vector& x = rows[std::min(i, count - 1)].x;
        Expected& sum = expected.emplace_back();
        for (int j = 0; j <= k; ++j) sum.add(matrix[j * d + k] * (x[j] - centre[j]));
      }
    }
    for (int i = 0; i < size.rows; ++i) expected.push_back({i < count ? 1.0 : 0.0, 1});

    Whiten<T> args{trial.upload_rows<T>(rows),       count,
                   trial.upload<T>(centre),          trial.upload<T>(matrix),
                   trial.output<T>(expected.size()), nullptr};
    trial.device().run(args);
    const Vector wide = trial.results(args.out, expected.size());
    trial.expect(wide, expected);

    args.out = nullptr;
    args.narrow_out = trial.output<float>(wide.size());
    trial.device().run(args);
    const auto rounds_to = [](double one, double other) {
      return static_cast<float>(one) == other;
    };
    trial.require(std::ranges::equal(wide, trial.results(args.narrow_out, wide.size()), rounds_to));
  }
};

template std::vector<Entry> family_entries<IntakeKernels>();

}  // namespace credent::kernels::check
