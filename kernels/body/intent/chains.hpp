#pragma once

// The forward and backward recursions of hidden Markov chains, with a chain in each lane.

#include "kernels/body/intent/slots.hpp"
#include "kernels/body/shape.hpp"

namespace credent::kernels::CREDENT_TARGET {

template <class V, class T>
CREDENT_FN V predicted_state(const Transitions<T>& transitions, const Slots<V>& belief, int state) {
  V sum = T(0);
  for (int k = transitions.starts[state]; k < transitions.starts[state + 1]; ++k) {
    sum = fma(belief[transitions.sources[k]], transitions.probabilities[k], sum);
  }
  return if_less(sum, T(least_prediction), V(T(0)), sum);
}

struct OverChains {
  static constexpr Pattern pattern = Pattern::map;
  static constexpr int parts = 4;

  template <class Args>
  CREDENT_FN static Extent extent(const Args& args) {
    const std::int64_t effort = std::int64_t{args.steps} * (args.transitions.entries / 8 + 1);
    return {1, args.count, 1, true, static_cast<int>(effort < 1024 ? effort : 1024)};
  }
};

template <class T>
struct Body<FilterChains<T>> : OverChains {
  template <class V, class S>
  CREDENT_FN static void apply(const FilterChains<T>& args, S, int, std::int64_t item) {
    const int states = args.transitions.states;
    const Slots<V> predicted = states_at<V>(args.predicted, states, item);
    for (int step = 0; step < args.steps; ++step) {
      const std::int64_t row = step * args.count + item;
      const Slots<V> belief = states_at<V>(args.beliefs, states, row);
      // A state that cannot be reached must not set the scale.
      for (int j = 0; j < states; ++j) {
        belief.set(j, if_less(T(0), predicted[j], belief[j], Format<T>::lowest));
      }
      const V top = belief.largest(states);
      V sum = T(0);
      for (int j = 0; j < states; ++j) {
        const V share = predicted[j] * message_ratio(belief[j], top);
        belief.set(j, share);
        sum = sum + share;
      }
      const V scale = V(T(1)) / sum;
      for (int j = 0; j < states; ++j) {
        belief.set(j, if_less(T(0), sum, belief[j] * scale, predicted[j]));
      }
      if_less(T(0), sum, (top + log2(sum)) * Format<T>::ln2, T(impossible_message))
          .store(args.log_likelihoods + row);
      for (int j = 0; j < states; ++j) {
        predicted.set(j, predicted_state(args.transitions, belief, j));
      }
    }
  }
};

template <class T>
struct Body<SmoothChains<T>> : OverChains {
  template <class V, class S>
  CREDENT_FN static void apply(const SmoothChains<T>& args, S, int, std::int64_t item) {
    const Transitions<T>& transitions = args.transitions;
    const int states = transitions.states;
    const Slots<V> gain = states_at<V>(args.work, states, item);
    for (int step = args.steps - 2; step >= 0; --step) {
      const std::int64_t row = step * args.count + item;
      const Slots<V> belief = states_at<V>(args.beliefs, states, row);
      const Slots<V> next = states_at<V>(args.beliefs, states, row + args.count);
      for (int i = 0; i < states; ++i) gain.set(i, T(0));
      for (int j = 0; j < states; ++j) {
        const V predicted = predicted_state(transitions, belief, j);
        const V ratio = if_less(T(0), predicted, next[j] / predicted, T(0));
        for (int k = transitions.starts[j]; k < transitions.starts[j + 1]; ++k) {
          const int i = transitions.sources[k];
          gain.set(i, fma(ratio, transitions.probabilities[k], gain[i]));
        }
      }
      for (int i = 0; i < states; ++i) belief.set(i, belief[i] * gain[i]);
    }
  }
};

}  // namespace credent::kernels::CREDENT_TARGET
