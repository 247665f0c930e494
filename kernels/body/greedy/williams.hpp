#pragma once

// Merging or pruning, whichever leaves the least integrated squared difference to the original f.
//
// The current mixture is g / mass. A step takes Δ = wₐ Nₐ + w_b N_b − w N from g, or wₐ Nₐ if it
// prunes, and its exact effect follows from ⟨Δ, Δ⟩, ⟨f, Δ⟩ and ⟨g, Δ⟩. Every step changes the last
// of these for every pair, so each component keeps in view only its own pruning and its merges with
// the most similar others. A step updates those by three terms, and draws up two lists anew: the
// merged component's, and the one that has lost the most partners.

#include "kernels/body/greedy/workspace.hpp"

namespace credent::kernels::CREDENT_TARGET::greedy {

template <class S>
class Williams {
 public:
  CREDENT_FN explicit Williams(const Workspace<S>& workspace) : w_(workspace) {}

  template <class Team>
  CREDENT_FN void start(Team& team) const {
    const int count = w_.weighted();
    team.each(static_cast<int>(padded(count, block)), 10 * w_.layout.fields(), [&](int k) {
      const Single component = w_.current().single(k);
      component.at(weight_field) = k < count ? weight(k) / w_.tally(GreedyLayout::mass) : 0;
      original().put(k, component);
      costs()[k] = k < count ? component.at(log_det_field) : never;
      gain()[k] = complete()[k] = never;
    });
    const double narrowest = least_of(team, costs(), count).value;
    team.once([&] {
      w_.tally(GreedyLayout::least_log_det) = narrowest;
      w_.tally(GreedyLayout::mass) = 1;
      w_.tally(GreedyLayout::cross) = w_.tally(GreedyLayout::square) = 0;
    });
  }

  template <class Team>
  CREDENT_FN void pair_up(Team& team, int begin, int end) const {
    for (int k = begin; k < end; ++k) {
      draw_up(team, k, /*unchanged=*/true);
      team.once([&] {
        w_.tally(GreedyLayout::cross) += weight(k) * with_f()[k * choices];
        w_.tally(GreedyLayout::square) = w_.tally(GreedyLayout::cross);
      });
    }
  }

  /// Removes one of `count` components.
  template <class Team>
  CREDENT_FN void step(Team& team, int count) const {
    const int numbers = w_.weighted();
    team.each(numbers, 100 * choices, [*this](int k) { rate(k); });
    const int a = least_of(team, gain(), numbers).index();
    const Least neediest = least_of(team, complete(), numbers);
    const int choice = a * choices + static_cast<int>(best()[a]);
    const int b = static_cast<int>(partner()[choice]);
    team.once([&] { apply(a, choice, count - 1); });
    update_choices(team, a, b);

    const int kept = a < b ? a : b;
    const int needy = neediest.index();
    CREDENT_KEEP_ROLLED
    for (int turn = 0; turn < 2; ++turn) {
      const bool wanted = turn == 0 ? a != b : neediest.value < 0 && needy != a && needy != b;
      if (wanted) draw_up(team, turn == 0 ? kept : needy, /*unchanged=*/false);
    }
  }

 private:
  static constexpr int choices = GreedyLayout::choices;
  static constexpr int slices = GreedyLayout::slices;
  /// In place of a partner: it is gone, or there were too few.
  static constexpr double lost = -1;
  static constexpr double none = -2;

  /// What a step takes from ⟨f, g⟩ and from ⟨g, g⟩.
  struct Effect {
    double cross;
    double square;
  };

  // By number. A component that is gone has no weight.
  CREDENT_FN double weight(int k) const { return w_.current().single(k).at(weight_field); }
  /// The change in the difference under its best choice, and which that is.
  CREDENT_FN double* gain() const { return w_.scratch(0); }
  CREDENT_FN double* best() const { return w_.scratch(1); }
  /// Minus the count of partners that it has lost.
  CREDENT_FN double* complete() const { return w_.scratch(2); }
  CREDENT_FN double* costs() const { return w_.scratch(3); }

  // By choice, `choices` for each number. The first has the component itself as its partner and as
  // its merged Gaussian N, and stands for pruning.
  CREDENT_FN double* partner() const { return w_.work + w_.layout.choice_column(0); }
  /// ⟨f, N⟩, ⟨g, N⟩ and ⟨Δ, Δ⟩.
  CREDENT_FN double* with_f() const { return w_.work + w_.layout.choice_column(1); }
  CREDENT_FN double* with_g() const { return w_.work + w_.layout.choice_column(2); }
  CREDENT_FN double* own_square() const { return w_.work + w_.layout.choice_column(3); }
  CREDENT_FN GaussianTable<S> merged() const { return w_.table(w_.layout.merged()); }

  CREDENT_FN GaussianTable<S> original() const { return w_.table(w_.layout.original()); }
  /// The three terms that the last step added to g.
  CREDENT_FN GaussianTable<S> change() const { return w_.table(w_.layout.spare()); }
  CREDENT_FN double unit() const { return w_.tally(GreedyLayout::least_log_det); }

  /// Σ weight · overlap over every `step`th of `count` terms from `first` on.
  CREDENT_FN V inner_product(Pack pack, const GaussianTable<S>& terms, int first, int step,
                             int count) const {
    V sum = 0.0;
    CREDENT_KEEP_ROLLED
    for (int k = first; k < count; k += step) {
      const Single term = terms.single(k);
      if (term.at(weight_field) == 0) continue;
      sum = fma(term[weight_field], overlap(w_.shape, pack, term, unit()), sum);
    }
    return sum;
  }

  template <class Team>
  CREDENT_FN void draw_up(Team& team, int a, bool unchanged) const {
    choose_partners(team, a);
    merge_with_partners(team, a);
    constexpr int across = choices / V::size;
    const int numbers = w_.weighted();
    double* partials = w_.work + w_.layout.partials();
    const std::int64_t effort = std::int64_t{w_.layout.pair_effort()} * V::size * numbers / slices;
    // The slices of ⟨f, N⟩, then those of ⟨g, N⟩ unless g is still f.
    team.each((unchanged ? 1 : 2) * slices * across, effort, [&](int item) {
      const int slice = item / across;
      inner_product(merged().pack(a * choices + item % across * V::size),
                    slice < slices ? original() : w_.current(), slice % slices, slices, numbers)
          .store(partials + item * V::size);
    });
    team.each(2 * across, slices * V::size, [&](int item) {
      const int at = item % across * V::size;
      const double* own = partials + (item < across || unchanged ? 0 : slices * choices) + at;
      V sum = 0.0;
      for (int slice = 0; slice < slices; ++slice) sum = sum + V::load(own + slice * choices);
      sum.store((item < across ? with_f() : with_g()) + a * choices + at);
    });
  }

  /// Similarity ignores the weights, so that light components do not crowd the lists.
  template <class Team>
  CREDENT_FN void choose_partners(Team& team, int a) const {
    const int numbers = w_.weighted();
    team.each(packs(numbers), w_.layout.pair_effort() * V::size, [&](int pack) {
      const Pack others = w_.current().pack(pack * V::size);
      const V cost = finite(divergence_bound(w_.shape, others, w_.current().single(a), 1.0, 1.0));
      if_less(0.0, others[weight_field], cost, never).store(costs() + pack * V::size);
    });
    Least next{0, 0, static_cast<double>(a)};
    CREDENT_KEEP_ROLLED
    for (int c = 0; c < choices; ++c) {
      if (c > 0) next = least_of(team, costs(), numbers);
      team.once([&] {
        partner()[a * choices + c] = next.value < never ? next.place : none;
        costs()[next.index()] = never;
        if (c == 0) w_.tally(GreedyLayout::scans) += 1;
      });
    }
  }

  template <class Team>
  CREDENT_FN void merge_with_partners(Team& team, int a) const {
    const GaussianTable<S> partners = w_.table(w_.layout.partners());
    const Single own = w_.current().single(a);
    team.each(choices, 10 * w_.layout.fields(), [&](int c) {
      const int b = static_cast<int>(partner()[a * choices + c]);
      partners.put(c, w_.current().single(b < 0 ? a : b));
      if (c == 0) partners.single(c).at(weight_field) = 0;
    });
    team.each(choices / V::size, 4 * w_.layout.pair_effort() * V::size, [&](int pack) {
      const int at = a * choices + pack * V::size;
      const Pack other = partners.pack(pack * V::size);
      const Pack both = merged().pack(at);
      merge(w_.shape, own, other, both);
      const V w_a = own[weight_field];
      const V w_b = other[weight_field];
      const V w = if_less(0.0, w_b, both[weight_field], 0.0);
      const V squares = w_a * w_a * self_overlap(w_.shape, own, unit()) +
                        w_b * w_b * self_overlap(w_.shape, other, unit()) +
                        w * w * self_overlap(w_.shape, both, unit());
      const V products = w_a * w_b * overlap(w_.shape, other, own, unit()) -
                         w_a * w * overlap(w_.shape, both, own, unit()) -
                         w_b * w * overlap(w_.shape, both, other, unit());
      fma(products, 2.0, squares).store(own_square() + at);
    });
  }

  CREDENT_FN Effect effect_of(int a, int choice) const {
    const int b = static_cast<int>(partner()[choice]);
    const auto with_delta = [&](const double* with) {
      if (a == b) return weight(a) * with[choice];
      return weight(a) * (with[a * choices] - with[choice]) +
             weight(b) * (with[b * choices] - with[choice]);
    };
    return {with_delta(with_f()), 2 * with_delta(with_g()) - own_square()[choice]};
  }

  /// Finds the best choice of a component. The differences are multiplied by the squared mass.
  CREDENT_FN void rate(int a) const {
    if (weight(a) == 0) return;
    const double mass = w_.tally(GreedyLayout::mass);
    const double cross = w_.tally(GreedyLayout::cross);
    const double square = w_.tally(GreedyLayout::square);
    double lowest = 1e300;
    // What would be left of a dominant component's mixture is lost in rounding.
    if (weight(a) < 0.999 * mass) {
      const Effect effect = effect_of(a, a * choices);
      const double growth = weight(a) / (mass - weight(a));
      const double change = (square - effect.square) * growth * (2 + growth) - effect.square -
                            2 * mass * ((cross - effect.cross) * growth - effect.cross);
      lowest = change < 1e299 ? change : 1e299;
    }
    int best_choice = 0;
    int missing = 0;
    CREDENT_KEEP_ROLLED
    for (int c = 1; c < choices; ++c) {
      missing += partner()[a * choices + c] == lost ? 1 : 0;
      if (partner()[a * choices + c] < 0) continue;
      const Effect effect = effect_of(a, a * choices + c);
      const double change = 2 * mass * effect.cross - effect.square;
      best_choice = change < lowest ? c : best_choice;
      lowest = change < lowest ? change : lowest;
    }
    gain()[a] = lowest;
    best()[a] = best_choice;
    complete()[a] = -missing;
  }

  CREDENT_FN void apply(int a, int choice, int count_left) const {
    const int b = static_cast<int>(partner()[choice]);
    const Effect effect = effect_of(a, choice);
    w_.tally(GreedyLayout::cross) -= effect.cross;
    w_.tally(GreedyLayout::square) -= effect.square;
    if (a == b) w_.tally(GreedyLayout::mass) -= weight(a);

    change().put(2, merged().single(choice));
    CREDENT_KEEP_ROLLED
    for (int term = 0; term < 2; ++term) {
      const Single gone = w_.current().single(term == 0 ? a : b);
      change().put(term, gone);
      change().single(term).at(weight_field) *= -1;
      gone.at(weight_field) = 0;
    }
    const int kept = a < b ? a : b;
    const int removed = a + b - kept;
    if (a != b) w_.current().put(kept, merged().single(choice));
    gain()[removed] = complete()[removed] = never;
    w_.record_removal(removed, a == b ? -1 : kept, count_left);
  }

  template <class Team>
  CREDENT_FN void update_choices(Team& team, int a, int b) const {
    team.each(packs(w_.weighted() * choices), 2 * w_.layout.pair_effort() * V::size,
              [=, *this](int pack) {
                const int at = pack * V::size;
                if (weight(at / choices) == 0) return;
                const V added = inner_product(merged().pack(at), change(), 0, 1, a == b ? 1 : 3);
                (V::load(with_g() + at) + added).store(with_g() + at);
                const V partners = V::load(partner() + at);
                if_equal(partners, 1.0 * a, lost, if_equal(partners, 1.0 * b, lost, partners))
                    .store(partner() + at);
              });
  }

  Workspace<S> w_;
};

}  // namespace credent::kernels::CREDENT_TARGET::greedy
