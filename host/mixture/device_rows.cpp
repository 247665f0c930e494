#include "host/mixture/device_rows.hpp"

#include <algorithm>
#include <numbers>
#include "kernels/args/density.hpp"

namespace credent {
namespace {

using kernels::Buffer;
template <class T>
using Array = Eigen::Matrix<T, Eigen::Dynamic, 1>;

/// Converts in pieces, so that a large table is never held twice on the host.
template <class T>
Buffer<T> upload(kernels::Device& device, const Eigen::Ref<const Eigen::MatrixXd>& points,
                 const Eigen::Ref<const Eigen::VectorXd>& weights) {
  constexpr Eigen::Index piece = 1 << 18;
  const Eigen::Index stride = kernels::padded(points.rows());
  const Eigen::Index columns = points.cols() + (weights.size() > 0 ? 1 : 0);
  Buffer<T> buffer(device, stride * columns);
  Array<T> staging(std::min(piece, stride));
  for (Eigen::Index j = 0; j < columns; ++j) {
    const bool is_weight = j == points.cols();
    const double* column = is_weight ? weights.data() : points.col(j).data();
    for (Eigen::Index first = 0; first < stride; first += piece) {
      const Eigen::Index count = std::min(piece, stride - first);
      const Eigen::Index filled = std::min(count, points.rows() - first);
      staging.head(filled) = Eigen::Map<const Eigen::VectorXd>(column + first, filled).cast<T>();
      staging.segment(filled, count - filled).setConstant(is_weight ? 0 : staging[filled - 1]);
      buffer.upload(std::span(staging.data(), count), j * stride + first);
    }
  }
  return buffer;
}

template <class T>
class DeviceTerms {
 public:
  DeviceTerms(kernels::Device& device, const TermSet& terms)
      : records_(device, terms.records().size()),
        view_{records_.data(), terms.size(), terms.diagonal()} {
    const Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>& converted = terms.records().cast<T>();
    records_.upload(std::span(converted.data(), converted.size()));
  }
  [[nodiscard]] kernels::Terms<T> view() const { return view_; }

 private:
  Buffer<T> records_;
  kernels::Terms<T> view_;
};

template <class T>
Eigen::VectorXd download(const Buffer<T>& buffer, Eigen::Index count) {
  Array<T> values(count);
  buffer.download(std::span(values.data(), count));
  if constexpr (std::is_same_v<T, double>) {
    return values;
  } else {
    return values.template cast<double>();
  }
}

}  // namespace

MomentSums::MomentSums(std::vector<double> sums, int terms, int batches, int dimension,
                       bool diagonal)
    : sums_(std::move(sums)),
      terms_per_batch_(terms / batches),
      dimension_(dimension),
      diagonal_(diagonal),
      field_count_(kernels::field_count(dimension, diagonal)) {}

void MomentSums::second(int k, Eigen::Ref<Eigen::MatrixXd> out) const {
  const double* entry = fields(k) + 1 + dimension_;
  for (int i = 0; i < dimension_; ++i) {
    for (int j = 0; j <= i; ++j) out(i, j) = out(j, i) = diagonal_ && j < i ? 0 : *entry++;
  }
}

DeviceRows::DeviceRows(Context& context, const Eigen::Ref<const Eigen::MatrixXd>& points,
                       const Eigen::Ref<const Eigen::VectorXd>& weights, Precision precision)
    : context_(&context),
      size_(points.rows()),
      dimension_(static_cast<int>(points.cols())),
      total_weight_(weights.sum()),
      storage_(precision == Precision::float32
                   ? Storage(upload<float>(context.device(), points, weights))
                   : Storage(upload<double>(context.device(), points, weights))) {}

DeviceRows::DeviceRows(Context& context, const Shape& shape, Storage storage)
    : context_(&context),
      size_(shape.size),
      dimension_(shape.dimension),
      total_weight_(shape.total_weight),
      storage_(std::move(storage)) {}

DeviceRows::DeviceRows(Context& context, const Shape& shape, std::string_view image)
    : DeviceRows(context, shape,
                 shape.precision == Precision::float32
                     ? Storage(Buffer<float>(context.device(), image.size() / sizeof(float)))
                     : Storage(Buffer<double>(context.device(), image.size() / sizeof(double)))) {
  std::visit([&](auto& own) { context.device().copy_in(own.data(), image.data(), image.size()); },
             storage_);
}

void DeviceRows::save(std::string& image) const {
  image.resize(shape().bytes());
  std::visit(
      [&](auto& own) { context_->device().copy_out(image.data(), own.data(), image.size()); },
      storage_);
}

Precision DeviceRows::precision() const {
  return std::holds_alternative<Buffer<float>>(storage_) ? Precision::float32 : Precision::float64;
}

template <class T>
kernels::Rows<T> DeviceRows::view(const Buffer<T>& storage, int columns) const {
  const std::int64_t count = kernels::padded(size_);
  const std::size_t values = dimension_ * count;
  const T* weights = storage.size() > values ? storage.data() + values : nullptr;
  return {storage.data(), weights, count, columns};
}

Eigen::VectorXd DeviceRows::log_density(const TermSet& terms) const {
  kernels::Device& device = context_->device();
  const auto run = [&]<class T>(const Buffer<T>& storage) {
    const DeviceTerms<T> records(device, terms);
    const Buffer<T> out(device, kernels::padded(size_));
    device.run(
        kernels::LogDensity<T>{view(storage, terms.dimension()), records.view(), out.data()});
    return download(out, size_);
  };
  return std::visit(run, storage_);
}

BestTerms DeviceRows::best_terms(const TermSet& terms) const {
  kernels::Device& device = context_->device();
  const auto run = [&]<class T>(const Buffer<T>& storage) {
    const DeviceTerms<T> records(device, terms);
    const Buffer<T> index(device, kernels::padded(size_));
    const Buffer<T> value(device, kernels::padded(size_));
    device.run(kernels::BestTerm<T>{view(storage, terms.dimension()), records.view(), index.data(),
                                    value.data()});
    const std::vector<T> indices = index.download();
    return BestTerms{{indices.begin(), indices.begin() + size_},
                     download(value, size_) * std::numbers::ln2};
  };
  return std::visit(run, storage_);
}

MomentSums DeviceRows::moments(const TermSet& terms, int batches, bool normalise) const {
  kernels::Device& device = context_->device();
  const std::size_t fields = kernels::field_count(terms.dimension(), terms.diagonal());
  const Buffer<double> out(device, terms.size() * fields + batches);
  const auto run = [&]<class T>(const Buffer<T>& storage) {
    const DeviceTerms<T> records(device, terms);
    device.run(kernels::Moments<T>{view(storage, terms.dimension()), records.view(), batches,
                                   normalise, out.data()});
    return out.download();
  };
  return {std::visit(run, storage_), terms.size(), batches, terms.dimension(), terms.diagonal()};
}

Eigen::VectorXd DeviceRows::gaps(const TermSet& terms) const {
  kernels::Device& device = context_->device();
  const Buffer<double> out(device, terms.size());
  const auto run = [&]<class T>(const Buffer<T>& storage) {
    const DeviceTerms<T> records(device, terms);
    device.run(kernels::RowGaps<T>{view(storage, terms.dimension()), records.view(), out.data()});
    return download(out, terms.size());
  };
  return std::visit(run, storage_);
}

Eigen::VectorXd DeviceRows::point_gaps(const DeviceRows& centres, double reach) const {
  kernels::Device& device = context_->device();
  const Buffer<double> out(device, centres.size());
  const auto run = [&]<class T>(const Buffer<T>& storage) {
    device.run(kernels::PointGaps<T>{
        view(storage, dimension_), centres.view(std::get<Buffer<T>>(centres.storage_), dimension_),
        static_cast<int>(centres.size()), T(reach), out.data()});
    return download(out, centres.size());
  };
  return std::visit(run, storage_);
}

}  // namespace credent
