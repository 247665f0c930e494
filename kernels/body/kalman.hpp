#pragma once

#include "kernels/args/kalman.hpp"
#include "kernels/body/elementary.hpp"
#include "kernels/body/shape.hpp"
#include "kernels/body/square_root.hpp"

namespace credent::kernels::CREDENT_TARGET {

using AnyBatchSizes = square_root::Sizes<most_batch_entries, most_batch_entries, false>;

/// The filters from `item` on, whose beliefs stay in registers from step to step.
template <class V, class S>
class KalmanLanes {
  using T = typename V::Scalar;

 public:
  CREDENT_FN KalmanLanes(const KalmanSteps<T>& args, S sizes, std::int64_t item)
      : args_(args), sizes_(sizes), item_(item), model_(args.models + item % args.model_count) {
    CREDENT_UNROLL_ON_GPU
    for (int f = 0; f < fields().belief_fields(); ++f) belief_[f] = load(args.beliefs, f);
  }

  CREDENT_FN void store_belief() const {
    CREDENT_UNROLL_ON_GPU
    for (int f = 0; f < fields().belief_fields(); ++f) store(belief_[f], args_.beliefs, f);
  }

  CREDENT_FN void store_mean(std::int64_t step) {
    CREDENT_UNROLL_ON_GPU
    for (int i = 0; i < n(); ++i) store(mean(i), args_.means, step * n() + i);
  }

  CREDENT_FN void predict(std::int64_t step) {
    const auto matrix = [&](int i, int j) { return model(fields().transition(i, j)); };
    const auto noise = [&](int i, int j) { return model(fields().transition_noise(i, j)); };
    V next[S::most_states];
    CREDENT_UNROLL_ON_GPU
    for (int i = 0; i < n(); ++i) next[i] = times_mean(matrix, i);
    for (int k = 0; args_.controls != nullptr && k < fields().controls; ++k) {
      const V control = load(args_.controls, step * fields().controls + k);
      CREDENT_UNROLL_ON_GPU
      for (int i = 0; i < n(); ++i) next[i] = fma(model(fields().control(i, k)), control, next[i]);
    }
    CREDENT_UNROLL_ON_GPU
    for (int i = 0; i < n(); ++i) mean(i) = square_root::wrapped_if(args_.state_angles, i, next[i]);
    joint_of(sizes_.square(), matrix, noise).marginalise([&](int i, int j, const V& value) {
      factor(i, j) = value;
    });
  }

  CREDENT_FN void update(std::int64_t step) {
    const auto matrix = [&](int i, int j) { return model(fields().observation(i, j)); };
    const auto noise = [&](int i, int j) { return model(fields().observation_noise(i, j)); };
    auto joint = joint_of(sizes_, matrix, noise);
    V residual[S::most_outputs];
    V present[S::most_outputs];
    V entries = 0;
    CREDENT_UNROLL_ON_GPU
    for (int i = 0; i < m(); ++i) {
      const V value = load(args_.measured, step * m() + i);
      present[i] = if_less(-1, value * value, 1, 0);  // false only for NaN
      entries = entries + present[i];
      const V difference =
          square_root::wrapped_if(args_.measured_angles, i, value - times_mean(matrix, i));
      residual[i] = if_less(0, present[i], difference, 0);
      joint.observe(i, value, present[i]);
    }
    joint.condition([&](int i, int j) { return factor(i, j); });
    V shift[S::most_states];
    const V distance = joint.correct(residual, shift);

    V surprise = distance;
    V limit = 0;
    CREDENT_UNROLL_ON_GPU
    for (int i = 0; i < m(); ++i) {
      const V term = fma(log2(joint.conditional_variance(i)), Format<T>::ln2, log_two_pi);
      surprise = surprise + if_less(0, present[i], term, 0);
      limit = if_less(i, entries, args_.limits[i], limit);
    }
    // A distance that is NaN fails the comparison, and without entries the limit is 0.
    const auto change = [&](V& value, const V& to) { value = if_less(distance, limit, to, value); };
    V& total = belief_[KalmanFields::log_likelihood];
    change(total, fma(surprise, -0.5, total));
    belief_[KalmanFields::distance] = distance;
    V& rejected = belief_[KalmanFields::rejected];
    rejected = rejected + if_less(distance, limit, 0, if_less(0, entries, 1, 0));
    CREDENT_UNROLL_ON_GPU
    for (int i = 0; i < n(); ++i) {
      change(mean(i), square_root::wrapped_if(args_.state_angles, i, mean(i) + shift[i]));
    }
    joint.posterior([&](int i, int j, const V& value) { change(factor(i, j), value); });
  }

 private:
  static constexpr T log_two_pi = 1.8378770664093455;

  CREDENT_FN int n() const { return sizes_.states(); }
  CREDENT_FN int m() const { return sizes_.outputs(); }
  CREDENT_FN KalmanFields fields() const { return {n(), m(), args_.fields.controls}; }
  CREDENT_FN V& mean(int i) { return belief_[KalmanFields::mean(i)]; }
  CREDENT_FN V& factor(int i, int j) { return belief_[fields().factor(i, j)]; }
  CREDENT_FN V model(int field) const { return V::load(model_ + field * args_.model_count); }
  CREDENT_FN V load(const T* array, std::int64_t field) const {
    return V::load(array + field * args_.count + item_);
  }
  CREDENT_FN void store(const V& value, T* array, std::int64_t field) const {
    value.store(array + field * args_.count + item_);
  }

  template <class Matrix>
  CREDENT_FN V times_mean(const Matrix& matrix, int i) {
    V sum = matrix(i, 0) * mean(0);
    CREDENT_UNROLL_ON_GPU
    for (int j = 1; j < n(); ++j) sum = fma(matrix(i, j), mean(j), sum);
    return sum;
  }

  template <class Sizes, class Matrix, class Noise>
  CREDENT_FN square_root::JointFactor<V, Sizes> joint_of(Sizes sizes, const Matrix& matrix,
                                                         const Noise& noise) {
    const auto lower = [&](int i, int j) { return factor(i, j); };
    const auto spread = [&](int i, int j) {
      return square_root::times_lower<V>(matrix, lower, n(), i, j);
    };
    return {sizes, spread, noise};
  }

  const KalmanSteps<T>& args_;
  S sizes_;
  std::int64_t item_;
  const T* model_;
  V belief_[KalmanFields::mean(S::most_states) + triangle(S::most_states)];
};

template <class T>
struct Body<KalmanSteps<T>> {
  static constexpr Pattern pattern = Pattern::map;
  static constexpr int parts = 1;

  CREDENT_FN static Extent extent(const KalmanSteps<T>& args) {
    const int rows = args.fields.states + args.fields.measured;
    return {1, args.count, args.fields.states, false, args.steps * rows * rows};
  }

  template <class V, class S>
  CREDENT_FN static void apply(const KalmanSteps<T>& args, S sizes, int, std::int64_t item) {
    KalmanLanes<V, S> filters(args, sizes, item);
    for (int step = 0; step < args.steps; ++step) {
      if (args.measured != nullptr) filters.update(step);
      if (args.means != nullptr) filters.store_mean(step);
      if (step + 1 < args.steps || args.predict_last) filters.predict(step);
    }
    filters.store_belief();
  }
};

}  // namespace credent::kernels::CREDENT_TARGET
