#pragma once

// Numbers the components and whitens them, so that no choice depends on origin or units.

#include "kernels/body/greedy/workspace.hpp"

namespace credent::kernels::CREDENT_TARGET::greedy {

/// How many of the falling `keys` are above `key`, or with `or_equal` not below it.
CREDENT_FN int count_above(const double* keys, int count, double key, bool or_equal) {
  int low = 0;
  CREDENT_KEEP_ROLLED
  while (count > 0) {
    const int half = count / 2;
    const bool above = (keys[low + half] > key) | (or_equal & (keys[low + half] == key));
    low += above ? count - half : 0;
    count = half;
  }
  return low;
}

/// A stable merge sort in which every item finds its own place.
template <class Team, class S>
CREDENT_FN void number_by_weight(Team& team, const Workspace<S>& w) {
  // Keys are in the scratch columns `side`, and places in `side` + 1.
  int side = 0;
  team.each(w.size, 20, [&](int i) {
    const double log_weight = w.in.log_weights()[w.first + i];
    w.scratch(0)[i] = log_weight > -never ? log_weight : -never;
    w.scratch(1)[i] = w.first + i;
  });
  for (int run = 1; run < w.size; run *= 2, side = 2 - side) {
    team.each(w.size, 200, [&](int i) {
      const double* keys = w.scratch(side);
      const int other = (i & -run) ^ run;
      const int count = w.size - other < run ? w.size - other : run;
      const int before = count > 0 ? count_above(keys + other, count, keys[i], other < i) : 0;
      w.scratch(2 - side)[(i & ~run) + before] = keys[i];
      w.scratch(3 - side)[(i & ~run) + before] = w.scratch(side + 1)[i];
    });
  }
  team.each(w.size, 20, [&](int i) {
    w.origin()[i] = w.scratch(side + 1)[i];
    w.removed_at()[i] = 0;
  });
  team.once([&] {
    const bool has_steps = w.layout.rule != GreedyRule::prune;
    const int weighted = has_steps ? count_above(w.scratch(side), w.size, -never, false) : 0;
    w.tally(GreedyLayout::weighted) = w.tally(GreedyLayout::left) = weighted;
    w.tally(GreedyLayout::scans) = 0;
  });
}

/// Coordinates in which the whole mixture has unit covariance. They are reached by way of the
/// heaviest component's mean and scale, so that no square leaves the range of float64.
template <class S>
class Frame {
 public:
  template <class Team>
  CREDENT_FN Frame(Team& team, const Workspace<S>& w)
      : w_(w), heaviest_(static_cast<int>(w.origin()[0])) {
    const int d = w.shape.dimension();
    const int count = w.weighted();
    team.each(count, 200, [&](int k) {
      const double relative = w.in.log_weights()[origin(k)] - w.in.log_weights()[heaviest_];
      // Lighter ones are taken in any order, but keep their own weights in the result.
      weights()[k] = ::exp(relative > -700 ? relative : -700);
    });
    team.each(d, 30 * count, [&](int i) {
      double extent = 0;
      for (int j = 0; j <= i; ++j) extent += ::fabs(w.in.factors(i, j)[heaviest_]);
      scale()[i] = 1 / extent;
      double total = 0;
      double sum = 0;
      CREDENT_KEEP_ROLLED
      for (int k = 0; k < count; ++k) {
        total += weights()[k];
        sum += weights()[k] * offset(i, origin(k));
      }
      centre()[i] = sum / total;
      if (i == 0) w.tally(GreedyLayout::mass) = total;
    });
    team.each(d * d, 20 * d * count, [&](int e) {
      if (e % d <= e / d) factor()[S::at(e / d, e % d)] = covariance(e / d, e % d, count);
    });
    team.once([&] { factorise(); });
  }

  CREDENT_FN double* weights() const { return w_.scratch(0); }
  CREDENT_FN int origin(int number) const { return static_cast<int>(w_.origin()[number]); }

  CREDENT_FN void write_mean(int component, Single out) const {
    for (int i = 0; i < w_.shape.dimension(); ++i) {
      double value = offset(i, component) - centre()[i];
      for (int j = 0; j < i; ++j) value -= factor()[S::at(i, j)] * out.at(mean_field + j);
      out.at(mean_field + i) = value * factor()[S::at(i, i)];
    }
  }

  /// Whitening the factor, and not its square, keeps what thin components have in common.
  CREDENT_FN void write_covariance(const MixturesIn& from, int component, Single out) const {
    const int d = w_.shape.dimension();
    const Single matrix{&out.at(mean_field + d)};
    for (int i = 0; i < d; ++i) {
      for (int j = 0; j <= i; ++j) {
        double value = from.factors(i, j)[component] * scale()[i];
        for (int k = j; k < i; ++k) value -= factor()[S::at(i, k)] * matrix.at(S::at(k, j));
        matrix.at(S::at(i, j)) = value * factor()[S::at(i, i)];
      }
    }
    // From the end, an entry of L Lᵀ needs only entries of L that it has not replaced.
    for (int i = d - 1; i >= 0; --i) {
      for (int j = i; j >= 0; --j) {
        // The floor keeps the product of four pivots in range.
        double sum = i == j ? 1e-60 : 0;
        for (int k = 0; k <= j; ++k) sum += matrix.at(S::at(i, k)) * matrix.at(S::at(j, k));
        matrix.at(S::at(i, j)) = sum;
      }
    }
  }

 private:
  CREDENT_FN double* scale() const { return w_.work + w_.layout.frame(); }
  CREDENT_FN double* centre() const { return scale() + w_.shape.dimension(); }
  /// The Cholesky factor of the scaled covariance, with its diagonal inverted.
  CREDENT_FN double* factor() const { return centre() + w_.shape.dimension(); }

  CREDENT_FN double offset(int i, int component) const {
    return (w_.in.means(i)[component] - w_.in.means(i)[heaviest_]) * scale()[i];
  }

  CREDENT_FN double covariance(int i, int j, int count) const {
    double sum = 0;
    CREDENT_KEEP_ROLLED
    for (int k = 0; k < count; ++k) {
      const int c = origin(k);
      double term = (offset(i, c) - centre()[i]) * (offset(j, c) - centre()[j]);
      for (int l = 0; S::fixed && l <= j; ++l) {
        term += w_.in.factors(i, l)[c] * scale()[i] * (w_.in.factors(j, l)[c] * scale()[j]);
      }
      sum += weights()[k] * term;
    }
    // The fields of many dimensions would evict each other, so they are read two at a time.
    CREDENT_KEEP_ROLLED
    for (int l = 0; !S::fixed && l <= j; ++l) {
      const double* upper = w_.in.factors(j, l);
      const double* lower = w_.in.factors(i, l);
      const double* origins = w_.origin();
      double part = 0;
      CREDENT_KEEP_ROLLED
      for (int k = 0; k < count; ++k) {
        const int c = static_cast<int>(origins[k]);
        part += weights()[k] * (lower[c] * scale()[i]) * (upper[c] * scale()[j]);
      }
      sum += part;
    }
    return sum / w_.tally(GreedyLayout::mass);
  }

  CREDENT_FN void factorise() const {
    double* l = factor();
    for (int i = 0; i < w_.shape.dimension(); ++i) {
      for (int j = 0; j <= i; ++j) {
        double value = l[S::at(i, j)];
        const double noise = value * 1e-14;
        for (int k = 0; k < j; ++k) value -= l[S::at(i, k)] * l[S::at(j, k)];
        l[S::at(i, j)] = j < i ? value * l[S::at(j, j)] : 1 / ::sqrt(value > noise ? value : noise);
      }
    }
  }

  Workspace<S> w_;
  int heaviest_;
};

/// Fills the table of current components. Its last block is filled up with the heaviest.
template <class Team, class S>
CREDENT_FN void whiten(Team& team, const Workspace<S>& w, const MixturesIn& blur, int mixture) {
  const int d = w.shape.dimension();
  const int count = w.weighted();
  const int slots = static_cast<int>(padded(count, block));
  const Frame<S> frame(team, w);
  const Single widening = w.table(w.layout.spare()).single(0);
  if (blur.fields != nullptr) team.once([&] { frame.write_covariance(blur, mixture, widening); });
  team.each(slots, 20 * d * d * d, [&](int slot) {
    const int number = slot < count ? slot : 0;
    const Single out = w.current().single(slot);
    out.at(weight_field) = frame.weights()[number];
    frame.write_mean(frame.origin(number), out);
    if (w.ignores_covariances()) return;
    frame.write_covariance(w.in, frame.origin(number), out);
    if (blur.fields == nullptr) return;
    for (int f = mean_field + d; f < w.layout.fields(); ++f) out.at(f) += widening.at(f);
  });
  if (w.ignores_covariances()) return;
  team.each(packs(slots), w.layout.pair_effort() * V::size,
            [&](int pack) { set_log_det(w.shape, w.current().pack(pack * V::size)); });
}

}  // namespace credent::kernels::CREDENT_TARGET::greedy
