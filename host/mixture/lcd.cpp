#include "host/mixture/lcd.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <numbers>
#include <optional>
#include <utility>

#include "host/core/dense.hpp"
#include "host/mixture/gated_terms.hpp"
#include "host/mixture/layouts.hpp"
#include "host/mixture/mixture_values.hpp"
#include "host/mixture/support.hpp"
#include "kernels/args/density.hpp"

namespace credent {
namespace {

using kernels::Buffer;

Buffer<double> upload(Context& context, const Eigen::MatrixXd& values) {
  return {context.device(), std::span(values.data(), values.size())};
}

/// A mixture on the device, as `kernels::Gaussians`.
class DeviceGaussians {
 public:
  DeviceGaussians(Context& context, const GaussianMixture& mixture, bool diagonal)
      : fields_(upload(context, gaussian_fields(mixture, diagonal))),
        view_{fields_.data(), mixture.size(), mixture.dimension(), diagonal} {}
  [[nodiscard]] const kernels::Gaussians<double>& view() const { return view_; }

 private:
  Buffer<double> fields_;
  kernels::Gaussians<double> view_;
};

/// A rule on the device, as `kernels::Widths`; an empty one selects overlaps.
class DeviceWidths {
 public:
  DeviceWidths(Context& context, const Quadrature& widths)
      : count_(static_cast<int>(widths.nodes.size())), nodes_(context.device(), 2 * count_ + 1) {
    const Eigen::MatrixXd nodes = width_nodes(widths);
    if (count_ > 0) nodes_.upload(std::span(nodes.data(), nodes.size()));
  }
  [[nodiscard]] kernels::Widths<double> view() const { return {nodes_.data(), count_}; }

 private:
  int count_;
  Buffer<double> nodes_;
};

/// The overlap kernel leaves out (2π)^(−d/2).
double overlap_log_scale(int dimension, double log_unit) {
  return -0.5 * dimension * std::log(2 * std::numbers::pi) - log_unit;
}

/// A square matrix whose columns are padded on the device.
Eigen::MatrixXd download_square(Context& context, const Buffer<double>& values, int size) {
  Eigen::MatrixXd result(size, size);
  if (context.device_kind() == "cpu") {
    for (int j = 0; j < size; ++j)
      values.download(std::span(&result(0, j), size), j * kernels::padded(size));
    return result;
  }
  result =
      Eigen::MatrixXd::Map(values.download().data(), kernels::padded(size), size).topRows(size);
  return result;
}

/// Between Gaussians of the same round `variance`, gaps and overlaps depend only on the distance.
Eigen::MatrixXd round_pairs(Context& context, const Eigen::MatrixXd& means, double variance,
                            const Quadrature& widths, double log_scale) {
  constexpr double half_log2e = std::numbers::log2e / 2;
  const auto size = static_cast<int>(means.rows());
  const auto d = static_cast<int>(means.cols());
  Eigen::Matrix3Xd nodes(3, std::max<Eigen::Index>(1, widths.nodes.size()));
  nodes.col(0) << 0, half_log2e / (2 * variance),
      std::exp(log_scale - d * std::log(2 * variance) / 2);
  for (Eigen::Index n = 0; n < widths.nodes.size(); ++n) {
    const double square = widths.nodes[n] * widths.nodes[n];
    nodes.col(n) << -half_log2e * d * std::log1p(variance / square),
        half_log2e / (2 * (variance + square)), widths.weights[n];
  }
  const Buffer<double> points = upload_columns(context, means);
  const Buffer<double> rule = upload(context, nodes);
  const Buffer<double> out(context.device(), kernels::padded(size) * size);
  context.device().run(
      kernels::RoundPairs<double>{{points.data(), nullptr, kernels::padded(size), d},
                                  size,
                                  rule.data(),
                                  static_cast<int>(nodes.cols()),
                                  widths.nodes.size() > 0,
                                  out.data()});
  return download_square(context, out, size);
}

Eigen::MatrixXd pair_matrix(Context& context, const GaussianMixture& mixture,
                            const Quadrature& widths, double log_scale) {
  const auto first = mixture.covariance_factor(0);
  const double deviation = first(0, 0);
  if (first == deviation * Eigen::MatrixXd::Identity(first.rows(), first.cols()) &&
      shares_covariance(mixture)) {
    return round_pairs(context, mixture.means(), deviation * deviation, widths, log_scale);
  }
  const DeviceGaussians gaussians(context, mixture, mixture.axis_aligned());
  const DeviceWidths nodes(context, widths);
  const Buffer<double> out(context.device(), kernels::padded(mixture.size()) * mixture.size());
  context.device().run(kernels::PairMatrix<double>{gaussians.view(), gaussians.view(), 0,
                                                   mixture.size(), nodes.view(), log_scale,
                                                   out.data(), /*symmetric=*/true});
  Eigen::MatrixXd result = download_square(context, out, mixture.size());
  result.triangularView<Eigen::StrictlyLower>() = result.transpose();
  return result;
}

/// weights(f)ᵀ · matrix · weights(g), a block of rows at a time.
double pair_mean(Context& context, const GaussianMixture& f, const GaussianMixture& g,
                 const Quadrature& widths, double log_scale) {
  kernels::Device& device = context.device();
  const bool diagonal = f.axis_aligned() && g.axis_aligned();
  const bool on_cpu = context.device_kind() == "cpu";
  // The host adds up half of a symmetric matrix, if that needs no copy.
  const bool half = on_cpu && are_identical(f, g);
  const DeviceGaussians right(context, g, diagonal);
  std::optional<DeviceGaussians> other;
  const DeviceGaussians& left = half ? right : other.emplace(context, f, diagonal);
  const DeviceWidths nodes(context, widths);
  const std::int64_t stride = kernels::padded(g.size());
  // The size of a launch bounds both memory and the wait for a cancellation.
  const std::int64_t cost =
      (widths.nodes.size() + 1) * kernels::field_count(f.dimension(), diagonal);
  const std::int64_t pairs =
      (std::int64_t{1} << 30) / std::max<std::int64_t>(cost, on_cpu ? 4096 : 256);
  const auto block = static_cast<int>(std::clamp<std::int64_t>(pairs / stride, 1, f.size()));
  const Buffer<double> matrix(device, block * stride);
  const Buffer<double> row_sums(device, f.size());
  for (int first = 0; first < f.size(); first += block) {
    context.report("comparing components", static_cast<double>(first) / f.size());
    const int count = std::min(block, f.size() - first);
    device.run(kernels::PairMatrix<double>{left.view(), right.view(), first, count, nodes.view(),
                                           log_scale, matrix.data(), half});
    if (half) {
      const double* weights = right.view().fields;
      for (int i = first; i < first + count; ++i) {
        const double* row = matrix.data() + (i - first) * stride;
        row_sums.data()[i] =
            2 * Eigen::VectorXd::Map(row, i).dot(Eigen::VectorXd::Map(weights, i)) +
            row[i] * weights[i];
      }
      continue;
    }
    device.multiply({.a = matrix.data(),
                     .a_stride = stride,
                     .transpose_a = true,
                     .b = right.view().fields,
                     .b_stride = stride,
                     .c = row_sums.data() + first,
                     .c_stride = count,
                     .rows = count,
                     .columns = 1,
                     .inner = g.size()});
  }
  return f.weights().dot(Eigen::Map<const Eigen::VectorXd>(row_sums.download().data(), f.size()));
}

/// exp(−t) between each component and a point, at the width b: a Gaussian of covariance Σ + 2b² I.
TermSet closeness_terms(const GaussianMixture& mixture, double b, bool diagonal) {
  const int d = mixture.dimension();
  const double spread = 2 * b * b;
  TermSet terms(mixture.size(), d, diagonal);
  Eigen::MatrixXd relative(d, d);
  for (int k = 0; k < mixture.size(); ++k) {
    // The factor of I + Σ / 2b², with its logarithmic determinant accurate when Σ is tiny.
    const auto factor = mixture.covariance_factor(k);
    double log_determinant = 0;
    if (diagonal) {
      double excess = 0;  // determinant − 1
      for (int j = 0; j < d; ++j) {
        const double own = factor(j, j) * factor(j, j) / spread;
        relative(j, j) = std::sqrt(spread * (1 + own));
        excess += own + excess * own;
        if (excess > 1e100 || j == d - 1) log_determinant += std::log1p(std::exchange(excess, 0));
      }
    } else {
      relative.setZero();
      dense::add_square(relative, 1 / spread, factor);
      for (int j = 0; j < d; ++j) {
        auto column = relative.col(j).tail(d - j);
        for (int m = 0; m < j; ++m) column -= relative(j, m) * relative.col(m).tail(d - j);
        log_determinant += std::log1p(column[0]);
        column[0] += 1;
        column *= 1 / std::sqrt(column[0]);
      }
      relative *= std::sqrt(spread);
    }
    terms.set_peak(k, -0.5 * log_determinant, mixture.means().row(k).transpose(), relative);
  }
  return terms;
}

}  // namespace

Quadrature accurate_widths(double narrowest, double b_max) {
  // With b = s sinh u the integrand is smooth at every scale from `narrowest` to B.
  const double s = narrowest / 1.5;
  const double length = std::asinh(b_max / s);
  const Quadrature unit = gauss_legendre(12 + static_cast<int>(7 * length));
  const Eigen::ArrayXd u = length * unit.nodes;
  const Eigen::ArrayXd b = s * u.sinh();
  return {b, b * s * u.cosh() * length * unit.weights.array()};
}

Quadrature geometric_widths(double b_min, double b_max, int count) {
  const Eigen::ArrayXd b = Eigen::ArrayXd::LinSpaced(count, std::log(b_min), std::log(b_max)).exp();
  return {b, b.square() * std::log(b_max / b_min) / (count - 1)};
}

Eigen::MatrixXd gap_matrix(Context& context, const GaussianMixture& mixture,
                           const Quadrature& widths) {
  return pair_matrix(context, mixture, widths, 0);
}

Eigen::MatrixXd overlap_matrix(Context& context, const GaussianMixture& mixture) {
  return pair_matrix(context, mixture, {},
                     overlap_log_scale(mixture.dimension(), log_peak_overlap(mixture)));
}

Eigen::MatrixXd curvature_matrix(Context& context, const GaussianMixture& mixture) {
  // The integral is the squared Laplacian of the pair's overlap. By the heat equation, that is the
  // overlap's second derivative by a variance added to every component in every direction.
  const Eigen::MatrixXd identity =
      Eigen::MatrixXd::Identity(mixture.dimension(), mixture.dimension());
  double precision = 0;
  for (int k = 0; k < mixture.size(); ++k) {
    const auto factor = mixture.covariance_factor(k).triangularView<Eigen::Lower>();
    precision = std::max(precision, factor.solve(identity).squaredNorm());
  }
  const double step = 1e-3 / precision;
  const auto overlaps = [&](double added) {
    std::vector<Eigen::MatrixXd> covariances;
    covariances.reserve(mixture.size());
    for (int k = 0; k < mixture.size(); ++k) {
      covariances.emplace_back(mixture.covariance(k) + added * identity);
    }
    return pair_matrix(context, {mixture.weights(), mixture.means(), covariances}, {},
                       overlap_log_scale(mixture.dimension(), log_peak_overlap(mixture)));
  };
  return (overlaps(-step) - 2 * overlaps(0) + overlaps(step)) / (step * step);
}

double mean_gap(Context& context, const GaussianMixture& f, const GaussianMixture& g,
                const Quadrature& widths) {
  return pair_mean(context, f, g, widths, 0);
}

double log_peak_overlap(const GaussianMixture& mixture) {
  double least = std::numeric_limits<double>::infinity();
  for (int k = 0; k < mixture.size(); ++k) {
    least = std::min(least, mixture.covariance_factor(k).diagonal().array().log().sum());
  }
  return -0.5 * mixture.dimension() * std::log(4 * std::numbers::pi) - least;
}

double mean_overlap(Context& context, const GaussianMixture& f, const GaussianMixture& g,
                    double log_unit) {
  return pair_mean(context, f, g, {}, overlap_log_scale(f.dimension(), log_unit));
}

Eigen::VectorXd data_gaps(const DeviceRows& rows, const GaussianMixture& mixture,
                          const Quadrature& widths) {
  const bool diagonal = mixture.axis_aligned();
  Eigen::VectorXd result = Eigen::VectorXd::Zero(mixture.size());
  for (Eigen::Index n = 0; n < widths.nodes.size(); ++n) {
    rows.context().poll();
    result += widths.weights[n] * rows.gaps(closeness_terms(mixture, widths.nodes[n], diagonal));
  }
  return result / rows.total_weight();
}

GapGradient gap_gradient(const DeviceRows& rows, const GaussianMixture& mixture,
                         const Quadrature& widths, bool diagonal) {
  Context& context = rows.context();
  const int count = mixture.size();
  const int d = mixture.dimension();

  const DeviceGaussians gaussians(context, mixture, diagonal);
  const DeviceWidths nodes(context, widths);
  const Buffer<double> out(context.device(),
                           std::size_t{1} * count * kernels::field_count(d, diagonal));
  context.device().run(kernels::PairGradient<double>{gaussians.view(), nodes.view(), out.data()});
  const MomentSums own(out.download(), count, 1, d, diagonal);

  // First each component's gap to the rows minus its gap to the mixture, with their derivatives.
  const Eigen::VectorXd weights = mixture.weights();
  const Eigen::VectorXd to_rows = data_gaps(rows, mixture, widths);
  GapGradient result{0, Eigen::VectorXd(count), Eigen::MatrixXd(count, d), {}};
  Eigen::MatrixXd second(d, d);
  for (int k = 0; k < count; ++k) {
    result.value += weights[k] * (2 * to_rows[k] - own.mass(k));
    result.weights[k] = 2 * (to_rows[k] - own.mass(k));
    result.means.row(k) = -own.first(k);
    own.second(k, second);
    result.covariances.emplace_back(-second);
  }
  const Eigen::MatrixXd identity = Eigen::MatrixXd::Identity(d, d);
  for (Eigen::Index n = 0; n < widths.nodes.size(); ++n) {
    const double b = widths.nodes[n];
    const double weight = widths.weights[n] / rows.total_weight();
    const MomentSums sums = rows.term_moments(closeness_terms(mixture, b, diagonal));
    for (int k = 0; k < count; ++k) {
      const Eigen::MatrixXd precision =
          (mixture.covariance(k) + 2 * b * b * identity).llt().solve(identity);
      sums.second(k, second);
      result.means.row(k) -= weight * (precision * sums.first(k)).transpose();
      result.covariances[k] +=
          0.5 * weight * (sums.mass(k) * precision - precision * second * precision);
    }
  }
  for (int k = 0; k < count; ++k) {
    result.means.row(k) *= 2 * weights[k];
    result.covariances[k] *= 2 * weights[k];
  }
  return result;
}

}  // namespace credent
