#pragma once

// Greedy reduction of mixtures. A team, which is one CPU task or one GPU block, takes a mixture.

#include <cstdint>

#include "kernels/args/common.hpp"
#include "kernels/args/mixtures.hpp"

namespace credent::kernels {

enum class GreedyRule { prune, west, salmond, runnalls, williams };

/// A large mixture goes through the stages in several launches, in this order.
enum class GreedyStage {
  /// All of the others, for any number of mixtures. They themselves take only one.
  whole,
  /// Sorts and whitens the components.
  start,
  /// Finds partners for the components from `begin` to `end`, which start whole blocks.
  pair_up,
  /// Removes components until `end` are left.
  shrink,
  /// Writes the mixture as it was when it had as many components as `out` has room for. It may be
  /// repeated for other counts.
  assemble
};

struct GreedyJob {
  MixturesIn in;
  /// Its offsets say how many components each mixture keeps.
  MixturesOut out;
  /// Unless its fields are null, one component per mixture whose covariance is added to all others
  /// while steps are chosen.
  MixturesIn blur;
  GreedyRule rule;
  /// The size of the largest mixture.
  int largest;
  GreedyStage stage;
  int begin;
  int end;
  /// Null for `whole`. Otherwise a `GreedyLayout` that lasts from stage to stage.
  double* work;
};

/// Every rule but `williams`.
template <class T>
struct MergeNearest {
  GreedyJob job;
};

template <class T>
struct MergeOrPrune {
  GreedyJob job;
};

CREDENT_KERNEL_FAMILY(GreedyKernels, List<MergeNearest<double>, MergeOrPrune<double>>);

/// Where one team keeps what, in numbers from the start of its working memory.
struct GreedyLayout {
  /// Gaussians are stored in blocks of this many, field by field, which any lane width divides.
  static constexpr int block = 16;
  /// The steps that `williams` keeps in view for each component: its pruning and its best merges.
  static constexpr int choices = 16;
  /// Pieces into which `williams` cuts a sum over all components.
  static constexpr int slices = 16;
  static constexpr int columns = 10;
  static constexpr int choice_columns = 4;

  /// The first numbers.
  enum Tally { weighted, left, scans, least_log_det, mass, cross, square, tallies = 8 };

  GreedyRule rule;
  int dimension;
  /// A multiple of `block`.
  int capacity;

  CREDENT_FN static GreedyLayout of(GreedyRule rule, int dimension, int components) {
    return {rule, dimension, static_cast<int>(padded(components, block))};
  }

  /// Weight, log₂ of the determinant, mean and covariance.
  CREDENT_FN int fields() const { return 1 + field_count(dimension, false); }
  CREDENT_FN std::int64_t table(std::int64_t gaussians) const { return gaussians * fields(); }

  CREDENT_FN std::int64_t column(int number) const {
    return tallies + std::int64_t{number} * capacity;
  }
  CREDENT_FN std::int64_t frame() const { return column(columns); }
  CREDENT_FN std::int64_t spare() const { return frame() + padded(fields() + dimension, block); }
  CREDENT_FN std::int64_t current() const { return spare() + table(block); }
  // The rest is for `williams` alone.
  CREDENT_FN std::int64_t original() const { return current() + table(capacity); }
  CREDENT_FN std::int64_t partners() const { return original() + table(capacity); }
  CREDENT_FN std::int64_t partials() const { return partners() + table(choices); }
  CREDENT_FN std::int64_t choice_column(int number) const {
    return partials() + (2 * slices + std::int64_t{number} * capacity) * choices;
  }
  CREDENT_FN std::int64_t merged() const { return choice_column(choice_columns); }

  CREDENT_FN std::int64_t size() const {
    if (rule == GreedyRule::prune) return frame();
    if (rule != GreedyRule::williams) return original();
    return merged() + table(std::int64_t{capacity} * choices);
  }

  /// Roughly the multiply-adds that comparing two components takes.
  CREDENT_FN int pair_effort() const {
    if (rule == GreedyRule::runnalls || rule == GreedyRule::williams) {
      return 40 + dimension * dimension * (dimension + 12) / 6;
    }
    return rule == GreedyRule::prune ? 0 : 12 + 2 * dimension;
  }
  /// The same for removing one of `components`.
  CREDENT_FN std::int64_t step_effort(int components) const {
    const int visits = rule == GreedyRule::williams ? 6 * choices : 3;
    return 1000 + std::int64_t{visits} * components * pair_effort();
  }
};

}  // namespace credent::kernels
