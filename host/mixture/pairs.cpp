// The operations of algebra.hpp that take every pair of components of two mixtures.

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <span>
#include <utility>
#include <vector>

#include "credent/core/error.hpp"
#include "credent/mixture/algebra.hpp"
#include "host/mixture/batch_steps.hpp"

namespace credent {
namespace {

void check_combinable(int f, int g) {
  if (f == g) return;
  throw InvalidArgument(fmt::format("cannot combine mixtures of {} and of {} dimensions", f, g));
}

/// How many pairs two lists of these lengths make.
std::int64_t pair_count(std::int64_t f, std::int64_t g) {
  if (f == g || g == 1) return f;
  if (f == 1) return g;
  throw InvalidArgument(fmt::format("cannot pair {} mixtures with {}; give as many, or one", f, g));
}

template <template <class> class Kernel>
BatchStorage combine_pairs(const BatchStorage& f, const BatchStorage& g) {
  check_combinable(f.dimension(), g.dimension());
  std::vector<std::int64_t> sizes(pair_count(f.mixtures(), g.mixtures()));
  for (int m = 0; m < std::ssize(sizes); ++m) {
    sizes[m] = std::int64_t{f.components(f.mixtures() > 1 ? m : 0)} *
               g.components(g.mixtures() > 1 ? m : 0);
  }
  BatchStorage result(f.device(), f.dimension(), sizes);
  f.device().run(Kernel<double>{{f.in(), g.in(), result.out()}});
  return result;
}

/// From the host to the host, with some of the components of f at a time.
template <template <class> class Kernel>
ScaledMixture combine_pairs(Context& context, const GaussianMixture& f, const GaussianMixture& g) {
  const int d = f.dimension();
  check_combinable(d, g.dimension());
  check_batch_size(d, std::int64_t{f.size()} * g.size());
  const int rows = std::max(1, tile_size(context, d) / g.size());
  std::vector<int> starts;
  for (int i = 0; i < f.size(); i += rows) starts.push_back(i);
  starts.push_back(f.size());
  const kernels::Buffer<int> device_starts(context.device(), starts);
  const MixtureBatch left(context, f);
  const MixtureBatch right(context, g);
  MixtureArrays arrays(d, Eigen::Index{f.size()} * g.size());
  context.for_each(std::ssize(starts) - 1, 1, [&](std::int64_t begin, std::int64_t end) {
    std::vector<double> copy;
    for (std::int64_t tile = begin; tile < end; ++tile) {
      kernels::MixturesIn part = left.storage(context).in();
      part.offsets = device_starts.data() + tile;
      const std::int64_t size = std::int64_t{starts[tile + 1] - starts[tile]} * g.size();
      BatchStorage result(context.device(), d, {&size, 1});
      context.device().run(Kernel<double>{{part, right.storage(context).in(), result.out()}});
      arrays.unpack(result.on_host(copy), 0, result.components(),
                    Eigen::Index{starts[tile]} * g.size());
    }
  });
  return normalised_on_host(std::move(arrays));
}

/// Two lists of mixtures, of which one may have a single mixture for all pairs.
struct PairedLists {
  std::span<const GaussianMixture> f;
  std::span<const GaussianMixture> g;

  [[nodiscard]] PairedLists part(std::int64_t first, std::int64_t count) const {
    return {f.size() > 1 ? f.subspan(first, count) : f, g.size() > 1 ? g.subspan(first, count) : g};
  }

  /// Where each run of pairs starts whose results fill a tile, and then the number of pairs.
  [[nodiscard]] std::vector<std::int64_t> tiles(Context& context) const {
    const std::int64_t pairs = pair_count(std::ssize(f), std::ssize(g));
    if (pairs == 0) return {0};
    const int d = f[0].dimension();
    const int room = tile_size(context, d);
    std::vector<std::int64_t> starts;
    for (std::int64_t m = 0, filled = 0, total = 0; m < pairs; ++m) {
      const PairedLists pair = part(m, 1);
      check_combinable(d, pair.f[0].dimension());
      check_combinable(d, pair.g[0].dimension());
      const std::int64_t size = std::int64_t{pair.f[0].size()} * pair.g[0].size();
      check_batch_size(d, total += size);
      filled += size;
      if (m > 0 && filled <= room) continue;
      starts.push_back(m);
      filled = size;
    }
    starts.push_back(pairs);
    return starts;
  }
};

template <template <class> class Kernel>
std::vector<ScaledMixture> combine_tile(Context& context, const PairedLists& lists) {
  std::vector<ScaledMixture> results;
  if (lists.f.size() == 1 && lists.g.size() == 1) {
    results.push_back(combine_pairs<Kernel>(context, lists.f[0], lists.g[0]));
    return results;
  }
  const BatchStorage all = combine_pairs<Kernel>(MixtureBatch(context, lists.f).storage(context),
                                                 MixtureBatch(context, lists.g).storage(context));
  std::vector<double> copy;
  const kernels::MixturesIn host = all.on_host(copy);
  results.reserve(all.mixtures());
  for (int m = 0; m < all.mixtures(); ++m) {
    MixtureArrays arrays(all.dimension(), all.components(m));
    arrays.unpack(host, all.offsets()[m], all.components(m));
    results.push_back(normalised_on_host(std::move(arrays)));
  }
  return results;
}

}  // namespace

ScaledBatch multiply(Context& context, const MixtureBatch& f, const MixtureBatch& g) {
  return normalised(combine_pairs<kernels::MixtureProduct>(f.storage(context), g.storage(context)));
}

ScaledMixture multiply(Context& context, const GaussianMixture& f, const GaussianMixture& g) {
  return combine_pairs<kernels::MixtureProduct>(context, f, g);
}

std::vector<ScaledMixture> multiply(Context& context, std::span<const GaussianMixture> f,
                                    std::span<const GaussianMixture> g) {
  const PairedLists lists{f, g};
  const std::vector<std::int64_t> starts = lists.tiles(context);
  std::vector<std::vector<ScaledMixture>> tiles(starts.size() - 1);
  context.for_each(std::ssize(tiles), 1, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t t = begin; t < end; ++t) {
      tiles[t] = combine_tile<kernels::MixtureProduct>(
          context, lists.part(starts[t], starts[t + 1] - starts[t]));
    }
  });
  std::vector<ScaledMixture> results;
  results.reserve(starts.back());
  for (std::vector<ScaledMixture>& tile : tiles)
    std::ranges::move(tile, std::back_inserter(results));
  return results;
}

MixtureBatch convolve(Context& context, const MixtureBatch& f, const MixtureBatch& g) {
  return MixtureBatch(
      combine_pairs<kernels::MixtureConvolution>(f.storage(context), g.storage(context)));
}

GaussianMixture convolve(Context& context, const GaussianMixture& f, const GaussianMixture& g) {
  return combine_pairs<kernels::MixtureConvolution>(context, f, g).mixture;
}

}  // namespace credent
