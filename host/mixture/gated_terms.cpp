#include "host/mixture/gated_terms.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include "kernels/args/density.hpp"

namespace credent {

GatedTerms::GatedTerms(Context& context, const TermSet& terms, int given)
    : context_(&context),
      dimension_(terms.dimension()),
      given_(given),
      records_(context.device(), terms.records().size()),
      peaks_(context.device(), terms.size()) {
  // 2^(−a²y²) has mass one when its peak is a times this.
  const double unit_peak = std::sqrt(std::numbers::ln2 / std::numbers::pi);
  Eigen::MatrixXd records = terms.records();
  std::vector<double> peaks(terms.size());
  for (int k = 0; k < terms.size(); ++k) {
    for (int i = given; i < dimension_; ++i) {
      peaks[k] += std::log2(unit_peak * records(1 + dimension_ + kernels::triangle(i) + i, k));
    }
    records(0, k) -= peaks[k];
  }
  records_.upload(std::span(records.data(), records.size()));
  peaks_.upload(peaks);
}

template <class Launch>
Eigen::MatrixXd GatedTerms::run(const Eigen::MatrixXd& columns, int fields,
                                const Launch& launch) const {
  kernels::Device& device = context_->device();
  const Eigen::Index count = kernels::padded(columns.rows());
  Eigen::MatrixXd staging(count, columns.cols());
  staging.topRows(columns.rows()) = columns;
  staging.bottomRows(count - columns.rows()).rowwise() = columns.row(0);
  const kernels::Buffer<double> in(device, std::span(staging.data(), staging.size()));
  const kernels::Buffer<double> out(device, count * fields);
  launch(kernels::Rows<double>{in.data(), nullptr, count, dimension_}, out.data());
  staging.resize(count, fields);
  out.download(std::span(staging.data(), staging.size()));
  return staging.topRows(columns.rows());
}

void GatedTerms::log_density(const kernels::Rows<double>& rows, double* out) const {
  context_->device().run(
      kernels::ConditionalDensity<double>{rows, terms(), given_, peaks_.data(), out});
}

void GatedTerms::line(const kernels::Rows<double>& rows, double* out) const {
  context_->device().run(kernels::ConditionalLine<double>{rows, terms(), out});
}

Eigen::VectorXd GatedTerms::log_density(const Eigen::MatrixXd& points) const {
  return run(points, 1, [&](auto rows, double* out) { log_density(rows, out); });
}

Eigen::MatrixXd GatedTerms::line(const Eigen::MatrixXd& points) const {
  return run(points, kernels::line_fields, [&](auto rows, double* out) { line(rows, out); });
}

Eigen::VectorXd GatedTerms::pick(const Eigen::MatrixXd& points,
                                 const Eigen::VectorXd& levels) const {
  Eigen::MatrixXd columns(points.rows(), dimension_ + 1);
  columns << points, levels;
  return run(columns, 1, [&](auto rows, double* out) {
    context_->device().run(
        kernels::PickTerm<double>{rows, terms(), rows.values + rows.dimension * rows.count, out});
  });
}

void for_each_piece(Context& context, const std::vector<Eigen::Index>& rows, Eigen::Index on_cpu,
                    const std::function<void(const std::vector<Eigen::Index>&)>& work) {
  const Eigen::Index piece = context.device_kind() == "cpu" ? on_cpu : 1 << 18;
  context.for_each(kernels::padded(std::ssize(rows), piece) / piece, 1, [&](auto begin, auto end) {
    for (Eigen::Index first = begin * piece; first < end * piece; first += piece) {
      context.poll();
      work({rows.begin() + first, rows.begin() + std::min(first + piece, std::ssize(rows))});
    }
  });
}

}  // namespace credent
