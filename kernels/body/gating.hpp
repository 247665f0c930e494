#pragma once

#include "kernels/args/gating.hpp"
#include "kernels/body/elementary.hpp"
#include "kernels/body/pair_gate.hpp"
#include "kernels/body/shape.hpp"

namespace credent::kernels::CREDENT_TARGET {

template <class T>
struct Body<GatePairs<T>> {
  static constexpr Pattern pattern = Pattern::map;
  static constexpr int parts = 1;

  CREDENT_FN static Extent extent(const GatePairs<T>& args) {
    return {1, args.count, args.dimension, false, args.dimension};
  }

  template <class V, class S>
  CREDENT_FN static void apply(const GatePairs<T>& args, S shape, int, std::int64_t item) {
    const int d = shape.dimension();
    const auto fields_of = [&](const T* records, const std::int32_t* chosen) {
      return [=](int field) {
        return V::generate([&](int lane) {
          return records[std::int64_t{chosen[item + lane]} * gate_fields(d) + field];
        });
      };
    };
    V log_determinant = T(0);
    const V distance = pair_distance<V, S::capacity>(
        d, fields_of(args.predictions, args.prediction_of),
        fields_of(args.detections, args.detection_of), [&](const V& variance) {
          log_determinant = fma(log2(variance), Format<T>::ln2, log_determinant);
        });
    distance.store(args.distances + item);
    pair_log_likelihood(d, distance, log_determinant).store(args.log_likelihoods + item);
  }
};

}  // namespace credent::kernels::CREDENT_TARGET
