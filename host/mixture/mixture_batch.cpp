#include "credent/mixture/mixture_batch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "credent/core/error.hpp"
#include "host/mixture/batch_storage.hpp"
#include "host/mixture/checks.hpp"
#include "host/mixture/mixture_values.hpp"

namespace credent {
namespace {

std::vector<int> offsets_within_limit(int dimension, std::span<const std::int64_t> sizes) {
  if (sizes.empty()) throw InvalidArgument("a batch needs at least one mixture");
  check_dimension(dimension);
  std::vector<int> offsets(sizes.size() + 1);
  for (std::size_t m = 0; m < sizes.size(); ++m) {
    check_batch_size(dimension, offsets[m] + sizes[m]);
    offsets[m + 1] = offsets[m] + static_cast<int>(sizes[m]);
  }
  return offsets;
}

/// Calls `copy(field, entry, size)` for each entry of the factors' lower triangles, in runs of
/// `size` components: `field` is in the batch, and `entry` is the place among factors side by side.
template <class Value, class Copy>
void for_each_factor_run(const kernels::MixtureFields<Value>& host, int count, const Copy& copy) {
  const int d = host.dimension;
  // The factors of a run stay in the cache while each field is spread over them.
  const int run = d <= 4 ? 128 : d <= 8 ? 32 : 8;
  for (int first = 0; first < count; first += run) {
    const int size = std::min(run, count - first);
    for (int j = 0; j < d; ++j) {
      for (int i = j; i < d; ++i) {
        copy(host.factors(i, j) + first, (Eigen::Index{first} * d + j) * d + i, size);
      }
    }
  }
}

/// Writes at the start of `host`, and moves that past them.
void pack_components(const GaussianMixture& mixture, int first, int count,
                     kernels::MixturesOut& host) {
  const int d = host.dimension;
  const Eigen::Index area = Eigen::Index{d} * d;
  std::copy_n(&mixture.log_weights()[first], count, host.log_weights());
  for (int i = 0; i < d; ++i) std::copy_n(&mixture.means()(first, i), count, host.means(i));
  const double* factors = mixture.covariance_factor(first).data();
  for_each_factor_run(host, count, [&](double* field, Eigen::Index entry, int size) {
#pragma GCC unroll 4
    for (int k = 0; k < size; ++k) field[k] = factors[entry + k * area];
  });
  host.fields += count;
}

/// `fill` writes the components to a view of host memory.
template <class Fill>
BatchStorage filled_storage(kernels::Device& device, int d, std::span<const std::int64_t> sizes,
                            const Fill& fill) {
  BatchStorage storage(device, d, sizes);
  std::vector<double> copy(device.kind() == "cpu" ? 0 : storage.fields().size());
  kernels::MixturesOut host = storage.out();
  if (!copy.empty()) host.fields = copy.data();
  for (int f = 0; f < kernels::field_count(d, false); ++f) {
    double* field = host.fields + f * host.stride();
    std::fill(field + host.components, field + host.stride(), 0.0);
  }
  fill(host);
  if (!copy.empty()) storage.fields().upload(copy);
  return storage;
}

BatchStorage upload_mixtures(kernels::Device& device, std::span<const GaussianMixture> mixtures) {
  const int d = mixtures.empty() ? 0 : mixtures.front().dimension();
  std::vector<std::int64_t> sizes;
  sizes.reserve(mixtures.size());
  for (const GaussianMixture& mixture : mixtures) {
    if (mixture.dimension() != d) {
      throw InvalidArgument(fmt::format("mixture {} has {} dimensions, but the first has {}",
                                        sizes.size(), mixture.dimension(), d));
    }
    sizes.push_back(mixture.size());
  }
  return filled_storage(device, d, sizes, [&](kernels::MixturesOut& host) {
    for (const GaussianMixture& one : mixtures) pack_components(one, 0, one.size(), host);
  });
}

GaussianMixture unpack_mixture(const kernels::MixturesIn& host, int first, int size) {
  MixtureArrays arrays(host.dimension, size);
  arrays.unpack(host, first, size);
  return std::move(arrays).mixture();
}

void check_mixture_index(int index, int size) {
  if (index < 0 || index >= size) {
    throw InvalidArgument(fmt::format("there is no mixture {} among {}", index, size));
  }
}

}  // namespace

void check_batch_size(int dimension, std::int64_t components) {
  const std::int64_t bytes_each = std::int64_t{8} * kernels::field_count(dimension, false);
  if (components <= max_batch_bytes && components * bytes_each <= max_batch_bytes) return;
  throw InvalidArgument(fmt::format(
      "{} components are too many: the limit in {} dimensions is {}; reduce the mixtures first",
      components, dimension, max_batch_bytes / bytes_each));
}

BatchStorage upload_components(kernels::Device& device, const GaussianMixture& mixture, int first,
                               int count) {
  const std::int64_t size = count;
  return filled_storage(device, mixture.dimension(), {&size, 1}, [&](kernels::MixturesOut& host) {
    pack_components(mixture, first, count, host);
  });
}

MixtureArrays::MixtureArrays(Eigen::Index dimension, Eigen::Index size)
    : log_weights(size), means(size, dimension), factors(room_for_matrices(dimension, size)) {}

void MixtureArrays::unpack(const kernels::MixturesIn& host, int first, int count,
                           Eigen::Index place) {
  const int d = host.dimension;
  const Eigen::Index area = Eigen::Index{d} * d;
  std::copy_n(host.log_weights() + first, count, &log_weights[place]);
  for (int i = 0; i < d; ++i) std::copy_n(host.means(i) + first, count, &means(place, i));
  double* out = factors.data() + place * area;
  for_each_factor_run(host, count, [&](const double* field, Eigen::Index entry, int size) {
#pragma GCC unroll 4
    for (int k = 0; k < size; ++k) out[entry + k * area] = field[first + k];
  });
}

GaussianMixture MixtureArrays::mixture() && {
  return GaussianMixture::from_factors(std::move(log_weights), std::move(means),
                                       std::move(factors));
}

BatchStorage::BatchStorage(kernels::Device& device, int dimension,
                           std::span<const std::int64_t> sizes)
    : device_(&device),
      dimension_(dimension),
      offsets_(offsets_within_limit(dimension, sizes)),
      device_offsets_(device, offsets_),
      fields_(device, kernels::padded(components()) * kernels::field_count(dimension, false)) {}

kernels::MixturesIn BatchStorage::on_host(std::vector<double>& copy) const {
  kernels::MixturesIn host = in();
  host.offsets = offsets_.data();
  if (device_->kind() != "cpu") {
    copy = fields_.download();
    host.fields = copy.data();
  }
  return host;
}

MixtureBatch::MixtureBatch(Context& context, std::span<const GaussianMixture> mixtures)
    : MixtureBatch(upload_mixtures(context.device(), mixtures)) {}

MixtureBatch::MixtureBatch(Context& context, const GaussianMixture& mixture)
    : MixtureBatch(context, std::span(&mixture, 1)) {}

MixtureBatch::MixtureBatch(BatchStorage&& storage)
    : storage_(std::make_shared<const BatchStorage>(std::move(storage))) {}

int MixtureBatch::size() const { return storage_->mixtures(); }

int MixtureBatch::dimension() const { return storage_->dimension(); }

int MixtureBatch::components(int mixture) const {
  check_mixture_index(mixture, size());
  return storage_->components(mixture);
}

GaussianMixture MixtureBatch::mixture(int index) const {
  const int count = components(index);
  if (size() == 1) return std::move(mixtures().front());
  const int field_count = kernels::field_count(dimension(), false);
  std::vector<double> fields(kernels::padded(count) * field_count);
  const kernels::MixturesIn host{fields.data(), nullptr, 1, count, dimension()};
  for (int f = 0; f < field_count; ++f) {
    storage_->fields().download(std::span(fields).subspan(f * host.stride(), count),
                                f * storage_->in().stride() + storage_->offsets()[index]);
  }
  return unpack_mixture(host, 0, count);
}

std::vector<GaussianMixture> MixtureBatch::mixtures() const {
  std::vector<double> copy;
  const kernels::MixturesIn host = storage_->on_host(copy);
  std::vector<GaussianMixture> result;
  result.reserve(size());
  for (int m = 0; m < size(); ++m) {
    result.push_back(unpack_mixture(host, storage_->offsets()[m], storage_->components(m)));
  }
  return result;
}

const BatchStorage& MixtureBatch::storage(Context& context) const {
  if (&context.device() != &storage_->device()) {
    throw InvalidArgument("the batch belongs to another context; build it anew from mixtures()");
  }
  return *storage_;
}

}  // namespace credent
