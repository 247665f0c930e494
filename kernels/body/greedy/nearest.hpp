#pragma once

// Merging the cheapest pair again and again, in linear memory.
//
// A pair belongs to its higher-numbered, lighter member, so the lightest component is nobody's
// partner. Each component knows its cheapest pair and a lower bound on its others. A merge costs
// one pass, which offers the new component to all. One that has lost its partner keeps the new one
// if that beats the bound, so a hub that all share causes no search. Otherwise it waits with the
// bound as its cost, and searches only once that is the lowest of all.

#include "kernels/body/greedy/workspace.hpp"

namespace credent::kernels::CREDENT_TARGET::greedy {

template <class S>
class Nearest {
 public:
  CREDENT_FN explicit Nearest(const Workspace<S>& workspace) : w_(workspace) {}

  template <class Team>
  CREDENT_FN void start(Team& team) const {
    const int count = w_.weighted();
    team.each(static_cast<int>(padded(count, block)), 40, [&](int slot) {
      const bool queued = west() && slot < count;
      lowest()[slot] = queued ? w_.current().single(slot).at(weight_field) : never;
      others()[slot] = never;
      partner()[slot] = unknown;
      number()[slot] = slot < count ? slot : vacant;
      slot_of()[slot] = slot;
    });
  }

  template <class Team>
  CREDENT_FN void pair_up(Team& team, int begin, int end) const {
    if (west()) return;
    const std::int64_t effort = std::int64_t{w_.layout.pair_effort()} * V::size * end;
    team.each(packs(end - begin), effort, [&](int pack) {
      const int slot = begin + pack * V::size;
      const V numbers = V::load(number() + slot);
      Pairs pairs{never, never, unknown};
      CREDENT_KEEP_ROLLED
      for (int other = 0; other < slot + V::size - 1; ++other) {
        const double other_number = other;
        const V cost = cost_of(w_.current().pack(slot), w_.current().single(other));
        pairs.offer(if_less(other_number, numbers, cost, never), other_number);
      }
      store(pairs, slot);
    });
  }

  /// Removes one of `count` components.
  template <class Team>
  CREDENT_FN void step(Team& team, int count) const {
    int slot = least_of(team, lowest(), count).index();
    while (partner()[slot] == unknown) {
      search(team, slot, count, unknown);
      if (!west()) slot = least_of(team, lowest(), count).index();
    }
    const int own = static_cast<int>(number()[slot]);
    const int other = static_cast<int>(partner()[slot]);
    const int kept = own < other ? own : other;
    const int removed = own + other - kept;
    team.once([&] { merge_into(kept, removed, count - 1); });
    if (!west()) search(team, static_cast<int>(slot_of()[kept]), count - 1, removed);
  }

 private:
  /// A partner that has to be searched for.
  static constexpr double unknown = -1;
  /// The number in a slot that holds no component.
  static constexpr double vacant = -2;

  /// What the components of one pack know of their pairs.
  struct Pairs {
    V lowest;
    V others;
    V partner;

    CREDENT_FN void forget(double number) {
      lowest = if_equal(partner, number, others, lowest);
      partner = if_equal(partner, number, -1.0, partner);
    }
    CREDENT_FN void offer(const V& cost, double number) {
      others = lesser(max(cost, lowest), others);
      partner = if_less(lowest, cost, partner, number);
      lowest = lesser(cost, lowest);
    }
  };

  // By slot. The components that are left fill the first slots, in any order. Under West's rule
  // `lowest` is the weight.
  CREDENT_FN double* lowest() const { return w_.scratch(0); }
  CREDENT_FN double* others() const { return w_.scratch(1); }
  CREDENT_FN double* partner() const { return w_.scratch(2); }
  CREDENT_FN double* number() const { return w_.scratch(3); }
  CREDENT_FN double* slot_of() const { return w_.scratch(4); }
  CREDENT_FN double* costs() const { return w_.scratch(5); }

  CREDENT_FN bool west() const { return w_.layout.rule == GreedyRule::west; }

  CREDENT_FN void store(const Pairs& pairs, int slot) const {
    pairs.lowest.store(lowest() + slot);
    pairs.others.store(others() + slot);
    pairs.partner.store(partner() + slot);
  }

  CREDENT_FN V cost_of(Pack a, Single b) const {
    const V weight_a = a[weight_field];
    const V weight_b = b[weight_field];
    if (w_.layout.rule == GreedyRule::runnalls) {
      return finite(divergence_bound(w_.shape, a, b, weight_a, weight_b));
    }
    const V distance = squared_distance(w_.shape, a, b);
    return finite(west() ? distance : distance * weight_a * (weight_b / (weight_a + weight_b)));
  }

  /// Finds the partner of the component in `slot`. If it has just absorbed the one numbered
  /// `removed`, the others hear of that too.
  template <class Team>
  CREDENT_FN void search(Team& team, int slot, int count, double removed) const {
    const double own = number()[slot];
    team.each(packs(count), w_.layout.pair_effort() * V::size, [=, *this](int pack) {
      const int at = pack * V::size;
      const V numbers = V::load(number() + at);
      const V cost =
          if_less(numbers, 0.0, never, cost_of(w_.current().pack(at), w_.current().single(slot)));
      const V lighter = if_less(own, numbers, cost, never);
      if_less(numbers, own, cost, west() ? lighter : V(never)).store(costs() + at);
      if (removed == unknown) return;
      Pairs pairs{V::load(lowest() + at), V::load(others() + at), V::load(partner() + at)};
      pairs.forget(own);
      pairs.forget(removed);
      pairs.offer(lighter, own);
      store(pairs, at);
    });
    const Least best = least_of(team, costs(), count);
    team.once([&] {
      lowest()[slot] = best.value;
      others()[slot] = best.second;
      partner()[slot] = number()[best.index()];
      w_.tally(GreedyLayout::scans) += 1;
    });
  }

  /// The component in slot `last` moves into the gap.
  CREDENT_FN void merge_into(int kept, int removed, int last) const {
    const GaussianTable<S> table = w_.current();
    const int slot = static_cast<int>(slot_of()[kept]);
    const int gap = static_cast<int>(slot_of()[removed]);
    if (w_.ignores_covariances()) {
      merge_means(w_.shape, table.single(slot), table.single(gap));
    } else {
      merge(w_.shape, table.single(slot), table.single(gap), table.single(slot));
    }
    lowest()[slot] = table.single(slot).at(weight_field);
    partner()[slot] = unknown;
    w_.record_removal(removed, kept, last);

    table.put(gap, table.single(last),
              w_.ignores_covariances() ? mean_field + w_.shape.dimension() : table.fields());
    lowest()[gap] = lowest()[last];
    others()[gap] = others()[last];
    partner()[gap] = partner()[last];
    number()[gap] = number()[last];
    slot_of()[static_cast<int>(number()[gap])] = gap;
    lowest()[last] = others()[last] = never;
    number()[last] = vacant;
  }

  Workspace<S> w_;
};

}  // namespace credent::kernels::CREDENT_TARGET::greedy
