#include "host/learn/stream/memory_plan.hpp"

#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>
#include <bit>

#include "credent/core/error.hpp"
#include "host/core/memory_use.hpp"
#include "kernels/args/common.hpp"

namespace credent {
namespace {

constexpr std::int64_t mebibyte = 1 << 20;
constexpr std::int64_t least_sample_rows = 1 << 12;
/// Copies of a block that exist while it is whitened and sorted, or while the next is read.
constexpr std::int64_t blocks_at_work = 6;

/// What the process holds anyway. In coarse steps, so that the plan is the same on every run.
std::int64_t held_bytes() {
  const std::int64_t resident = resident_memory();
  return resident < 128 * mebibyte ? 20 * mebibyte : kernels::padded(resident, 128 * mebibyte);
}

/// A bound, from measurements, on reading the tables or else on choosing a model on `rows` rows.
std::int64_t work_bytes(std::int64_t rows, std::int64_t d, const FitOptions& options) {
  const std::int64_t reading = 28 * mebibyte + 16 * rows * (d + 6);
  const std::int64_t folds = options.validation.folds * (options.given > 0 ? 2L : 1L);
  const std::int64_t compared = std::min<std::int64_t>(rows, 1 << 17);
  std::int64_t choosing =
      16 * mebibyte + 40 * rows * (d + 1) + compared * (folds * (16 * d + 40) + 400);
  const std::int64_t size = std::min<std::int64_t>(
      rows, options.components.value_or(options.max_components.value_or(512)));
  // The matrices of one Gaussian process.
  if (options.method == FitMethod::automatic && options.given > 0) choosing += 72 * mebibyte;
  if (options.method == FitMethod::lcd) choosing += 16 * (folds + 2) * size * size;
  if (options.method == FitMethod::kde) {
    // Every bandwidth that is tried keeps a model for each fold.
    choosing += 96 * folds * std::min<std::int64_t>(rows, 1 << 15) * (d * d + d + 1);
  }
  return std::max(reading, choosing);
}

std::int64_t default_limit(const StreamOptions& stream) {
  std::int64_t offered = offered_memory();
  if (stream.cluster != nullptr) offered /= stream.cluster->neighbours();
  if (rlimit space{}; getrlimit(RLIMIT_AS, &space) == 0) {
    offered = static_cast<std::int64_t>(std::min<rlim_t>(offered, space.rlim_cur));
  }
  return offered / 2;
}

}  // namespace

MemoryPlan plan_memory(const Context& context, int dimension, const FitOptions& options,
                       const StreamOptions& stream) {
  const std::int64_t held = held_bytes();
  const std::int64_t least_block = mebibyte / 2;
  const std::int64_t least =
      held + work_bytes(least_sample_rows, dimension, options) + blocks_at_work * least_block;
  const std::int64_t limit =
      stream.memory_limit ? *stream.memory_limit : std::max(least, held + default_limit(stream));
  if (limit < least) {
    throw InvalidArgument(fmt::format(
        "the memory limit of {:.3g} MB is too small for this fit, which needs at least {} MB",
        1e-6 * static_cast<double>(limit), least / 1'000'000 + 1));
  }

  // A block should fit the processor's caches, but keep a GPU busy for longer than a launch takes.
  const std::int64_t most_block = (context.device_kind() == "cpu" ? 8 : 64) * mebibyte;
  const std::int64_t block = std::clamp((limit - least) / 48, least_block, most_block);
  const std::int64_t free = limit - held - blocks_at_work * block;
  std::int64_t rows = MemoryPlan::full_sample_rows;
  while (rows > least_sample_rows && work_bytes(rows, dimension, options) > free) rows /= 2;
  // Each thread has a stack and a heap, and freed blocks leave holes.
  const std::int64_t spare =
      free - work_bytes(rows, dimension, options) - 2 * mebibyte * context.threads();
  const auto block_rows = std::bit_floor<std::uint64_t>(block / (8 * (dimension + 1L)));
  return {rows, static_cast<std::int64_t>(block_rows), std::max<std::int64_t>(0, spare / 8 * 7)};
}

}  // namespace credent
