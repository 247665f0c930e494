#include "host/learn/frame.hpp"

#include <fmt/format.h>

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <cmath>
#include <utility>

#include "credent/core/error.hpp"
#include "host/core/dense.hpp"
#include "host/learn/columns.hpp"
#include "host/learn/kmeans.hpp"
#include "host/mixture/support.hpp"

namespace credent {
namespace {

/// No component is narrower than this share of a column's local deviation.
constexpr double least_relative_deviation = 1e-5;
/// Variances grow by this share, so that a covariance stays definite through float64 rounding.
constexpr double rounding_margin = 1e-12;

void check_spread(const PointSet& data, const FitOptions& options) {
  if (data.size() == 1)
    throw InvalidArgument("a single row has no density; at least two must differ");
  const Eigen::ArrayXd range =
      data.points().colwise().maxCoeff() - data.points().colwise().minCoeff();
  if ((range == 0).all()) {
    throw InvalidArgument(
        fmt::format("all {} rows are the same, so they have no density", data.size()));
  }
  for (int j = 0; j < data.dimension(); ++j) {
    if (range[j] == 0) {
      throw InvalidArgument(fmt::format(
          "column \"{}\" is constant (always {}), so it has no density; select the other columns",
          column_name(options, j), data.points()(0, j)));
    }
    if (!(range[j] > 1e-140 && range[j] < 1e140)) {
      throw InvalidArgument(
          fmt::format("column \"{}\" spans {:.3g}, which is outside 1e-140 to 1e140; rescale it",
                      column_name(options, j), range[j]));
    }
  }
}

/// Cholesky factorisation of a small matrix in its lower triangle; false unless positive definite.
bool factorise(Eigen::Ref<Eigen::MatrixXd> a) {
  for (Eigen::Index j = 0; j < a.rows(); ++j) {
    // A long column takes four others at a time, in the same order of operations.
    const auto part = [&](Eigen::Index k) { return a.col(k).tail(a.rows() - j) * a(j, k); };
    auto column = a.col(j).tail(a.rows() - j);
    Eigen::Index done = 0;
    for (; done + 4 <= j && column.size() > 4; done += 4) {
      column = column - part(done) - part(done + 1) - part(done + 2) - part(done + 3);
    }
    double reciprocal = 0;
    for (Eigen::Index i = j; i < a.rows(); ++i) {
      double entry = a(i, j);
      for (Eigen::Index k = done; k < j; ++k) entry -= a(i, k) * a(j, k);
      if (i == j) {
        if (!(entry > 0)) return false;
        reciprocal = 1 / std::sqrt(entry);
      }
      a(i, j) = entry * reciprocal;
    }
  }
  return true;
}

}  // namespace

std::string column_name(const FitOptions& options, int column) {
  return options.column_names.empty() ? fmt::format("x{}", column) : options.column_names[column];
}

Frame::Frame(Context& context, const PointSet& data, const FitOptions& options,
             std::vector<std::string>& notes)
    : given_(options.given),
      diagonal_(options.covariance == CovarianceForm::diagonal),
      precision_(options.precision) {
  check_spread(data, options);
  const int d = data.dimension();
  if (!diagonal_ && data.size() <= d + 1 && d > 1) {
    diagonal_ = true;
    notes.push_back(fmt::format(
        "{} rows cannot show how {} columns are correlated, so the covariances are diagonal",
        data.size(), d));
  }
  centre_ = data.mean();
  Eigen::MatrixXd covariance = data.covariance();
  if (diagonal_) covariance = covariance.diagonal().asDiagonal().toDenseMatrix();

  std::vector<ColumnScale> scales(d);
  context.for_each(d, 1, [&](std::int64_t begin, std::int64_t end) {
    for (auto j = begin; j < end; ++j) scales[j] = measure_column(data.points().col(j));
  });
  resolution_.resize(d);
  Eigen::VectorXd least_deviation(d);
  std::vector<std::string> coarse;
  bool several_scales = false;
  for (int j = 0; j < d; ++j) {
    const double deviation = std::sqrt(covariance(j, j));
    resolution_[j] = scales[j].resolution;
    least_deviation[j] = std::max(resolution_[j] / std::sqrt(12.0),
                                  least_relative_deviation * scales[j].local_deviation);
    // A mean that a wild value has dragged far away would round off all the others.
    if (std::abs(centre_[j] - scales[j].middle) > 1e6 * scales[j].local_deviation) {
      centre_[j] = scales[j].middle;
    }
    // Sums about a distant start cancel.
    if (options.init) {
      const double reach = (options.init->means().col(j).array() - centre_[j]).abs().maxCoeff();
      several_scales = several_scales || reach > 30 * deviation;
    }
    several_scales = several_scales || scales[j].local_deviation < 1e-2 * deviation;
    if (scales[j].rounded && resolution_[j] > 0.02 * deviation) {
      coarse.push_back(fmt::format("\"{}\" to {:.3g}", column_name(options, j), resolution_[j]));
    }
  }
  if (!coarse.empty()) {
    notes.push_back(fmt::format("no component is narrower than the columns' rounding: {}",
                                fmt::join(coarse, ", ")));
  }
  if (precision_ == Precision::automatic) {
    precision_ = several_scales ? Precision::float64 : Precision::float32;
  }

  covariance.diagonal() += least_deviation.cwiseAbs2() + rounding_margin * covariance.diagonal();
  factor_ = covariance.llt().matrixL();
  inverse_factor_ = factor_.triangularView<Eigen::Lower>().solve(Eigen::MatrixXd::Identity(d, d));
  floor_factor_ = inverse_factor_ * least_deviation.asDiagonal();
  floor_ = floor_factor_ * floor_factor_.transpose();

  // The variance that rounding adds to column j's residual against the columns before it.
  const Eigen::VectorXd rounding_share = floor_.diagonal();
  for (int j = 0; j < d; ++j) {
    if (rounding_share[j] > 0.4 && factor_(j, j) * factor_(j, j) < 0.1 * covariance(j, j)) {
      notes.push_back(fmt::format(
          "column \"{}\" is a linear function of those before it, up to rounding; the density is "
          "then a thin sheet whose scores depend on that rounding, so consider leaving it out",
          column_name(options, j)));
    }
  }
}

void Frame::floor_and_factorise(Eigen::Ref<Eigen::MatrixXd> covariance) const {
  using Small =
      Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, 0, max_dimension, max_dimension>;
  // Sums of float32 terms leave the narrowest directions uncertain by this share of the widest.
  covariance.diagonal() *= 1 + (precision_ == Precision::float32 ? 2e-7 : rounding_margin);
  if (diagonal_) {
    covariance.diagonal() = covariance.diagonal().cwiseMax(floor_.diagonal()).cwiseSqrt();
    return;
  }
  Small excess = covariance - floor_;
  if (!factorise(excess)) {
    // Raises the eigenvalues relative to the floor, which is the most likely covariance above it.
    const auto floor_factor = floor_factor_.triangularView<Eigen::Lower>();
    const Eigen::MatrixXd half = floor_factor.solve(covariance);
    const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> relative(
        Eigen::MatrixXd(floor_factor.solve(half.transpose())));
    const Eigen::VectorXd lift = (1 - relative.eigenvalues().array()).max(0).sqrt();
    const Eigen::MatrixXd added = floor_factor_ * relative.eigenvectors() * lift.asDiagonal();
    covariance += added * added.transpose();
  }
  // Rounding can still leave a very thin covariance indefinite.
  excess = covariance;
  for (double margin = rounding_margin; !factorise(covariance); margin *= 10) {
    if (!excess.allFinite()) throw Error("a covariance overflowed; try the precision float64");
    covariance = excess + floor_;
    covariance.diagonal().array() += margin * excess.diagonal().cwiseAbs().maxCoeff();
  }
}

void Frame::decorrelate(Eigen::Ref<Eigen::MatrixXd> covariance, double share) const {
  const Eigen::VectorXd variances =
      dense::product(factor_, covariance).cwiseProduct(factor_).rowwise().sum();
  const Eigen::MatrixXd scaled = inverse_factor_ * variances.cwiseMax(0).asDiagonal();
  covariance *= 1 - share;
  dense::add_product(covariance, share, scaled, inverse_factor_.transpose());
}

Eigen::MatrixXd Frame::enter(const Eigen::MatrixXd& points) const {
  Eigen::MatrixXd result = points.rowwise() - centre_.transpose();
  for (int i = dimension() - 1; i >= 0; --i) {
    result.col(i) *= inverse_factor_(i, i);
    for (int j = diagonal_ ? i : 0; j < i; ++j)
      result.col(i) += inverse_factor_(i, j) * result.col(j);
  }
  return result;
}

GaussianMixture Frame::enter(const GaussianMixture& mixture) const {
  return mixture.transformed(Eigen::MatrixXd::Identity(dimension(), dimension()), -centre_)
      .transformed(inverse_factor_, Eigen::VectorXd::Zero(dimension()));
}

GaussianMixture Frame::leave(const GaussianMixture& mixture) const {
  const int d = dimension();
  const auto covariance_of = [&](int k) {
    // A model file holds covariances, not factors, so they too must be definite.
    const Eigen::MatrixXd moved = dense::product(factor_, mixture.covariance_factor(k));
    Eigen::MatrixXd covariance = Eigen::MatrixXd::Zero(d, d);
    dense::add_square(covariance, 1, moved);
    dense::mirror(covariance);
    covariance.diagonal() *= 1 + rounding_margin;
    return covariance;
  };
  Eigen::MatrixXd means = (mixture.means() * factor_.transpose()).rowwise() + centre_.transpose();
  if (shares_covariance(mixture)) {
    const GaussianMixture one(Eigen::VectorXd::Ones(1), means.topRows(1), {covariance_of(0)});
    return kernel_mixture(std::move(means), mixture.weights(), one.covariance_factors());
  }
  std::vector<Eigen::MatrixXd> covariances(mixture.size());
  for (int k = 0; k < mixture.size(); ++k) covariances[k] = covariance_of(k);
  return {mixture.weights(), std::move(means), covariances};
}

}  // namespace credent
