#pragma once

#include <Eigen/Core>
#include <variant>
#include <vector>

#include "credent/kernels/context.hpp"
#include "host/mixture/term_set.hpp"
#include "kernels/args/density.hpp"
#include "kernels/device.hpp"

namespace credent {

/// What `kernels::Moments` returns.
class MomentSums {
 public:
  MomentSums(std::vector<double> sums, int terms, int batches, int dimension, bool diagonal);

  /// Σ weight · ln density over the rows of one batch.
  [[nodiscard]] double log_likelihood(int batch = 0) const {
    return sums_[(batch + 1) * batch_stride() - 1];
  }
  /// Σ r, over the rows' shares r in term k.
  [[nodiscard]] double mass(int k) const { return *fields(k); }
  /// Σ r (x − μ).
  [[nodiscard]] Eigen::Map<const Eigen::VectorXd> first(int k) const {
    return {fields(k) + 1, dimension_};
  }
  /// Writes Σ r (x − μ)(x − μ)ᵀ, which for diagonal terms is zero off the diagonal.
  void second(int k, Eigen::Ref<Eigen::MatrixXd> out) const;

  /// Laid out as `kernels::Moments::out`. The sums of different rows add up entry by entry.
  [[nodiscard]] std::vector<double>& entries() { return sums_; }

 private:
  [[nodiscard]] std::size_t batch_stride() const { return field_count_ * terms_per_batch_ + 1; }
  [[nodiscard]] const double* fields(int k) const {
    return sums_.data() + k * field_count_ + k / terms_per_batch_;
  }

  std::vector<double> sums_;
  int terms_per_batch_;
  int dimension_;
  bool diagonal_;
  std::size_t field_count_;
};

struct BestTerms {
  std::vector<int> index;
  /// The natural logarithm of that term.
  Eigen::VectorXd log_value;
};

/// Weighted rows that stay on the device, and the kernels that run over them. Callers see float64
/// whatever the rows' precision. For float32, centre and scale the rows first. Terms of fewer
/// dimensions see the leading columns.
class DeviceRows {
 public:
  /// What it takes, beside their image, to put weighted rows back on a device.
  struct Shape {
    Eigen::Index size;
    int dimension;
    Precision precision;
    double total_weight;

    [[nodiscard]] std::int64_t bytes() const {
      return kernels::padded(size) * (dimension + 1) * (precision == Precision::float32 ? 4 : 8);
    }
  };

  using Storage = std::variant<kernels::Buffer<float>, kernels::Buffer<double>>;

  /// Takes over the padded columns and weights, which are on the device already.
  DeviceRows(Context& context, const Shape& shape, Storage storage);
  /// From what `save` wrote.
  DeviceRows(Context& context, const Shape& shape, std::string_view image);
  /// `weights` may be empty if nothing is summed over the rows. `automatic` is float64.
  DeviceRows(Context& context, const Eigen::Ref<const Eigen::MatrixXd>& points,
             const Eigen::Ref<const Eigen::VectorXd>& weights, Precision precision);

  [[nodiscard]] Context& context() const { return *context_; }
  [[nodiscard]] Eigen::Index size() const { return size_; }
  [[nodiscard]] int dimension() const { return dimension_; }
  [[nodiscard]] Precision precision() const;
  [[nodiscard]] double total_weight() const { return total_weight_; }
  [[nodiscard]] Shape shape() const { return {size_, dimension_, precision(), total_weight_}; }
  /// Replaces `image` by the bytes that the device holds. The rows must have weights.
  void save(std::string& image) const;

  /// The logarithm of the sum of the terms, at each row.
  [[nodiscard]] Eigen::VectorXd log_density(const TermSet& terms) const;
  [[nodiscard]] BestTerms best_terms(const TermSet& terms) const;
  /// The E step of EM. Several `batches` are as many independent problems, each with an equal share
  /// of the terms and of the rows, which must then be a multiple of `kernels::row_padding`.
  [[nodiscard]] MomentSums responsibilities(const TermSet& terms, int batches = 1) const {
    return moments(terms, batches, true);
  }
  /// The moments of the rows under each term on its own. No term may exceed 1.
  [[nodiscard]] MomentSums term_moments(const TermSet& terms) const {
    return moments(terms, 1, false);
  }
  /// Σ weight · (1 − term) for each term. No term may exceed 1.
  [[nodiscard]] Eigen::VectorXd gaps(const TermSet& terms) const;
  /// `kernels::PointGaps` of each of `centres`, which have the same precision.
  [[nodiscard]] Eigen::VectorXd point_gaps(const DeviceRows& centres, double reach) const;

 private:
  [[nodiscard]] MomentSums moments(const TermSet& terms, int batches, bool normalise) const;
  template <class T>
  [[nodiscard]] kernels::Rows<T> view(const kernels::Buffer<T>& storage, int columns) const;

  Context* context_;
  Eigen::Index size_;
  int dimension_;
  double total_weight_;
  /// The padded columns, then the weights.
  Storage storage_;
};

}  // namespace credent
