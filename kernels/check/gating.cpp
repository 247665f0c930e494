#include "kernels/args/gating.hpp"

#include <cmath>
#include <cstdint>
#include <numbers>
#include <vector>

#include "kernels/check/family.hpp"
#include "kernels/check/plain_gaussians.hpp"

namespace credent::kernels::check {

template <class T>
struct Check<GatePairs<T>> {
  static constexpr const char* name = "gate pairs";
  static constexpr int roundings = 64;

  static void run(Trial& trial, const Size& size) {
    if (size.diagonal || size.dimension > most_gated_entries || size.rows > 1024) return;
    const std::vector<Record> predictions = trial.gaussians(size);
    const std::vector<Record> detections = trial.gaussians(size);
    Vector prediction_of;
    Vector detection_of;
    std::vector<Expected> distances;
    std::vector<Expected> log_likelihoods;
    for (int pair = 0; pair < size.rows; ++pair) {
      const auto p = trial.word() % size.records;
      const auto d = trial.word() % size.records;
      prediction_of.push_back(static_cast<double>(p));
      detection_of.push_back(static_cast<double>(d));
      expect(predictions[p], detections[d], distances.emplace_back(),
             log_likelihoods.emplace_back());
    }
    const GatePairs<T> args{upload(trial, predictions),
                            upload(trial, detections),
                            size.dimension,
                            trial.upload<std::int32_t>(prediction_of),
                            trial.upload<std::int32_t>(detection_of),
                            size.rows,
                            trial.output<T>(size.rows),
                            trial.output<T>(size.rows)};
    trial.device().run(args);
    trial.expect(trial.results(args.distances, size.rows), distances);
    trial.expect(trial.results(args.log_likelihoods, size.rows), log_likelihoods);
  }

  static const T* upload(Trial& trial, const std::vector<Record>& records) {
    Vector all;
    for (const Record& record : records) {
      const Vector fields = record.fields();
      all.insert(all.end(), fields.begin() + 1, fields.end());
    }
    return trial.upload<T>(all);
  }

  static void expect(const Record& a, const Record& b, Expected& distance,
                     Expected& log_likelihood) {
    const std::size_t d = a.mean.size();
    Matrix sum = a.matrix;
    for (std::size_t i = 0; i < d; ++i) {
      for (std::size_t j = 0; j <= i; ++j) sum[i][j] += b.matrix[i][j];
    }
    const Matrix factor = plain_factor(sum);
    Vector white(d);
    for (std::size_t i = 0; i < d; ++i) {
      white[i] = b.mean[i] - a.mean[i];
      for (std::size_t j = 0; j < i; ++j) white[i] -= factor[i][j] * white[j];
      white[i] /= factor[i][i];
      distance.add(white[i] * white[i]);
      log_likelihood.add(-white[i] * white[i] / 2);
      log_likelihood.add(-std::log(factor[i][i]));
      log_likelihood.add(-std::log(2 * std::numbers::pi) / 2);
    }
  }
};

template std::vector<Entry> family_entries<GatingKernels>();

}  // namespace credent::kernels::check
