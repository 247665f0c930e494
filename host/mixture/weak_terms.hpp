#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "credent/kernels/context.hpp"
#include "host/mixture/weak_frame.hpp"
#include "kernels/args/weak.hpp"
#include "kernels/device.hpp"

namespace credent {

/// Two distributions in one `WeakFrame`, of which g may change, and the ways to compare them.
struct WeakComparison {
  const Components* f;
  const Components* g;
  std::vector<Smoothing> smoothings;
  /// ln ⟨f,f⟩ under the only smoothing, if it is known.
  std::optional<double> log_own_f;
};

/// ⟨f,f⟩, ⟨f,g⟩ and ⟨g,g⟩ under one smoothing, in units of exp(`log_unit`).
struct SquaredGap {
  /// ⟨f,f⟩ − 2 ⟨f,g⟩ + ⟨g,g⟩, which rounding may leave below zero.
  double excess = 0;
  /// ⟨f,f⟩ + ⟨g,g⟩.
  double own = 0;
  double log_unit = 0;

  [[nodiscard]] double normalised() const;
};

/// Evaluates many comparisons of one dimension in one launch, again and again. Different threads
/// may work on different comparisons between launches.
class WeakTerms {
 public:
  /// Reads each f once, and keeps the pointers to g.
  WeakTerms(Context& context, std::vector<WeakComparison> comparisons, bool gradient);

  /// Takes up new values in g, whose shape must stay.
  void update(std::int64_t comparison);
  void evaluate();

  [[nodiscard]] SquaredGap gap(std::int64_t comparison, int smoothing) const;
  /// For `WeakComparison::log_own_f`.
  [[nodiscard]] double log_own_f(std::int64_t comparison) const;
  /// Adds `factor` times the gradient of `excess` by the parameters of g.
  void add_gradient(std::int64_t comparison, int smoothing, double factor,
                    Components& gradient) const;

 private:
  /// The results of one left side against one right side: slice by slice, block by block.
  struct Sum {
    std::int64_t out = 0;
    Eigen::Index size = 0;
    int slices = 0;
    int width = 0;
    /// Of a side with itself. The first slice holds each block with itself, and the others, which
    /// count twice, the components before it.
    bool mirrored = false;
  };
  /// One side of a sum in `data_`.
  struct Side {
    std::int64_t at = 0;
    Eigen::Index size = 0;
    bool points = false;
  };
  struct View {
    double log_unit = 0;
    Side f_right, g_right;
    /// `f_right` as g meets it.
    Side f_met;
    Sum ff, fg, gg;
    double ff_total = 0;
  };
  struct Entry {
    WeakComparison comparison;
    Side f_left, g_left;
    std::vector<View> views;
  };
  /// Numbers in `data_`, tasks, and numbers in `out_`.
  struct Sizes {
    std::int64_t data = 0;
    std::int64_t tasks = 0;
    std::int64_t out = 0;
  };

  [[nodiscard]] Side reserve(const Components& components);
  [[nodiscard]] Sum plan(const Side& left, const Side& right, bool gradient, bool same);
  void write_fixed(Entry& entry);
  void launch(std::int64_t tasks);
  [[nodiscard]] double total(const Sum& sum) const;
  void add_gradient(const Sum& sum, double factor, Components& gradient) const;

  Context& context_;
  int dimension_;
  std::vector<Entry> entries_;
  Sizes all_;
  /// What depends on g comes first in each array. The rest is needed only once.
  Sizes moving_;
  bool evaluated_ = false;
  std::vector<double> data_;
  std::vector<kernels::OverlapTask> tasks_;
  std::vector<double> out_;
  std::optional<kernels::Buffer<double>> device_data_;
  std::optional<kernels::Buffer<kernels::OverlapTask>> device_tasks_;
  std::optional<kernels::Buffer<double>> device_out_;
};

}  // namespace credent
