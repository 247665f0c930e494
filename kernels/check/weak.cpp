#include "kernels/args/weak.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <vector>

#include "kernels/check/family.hpp"
#include "kernels/check/plain_gaussians.hpp"

namespace credent::kernels::check {

template <class T>
struct Check<Overlaps<T>> {
  static constexpr const char* name = "overlaps";
  static constexpr int roundings = 32;

  /// One launch has a task for each kind of left and right, with and without the gradient.
  static void run(Trial& trial, const Size& size) {
    if (size.diagonal) return;
    const int d = size.dimension;
    const int count = std::min(size.records, 64 / d);
    Vector data;
    std::vector<OverlapTask> tasks;
    std::vector<Expected> expected;
    for (int kind = 0; kind < (d <= 17 ? 8 : 2); ++kind) {
      const OverlapTask task{.left = std::ssize(data),
                             .out = std::ssize(expected),
                             .count = count,
                             .left_points = (kind & 1) != 0,
                             .right_points = (kind & 2) != 0,
                             .gradient = (kind & 4) == 0};
      const auto left = side(trial, d, overlap_block, task.left_points, 0);
      const auto right = side(trial, d, count, task.right_points, 1);
      const int fields = overlap_fields(d, task.left_points);
      const int width = task.gradient ? fields : 1;
      data.resize(data.size() + fields * overlap_block);
      expected.resize(expected.size() + width * overlap_block);
      for (int i = 0; i < overlap_block; ++i) {
        const Vector own = left[i].fields();
        const std::vector<Expected> sums = overlap_sums(left[i], right);
        for (int f = 0; f < fields; ++f) data[task.left + f * overlap_block + i] = own[f];
        for (int f = 0; f < width; ++f) expected[task.out + f * overlap_block + i] = sums[f];
      }
      tasks.emplace_back(task).right = std::ssize(data);
      for (const Record& record : right) {
        const bool inverts = task.left_points && !task.right_points;
        const Vector own = (inverts ? inverted(record) : record).fields();
        data.insert(data.end(), own.begin(), own.begin() + overlap_fields(d, task.right_points));
      }
      data.resize(padded(std::ssize(data), overlap_block));
    }
    const Buffer<OverlapTask> device_tasks(trial.device(), std::span<const OverlapTask>(tasks));
    T* out = trial.output<T>(expected.size());
    trial.device().run(
        Overlaps<T>{trial.upload<T>(data), device_tasks.data(), std::ssize(tasks), d, count, out});
    trial.expect(trial.results(out, expected.size()), expected);
  }

  /// The form in which points meet a Gaussian.
  static Record inverted(Record record) {
    const Matrix factor = plain_factor(record.matrix);
    for (std::size_t i = 0; i < factor.size(); ++i) {
      record.scalar -= std::log2(factor[i][i]);
      for (std::size_t j = 0; j <= i; ++j) {
        double entry = i == j ? 1 : 0;
        for (std::size_t k = j; k < i; ++k) entry -= factor[i][k] * record.matrix[k][j];
        record.matrix[i][j] = entry / factor[i][i];
      }
    }
    return record;
  }

  /// Points get the covariance that the kernel gives them.
  static std::vector<Record> side(Trial& trial, int d, int count, bool points, double variance) {
    std::vector<Record> records = trial.gaussians({d, false, count, 0});
    if (!points) return records;
    for (Record& record : records) {
      record.matrix.assign(d, Vector(d));
      for (int i = 0; i < d; ++i) record.matrix[i][i] = variance;
    }
    return records;
  }
};

template std::vector<Entry> family_entries<WeakKernels>();

}  // namespace credent::kernels::check
