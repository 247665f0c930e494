#pragma once

// The forward and backward recursions of hidden Markov chains, with a chain in each lane. A
// probability too small for float64 is *faint*, and kept as its base-2 logarithm. That is negative.

#include "kernels/body/intent/slots.hpp"
#include "kernels/body/shape.hpp"

namespace credent::kernels::CREDENT_TARGET {

/// What faint sources add to a sum above this is lost in rounding.
inline constexpr double least_plain_prediction = 0x1p-800;

template <class V>
CREDENT_FN V log2_of_kept(const V& kept) {
  using T = typename V::Scalar;
  return if_less(T(0), kept, log2(max(kept, T(0x1p-1022))),
                 if_less(kept, T(0), kept, Format<T>::lowest));
}

template <class V>
CREDENT_FN V kept_of_log2(const V& logarithm) {
  using T = typename V::Scalar;
  const V faint = if_less(T(impossible_message), logarithm, logarithm, T(0));
  return if_less(logarithm, T(least_message_ratio), faint, message_ratio(logarithm, V(T(0))));
}

template <class V>
CREDENT_FN bool any_faint(const V& predicted) {
  using T = typename V::Scalar;
  alignas(16) T values[V::size];
  predicted.store(values);
  bool any = false;
  for (int lane = 0; lane < V::size; ++lane) any |= values[lane] < T(least_plain_prediction);
  return any;
}

/// Without faint sources.
template <class V, class T>
CREDENT_FN V predicted_state(const Transitions<T>& transitions, const Slots<V>& belief, int state) {
  V sum = T(0);
  for (int k = transitions.starts[state]; k < transitions.starts[state + 1]; ++k) {
    sum = fma(max(belief[transitions.sources[k]], T(0)), transitions.probabilities[k], sum);
  }
  return sum;
}

template <class V, class T>
CREDENT_FN V log2_of_move(const Transitions<T>& transitions, const Slots<V>& belief, int k) {
  return log2_of_kept(belief[transitions.sources[k]]) + log2(V(transitions.probabilities[k]));
}

template <class V, class T>
CREDENT_FN V log2_predicted(const Transitions<T>& transitions, const Slots<V>& belief, int state) {
  V top = Format<T>::lowest;
  V sum = T(0);
  for (int k = transitions.starts[state]; k < transitions.starts[state + 1]; ++k) {
    const V term = log2_of_move(transitions, belief, k);
    const V ratio = exp2(-max(term - top, top - term));
    sum = if_less(top, term, fma(sum, ratio, T(1)), sum + ratio);
    top = max(term, top);
  }
  return top + log2(max(sum, T(1)));
}

template <class V, class T>
CREDENT_FN void predict_states(const Transitions<T>& transitions, const Slots<V>& belief,
                               const Slots<V>& predicted) {
  const int states = transitions.states;
  // Where every move can happen, several states share each source that is fetched.
  constexpr int together = 3;
  int j = 0;
  for (; transitions.entries == states * states && j + together <= states; j += together) {
    V sums[together] = {T(0), T(0), T(0)};
    const T* moves = transitions.probabilities + j * states;
    for (int i = 0; i < states; ++i) {
      const V source = max(belief[i], T(0));
      CREDENT_UNROLL
      for (int k = 0; k < together; ++k) sums[k] = fma(source, moves[k * states + i], sums[k]);
    }
    CREDENT_UNROLL
    for (int k = 0; k < together; ++k) predicted.set(j + k, sums[k]);
  }
  for (; j < states; ++j) predicted.set(j, predicted_state(transitions, belief, j));
  V least = T(1);
  for (j = 0; j < states; ++j) least = -max(-predicted[j], -least);
  if (!any_faint(least)) return;
  for (j = 0; j < states; ++j) {
    const V plain = predicted[j];
    if (!any_faint(plain)) continue;
    const V faint = kept_of_log2(log2_predicted(transitions, belief, j));
    predicted.set(j, if_less(plain, T(least_plain_prediction), faint, plain));
  }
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
      V top = Format<T>::lowest;
      for (int j = 0; j < states; ++j) {
        belief.add(j, log2_of_kept(predicted[j]));
        top = max(belief[j], top);
      }
      V sum = T(0);
      for (int j = 0; j < states; ++j) {
        const V ratio = message_ratio(belief[j], top);
        sum = sum + ratio;
        belief.set(j,
                   if_less(T(impossible_message), belief[j],
                           if_less(belief[j] - top, T(least_message_ratio), belief[j] - top, ratio),
                           T(0)));
      }
      const V scale = V(T(1)) / sum;
      const V log2_sum = log2(max(sum, T(1)));
      for (int j = 0; j < states; ++j) {
        const V share = if_less(belief[j], T(0), belief[j] - log2_sum, belief[j] * scale);
        belief.set(j, if_less(T(0), sum, share, predicted[j]));
      }
      if_less(T(0), sum, (top + log2_sum) * Format<T>::ln2, T(impossible_message))
          .store(args.log_likelihoods + row);
      predict_states(args.transitions, belief, predicted);
    }
  }
};

template <class T>
struct Body<SmoothChains<T>> : OverChains {
  template <class V, class S>
  CREDENT_FN static void apply(const SmoothChains<T>& args, S, int, std::int64_t item) {
    const Transitions<T>& transitions = args.transitions;
    const int states = transitions.states;
    const Slots<V> smoothed = states_at<V>(args.work, states, item);
    for (int step = args.steps - 2; step >= 0; --step) {
      const std::int64_t row = step * args.count + item;
      const Slots<V> belief = states_at<V>(args.beliefs, states, row);
      const Slots<V> next = states_at<V>(args.beliefs, states, row + args.count);
      for (int i = 0; i < states; ++i) smoothed.set(i, T(0));
      // Each state's probability goes back to its sources, in proportion to what they gave it.
      for (int j = 0; j < states; ++j) {
        const V later = max(next[j], T(0));
        const V predicted = predicted_state(transitions, belief, j);
        const V ratio = if_less(predicted, T(least_plain_prediction), T(0), later / predicted);
        for (int k = transitions.starts[j]; k < transitions.starts[j + 1]; ++k) {
          const int i = transitions.sources[k];
          smoothed.set(
              i, fma(max(belief[i], T(0)), ratio * transitions.probabilities[k], smoothed[i]));
        }
        if (!any_faint(if_less(T(0), later, predicted, T(1)))) continue;
        const V faint = if_less(predicted, T(least_plain_prediction), later, T(0));
        const V total = log2_predicted(transitions, belief, j);
        for (int k = transitions.starts[j]; k < transitions.starts[j + 1]; ++k) {
          const int i = transitions.sources[k];
          const V share = message_ratio(log2_of_move(transitions, belief, k), total);
          smoothed.set(i, fma(share, faint, smoothed[i]));
        }
      }
      for (int i = 0; i < states; ++i) belief.set(i, smoothed[i]);
    }
  }
};

}  // namespace credent::kernels::CREDENT_TARGET
