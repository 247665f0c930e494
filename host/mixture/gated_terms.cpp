#include "host/mixture/gated_terms.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include "kernels/args/density.hpp"

namespace credent {

GatedTerms::GatedTerms(Context& context, const TermSet& terms, int given)
    : context_(&context),
      dimension_(terms.dimension()),
      diagonal_(terms.diagonal()),
      given_(given),
      records_(context.device(), terms.records().size()),
      peaks_(context.device(), terms.size()) {
  // 2^(−a²y²) has mass one when its peak is a times this.
  const double unit_peak = std::sqrt(std::numbers::ln2 / std::numbers::pi);
  std::vector<double> peaks(terms.size());
  for (int k = 0; k < terms.size(); ++k) {
    for (int i = given; i < dimension_; ++i) {
      const int entry = 1 + dimension_ + (diagonal_ ? i : kernels::triangle(i) + i);
      peaks[k] += std::log2(unit_peak * terms.records()(entry, k));
    }
  }
  peaks_.upload(peaks);
  // In parts, which spares a copy of all the records.
  const Eigen::Index most =
      context.device_kind() == "cpu" ? 1 + 4096 / terms.records().rows() : terms.size();
  Eigen::MatrixXd part;
  for (Eigen::Index first = 0; first < terms.size(); first += most) {
    part = terms.records().middleCols(first, std::min(most, terms.size() - first));
    part.row(0) -= Eigen::RowVectorXd::Map(&peaks[first], part.cols());
    records_.upload(std::span(part.data(), part.size()), first * part.rows());
  }
}

void GatedTerms::log_density(const kernels::Rows<double>& rows, double* out) const {
  context_->device().run(
      kernels::ConditionalDensity<double>{rows, terms(), given_, peaks_.data(), out});
}

Eigen::VectorXd GatedTerms::log_density(const Eigen::MatrixXd& points) const {
  const kernels::Buffer<double> in = upload_columns(*context_, points);
  const kernels::Buffer<double> out(context_->device(), kernels::padded(points.rows()));
  log_density({in.data(), nullptr, kernels::padded(points.rows()), dimension_}, out.data());
  Eigen::VectorXd result(points.rows());
  out.download(std::span(result.data(), result.size()));
  return result;
}

Eigen::VectorXd GatedTerms::pick(const Eigen::MatrixXd& points, const Eigen::VectorXd& levels,
                                 double* room) const {
  const kernels::Buffer<double> in = upload_columns(*context_, points);
  const kernels::Buffer<double> wanted = upload_columns(*context_, levels);
  const kernels::Buffer<double> out(context_->device(), wanted.size());
  context_->device().run(
      kernels::PickTerm<double>{{in.data(), nullptr, kernels::padded(points.rows()), dimension_},
                                terms(),
                                wanted.data(),
                                room,
                                out.data()});
  Eigen::VectorXd result(points.rows());
  out.download(std::span(result.data(), result.size()));
  return result;
}

kernels::Slice<double> GatedTerms::slice(const kernels::Rows<double>& inputs, double* room,
                                         double* out) const {
  const kernels::Slice<double> args{inputs, terms(), room, out};
  context_->device().run(args);
  return args;
}

kernels::Buffer<double> upload_columns(Context& context, const Eigen::MatrixXd& columns) {
  if (columns.cols() == 0) return {context.device(), 1};
  const Eigen::Index count = kernels::padded(columns.rows());
  if (count == columns.rows()) return {context.device(), std::span(columns.data(), columns.size())};
  Eigen::MatrixXd staging(count, columns.cols());
  staging.topRows(columns.rows()) = columns;
  staging.bottomRows(count - columns.rows()).rowwise() = columns.row(columns.rows() - 1);
  return {context.device(), std::span(staging.data(), staging.size())};
}

Eigen::Index piece_rows(const Context& context, int terms) {
  const bool on_cpu = context.device_kind() == "cpu";
  const int pairs = on_cpu ? 1 << 14 : 1 << 24;
  return kernels::padded(std::min(1 + pairs / std::max(terms, 1), on_cpu ? 1 << 10 : 1 << 18));
}

void for_each_piece(Context& context, Piece rows, int terms,
                    const std::function<void(Piece, double*)>& work) {
  if (rows.empty()) return;
  const Eigen::Index piece =
      std::min(piece_rows(context, terms), kernels::padded(std::ssize(rows)));
  const Eigen::Index pieces = kernels::padded(std::ssize(rows), piece) / piece;
  const Eigen::Index grain = context.device_kind() == "cpu" ? 1 : pieces;
  context.for_each(pieces, grain, [&](std::int64_t begin, std::int64_t end) {
    const kernels::Buffer<double> room(context.device(), 1 + piece * terms * kernels::room_fields);
    for (Eigen::Index first = begin * piece; first < end * piece; first += piece) {
      context.poll();
      work(rows.subspan(first, std::min(piece, std::ssize(rows) - first)), room.data());
    }
  });
}

}  // namespace credent
