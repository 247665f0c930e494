#include "host/learn/stream/foreign_blocks.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "host/mixture/foreign_gather.hpp"
#include "kernels/args/intake.hpp"

namespace credent {

using kernels::Buffer;

ForeignBlocks::ForeignBlocks(Context& context, ForeignRows rows, std::int64_t block_rows)
    : context_(context),
      rows_(rows),
      row_count_(row_count(rows)),
      dimension_(column_count(rows)),
      block_rows_(std::min(block_rows, row_count_)),
      cells_(context.device(), kernels::padded(block_rows_) * dimension_),
      irregular_(context.device(), std::array{0.0}) {}

std::int64_t ForeignBlocks::first_row(std::size_t block) const {
  return static_cast<std::int64_t>(block) * block_rows_;
}

std::int64_t ForeignBlocks::length(std::size_t block) const {
  return std::min(block_rows_, row_count_ - first_row(block));
}

kernels::Rows<double> ForeignBlocks::gathered(std::size_t block) {
  return gather_rows(context_.device(), rows_, first_row(block), length(block), cells_.data(),
                     irregular_.data());
}

std::optional<Census> ForeignBlocks::census() {
  constexpr int slices = 4096;
  kernels::Device& device = context_.device();
  const std::size_t ranges = std::size_t{slices} * dimension_;
  const Buffer<double> low(device, std::vector(ranges, HUGE_VAL));
  const Buffer<double> high(device, std::vector(ranges, -HUGE_VAL));
  for (std::size_t block = 0; block < size(); ++block) {
    context_.poll();
    device.run(
        kernels::Extremes<double>{gathered(block), length(block), slices, low.data(), high.data()});
    if (irregular_.download()[0] != 0) return std::nullopt;
  }

  Census census;
  census.dimension = dimension_;
  census.rows = census.usable_rows = row_count_;
  census.weight = census.squares = row_count_;
  const std::vector<double> lows = low.download();
  const std::vector<double> highs = high.download();
  for (std::size_t range = 0; range < ranges; ++range) {
    const std::size_t j = range / slices;
    census.low[j] = std::min(census.low[j], lows[range]);
    census.high[j] = std::max(census.high[j], highs[range]);
  }
  return census;
}

Eigen::MatrixXd ForeignBlocks::pick(std::span<const std::int64_t> positions) {
  kernels::Device& device = context_.device();
  Eigen::MatrixXd values(positions.size(), dimension_);
  while (!positions.empty()) {
    context_.poll();
    const std::size_t block = positions.front() / block_rows_;
    const std::int64_t count =
        std::ranges::lower_bound(positions, first_row(block + 1)) - positions.begin();
    const Buffer<std::int64_t> index(device, positions.first(count));
    const Buffer<double> out(device, count * dimension_);
    device.run(
        kernels::Pick<double>{gathered(block), index.data(), first_row(block), count, out.data()});
    values.middleRows(values.rows() - std::ssize(positions), count) =
        Eigen::MatrixXd::Map(out.download().data(), count, dimension_);
    positions = positions.subspan(count);
  }
  return values;
}

DeviceRows ForeignBlocks::whitened(std::size_t block, const Frame& frame) {
  kernels::Device& device = context_.device();
  const Eigen::MatrixXd inverse = frame.factor().triangularView<Eigen::Lower>().solve(
      Eigen::MatrixXd::Identity(dimension_, dimension_));
  const Buffer<double> centre(device, std::span(frame.centre().data(), dimension_));
  const Buffer<double> matrix(device, std::span(inverse.data(), inverse.size()));
  const std::int64_t count = length(block);
  const auto whiten = [&](double* out, float* narrow_out) {
    device.run(kernels::Whiten<double>{gathered(block), count, centre.data(), matrix.data(), out,
                                       narrow_out});
  };
  const DeviceRows::Shape shape{count, dimension_, frame.precision(), static_cast<double>(count)};
  const std::size_t cells = kernels::padded(count) * (dimension_ + 1);
  if (shape.precision == Precision::float32) {
    Buffer<float> out(device, cells);
    whiten(nullptr, out.data());
    return {context_, shape, std::move(out)};
  }
  Buffer<double> out(device, cells);
  whiten(out.data(), nullptr);
  return {context_, shape, std::move(out)};
}

}  // namespace credent
