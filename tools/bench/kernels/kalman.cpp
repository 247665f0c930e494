#include "kernels/args/kalman.hpp"

#include <algorithm>
#include <cstdint>
#include <limits>

#include "tools/bench/kernels/cases.hpp"

namespace credent::bench {

/// Constant velocity in a plane, with the positions measured: one filter for each of up to 2^20
/// rows, which fills an H100 several times over. An item is one step of one filter.
template <>
struct Case<kernels::KalmanSteps> {
  static constexpr const char* name = "KalmanSteps";
  static constexpr int steps = 16;
  static constexpr std::int64_t most_filters = 1 << 20;

  static std::int64_t items(const Problem& problem) {
    return std::min(problem.rows, most_filters) * steps;
  }

  template <class T>
  static kernels::KalmanSteps<T> args(Workload<T>& work) {
    const std::int64_t count = std::min(work.rows().count, most_filters);
    const kernels::KalmanFields fields{4, 2, 0};
    Eigen::MatrixXd models = Eigen::MatrixXd::Zero(kernels::row_padding, fields.model_fields());
    Eigen::MatrixXd beliefs = Eigen::MatrixXd::Zero(count, fields.belief_fields());
    for (int i = 0; i < 4; ++i) {
      models.col(fields.transition(i, i)).setOnes();
      models.col(fields.transition_noise(i, i)).setConstant(0.1);
      beliefs.col(fields.factor(i, i)).setOnes();
    }
    for (int axis = 0; axis < 2; ++axis) {
      models.col(fields.transition(2 * axis, 2 * axis + 1)).setOnes();
      models.col(fields.observation(axis, 2 * axis)).setOnes();
      models.col(fields.observation_noise(axis, axis)).setOnes();
    }
    return {.fields = fields,
            .count = count,
            .steps = steps,
            .predict_last = true,
            .models = work.upload(models),
            .model_count = kernels::row_padding,
            .limits = work.upload(Eigen::Vector2d::Constant(std::numeric_limits<T>::max())),
            .measured = work.upload(Eigen::MatrixXd::Random(count, steps * 2)),
            .beliefs = const_cast<T*>(work.upload(beliefs))};
  }
};

template std::vector<KernelCase> family_cases<kernels::KalmanKernels>();

}  // namespace credent::bench
