#include "host/mixture/weak_terms.hpp"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "credent/core/error.hpp"
#include "host/mixture/overlap_records.hpp"

namespace credent {
namespace {

using kernels::overlap_block;

/// A few left components against many right ones are cut into slices, until a sum has this many
/// tasks or a slice this few components. That keeps a GPU and all threads busy.
constexpr std::int64_t tasks_per_sum = 4096;
constexpr std::int64_t least_slice = 256;
/// About a second's arithmetic on one core, after which there is a chance to cancel.
constexpr double operations_per_launch = 5e9;

}  // namespace

double SquaredGap::normalised() const { return std::sqrt(std::clamp(excess / own, 0.0, 1.0)); }

WeakTerms::WeakTerms(Context& context, std::vector<WeakComparison> comparisons, bool gradient)
    : context_(context), dimension_(comparisons.front().f->dimension()) {
  entries_.reserve(comparisons.size());
  for (WeakComparison& comparison : comparisons) {
    Entry& entry = entries_.emplace_back(Entry{std::move(comparison)});
    entry.g_left = reserve(*entry.comparison.g);
    entry.views.resize(entry.comparison.smoothings.size());
    for (View& view : entry.views) view.g_right = reserve(*entry.comparison.g);
  }
  moving_.data = all_.data;
  for (Entry& entry : entries_) {
    entry.f_left = reserve(*entry.comparison.f);
    for (View& view : entry.views) {
      view.f_right = reserve(*entry.comparison.f);
      const bool inverts = entry.g_left.points && !view.f_right.points;
      view.f_met = inverts ? reserve(*entry.comparison.f) : view.f_right;
      view.fg = plan(entry.g_left, view.f_met, gradient, /*same=*/false);
      view.gg = plan(entry.g_left, view.g_right, gradient, /*same=*/true);
    }
  }
  moving_.tasks = all_.tasks;
  moving_.out = all_.out;
  for (Entry& entry : entries_) {
    if (entry.comparison.log_own_f) continue;
    for (View& view : entry.views) {
      view.ff = plan(entry.f_left, view.f_right, /*gradient=*/false, /*same=*/true);
    }
  }

  data_.resize(all_.data);
  out_.resize(all_.out);
  context.for_each(std::ssize(entries_), 16, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t i = begin; i < end; ++i) {
      write_fixed(entries_[i]);
      update(i);
    }
  });
  device_data_.emplace(context.device(), data_.size());
  device_tasks_.emplace(context.device(), std::span<const kernels::OverlapTask>(tasks_));
  device_out_.emplace(context.device(), out_.size());
}

WeakTerms::Side WeakTerms::reserve(const Components& components) {
  return {std::exchange(all_.data, all_.data + record_size(components)), components.size(),
          components.are_points()};
}

WeakTerms::Sum WeakTerms::plan(const Side& left, const Side& right, bool gradient, bool same) {
  const int left_fields = kernels::overlap_fields(dimension_, left.points);
  const int right_fields = kernels::overlap_fields(dimension_, right.points);
  const std::int64_t slices = std::max<std::int64_t>(
      1, std::min(right.size / least_slice, tasks_per_sum * overlap_block / left.size));
  const bool mirrored = same && !gradient && left.size > overlap_block;
  const Sum sum{all_.out, left.size, static_cast<int>(slices) + (mirrored ? 1 : 0),
                gradient ? left_fields : 1, mirrored};
  for (std::int64_t slice = mirrored ? -1 : 0; slice < slices; ++slice) {
    for (std::int64_t i = 0; i < left.size; i += overlap_block) {
      const std::int64_t all = mirrored ? i : right.size;
      const std::int64_t first = slice < 0 ? i : all * slice / slices;
      const std::int64_t end = slice < 0 ? std::min<std::int64_t>(i + overlap_block, right.size)
                                         : all * (slice + 1) / slices;
      const auto count = static_cast<int>(end - first);
      tasks_.push_back({left.at + i * left_fields, right.at + first * right_fields, all_.out, count,
                        left.points, right.points, gradient});
      all_.out += std::int64_t{sum.width} * overlap_block;
    }
  }
  all_.tasks = std::ssize(tasks_);
  return sum;
}

void WeakTerms::write_fixed(Entry& entry) {
  const auto& [f, g, smoothings, log_own] = entry.comparison;
  write_left(*f, &data_[entry.f_left.at]);
  for (std::size_t s = 0; s < smoothings.size(); ++s) {
    View& view = entry.views[s];
    view.log_unit =
        std::max(log_largest_overlap(*f, smoothings[s]), log_largest_overlap(*g, smoothings[s]));
    // Beyond this, rounding in the exponents leaves no digit of the overlaps.
    if (!(std::abs(view.log_unit) < 1e12)) {
      throw InvalidArgument("the window holds no mass that float64 can resolve; move or widen it");
    }
    write_right(*f, smoothings[s], view.log_unit, &data_[view.f_right.at]);
    if (view.f_met.at != view.f_right.at) {
      invert_right(dimension_, f->size(), &data_[view.f_right.at], &data_[view.f_met.at]);
    }
  }
}

void WeakTerms::update(std::int64_t comparison) {
  const Entry& entry = entries_[comparison];
  const Components& g = *entry.comparison.g;
  write_left(g, &data_[entry.g_left.at]);
  for (std::size_t s = 0; s < entry.views.size(); ++s) {
    const View& view = entry.views[s];
    write_right(g, entry.comparison.smoothings[s], view.log_unit, &data_[view.g_right.at]);
  }
}

void WeakTerms::evaluate() {
  const Sizes& sizes = evaluated_ ? moving_ : all_;
  device_data_->upload(std::span(data_).first(sizes.data));
  launch(sizes.tasks);
  device_out_->download(std::span(out_).first(sizes.out));
  if (std::exchange(evaluated_, true)) return;
  for (Entry& entry : entries_) {
    const std::optional<double> known = entry.comparison.log_own_f;
    for (View& view : entry.views) {
      view.ff_total = known ? std::exp(*known - view.log_unit) : total(view.ff);
    }
  }
}

void WeakTerms::launch(std::int64_t tasks) {
  const double per_point = 20 + 3 * dimension_;
  const double per_gaussian = 50 + dimension_ * dimension_ * (dimension_ + 3);
  for (std::int64_t first = 0, end = 0; first < tasks; first = end) {
    if (first > 0) context_.poll();
    double operations = 0;
    for (; end < tasks && operations < operations_per_launch; ++end) {
      const kernels::OverlapTask& task = tasks_[end];
      operations += task.count * (task.left_points && task.right_points ? per_point : per_gaussian);
    }
    const auto effort = static_cast<int>(std::min(1e6, operations / per_point / (end - first)));
    context_.device().run(kernels::Overlaps<double>{device_data_->data(),
                                                    device_tasks_->data() + first, end - first,
                                                    dimension_, effort, device_out_->data()});
  }
}

double WeakTerms::total(const Sum& sum) const {
  double result = 0;
  const double* block = &out_[sum.out];
  for (int slice = 0; slice < sum.slices; ++slice) {
    double part = 0;
    for (Eigen::Index first = 0; first < sum.size; first += overlap_block) {
      const Eigen::Index count = std::min<Eigen::Index>(overlap_block, sum.size - first);
      for (int i = 0; i < count; ++i) part += block[i];
      block += std::int64_t{sum.width} * overlap_block;
    }
    result += sum.mirrored && slice > 0 ? 2 * part : part;
  }
  return result;
}

SquaredGap WeakTerms::gap(std::int64_t comparison, int smoothing) const {
  const View& view = entries_[comparison].views[smoothing];
  const double own = view.ff_total + total(view.gg);
  return {own - 2 * total(view.fg), own, view.log_unit};
}

double WeakTerms::log_own_f(std::int64_t comparison) const {
  const View& view = entries_[comparison].views[0];
  return view.log_unit + std::log(view.ff_total);
}

void WeakTerms::add_gradient(std::int64_t comparison, int smoothing, double factor,
                             Components& gradient) const {
  const View& view = entries_[comparison].views[smoothing];
  // ⟨g,g⟩ depends on its two arguments alike.
  add_gradient(view.gg, 2 * factor, gradient);
  add_gradient(view.fg, -2 * factor, gradient);
}

void WeakTerms::add_gradient(const Sum& sum, double factor, Components& gradient) const {
  const int d = dimension_;
  const double* field = &out_[sum.out];
  for (int slice = 0; slice < sum.slices; ++slice) {
    for (Eigen::Index first = 0; first < sum.size; first += overlap_block) {
      const Eigen::Index count = std::min<Eigen::Index>(overlap_block, sum.size - first);
      const auto add = [&](double* target, int stride, double scale) {
        for (Eigen::Index n = 0; n < count; ++n) target[n * stride] += scale * field[n];
      };
      add(&gradient.log_weights[first], 1, factor);
      field += overlap_block;
      for (int i = 0; i < d; ++i, field += overlap_block)
        add(&gradient.means(first, i), 1, -factor);
      if (gradient.are_points()) continue;
      for (int i = 0; i < d; ++i) {
        for (int j = 0; j <= i; ++j, field += overlap_block) {
          add(&gradient.covariances(i, first * d + j), d * d, factor / 2);
          if (j < i) add(&gradient.covariances(j, first * d + i), d * d, factor / 2);
        }
      }
    }
  }
}

}  // namespace credent
