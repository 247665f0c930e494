#pragma once

#include <Eigen/Core>
#include <functional>
#include <span>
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
  /// None of `terms` has weight zero.
  GatedTerms(Context& context, const TermSet& terms, int given);

  /// `kernels::ConditionalDensity`.
  [[nodiscard]] Eigen::VectorXd log_density(const Eigen::MatrixXd& points) const;
  /// The same from and to device memory.
  void log_density(const kernels::Rows<double>& rows, double* out) const;
  /// `kernels::PickTerm`. All dimensions are given.
  [[nodiscard]] Eigen::VectorXd pick(const Eigen::MatrixXd& points, const Eigen::VectorXd& levels,
                                     double* room) const;
  /// Runs `kernels::Slice` in device memory, and returns its arguments. All dimensions but one are
  /// given.
  kernels::Slice<double> slice(const kernels::Rows<double>& inputs, double* room,
                               double* out) const;

  [[nodiscard]] Context& context() const { return *context_; }

 private:
  [[nodiscard]] kernels::Terms<double> terms() const {
    return {records_.data(), static_cast<int>(peaks_.size()), diagonal_};
  }

  Context* context_;
  int dimension_;
  bool diagonal_;
  int given_;
  kernels::Buffer<double> records_;
  kernels::Buffer<double> peaks_;
};

/// The columns of at least one row, each padded as the kernels want it.
[[nodiscard]] kernels::Buffer<double> upload_columns(Context& context,
                                                     const Eigen::MatrixXd& columns);

using Piece = std::span<const Eigen::Index>;

/// Calls `work(piece, room)` on the threads of `context`, for consecutive pieces of `rows` that do
/// not depend on the threads. `room` is what the kernels need for so many `terms`, which may be 0.
void for_each_piece(Context& context, Piece rows, int terms,
                    const std::function<void(Piece, double*)>& work);

/// The rows of such a piece: they stay in the caches of a CPU, or are enough to fill a GPU.
[[nodiscard]] Eigen::Index piece_rows(const Context& context, int terms);

}  // namespace credent
