#include "host/mixture/foreign_rows.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <functional>
#include <numeric>
#include <vector>

#include "credent/core/error.hpp"
#include "host/mixture/checks.hpp"
#include "host/mixture/foreign_gather.hpp"
#include "host/mixture/gated_terms.hpp"
#include "host/mixture/marginal_terms.hpp"
#include "host/mixture/model_terms.hpp"

namespace credent {
namespace {

using kernels::Buffer;

/// Consecutive rows in the kernels' layout, and room for results.
struct GatheredPiece {
  std::int64_t first;
  std::int64_t count;
  kernels::Rows<double> rows;
  double* scratch;
};

/// Calls `work` on the context's threads, with `fields` arrays of scratch and then the room for so
/// many `terms`. Returns false if a cell is irregular.
bool for_each_gathered(Context& context, ForeignRows blocks, int fields, int terms,
                       const std::function<void(const GatheredPiece&)>& work) {
  kernels::Device& device = context.device();
  const std::int64_t rows = row_count(blocks);
  const int columns = column_count(blocks);
  if (rows == 0) return true;
  const std::int64_t piece = std::min(kernels::padded(rows), piece_rows(context, terms));
  const std::int64_t pieces = kernels::padded(rows, piece) / piece;
  std::atomic<bool> regular = true;
  std::atomic<std::int64_t> done = 0;
  context.for_each(pieces, device.kind() == "cpu" ? 1 : pieces, [&](auto begin, auto end) {
    const Buffer<double> memory(
        device, piece * (columns + fields + std::int64_t{terms} * kernels::room_fields));
    double irregular = 0;
    const Buffer<double> flag(device, std::span(&irregular, 1));
    for (std::int64_t first = begin * piece; first < end * piece; first += piece) {
      context.report("evaluating", static_cast<double>(done++) / static_cast<double>(pieces));
      const std::int64_t count = std::min(piece, rows - first);
      work({first, count, gather_rows(device, blocks, first, count, memory.data(), flag.data()),
            memory.data() + columns * kernels::padded(count)});
    }
    flag.download(std::span(&irregular, 1));
    if (irregular != 0) regular = false;
  });
  return regular;
}

void check_width(ForeignRows blocks, int expected) {
  check_columns(Eigen::MatrixXd(0, column_count(blocks)), expected);
}

}  // namespace

std::int64_t row_count(ForeignRows blocks) {
  for (const kernels::Strided& block : blocks) {
    if (block.rows == blocks[0].rows) continue;
    throw InvalidArgument(
        fmt::format("one array has {} rows, and another {}", blocks[0].rows, block.rows));
  }
  return blocks.empty() ? 0 : blocks[0].rows;
}

int column_count(ForeignRows blocks) {
  int count = 0;
  for (const kernels::Strided& block : blocks) count += block.columns;
  return count;
}

kernels::Strided middle_rows(kernels::Strided block, std::int64_t first, std::int64_t count) {
  const bool wide =
      block.number == kernels::Number::float64 || block.number == kernels::Number::int64;
  block.data = static_cast<const char*>(block.data) + first * block.row_stride * (wide ? 8 : 4);
  block.rows = count;
  return block;
}

kernels::Rows<double> gather_rows(kernels::Device& device, ForeignRows blocks, std::int64_t first,
                                  std::int64_t count, double* out, double* irregular) {
  double* next = out;
  for (const kernels::Strided& block : blocks) {
    if (block.columns == 0) continue;
    device.run(kernels::Gather<double>{middle_rows(block, first, count), next, irregular});
    next += block.columns * kernels::padded(count);
  }
  return {out, nullptr, kernels::padded(count), column_count(blocks)};
}

Eigen::MatrixXd download(Context& context, ForeignRows blocks) {
  Eigen::MatrixXd values(row_count(blocks), column_count(blocks));
  for_each_gathered(context, blocks, 0, 0, [&](const GatheredPiece& piece) {
    for (int j = 0; j < values.cols(); ++j) {
      context.device().copy_out(&values(piece.first, j), piece.rows.values + j * piece.rows.count,
                                piece.count * sizeof(double));
    }
  });
  return values;
}

bool write_log_density(Context& context, const ConditionalMixture& model, ForeignRows rows,
                       double* out) {
  check_width(rows, model.joint().dimension());
  kernels::Device& device = context.device();
  const auto write = [&](const auto& launch) {
    return for_each_gathered(context, rows, 1, 0, [&](const GatheredPiece& piece) {
      launch(piece);
      device.copy_within(out + piece.first, piece.scratch, piece.count * sizeof(double));
    });
  };
  const MappedTerms& mapped = model.terms().mapped(Precision::float64);
  if (mapped.maps() && device.kind() == "cpu") return false;
  const TermSet& terms = mapped.maps() ? model.terms().full() : mapped.terms();
  if (model.inputs() > 0) {
    const GatedTerms gated(context, terms, model.inputs());
    return write([&](const GatheredPiece& piece) { gated.log_density(piece.rows, piece.scratch); });
  }
  const Buffer<double> records(device, std::span(terms.records().data(), terms.records().size()));
  return write([&](const GatheredPiece& piece) {
    device.run(kernels::LogDensity<double>{
        piece.rows, {records.data(), terms.size(), terms.diagonal()}, piece.scratch});
  });
}

bool write_means(Context& context, const ConditionalMixture& model, ForeignRows inputs,
                 double* out) {
  check_width(inputs, model.inputs());
  kernels::Device& device = context.device();
  const std::int64_t rows = row_count(inputs);
  const TermSet& full = model.terms().full();
  std::vector<int> kept(model.inputs() + 1);
  std::iota(kept.begin(), kept.end(), 0);
  for (int output = 0; output < model.outputs(); ++output, ++kept.back()) {
    const GatedTerms terms(context, MarginalTerms(full, kept).terms(), model.inputs());
    const auto write = [&](const GatheredPiece& piece) {
      terms.slice(piece.rows, piece.scratch + kernels::slice_fields * piece.rows.count,
                  piece.scratch);
      device.copy_within(out + output * rows + piece.first,
                         piece.scratch + kernels::slice_mean * piece.rows.count,
                         piece.count * sizeof(double));
    };
    if (!for_each_gathered(context, inputs, kernels::slice_fields, full.size(), write))
      return false;
  }
  return true;
}

}  // namespace credent
