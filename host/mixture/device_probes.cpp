#include "host/mixture/device_probes.hpp"

#include <fmt/core.h>

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <span>
#include <string_view>
#include <vector>

#include "credent/core/error.hpp"
#include "host/mixture/aligned_nodes.hpp"

namespace credent {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

/// One row of `fields` per probe.
struct ProbeTable {
  kernels::ProbeKind kind;
  MatrixXd fields;
  VectorXd log_heights;
  VectorXd origin;
};

void require_of_probe(bool fact, Index probe, std::string_view need) {
  if (!fact) throw InvalidArgument(fmt::format("probe {} needs {}", probe, need));
}

ProbeTable empty_table(kernels::ProbeKind kind, Index count, Index fields, int d, bool fits) {
  if (!fits) {
    throw InvalidArgument(
        fmt::format("the probes' arrays must agree in length, and have {} dimensions", d));
  }
  if (count < 1 || count > max_probes) {
    throw InvalidArgument(
        fmt::format("there are {} probes, but must be 1 to {}", count, max_probes));
  }
  return {kind, MatrixXd::Zero(count, fields), VectorXd::Zero(count), VectorXd::Zero(d)};
}

ProbeTable probe_table(const GaussianProbes& probes, int d) {
  const Components& bells = probes.bells;
  ProbeTable table = empty_table(
      kernels::ProbeKind::bell, bells.size(), kernels::field_count(d, false), d,
      bells.dimension() == d && bells.log_weights.size() == bells.size() &&
          bells.covariances.rows() == d && bells.covariances.cols() == d * bells.size());
  table.fields.middleCols(1, d) = bells.means;
  Eigen::LLT<MatrixXd> factor;
  for (Index l = 0; l < bells.size(); ++l) {
    require_of_probe(bells.means.row(l).allFinite() &&
                         bells.log_weights[l] < std::numeric_limits<double>::infinity(),
                     l, "a finite mean and weight");
    require_of_probe(bells.covariance(l).allFinite() &&
                         factor.compute(bells.covariance(l)).info() == Eigen::Success,
                     l, "a positive definite covariance");
    table.fields(l, 0) = factor.matrixLLT().diagonal().array().log().sum();
    table.log_heights[l] =
        bells.log_weights[l] - table.fields(l, 0) - 0.5 * d * std::log(2 * std::numbers::pi);
    for (int i = 0, field = 1 + d; i < d; ++i) {
      for (int j = 0; j <= i; ++j) table.fields(l, field++) = bells.covariance(l)(i, j);
    }
  }
  return table;
}

ProbeTable probe_table(const BoxProbes& probes, int d) {
  const Index count = probes.lower.rows();
  ProbeTable table = empty_table(
      kernels::ProbeKind::box, count, Index{2} * d, d,
      probes.lower.cols() == d && probes.upper.cols() == d && probes.upper.rows() == count);
  table.fields << probes.lower, probes.upper;
  for (Index l = 0; l < count; ++l) {
    require_of_probe((probes.lower.row(l).array() <= probes.upper.row(l).array()).all(), l,
                     "lower bounds that are at most its upper ones");
  }
  return table;
}

ProbeTable probe_table(const PolynomialProbes& probes, int d) {
  constexpr int factors = kernels::probe_factors;
  const Index stride = 1 + d;
  ProbeTable table = empty_table(
      kernels::ProbeKind::polynomial, probes.powers.rows(), factors * stride, d,
      probes.powers.cols() == d && probes.centre.size() == d && probes.scale.size() == d);
  if (!probes.centre.allFinite() || !probes.scale.allFinite() || probes.scale.minCoeff() <= 0) {
    throw InvalidArgument("polynomial probes need a finite centre and a positive scale");
  }
  table.origin = probes.centre;
  for (Index l = 0; l < probes.powers.rows(); ++l) {
    const auto powers = probes.powers.row(l);
    require_of_probe(
        powers.minCoeff() >= 0 && powers.maxCoeff() <= factors && powers.sum() <= factors, l,
        "powers that are not negative, and sum to six at most");
    int s = 0;
    for (int i = 0; i < d; ++i) {
      for (int n = 0; n < powers[i]; ++n)
        table.fields(l, s++ * stride + 1 + i) = 1 / probes.scale[i];
    }
    for (; s < factors; ++s) table.fields(l, s * stride) = 1;
  }
  return table;
}

/// One array per column, padded with the first row.
kernels::Buffer<double> upload_padded(kernels::Device& device,
                                      const Eigen::Ref<const MatrixXd>& rows) {
  MatrixXd all(kernels::padded(rows.rows()), rows.cols());
  all.topRows(rows.rows()) = rows;
  all.bottomRows(all.rows() - rows.rows()).rowwise() = rows.row(0);
  return {device, std::span<const double>(all.data(), all.size())};
}

MatrixXd download_matrix(const kernels::Buffer<double>& buffer, Index rows) {
  MatrixXd values(rows, static_cast<Index>(buffer.size()) / rows);
  buffer.download({values.data(), buffer.size()});
  return values;
}

}  // namespace

DeviceProbes::DeviceProbes(Context& context, const Probes& probes, int dimension)
    : context_(context), fields_(context.device(), 1) {
  const ProbeTable table =
      std::visit([&](const auto& set) { return probe_table(set, dimension); }, probes);
  origin_ = table.origin;
  log_unit_ = table.log_heights.maxCoeff();
  if (std::isinf(log_unit_)) throw InvalidArgument("no probe has a weight");
  heights_ = (table.log_heights.array() - log_unit_).exp();
  fields_ = upload_padded(context.device(), table.fields);
  view_ = {fields_.data(), static_cast<int>(heights_.size()), table.kind};
}

template <class Visit>
void DeviceProbes::for_each_piece(const Components& f, const Visit& visit) const {
  const int d = f.dimension();
  const int width = kernels::field_count(d, false);
  const Index most = std::max<Index>(64, std::min((1 << 22) / width, (1 << 27) / view_.count));
  std::vector<double> records;
  std::vector<Index> owners;
  const auto flush = [&] {
    if (owners.empty()) return;
    const auto count = static_cast<int>(owners.size());
    const MatrixXd rows = MatrixXd::Map(records.data(), width, count).transpose();
    const kernels::Buffer<double> fields = upload_padded(context_.device(), rows);
    visit(kernels::Gaussians<double>{fields.data(), count, d, false}, owners, rows.col(0));
    records.clear();
    owners.clear();
    context_.poll();
  };
  for (Index k = 0; k < f.size(); ++k) {
    const double weight = std::exp(f.log_weights[k]);
    if (weight == 0) continue;
    const auto add = [&](double share, const auto& offset, const auto& covariance) {
      records.push_back(weight * share);
      for (int i = 0; i < d; ++i) records.push_back(f.means(k, i) - origin_[i] + offset(i));
      for (int i = 0; i < d; ++i) {
        for (int j = 0; j <= i; ++j) records.push_back(covariance(i, j));
      }
      owners.push_back(k);
      if (std::ssize(owners) == most) flush();
    };
    if (f.are_points()) {
      add(1, VectorXd::Zero(d), MatrixXd::Zero(d, d));
    } else if (view_.kind != kernels::ProbeKind::box) {
      add(1, VectorXd::Zero(d), f.covariance(k));
    } else {
      const AlignedNodes nodes = aligned_nodes(f.covariance(k));
      const MatrixXd covariance = nodes.variances.asDiagonal();
      for (Index n = 0; n < nodes.weights.size(); ++n)
        add(nodes.weights[n], nodes.offsets.col(n), covariance);
    }
  }
  flush();
}

VectorXd DeviceProbes::responses(const Components& f) const {
  const Index stride = kernels::padded(view_.count);
  VectorXd total = VectorXd::Zero(view_.count);
  for_each_piece(f, [&](const kernels::Gaussians<double>& piece, const auto&, const auto&) {
    // Enough groups to fill a GPU.
    const auto group = static_cast<int>(std::max<Index>(16, piece.count * stride >> 18));
    const kernels::Buffer<double> out(context_.device(),
                                      (piece.count + group - 1) / group * stride);
    context_.device().run(kernels::ProbeResponses<double>{piece, view_, group, out.data()});
    total += download_matrix(out, stride).topRows(view_.count).rowwise().sum();
  });
  return total.cwiseProduct(heights_);
}

void DeviceProbes::add_gradient(const Components& f, const VectorXd& shares,
                                Components& gradient) const {
  const int d = f.dimension();
  const Index width = kernels::field_count(d, false);
  VectorXd scaled = VectorXd::Zero(kernels::padded(view_.count));
  scaled.head(view_.count) = shares.cwiseProduct(heights_);
  const kernels::Buffer<double> on_device = upload_padded(context_.device(), scaled);
  for_each_piece(f, [&](const kernels::Gaussians<double>& piece, const std::vector<Index>& owners,
                        const auto& weights) {
    const kernels::Buffer<double> out(context_.device(), piece.count * width);
    context_.device().run(kernels::ProbeSlopes<double>{piece, view_, on_device.data(), out.data()});
    const MatrixXd sums = download_matrix(out, width) * weights.asDiagonal();
    for (int n = 0; n < piece.count; ++n) {
      const Index k = owners[n];
      gradient.log_weights[k] += sums(0, n);
      for (int i = 0; i < d; ++i) {
        gradient.means(k, i) += sums(1 + i, n);
        for (int j = 0; j < d && !f.are_points(); ++j) {
          gradient.covariance(k)(i, j) +=
              sums(1 + d + kernels::triangle(std::max(i, j)) + std::min(i, j), n);
        }
      }
    }
  });
}

}  // namespace credent
