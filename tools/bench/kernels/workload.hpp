#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <span>
#include <vector>

#include "credent/mixture/gaussian_mixture.hpp"
#include "host/mixture/layouts.hpp"
#include "host/mixture/lcd.hpp"
#include "host/mixture/term_set.hpp"
#include "kernels/args/density.hpp"
#include "kernels/device.hpp"

namespace credent::bench {

struct Problem {
  GaussianMixture mixture;
  /// A multiple of `kernels::row_padding`.
  std::int64_t rows;
  /// Empty to draw the rows from the mixture, on the device.
  Eigen::MatrixXd table;
};

/// A problem in device memory, in each form that a kernel takes.
template <class T>
class Workload {
 public:
  Workload(kernels::Device& device, const Problem& problem)
      : device_(device),
        mixture_(problem.mixture),
        count_(problem.rows),
        sums_(device, components() * kernels::field_count(dimension(), false) + 1) {
    T* values = allocate(count_ * dimension());
    if (problem.table.size() == 0) {
      device.run(sample(values));
    } else {
      copy_in(values, problem.table.topRows(count_));
    }
    rows_ = {values, upload(Eigen::VectorXd::Constant(count_, 1.0 / count_)), count_, dimension()};
  }

  [[nodiscard]] kernels::Device& device() const { return device_; }
  [[nodiscard]] const GaussianMixture& mixture() const { return mixture_; }
  [[nodiscard]] int components() const { return mixture_.size(); }
  [[nodiscard]] int dimension() const { return mixture_.dimension(); }
  [[nodiscard]] const kernels::Rows<T>& rows() const { return rows_; }

  /// Room for the output of any kernel that sums.
  [[nodiscard]] double* sums() const { return sums_.data(); }

  /// Device memory that lasts as long as this workload.
  [[nodiscard]] T* allocate(std::int64_t count) {
    return buffers_.emplace_back(device_, count).data();
  }

  [[nodiscard]] const T* upload(const Eigen::MatrixXd& values) {
    T* target = allocate(values.size());
    copy_in(target, values);
    return target;
  }

  [[nodiscard]] kernels::Terms<T> terms() { return upload(TermSet(mixture_)); }

  /// The same shapes, each with a peak of one.
  [[nodiscard]] kernels::Terms<T> unit_terms() {
    TermSet terms(components(), dimension(), mixture_.axis_aligned());
    for (int k = 0; k < components(); ++k) {
      terms.set_peak(k, 0, mixture_.means().row(k), mixture_.covariance_factor(k));
    }
    return upload(terms);
  }

  [[nodiscard]] kernels::Gaussians<T> gaussians() {
    return {upload(gaussian_fields(mixture_, false)), components(), dimension(), false};
  }

  /// They follow the weights in the Gaussians' fields, which makes them weighted rows.
  [[nodiscard]] kernels::Rows<T> means() {
    const kernels::Gaussians<T> all = gaussians();
    const std::int64_t stride = kernels::padded(all.count);
    return {all.fields + stride, all.fields, stride, all.dimension};
  }

  /// Six widths, as `fit --method lcd` has.
  [[nodiscard]] kernels::Widths<T> widths() {
    const Eigen::MatrixXd nodes = width_nodes(geometric_widths(0.05, 1.6, 6));
    return {upload(nodes), static_cast<int>(nodes.cols())};
  }

  /// Draws as many rows as the problem has.
  [[nodiscard]] kernels::Sample<T> sample(T* out) {
    const Eigen::MatrixXd records = sample_records(mixture_);
    return {upload(records), static_cast<int>(records.cols()), dimension(), 0, 0, count_, out};
  }

 private:
  void copy_in(T* target, const Eigen::MatrixXd& values) {
    const std::vector<T> converted(values.data(), values.data() + values.size());
    device_.copy_in(target, converted.data(), std::span(converted).size_bytes());
  }

  [[nodiscard]] kernels::Terms<T> upload(const TermSet& terms) {
    return {upload(terms.records()), terms.size(), terms.diagonal()};
  }

  kernels::Device& device_;
  const GaussianMixture& mixture_;
  std::int64_t count_;
  kernels::Buffer<double> sums_;
  std::vector<kernels::Buffer<T>> buffers_;
  kernels::Rows<T> rows_{};
};

}  // namespace credent::bench
