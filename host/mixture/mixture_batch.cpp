#include "credent/mixture/mixture_batch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "credent/core/error.hpp"
#include "host/mixture/batch_storage.hpp"
#include "host/mixture/checks.hpp"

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
  BatchStorage storage(device, d, sizes);
  std::vector<double> copy(device.kind() == "cpu" ? 0 : storage.fields().size());
  kernels::MixturesOut host = storage.out();
  if (!copy.empty()) host.fields = copy.data();
  for (int f = 0; f < kernels::field_count(d, false); ++f) {
    double* field = host.fields + f * host.stride();
    std::fill(field + host.components, field + host.stride(), 0.0);
  }
  for (const GaussianMixture& mixture : mixtures) {
    const int size = mixture.size();
    std::copy_n(mixture.log_weights().data(), size, host.log_weights());
    for (int i = 0; i < d; ++i) {
      std::copy_n(mixture.means().col(i).data(), size, host.means(i));
      for (int j = 0; j <= i; ++j) {
        const double* entry = mixture.covariance_factors().col(j).data() + i;
        double* field = host.factors(i, j);
        for (Eigen::Index k = 0; k < size; ++k) field[k] = entry[k * d * d];
      }
    }
    host.fields += size;
  }
  if (!copy.empty()) storage.fields().upload(copy);
  return storage;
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

void MixtureArrays::unpack(const kernels::MixturesIn& host, int first, int count,
                           Eigen::Index place) {
  // The factors of one block stay in the cache while each field is spread over them.
  constexpr int block = 128;
  const int d = host.dimension;
  const Eigen::Index area = Eigen::Index{d} * d;
  std::copy_n(host.log_weights() + first, count, &log_weights[place]);
  for (int i = 0; i < d; ++i) std::copy_n(host.means(i) + first, count, &means(place, i));
  for (int done = 0; done < count; done += block) {
    const int size = std::min(block, count - done);
    for (int i = 0; i < d; ++i) {
      for (int j = 0; j <= i; ++j) {
        const double* field = host.factors(i, j) + first + done;
        double* entry = &factors(i, (place + done) * d + j);
#pragma GCC unroll 4
        for (int k = 0; k < size; ++k) entry[k * area] = field[k];
      }
    }
  }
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
