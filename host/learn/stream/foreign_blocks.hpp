#pragma once

#include <optional>
#include <span>

#include "host/learn/frame.hpp"
#include "host/learn/stream/census.hpp"
#include "host/mixture/device_rows.hpp"
#include "host/mixture/foreign_rows.hpp"

namespace credent {

/// Rows of weight 1 that lie on the device, cut into blocks of equal length but for the last.
class ForeignBlocks {
 public:
  /// `rows` are at least one, and outlive this.
  ForeignBlocks(Context& context, ForeignRows rows, std::int64_t block_rows);

  [[nodiscard]] std::size_t size() const { return (row_count_ + block_rows_ - 1) / block_rows_; }

  /// Nothing if a cell is missing, infinite or huge. It has no digest.
  [[nodiscard]] std::optional<Census> census();
  /// Brings the rows at these ascending positions to the host.
  [[nodiscard]] Eigen::MatrixXd pick(std::span<const std::int64_t> positions);
  /// One block, in the frame's coordinates and precision.
  [[nodiscard]] DeviceRows whitened(std::size_t block, const Frame& frame);

 private:
  [[nodiscard]] std::int64_t first_row(std::size_t block) const;
  [[nodiscard]] std::int64_t length(std::size_t block) const;
  /// Valid until the next call.
  [[nodiscard]] kernels::Rows<double> gathered(std::size_t block);

  Context& context_;
  ForeignRows rows_;
  std::int64_t row_count_;
  int dimension_;
  std::int64_t block_rows_;
  kernels::Buffer<double> cells_;
  kernels::Buffer<double> irregular_;
};

}  // namespace credent
