#include "host/reduce/refinement.hpp"

#include <algorithm>

#include "kernels/args/common.hpp"

namespace credent {
namespace {

/// A group has at most this many numbers in its starts. The optimiser keeps about 500 bytes for
/// each.
constexpr std::int64_t numbers_per_group = 1 << 20;

}  // namespace

void for_each_group(Context& context, Refinements all, std::int64_t most,
                    const std::function<void(Refinements)>& work) {
  const std::int64_t count = std::ssize(all);
  if (context.device_kind() == "cpu") {
    return context.for_each(count, 1, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t m = begin; m < end; ++m) work(all.subspan(m, 1));
    });
  }
  for (const Refinement& one : all) {
    const GaussianMixture& start = one.result->mixture;
    const std::int64_t fields = kernels::field_count(start.dimension(), /*diagonal=*/false);
    most = std::clamp<std::int64_t>(numbers_per_group / (start.size() * fields), 1, most);
  }
  for (std::int64_t first = 0; first < count; first += most) {
    work(all.subspan(first, std::min(most, count - first)));
  }
}

}  // namespace credent
