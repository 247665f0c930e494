#pragma once

// One mixture while it is reduced, and what a back end's team of threads must offer.
//
// Every thread of a team runs the same code with the same scalars, and changes memory only in:
//   team.each(count, effort, f)  calls f(i) once for each i below count, at about that effort each
//   team.once(f)                 calls f() once
// Both wait for the whole team before and after. `team.join(least)` combines the threads' results,
// and `team.rank()` and `team.size()` number the threads that search together.

#include <cmath>

#include "kernels/body/greedy/gaussian_table.hpp"

namespace credent::kernels::CREDENT_TARGET::greedy {

/// The cost of a pair that is not on offer.
inline constexpr double never = HUGE_VAL;

/// Keeps a pair on offer even if its cost has overflowed.
CREDENT_FN V finite(const V& cost) { return lesser(cost, 1e300); }

/// The two lowest of some values, and the first place of the lowest.
struct Least {
  double value;
  double second;
  double place;

  CREDENT_FN Least with(const Least& other) const {
    const bool taken = (other.value < value) | ((other.value == value) & (other.place < place));
    const double loser = taken ? value : other.value;
    const double seconds = other.second < second ? other.second : second;
    return {taken ? other.value : value, loser < seconds ? loser : seconds,
            taken ? other.place : place};
  }
  CREDENT_FN int index() const { return static_cast<int>(place); }
};

CREDENT_FN int packs(int count) { return (count + V::size - 1) / V::size; }

/// Lane i holds first + i.
CREDENT_FN V counting_from(int first) {
  return V::generate([](int lane) { return lane; }) + static_cast<double>(first);
}

CREDENT_FN double lowest_lane(const V& value) {
  alignas(16) double lanes[V::size];
  value.store(lanes);
  for (int half = V::size / 2; half > 0; half /= 2) {
    for (int i = 0; i < half; ++i)
      lanes[i] = lanes[i + half] < lanes[i] ? lanes[i + half] : lanes[i];
  }
  return lanes[0];
}

/// The last pack of `values` is filled up with `never`.
template <class Team>
CREDENT_FN Least least_of(Team& team, const double* values, int count) {
  V best = never;
  V second = never;
  V here = counting_from(team.rank() * V::size);
  V place = here;
  const int step = team.size() * V::size;
  CREDENT_KEEP_ROLLED
  for (int i = team.rank() * V::size; i < count; i += step) {
    const V value = V::load(values + i);
    second = lesser(max(value, best), second);
    place = if_less(value, best, here, place);
    best = lesser(value, best);
    here = here + static_cast<double>(step);
  }
  const double value = lowest_lane(best);
  const double first = lowest_lane(if_less(value, best, never, place));
  return team.join({value, lowest_lane(if_equal(place, first, second, best)), first});
}

/// Components are numbered by falling weight, and a merge keeps the lower number. Whole numbers
/// are stored as float64 too, so that lanes can select among them.
template <class S>
struct Workspace {
  S shape;
  GreedyLayout layout;
  double* work;
  MixturesIn in;
  /// The mixture's place among the components of `in`.
  int first;
  int size;

  CREDENT_FN double& tally(GreedyLayout::Tally which) const { return work[which]; }
  /// The components that take part in steps: those with any weight.
  CREDENT_FN int weighted() const { return static_cast<int>(tally(GreedyLayout::weighted)); }
  CREDENT_FN int left() const { return static_cast<int>(tally(GreedyLayout::left)); }

  /// Whether the rule chooses its steps by weights and means alone.
  CREDENT_FN bool ignores_covariances() const {
    return layout.rule == GreedyRule::west || layout.rule == GreedyRule::salmond;
  }

  /// By number, the component's place in `in`.
  CREDENT_FN double* origin() const { return column(0); }
  /// By number, the count that was left by its removal, or else zero.
  CREDENT_FN double* removed_at() const { return column(1); }
  /// By number, what it was merged into; negative if it was pruned.
  CREDENT_FN double* heir() const { return column(2); }
  /// Each stage has its own uses for these, from 0 to 6.
  CREDENT_FN double* scratch(int number) const { return column(3 + number); }

  CREDENT_FN GaussianTable<S> table(std::int64_t position) const {
    return {work + position, shape};
  }
  CREDENT_FN GaussianTable<S> current() const { return table(layout.current()); }

  CREDENT_FN void record_removal(int number, int merged_into, int count_left) const {
    removed_at()[number] = count_left;
    heir()[number] = merged_into;
    tally(GreedyLayout::left) = count_left;
  }

 private:
  CREDENT_FN double* column(int number) const { return work + layout.column(number); }
};

}  // namespace credent::kernels::CREDENT_TARGET::greedy
