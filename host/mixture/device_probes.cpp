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
#include "credent/mixture/mixture_batch.hpp"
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

bool share_covariance(const Components& bells) {
  return bells.covariances.cols() == bells.dimension();
}

/// Without `covariances` the fields end after the means.
ProbeTable probe_table(const GaussianProbes& probes, int d, bool covariances = true) {
  const Components& bells = probes.bells;
  const bool shared = share_covariance(bells);
  ProbeTable table =
      empty_table(kernels::ProbeKind::bell, bells.size(),
                  covariances ? kernels::field_count(d, false) : 1 + d, d,
                  bells.dimension() == d && bells.log_weights.size() == bells.size() &&
                      bells.covariances.rows() == d &&
                      (shared || bells.covariances.cols() == d * bells.size()));
  table.fields.middleCols(1, d) = bells.means;
  const bool finite = std::isfinite((0 * bells.means).sum());
  const double log_peak = -0.5 * d * std::log(2 * std::numbers::pi);
  Eigen::LLT<MatrixXd> factor;
  double log_width = 0;
  for (Index l = 0; l < bells.size(); ++l) {
    require_of_probe((finite || bells.means.row(l).allFinite()) &&
                         bells.log_weights[l] < std::numeric_limits<double>::infinity(),
                     l, "a finite mean and weight");
    const auto covariance = bells.covariance(shared ? 0 : l);
    if (l == 0 || !shared) {
      require_of_probe(
          covariance.allFinite() && factor.compute(covariance).info() == Eigen::Success, l,
          "a positive definite covariance");
      log_width = factor.matrixLLT().diagonal().array().log().sum();
    }
    table.fields(l, 0) = log_width;
    table.log_heights[l] = bells.log_weights[l] - log_width + log_peak;
    for (int i = 0, field = 1 + d; i < d && covariances; ++i) {
      for (int j = 0; j <= i; ++j) table.fields(l, field++) = covariance(i, j);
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

/// Padded with the first row.
MatrixXd padded_rows(const Eigen::Ref<const MatrixXd>& rows) {
  MatrixXd all(kernels::padded(rows.rows()), rows.cols());
  all.topRows(rows.rows()) = rows;
  all.bottomRows(all.rows() - rows.rows()).rowwise() = rows.row(0);
  return all;
}

std::span<const double> numbers_of(const MatrixXd& matrix) {
  return {matrix.data(), static_cast<std::size_t>(matrix.size())};
}

MatrixXd download_matrix(const kernels::Buffer<double>& buffer, Index rows) {
  MatrixXd values(rows, static_cast<Index>(buffer.size()) / rows);
  buffer.download({values.data(), buffer.size()});
  return values;
}

}  // namespace

/// Gaussians that stand for components of the distributions, in groups of one distribution each.
struct DeviceProbes::Piece {
  static constexpr int largest_group = 64;

  /// The fields of one Gaussian after another.
  std::vector<double> records;
  std::vector<int> distributions;
  std::vector<Index> components;
  std::vector<int> starts;

  [[nodiscard]] int size() const { return static_cast<int>(components.size()); }
  [[nodiscard]] bool needs_new_group(int distribution) const {
    return starts.empty() || distribution != distributions.back() ||
           size() - starts.back() == largest_group;
  }
};

DeviceProbes::DeviceProbes(Context& context, int sets, const std::function<Probes(int)>& set,
                           int dimension)
    : context_(context), dimension_(dimension) {
  for (int s = 0; s < sets; ++s) {
    const Probes own = set(s);
    const auto* gaussian = std::get_if<GaussianProbes>(&own);
    // A GPU gains more from taking many distributions in one launch.
    const bool shared = gaussian != nullptr && sets == 1 && context.device_kind() == "cpu" &&
                        share_covariance(gaussian->bells);
    const ProbeTable table =
        shared
            ? probe_table(*gaussian, dimension, /*covariances=*/false)
            : std::visit([&](const auto& probes) { return probe_table(probes, dimension); }, own);
    const double log_unit = table.log_heights.maxCoeff();
    if (std::isinf(log_unit)) throw InvalidArgument("no probe has a weight");
    scales_.push_back({table.origin, (table.log_heights.array() - log_unit).exp(), log_unit});
    if (shared) {
      view_.count = static_cast<int>(table.fields.rows());
      bells_.emplace(context, gaussian->bells.means,
                     gaussian->bells.covariance(0).selfadjointView<Eigen::Lower>());
      return;
    }
    const MatrixXd fields = padded_rows(table.fields);
    if (!fields_) {
      set_numbers_ = fields.size();
      view_ = {fields_.emplace(context.device(), sets * set_numbers_).data(),
               static_cast<int>(table.fields.rows()), table.kind, sets > 1 ? set_numbers_ : 0};
    }
    fields_->upload(numbers_of(fields), s * set_numbers_);
  }
}

DeviceProbes::DeviceProbes(Context& context, const Probes& probes, int dimension)
    : DeviceProbes(
          context, 1, [&](int) { return probes; }, dimension) {}

std::int64_t DeviceProbes::batch_size(bool own_sets) const {
  const std::int64_t each = 4 * kernels::padded(view_.count) + (own_sets ? set_numbers_ : 0);
  return std::max<std::int64_t>(1, max_batch_bytes / 8 / each);
}

template <class Visit>
void DeviceProbes::for_each_piece(List list, const Visit& visit) const {
  const int d = dimension_;
  const int width = kernels::field_count(d, false);
  const int most = std::min((1 << 22) / width, (1 << 27) / view_.count);
  Piece piece;
  const auto flush = [&] {
    if (piece.size() == 0) return;
    piece.starts.push_back(piece.size());
    const MatrixXd rows = MatrixXd::Map(piece.records.data(), width, piece.size()).transpose();
    const kernels::Buffer<double> fields(context_.device(), numbers_of(padded_rows(rows)));
    const kernels::Buffer<int> sets(context_.device(), piece.distributions);
    kernels::ProbeFields<double> probes = view_;
    probes.sets = sets.data();
    visit(kernels::Gaussians<double>{fields.data(), piece.size(), d, false}, probes, piece);
    piece = {};
    context_.poll();
  };
  for (int m = 0; m < std::ssize(list); ++m) {
    if (list[m] == nullptr) continue;
    const Components& f = *list[m];
    const VectorXd& origin = scale_of(m).origin;
    for (Index k = 0; k < f.size(); ++k) {
      const double weight = std::exp(f.log_weights[k]);
      if (weight == 0) continue;
      const auto add = [&](double share, const auto& offset, const auto& covariance) {
        if (piece.needs_new_group(m)) {
          if (piece.size() >= most) flush();
          piece.starts.push_back(piece.size());
        }
        piece.records.push_back(weight * share);
        for (int i = 0; i < d; ++i) piece.records.push_back(f.means(k, i) - origin[i] + offset(i));
        for (int i = 0; i < d; ++i) {
          for (int j = 0; j <= i; ++j) piece.records.push_back(covariance(i, j));
        }
        piece.distributions.push_back(m);
        piece.components.push_back(k);
      };
      if (f.are_points()) {
        add(1, VectorXd::Zero(d), MatrixXd::Zero(d, d));
      } else if (view_.kind != kernels::ProbeKind::box) {
        add(1, VectorXd::Zero(d), f.covariance(k));
      } else {
        const AlignedNodes nodes = aligned_nodes(f.covariance(k));
        const MatrixXd covariance = nodes.variances.asDiagonal();
        for (Index n = 0; n < nodes.weights.size(); ++n) {
          add(nodes.weights[n], nodes.offsets.col(n), covariance);
        }
      }
    }
  }
  flush();
}

MatrixXd DeviceProbes::responses(List list) const {
  const Index stride = kernels::padded(view_.count);
  MatrixXd totals = MatrixXd::Zero(view_.count, std::ssize(list));
  for (Index m = 0; bells_ && m < totals.cols(); ++m) {
    if (list[m] != nullptr) totals.col(m) = bells_->responses(*list[m]);
  }
  for_each_piece(
      bells_ ? List() : list, [&](const kernels::Gaussians<double>& gaussians,
                                  const kernels::ProbeFields<double>& probes, const Piece& piece) {
        const int groups = static_cast<int>(piece.starts.size()) - 1;
        const kernels::Buffer<int> starts(context_.device(), piece.starts);
        const kernels::Buffer<double> out(context_.device(), groups * stride);
        context_.device().run(
            kernels::ProbeResponses<double>{gaussians, probes, starts.data(), groups, out.data()});
        const MatrixXd sums = download_matrix(out, stride);
        for (int g = 0; g < groups; ++g) {
          totals.col(piece.distributions[piece.starts[g]]) += sums.col(g).head(view_.count);
        }
      });
  for (Index m = 0; m < totals.cols(); ++m) totals.col(m).array() *= scale_of(m).heights.array();
  return totals;
}

void DeviceProbes::add_gradients(List list, const MatrixXd& shares,
                                 std::span<Components* const> gradients) const {
  const int d = dimension_;
  const Index width = kernels::field_count(d, false);
  MatrixXd scaled = MatrixXd::Zero(kernels::padded(view_.count), shares.cols());
  for (Index m = 0; m < shares.cols(); ++m) {
    scaled.col(m).head(view_.count) = shares.col(m).cwiseProduct(scale_of(m).heights);
    if (bells_ && list[m] != nullptr) {
      bells_->add_gradient(*list[m], scaled.col(m).head(view_.count), *gradients[m]);
    }
  }
  if (bells_) return;
  const kernels::Buffer<double> on_device(context_.device(), numbers_of(scaled));
  for_each_piece(list, [&](const kernels::Gaussians<double>& gaussians,
                           const kernels::ProbeFields<double>& probes, const Piece& piece) {
    const kernels::Buffer<double> out(context_.device(), piece.size() * width);
    context_.device().run(
        kernels::ProbeSlopes<double>{gaussians, probes, on_device.data(), out.data()});
    const MatrixXd sums = download_matrix(out, width);
    for (int n = 0; n < piece.size(); ++n) {
      Components& gradient = *gradients[piece.distributions[n]];
      const Index k = piece.components[n];
      const double weight = piece.records[n * width];
      gradient.log_weights[k] += weight * sums(0, n);
      for (int i = 0; i < d; ++i) {
        gradient.means(k, i) += weight * sums(1 + i, n);
        for (int j = 0; j < d && !gradient.are_points(); ++j) {
          gradient.covariance(k)(i, j) +=
              weight * sums(1 + d + kernels::triangle(std::max(i, j)) + std::min(i, j), n);
        }
      }
    }
  });
}

}  // namespace credent
