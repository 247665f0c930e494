#pragma once

#include <Eigen/Core>
#include <vector>

#include "credent/kernels/context.hpp"
#include "host/mixture/term_set.hpp"
#include "kernels/args/density.hpp"
#include "kernels/device.hpp"

namespace credent {

/// Terms on the device that are conditional on their leading dimensions, and the kernels that take
/// them. Points have the terms' dimension, and there is at least one.
class GatedTerms {
 public:
  /// `terms` is not diagonal, and none has weight zero.
  GatedTerms(Context& context, const TermSet& terms, int given);

  /// `kernels::ConditionalDensity`.
  [[nodiscard]] Eigen::VectorXd log_density(const Eigen::MatrixXd& points) const;
  /// `kernels::ConditionalLine`, with a column per field. All dimensions but one are given.
  [[nodiscard]] Eigen::MatrixXd line(const Eigen::MatrixXd& points) const;
  /// `kernels::PickTerm`. All dimensions are given.
  [[nodiscard]] Eigen::VectorXd pick(const Eigen::MatrixXd& points,
                                     const Eigen::VectorXd& levels) const;

  /// The first two again, from and to device memory.
  void log_density(const kernels::Rows<double>& rows, double* out) const;
  void line(const kernels::Rows<double>& rows, double* out) const;

 private:
  [[nodiscard]] kernels::Terms<double> terms() const {
    return {records_.data(), static_cast<int>(peaks_.size()), false};
  }
  template <class Launch>
  [[nodiscard]] Eigen::MatrixXd run(const Eigen::MatrixXd& columns, int fields,
                                    const Launch& launch) const;

  Context* context_;
  int dimension_;
  int given_;
  kernels::Buffer<double> records_;
  kernels::Buffer<double> peaks_;
};

/// Calls `work(rows)` on the threads of `context`, for consecutive pieces of `rows` that hold
/// `on_cpu` of them, or enough to fill a GPU. The pieces do not depend on the threads.
void for_each_piece(Context& context, const std::vector<Eigen::Index>& rows, Eigen::Index on_cpu,
                    const std::function<void(const std::vector<Eigen::Index>&)>& work);

}  // namespace credent
