#include "kernels/args/gather.hpp"

#include <cstdint>
#include <numeric>
#include <vector>

#include "kernels/check/family.hpp"

namespace credent::kernels::check {

template <class T>
struct Check<Gather<T>> {
  static constexpr const char* name = "gather";
  static constexpr int roundings = 1;

  static void run(Trial& trial, const Size& size) {
    if (size.diagonal || size.dimension > 4) return;
    const int d = size.dimension;
    const std::int64_t rows = size.rows - 3;
    Vector values(rows * d);
    std::iota(values.begin(), values.end(), -7);
    compare(trial, values, 0, {trial.upload<float>(values), Number::float32, d, rows, d, 1});
    compare(trial, values, 0,
            {trial.upload<std::int64_t>(values), Number::int64, d, rows, 1, rows});
    compare(trial, values, rows - 1,
            {trial.upload<std::int32_t>(values) + rows - 1, Number::int32, d, rows, -1, 0});
    values[5] = 2 * largest_regular;
    compare(trial, values, 0, {trial.upload<double>(values), Number::float64, d, rows, d, 1});
  }

  /// `source` starts at `values[first]`.
  static void compare(Trial& trial, const Vector& values, std::int64_t first,
                      const Strided& source) {
    const std::int64_t count = padded(source.rows);
    std::vector<Expected> expected(count * source.columns, {0, 1});
    for (int j = 0; j < source.columns; ++j) {
      for (std::int64_t i = 0; i < source.rows; ++i) {
        expected[j * count + i].value =
            values[first + i * source.row_stride + j * source.column_stride];
      }
    }
    T* out = trial.output<T>(expected.size());
    T* irregular = trial.output<T>(1);
    trial.device().run(Gather<T>{source, out, irregular});
    trial.expect(trial.results(out, expected.size()), expected);
    trial.require((trial.results(irregular, 1)[0] == 1) == (values[5] > largest_regular));
  }
};

template std::vector<Entry> family_entries<GatherKernels>();

}  // namespace credent::kernels::check
