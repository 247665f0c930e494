// Uses no template of the standard library, for the reason given in exact/vector_loops.cpp.

#include "host/intent/online/chain_loops.hpp"

#include "host/intent/exact/doubles.hpp"
#include "kernels/args/intent.hpp"

namespace credent::kernels::CREDENT_TARGET {
namespace {

using online::ChainTables;

/// With it, the floor of a row's ratios changes no belief by more than 2^-700.
constexpr double least_scale = 0x1p-200;
constexpr int most_chain_states = 512;

/// Calls `block<Vectors>(first)` for the registers that hold `count` numbers, up to four at a time.
template <class Block>
CREDENT_FN void in_blocks(int count, const Block& block) {
  int first = 0;
  for (; first + 3 * doubles < count; first += 4 * doubles) block.template operator()<4>(first);
  if (first + doubles < count) {
    block.template operator()<2>(first);
    first += 2 * doubles;
  }
  if (first < count) block.template operator()<1>(first);
}

/// out = Σ weights[i] · line i. `Size` is the number of states, or 0. Few stay in registers.
template <int Size>
CREDENT_FN void combine_lines(const ChainTables& chain, const double* lines, const double* weights,
                              double* out) {
  const int stride = chain.stride;
  if constexpr (Size > 0) {
    CREDENT_UNROLL
    for (int j = 0; j < Size; ++j) {
      out[j] = weights[0] * lines[j];
      CREDENT_UNROLL
      for (int i = 1; i < Size; ++i) out[j] += weights[i] * lines[i * stride + j];
    }
  } else {
    const int states = chain.states;
    in_blocks(states, [&]<int Vectors>(int first) {
      using V = Lanes<double, Vectors>;
      V even = 0.0;
      V odd = 0.0;
      const double* line = lines + first;
      for (int i = 0; i + 1 < states; i += 2, line += 2 * stride) {
        // A label rules out the same states for many rows, so the branch is foreseen.
        if (Vectors == 4 && weights[i] + weights[i + 1] == 0) continue;
        even = fma(V::load(line), weights[i], even);
        odd = fma(V::load(line + stride), weights[i + 1], odd);
      }
      if (states % 2 != 0) even = fma(V::load(line), weights[states - 1], even);
      (even + odd).store(out + first);
    });
  }
}

template <int Size>
CREDENT_FN bool is_below_floor(const ChainTables& chain, const double* predicted, double scale) {
  if (chain.mixes) return false;
  int below = 0;
  for (int j = 0; j < (Size > 0 ? Size : chain.states); ++j) {
    below += predicted[j] < chain.floors[j] * scale ? 1 : 0;
  }
  return below > 0;
}

template <int Size>
std::int64_t filter_rows(const ChainTables& tables, const online::FilterRun& shared,
                         std::int64_t row) {
  const ChainTables chain = tables;
  const online::FilterRun run = shared;
  const int states = Size > 0 ? Size : chain.states;
  double own[3][Size > 0 ? Size : 1];
  double* __restrict predicted = Size > 0 ? own[0] : chain.work;
  double* __restrict shares = Size > 0 ? own[1] : chain.work + chain.stride;
  double* __restrict next = Size > 0 ? own[2] : chain.work + 2 * chain.stride;
  for (int i = 0; i < states; ++i) predicted[i] = run.predicted[i];
  for (; row < run.count; ++row) {
    const double* ratios = run.ratios + state_position(states, 0, row);
    for (int i = 0; i < states; ++i) shares[i] = predicted[i] * ratios[i * row_padding];
    combine_lines<Size>(chain, chain.forward, shares, next);
    // Either sum is the same, and the division then runs beside the product.
    double sum = 0;
    if (states <= 2 * doubles) {
      for (int i = 0; i < states; ++i) sum += shares[i];
    } else {
      Doubles sums = 0.0;
      for (int i = 0; i < states; i += doubles) sums = sums + read(next + i);
      sum = sum_of(sums);
    }
    if (!(sum >= least_scale) || is_below_floor<Size>(chain, next, sum)) break;
    const double scale = 1 / sum;
    for (int i = 0; i < states; ++i) predicted[i] = next[i] * scale;
    for (int i = 0; i < states; ++i) run.beliefs[row * states + i] = shares[i] * scale;
    run.scales[row] = sum;
  }
  for (int i = 0; i < states; ++i) run.predicted[i] = predicted[i];
  return row;
}

template <int Size>
std::int64_t smooth_rows(const ChainTables& tables, double* beliefs, std::int64_t row,
                         double* pairs) {
  const ChainTables chain = tables;
  const int states = Size > 0 ? Size : chain.states;
  double own[4][Size > 0 ? Size : 1];
  double* __restrict filtered = Size > 0 ? own[0] : chain.work;
  double* __restrict ratios = Size > 0 ? own[1] : chain.work + chain.stride;
  double* __restrict gains = Size > 0 ? own[2] : chain.work + 2 * chain.stride;
  double* __restrict later = Size > 0 ? own[3] : chain.work + 3 * chain.stride;
  const auto plain = [](double kept) { return kept > 0 ? kept : 0; };
  for (int j = 0; j < states; ++j) later[j] = plain(beliefs[(row + 1) * states + j]);
  for (; row >= 0; --row) {
    double* belief = beliefs + row * states;
    for (int i = 0; i < states; ++i) filtered[i] = plain(belief[i]);
    combine_lines<Size>(chain, chain.forward, filtered, ratios);
    if (is_below_floor<Size>(chain, ratios, 1)) break;
    for (int j = 0; j < states; ++j) {
      ratios[j] = later[j] * (1 / (ratios[j] > least_prediction ? ratios[j] : least_prediction));
    }
    combine_lines<Size>(chain, chain.backward, ratios, gains);
    for (int i = 0; i < states; ++i) belief[i] = later[i] = filtered[i] * gains[i];
    for (int i = 0; pairs != nullptr && i < states; ++i) {
      double* line = pairs + i * chain.stride;
      if constexpr (Size > 0) {
        for (int j = 0; j < states; ++j) line[j] += filtered[i] * ratios[j];
      } else if (filtered[i] > 0) {
        for (int j = 0; j < states; j += doubles) {
          write(line + j, fma(read(ratios + j), filtered[i], read(line + j)));
        }
      }
    }
  }
  return row;
}

void predict_chain(const ChainTables& chain, const double* belief, double* predicted) {
  combine_lines<0>(chain, chain.forward, belief, predicted);
}

std::int64_t filter_chain(const ChainTables& chain, const online::FilterRun& run,
                          std::int64_t row) {
  return (chain.states == 2   ? filter_rows<2>
          : chain.states == 3 ? filter_rows<3>
          : chain.states == 4 ? filter_rows<4>
                              : filter_rows<0>)(chain, run, row);
}

std::int64_t smooth_chain(const ChainTables& chain, double* beliefs, std::int64_t row,
                          double* pairs) {
  return (chain.states == 2   ? smooth_rows<2>
          : chain.states == 3 ? smooth_rows<3>
          : chain.states == 4 ? smooth_rows<4>
                              : smooth_rows<0>)(chain, beliefs, row, pairs);
}

double extend_paths(const online::PathRun& shared) {
  const online::PathRun run = shared;
  const int states = run.states;
  double total = 0;
  int sources[most_chain_states];
  alignas(64) double origins[most_chain_states];
  for (int i = 0; i < states; ++i) sources[i] = i;
  for (std::int64_t row = 0; row < run.count; ++row) {
    const double* messages = run.messages + state_position(states, 0, row);
    double top = nothing;
    // What some source gives every state at least.
    double bound = nothing;
    for (int i = 0; i < states; ++i) {
      const double score = run.scores[i] = run.predicted[i] + messages[i * row_padding];
      top = score > top ? score : top;
      bound = score + run.lowest[i] > bound ? score + run.lowest[i] : bound;
    }
    if (top <= impossible_message) return nothing;
    total += top;
    // Among few sources, leaving some out costs more in wrongly predicted branches than it saves.
    int count = states <= 8 ? states : 0;
    for (int i = count; i < states; ++i) {
      sources[count] = i;
      count += run.scores[i] + run.highest[i] >= bound ? 1 : 0;
    }
    in_blocks(states, [&]<int Vectors>(int first) {
      using V = Lanes<double, Vectors>;
      V best = nothing;
      V origin = 0.0;
      for (int k = 0; k < count; ++k) {
        const int i = sources[k];
        const V score = V::load(run.moves + i * run.stride + first) + (run.scores[i] - top);
        origin = if_less(best, score, V(static_cast<double>(i)), origin);
        best = max(score, best);
      }
      best.store(run.predicted + first);
      origin.store(origins + first);
    });
    for (int j = 0; j < states; ++j) {
      run.origins[row * states + j] = static_cast<std::int16_t>(origins[j]);
    }
  }
  return total;
}

}  // namespace

extern const online::ChainLoops chain_table;
const online::ChainLoops chain_table = {predict_chain, filter_chain, smooth_chain, extend_paths};

}  // namespace credent::kernels::CREDENT_TARGET
