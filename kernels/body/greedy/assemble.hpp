#pragma once

// Builds the result from the original components and the record of the steps. It works on Cholesky
// factors in the data's units, so every covariance is positive definite, and a component that no
// step touched is copied bit for bit.

#include "kernels/body/greedy/workspace.hpp"

namespace credent::kernels::CREDENT_TARGET::greedy {

CREDENT_FN void copy_component(const MixturesIn& in, int from, const MixturesOut& out, int to) {
  CREDENT_KEEP_ROLLED
  for (int f = 0; f < field_count(in.dimension, false); ++f) {
    out.fields[f * out.stride() + to] = in.fields[f * in.stride() + from];
  }
}

/// Replaces L by the lower triangular factor of L Lᵀ + B Bᵀ + v vᵀ, by one reflection per row.
/// Uses up B, which is lower triangular too, and v.
template <class S>
CREDENT_FN void add_to_factor(S shape, double* l, double* b, double* v) {
  const int d = shape.dimension();
  CREDENT_UNROLL_ON_GPU
  for (int k = 0; k < d; ++k) {
    double* row = b + S::at(k, 0);
    double extent = l[S::at(k, k)] + ::fabs(v[k]);
    CREDENT_UNROLL_ON_GPU
    for (int j = 0; j <= k; ++j) extent += ::fabs(row[j]);
    const double shrink = 1 / extent;
    const auto scaled_square = [&](double value) { return value * shrink * (value * shrink); };
    double sum = scaled_square(l[S::at(k, k)]) + scaled_square(v[k]);
    CREDENT_UNROLL_ON_GPU
    for (int j = 0; j <= k; ++j) sum += scaled_square(row[j]);
    const double length = extent * ::sqrt(sum);

    const double inverse = 1 / length;
    const double cosine = l[S::at(k, k)] * inverse;
    l[S::at(k, k)] = length;
    v[k] *= inverse;
    CREDENT_UNROLL_ON_GPU
    for (int j = 0; j <= k; ++j) row[j] *= inverse;
    CREDENT_UNROLL_ON_GPU
    for (int i = k + 1; i < d; ++i) {
      double along = v[k] * v[i];
      CREDENT_UNROLL_ON_GPU
      for (int j = 0; j <= k; ++j) along += row[j] * b[S::at(i, j)];
      const double moved = l[S::at(i, k)] + along / (1 + cosine);
      l[S::at(i, k)] = cosine * l[S::at(i, k)] + along;
      v[i] -= moved * v[k];
      CREDENT_UNROLL_ON_GPU
      for (int j = 0; j <= k; ++j) b[S::at(i, j)] -= moved * row[j];
    }
  }
}

/// Merges the components numbered `head`, `next[head]` and so on, of which the first is heaviest.
template <class S>
CREDENT_FN void merge_chain(const Workspace<S>& w, int head, const double* next,
                            const MixturesOut& out, int to) {
  const int d = w.shape.dimension();
  const MixturesIn& in = w.in;
  const int heaviest = static_cast<int>(w.origin()[head]);
  if (next[head] < 0) return copy_component(in, heaviest, out, to);

  // Relative to the heaviest. The factor is that of the covariance times the total weight.
  double total = 1;
  double mean[S::capacity];
  double factor[S::matrix_capacity];
  CREDENT_UNROLL_ON_GPU
  for (int i = 0; i < d; ++i) {
    mean[i] = 0;
    CREDENT_UNROLL_ON_GPU
    for (int j = 0; j <= i; ++j) factor[S::at(i, j)] = in.factors(i, j)[heaviest];
  }
  for (int k = static_cast<int>(next[head]); k >= 0; k = static_cast<int>(next[k])) {
    const int from = static_cast<int>(w.origin()[k]);
    const double root = ::exp((in.log_weights()[from] - in.log_weights()[heaviest]) / 2);
    const double before = total;
    total += root * root;
    const double leverage = root * ::sqrt(before / total);
    double gap[S::capacity];
    double own[S::matrix_capacity];
    CREDENT_UNROLL_ON_GPU
    for (int i = 0; i < d; ++i) {
      gap[i] = (in.means(i)[from] - in.means(i)[heaviest]) - mean[i];
      mean[i] += root * root / total * gap[i];
      gap[i] *= leverage;
      CREDENT_UNROLL_ON_GPU
      for (int j = 0; j <= i; ++j) own[S::at(i, j)] = root * in.factors(i, j)[from];
    }
    add_to_factor(w.shape, factor, own, gap);
  }
  out.log_weights()[to] = in.log_weights()[heaviest] + ::log(total);
  const double shrink = 1 / ::sqrt(total);
  CREDENT_UNROLL_ON_GPU
  for (int i = 0; i < d; ++i) {
    out.means(i)[to] = in.means(i)[heaviest] + mean[i];
    CREDENT_UNROLL_ON_GPU
    for (int j = 0; j <= i; ++j) out.factors(i, j)[to] = factor[S::at(i, j)] * shrink;
  }
}

/// Writes the `count` components that were left at some time, from `first` on.
template <class Team, class S>
CREDENT_FN void assemble(Team& team, const Workspace<S>& w, const MixturesOut& out, int first,
                         int count) {
  // By number: the next in its chain. Once the chains are complete, `chain` is by result: its head.
  double* next = w.scratch(5);
  double* chain = w.scratch(6);
  const int numbers = w.weighted() > count ? w.weighted() : count;
  team.once([&] {
    // An heir has a lower number, so it has found its own head by then.
    CREDENT_KEEP_ROLLED
    for (int k = 0; k < numbers; ++k) {
      next[k] = -1;
      chain[k] = k;
      if (w.removed_at()[k] < count) continue;
      chain[k] = w.heir()[k] < 0 ? -1 : chain[static_cast<int>(w.heir()[k])];
      if (chain[k] < 0) continue;
      const int head = static_cast<int>(chain[k]);
      next[k] = next[head];
      next[head] = k;
    }
    CREDENT_KEEP_ROLLED
    for (int k = 0, found = 0; k < numbers; ++k) {
      if (chain[k] == k) chain[found++] = k;
    }
  });
  const std::int64_t effort = std::int64_t{w.layout.fields()} * w.shape.dimension() * 20;
  team.each(count, effort * numbers / count,
            [&](int i) { merge_chain(w, static_cast<int>(chain[i]), next, out, first + i); });

  if (w.layout.rule != GreedyRule::prune && w.layout.rule != GreedyRule::williams) return;
  team.once([&] {
    double* log_weights = out.log_weights() + first;
    // The first has the heaviest head, so no term overflows.
    double total = 0;
    CREDENT_KEEP_ROLLED
    for (int i = 0; i < count; ++i) total += ::exp(log_weights[i] - log_weights[0]);
    const double log_total = log_weights[0] + ::log(total);
    CREDENT_KEEP_ROLLED
    for (int i = 0; i < count; ++i) log_weights[i] -= log_total;
  });
}

}  // namespace credent::kernels::CREDENT_TARGET::greedy
