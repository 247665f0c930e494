#include "credent/mixture/mixture_batch.hpp"

#include <fmt/core.h>

#include <utility>

#include "credent/core/error.hpp"
#include "host/mixture/batch_storage.hpp"
#include "host/mixture/checks.hpp"

namespace credent {
namespace {

std::vector<int> offsets_within_limit(int dimension, std::span<const std::int64_t> sizes) {
  if (sizes.empty()) throw InvalidArgument("a batch needs at least one mixture");
  check_dimension(dimension);
  const std::int64_t most = max_batch_bytes / 8 / kernels::field_count(dimension, false);
  std::vector<int> offsets(sizes.size() + 1);
  for (std::size_t m = 0; m < sizes.size(); ++m) {
    if (sizes[m] > most - offsets[m]) {
      throw InvalidArgument(fmt::format(
          "{} components are too many: the limit in {} dimensions is {}; reduce the mixtures first",
          offsets[m] + sizes[m], dimension, most));
    }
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
  std::vector<double> fields(storage.fields().size());
  kernels::MixturesOut host = storage.out();
  host.fields = fields.data();
  for (const GaussianMixture& mixture : mixtures) {
    for (int k = 0; k < mixture.size(); ++k, ++host.fields) {
      *host.log_weights() = mixture.log_weights()[k];
      for (int i = 0; i < d; ++i) {
        *host.means(i) = mixture.means()(k, i);
        for (int j = 0; j <= i; ++j) *host.factors(i, j) = mixture.covariance_factor(k)(i, j);
      }
    }
  }
  storage.fields().upload(fields);
  return storage;
}

/// The `size` components from `first` on, of a view of host memory.
GaussianMixture unpack_mixture(const kernels::MixturesIn& host, int first, int size) {
  const Eigen::Index d = host.dimension;
  Eigen::VectorXd log_weights(size);
  Eigen::MatrixXd means(size, d);
  Eigen::MatrixXd factors(d, d * size);
  for (int k = 0; k < size; ++k) {
    log_weights[k] = host.log_weights()[first + k];
    for (int i = 0; i < d; ++i) {
      means(k, i) = host.means(i)[first + k];
      for (int j = 0; j <= i; ++j) factors(i, k * d + j) = host.factors(i, j)[first + k];
    }
  }
  return GaussianMixture::from_factors(std::move(log_weights), std::move(means),
                                       std::move(factors));
}

void check_mixture_index(int index, int size) {
  if (index < 0 || index >= size) {
    throw InvalidArgument(fmt::format("there is no mixture {} among {}", index, size));
  }
}

}  // namespace

BatchStorage::BatchStorage(kernels::Device& device, int dimension,
                           std::span<const std::int64_t> sizes)
    : device_(&device),
      dimension_(dimension),
      offsets_(offsets_within_limit(dimension, sizes)),
      device_offsets_(device, offsets_),
      fields_(device, kernels::padded(components()) * kernels::field_count(dimension, false)) {}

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
  const int field_count = kernels::field_count(dimension(), false);
  std::vector<double> fields(kernels::padded(count) * field_count);
  const kernels::MixturesIn host{fields.data(), nullptr, 1, count, dimension()};
  if (size() == 1) {
    storage_->fields().download(fields);
  } else {
    for (int f = 0; f < field_count; ++f) {
      storage_->fields().download(std::span(fields).subspan(f * host.stride(), count),
                                  f * storage_->in().stride() + storage_->offsets()[index]);
    }
  }
  return unpack_mixture(host, 0, count);
}

std::vector<GaussianMixture> MixtureBatch::mixtures() const {
  const std::vector<double> fields = storage_->fields().download();
  kernels::MixturesIn host = storage_->in();
  host.fields = fields.data();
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
