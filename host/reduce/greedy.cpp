#include "host/reduce/greedy.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "credent/core/error.hpp"
#include "host/mixture/batch_storage.hpp"

namespace credent {
namespace {

using kernels::GreedyLayout;
using kernels::GreedyRule;
using kernels::GreedyStage;

/// Multiply-adds from which a mixture on its own counts as large: a millisecond or so.
constexpr std::int64_t large_effort = std::int64_t{1} << 24;
/// Those between two reports of progress.
constexpr std::int64_t effort_per_launch = std::int64_t{1} << 32;
/// Roughly the share of the time that precedes the first step.
constexpr double pairing_share = 0.25;

}  // namespace

GreedyReduction::GreedyReduction(Context& context, MixtureBatch mixtures, GreedyRule rule,
                                 std::optional<MixtureBatch> blur)
    : context_(&context), mixtures_(std::move(mixtures)), blur_(std::move(blur)) {
  const BatchStorage& storage = mixtures_.storage(context);
  job_.in = storage.in();
  if (blur_) job_.blur = blur_->storage(context).in();
  job_.rule = rule;
  for (int m = 0; m < storage.mixtures(); ++m) {
    job_.largest = std::max(job_.largest, storage.components(m));
  }
  layout_ = GreedyLayout::of(rule, storage.dimension(), job_.largest);
  reached_ = job_.largest;
}

MixtureBatch GreedyReduction::at(std::span<const std::int64_t> counts) {
  BatchStorage result(context_->device(), mixtures_.dimension(), counts);
  if (result.components() == job_.in.components) return mixtures_;
  if (layout_.size() > max_batch_bytes / 8) {
    throw InvalidArgument(fmt::format(
        "reducing {} components in {} dimensions this way would take {:.1f} GB, and the limit is "
        "{:.1f}; remove some with a cheaper method first",
        job_.largest, mixtures_.dimension(), 8e-9 * layout_.size(), 1e-9 * max_batch_bytes));
  }
  job_.out = result.out();
  const bool small = layout_.step_effort(job_.largest) < large_effort / job_.largest;
  if (mixtures_.size() > 1 || (small && !remembers_)) {
    launch(GreedyStage::whole, 0, 0);
  } else {
    if (!work_) pair_up();
    shrink(static_cast<int>(counts[0]));
    launch(GreedyStage::assemble, 0, 0);
  }
  job_.out = {};
  return MixtureBatch(std::move(result));
}

std::int64_t GreedyReduction::scans() const {
  double count = 0;
  if (work_) work_->download({&count, 1}, GreedyLayout::scans);
  return static_cast<std::int64_t>(count);
}

void GreedyReduction::launch(GreedyStage stage, int begin, int end) {
  job_.stage = stage;
  job_.begin = begin;
  job_.end = end;
  if (job_.rule == GreedyRule::williams) {
    context_->device().run(kernels::MergeOrPrune<double>{job_});
  } else {
    context_->device().run(kernels::MergeNearest<double>{job_});
  }
}

void GreedyReduction::pair_up() {
  job_.work = work_.emplace(context_->device(), layout_.size()).data();
  launch(GreedyStage::start, 0, 0);
  const int size = job_.largest;
  const auto piece = static_cast<int>(
      kernels::padded(1 + 3 * effort_per_launch / layout_.step_effort(size), GreedyLayout::block));
  for (int begin = 0; begin < size; begin += piece) {
    if (begin > 0) {
      context_->device().synchronise();
      context_->report("reducing", pairing_share * begin / size);
    }
    launch(GreedyStage::pair_up, begin, std::min(size, begin + piece));
  }
}

void GreedyReduction::shrink(int count) {
  const int size = job_.largest;
  const auto piece = static_cast<int>(1 + effort_per_launch / layout_.step_effort(size));
  while (reached_ > count) {
    reached_ = std::max(count, reached_ - piece);
    launch(GreedyStage::shrink, 0, reached_);
    if (reached_ == count) return;
    context_->device().synchronise();
    context_->report("reducing", 1 - (1 - pairing_share) * (reached_ - count) / (size - count));
  }
}

}  // namespace credent
