#include "credent/mixture/gaussian_mixture.hpp"

#include <fmt/core.h>

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

#include "credent/core/error.hpp"
#include "host/io/memory.hpp"
#include "host/mixture/checks.hpp"
#include "host/mixture/mixture_values.hpp"
#include "host/mixture/small_matrix.hpp"

namespace credent {
namespace {

[[noreturn]] void reject(int component, std::string_view cause) {
  throw InvalidArgument(fmt::format("component {}: the covariance {}", component, cause));
}

void check_counts(Eigen::Index weights, const Eigen::MatrixXd& means, Eigen::Index covariances) {
  if (weights == 0) throw InvalidArgument("a mixture needs at least one component");
  if (means.rows() != weights || covariances != weights) {
    throw InvalidArgument(
        fmt::format("{} weights, {} means and {} covariances; give one of each per component",
                    weights, means.rows(), covariances));
  }
}

Eigen::VectorXd logarithms(const Eigen::VectorXd& weights, std::string_view item) {
  check_weights(weights, item);
  return weights.unaryExpr([](double weight) { return std::log(weight); });
}

/// Checks each factor, and clears it above the diagonal.
template <class Size>
void tidy_factors(Size d, int count, double* factor) {
  for (int k = 0; k < count; ++k, factor += d * d) {
    double sum = 0;
    double least = 1;
    for (int j = 0; j < d; ++j) {
      for (int i = 0; i < j; ++i) factor[j * d + i] = 0;
      double column = factor[j * d + j];
      least = std::min(least, column);
      // Scaled so that no sum of finite entries overflows.
      column *= 0x1p-16;
      for (int i = j + 1; i < d; ++i) column += 0x1p-16 * factor[j * d + i];
      sum += column;
    }
    if (!(least + 0 * sum > 0)) reject(k, "is not positive definite");
  }
}

/// Decides on a covariance whose quick factorisation left a doubt.
Eigen::MatrixXd checked_factor(int component, const Eigen::MatrixXd& matrix) {
  if (!matrix.allFinite()) reject(component, "holds a value that is not finite");
  // The tolerance admits matrices that were computed in float32.
  const Eigen::VectorXd deviations = matrix.diagonal().cwiseAbs().cwiseSqrt();
  const Eigen::MatrixXd tolerance = 1e-5 * deviations * deviations.transpose();
  if (((matrix - matrix.transpose()).array().abs() > tolerance.array()).any()) {
    reject(component, "is not symmetric");
  }
  const Eigen::LLT<Eigen::MatrixXd> factor(matrix);
  if (factor.info() != Eigen::Success) reject(component, "is not positive definite");
  return factor.matrixL();
}

/// Factorises a covariance that is stored in `Order`, from its lower triangle.
template <int Order, class Size>
void write_factor(Size d, int component, const double* entries, double* __restrict factor) {
  using Stored = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Order>;
  const Eigen::Map<const Stored> matrix(entries, d, d);
  bool plain = true;
  for (int j = 0; j < d; ++j) {
    for (int i = 0; i < d; ++i) factor[j * d + i] = matrix(i, j);
    for (int i = j; i < d; ++i) {
      const double skew = matrix(i, j) - matrix(j, i);
      plain &= 1e11 * skew * skew < matrix(i, i) * matrix(j, j);
    }
  }
  small::factorise(d, factor);
  if (plain && factor[d * d - 1] > 0) return;
  Eigen::MatrixXd::Map(factor, d, d) = checked_factor(component, matrix);
}

}  // namespace

GaussianMixture::GaussianMixture(const Eigen::VectorXd& weights, Eigen::MatrixXd means,
                                 const std::vector<Eigen::MatrixXd>& covariances)
    : means_(std::move(means)) {
  check_counts(weights.size(), means_, static_cast<Eigen::Index>(covariances.size()));
  check_dimension(means_.cols());
  log_weights_ = logarithms(weights, "component");
  const Eigen::Index d = dimension();
  factors_ = room_for_matrices(d, size());
  small::with_size(dimension(), [&](auto n) {
    for (int k = 0; k < size(); ++k) {
      const Eigen::MatrixXd& matrix = covariances[k];
      if (matrix.rows() != d || matrix.cols() != d) {
        reject(k, fmt::format("is {} x {}, not {} x {}", matrix.rows(), matrix.cols(), d, d));
      }
      write_factor<Eigen::ColMajor>(n, k, matrix.data(), &factors_(0, k * d));
    }
  });
  check_and_normalise();
}

GaussianMixture GaussianMixture::from_factors(Eigen::VectorXd log_weights, Eigen::MatrixXd means,
                                              Eigen::MatrixXd covariance_factors) {
  check_dimension(means.cols());
  const Eigen::Index d = means.cols();
  if (covariance_factors.rows() != d || covariance_factors.cols() % d != 0) {
    throw InvalidArgument(fmt::format("the covariance factors are not {0} x {0} each", d));
  }
  check_counts(log_weights.size(), means, covariance_factors.cols() / d);
  GaussianMixture result;
  result.log_weights_ = std::move(log_weights);
  result.means_ = std::move(means);
  result.factors_ = std::move(covariance_factors);
  result.check_and_normalise();
  return result;
}

void GaussianMixture::check_and_normalise() {
  check_finite(means_, "mean of component");
  small::with_size(dimension(), [&](auto d) { tidy_factors(d, size(), factors_.data()); });
  const double largest = log_weights_.maxCoeff();
  if (std::isfinite(largest)) log_weights_.array() -= largest;
  const Eigen::VectorXd relative = weights();
  check_weights(relative, "component");
  log_weights_.array() -= std::log(relative.sum());
}

Eigen::VectorXd GaussianMixture::weights() const {
  // Eigen's own exp does not reach zero.
  return log_weights_.unaryExpr([](double log_weight) { return std::exp(log_weight); });
}

Eigen::MatrixXd GaussianMixture::covariance(int component) const {
  Eigen::MatrixXd result(dimension(), dimension());
  small::gram(dimension(), covariance_factor(component).data(), result.data());
  return result;
}

bool GaussianMixture::axis_aligned() const {
  for (int k = 0; k < size(); ++k) {
    if ((covariance_factor(k).array() != 0).count() != dimension()) return false;
  }
  return true;
}

Eigen::VectorXd GaussianMixture::mean() const { return PointSet(means_, weights()).mean(); }

Eigen::MatrixXd GaussianMixture::covariance() const {
  const Eigen::VectorXd shares = weights();
  Eigen::MatrixXd result = PointSet(means_, shares).covariance();
  Eigen::MatrixXd own = result;
  small::with_size(dimension(), [&](auto d) {
    double* __restrict sums = result.data();
    for (int k = 0; k < size(); ++k) {
      small::gram(d, covariance_factor(k).data(), own.data());
      for (int i = 0; i < d * d; ++i) sums[i] += shares[k] * own(i);
    }
  });
  return result;
}

GaussianMixture GaussianMixture::marginal(const std::vector<int>& dimensions) const {
  check_selection(dimensions, dimension());
  const auto d = static_cast<int>(dimensions.size());
  const int columns = 1 + std::ranges::max(dimensions);
  Eigen::MatrixXd factors = room_for_matrices(d, size());
  Eigen::MatrixXd rows(d, columns);
  for (int k = 0; k < size(); ++k) {
    const auto factor = covariance_factor(k);
    for (int j = 0; j < columns; ++j) {
      for (int i = 0; i < d; ++i) rows(i, j) = factor(dimensions[i], j);
    }
    small::wide::triangularise(d, columns, rows.data());
    std::copy_n(rows.data(), d * d, &factors(0, Eigen::Index{k} * d));
  }
  return from_factors(log_weights_, means_(Eigen::all, dimensions), std::move(factors));
}

GaussianMixture GaussianMixture::leading(int count) const {
  if (count < 1 || count > dimension()) {
    throw InvalidArgument(
        fmt::format("there are no {} leading dimensions among {}", count, dimension()));
  }
  Eigen::MatrixXd factors(count, Eigen::Index{count} * size());
  for (int k = 0; k < size(); ++k) {
    factors.middleCols(Eigen::Index{k} * count, count) =
        covariance_factor(k).topLeftCorner(count, count);
  }
  return from_factors(log_weights_, means_.leftCols(count), std::move(factors));
}

GaussianMixture GaussianMixture::subset(const std::vector<int>& components) const {
  const Eigen::Index d = dimension();
  Eigen::MatrixXd factors = room_for_matrices(d, std::ssize(components));
  for (Eigen::Index i = 0; i < std::ssize(components); ++i) {
    if (components[i] < 0 || components[i] >= size()) {
      throw InvalidArgument(
          fmt::format("there is no component {} among {}", components[i], size()));
    }
    factors.middleCols(i * d, d) = covariance_factor(components[i]);
  }
  return from_factors(log_weights_(components), means_(components, Eigen::all), std::move(factors));
}

GaussianMixture GaussianMixture::reweighted(const Eigen::VectorXd& weights) const {
  check_counts(weights.size(), means_, size());
  return from_factors(logarithms(weights, "component"), means_, factors_);
}

GaussianMixture GaussianMixture::transformed(const Eigen::MatrixXd& factor,
                                             const Eigen::VectorXd& shift) const {
  if (factor.rows() != dimension() || factor.cols() != dimension() || shift.size() != dimension()) {
    throw InvalidArgument(fmt::format("the map must have {} dimensions", dimension()));
  }
  if (!factor.isLowerTriangular(0)) throw InvalidArgument("the map must be lower triangular");
  return from_factors(log_weights_, (means_ * factor.transpose()).rowwise() + shift.transpose(),
                      factor.isDiagonal(0)
                          ? Eigen::MatrixXd(factor.diagonal().asDiagonal() * factors_)
                          : Eigen::MatrixXd(factor * factors_));
}

GaussianMixture blend(const std::vector<GaussianMixture>& parts, const Eigen::VectorXd& shares) {
  std::vector<const GaussianMixture*> pointers;
  pointers.reserve(parts.size());
  for (const GaussianMixture& part : parts) pointers.push_back(&part);
  return blend_parts(pointers, shares);
}

Eigen::MatrixXd room_for_matrices(Eigen::Index d, Eigen::Index count) {
  Eigen::MatrixXd room(d, d * count);
  io::prefer_huge_pages(room.data(), room.size());
  return room;
}

GaussianMixture mixture_from_rows(const Eigen::VectorXd& weights, Eigen::MatrixXd means,
                                  std::span<const double> covariances) {
  const Eigen::Index area = means.cols() * means.cols();
  check_counts(weights.size(), means, area > 0 ? std::ssize(covariances) / area : means.rows());
  check_dimension(means.cols());
  Eigen::VectorXd log_weights = logarithms(weights, "component");
  Eigen::MatrixXd factors = room_for_matrices(means.cols(), means.rows());
  small::with_size(static_cast<int>(means.cols()), [&](auto d) {
    for (int k = 0; k < means.rows(); ++k) {
      write_factor<Eigen::RowMajor>(d, k, &covariances[k * area], factors.data() + k * area);
    }
  });
  return GaussianMixture::from_factors(std::move(log_weights), std::move(means),
                                       std::move(factors));
}

Eigen::MatrixXd covariances_of(const GaussianMixture& mixture) {
  Eigen::MatrixXd all = room_for_matrices(mixture.dimension(), mixture.size());
  small::with_size(mixture.dimension(), [&](auto d) {
    for (int k = 0; k < mixture.size(); ++k) {
      small::gram(d, mixture.covariance_factor(k).data(), &all(0, Eigen::Index{k} * d));
    }
  });
  return all;
}

bool are_identical(const GaussianMixture& f, const GaussianMixture& g) {
  return f.size() == g.size() && f.dimension() == g.dimension() && f.means() == g.means() &&
         f.log_weights() == g.log_weights() && f.covariance_factors() == g.covariance_factors();
}

GaussianMixture blend_parts(std::span<const GaussianMixture* const> parts,
                            const Eigen::VectorXd& shares) {
  if (parts.empty() || std::ssize(parts) != shares.size()) {
    throw InvalidArgument(
        fmt::format("cannot blend {} mixtures by {} shares", parts.size(), shares.size()));
  }
  const Eigen::VectorXd log_shares = logarithms(shares, "mixture");
  const Eigen::Index d = parts.front()->dimension();
  Eigen::Index count = 0;
  for (const GaussianMixture* part : parts) {
    if (part->dimension() != d) {
      throw InvalidArgument("cannot blend mixtures of different dimensions");
    }
    count += part->size();
  }
  Eigen::VectorXd log_weights(count);
  Eigen::MatrixXd means(count, d);
  Eigen::MatrixXd factors = room_for_matrices(d, count);
  for (Eigen::Index i = 0, first = 0; i < shares.size(); first += parts[i++]->size()) {
    const GaussianMixture& part = *parts[i];
    log_weights.segment(first, part.size()) = part.log_weights().array() + log_shares[i];
    means.middleRows(first, part.size()) = part.means();
    factors.middleCols(first * d, part.size() * d) = part.covariance_factors();
  }
  return GaussianMixture::from_factors(std::move(log_weights), std::move(means),
                                       std::move(factors));
}

}  // namespace credent
