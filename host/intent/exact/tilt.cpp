#include "host/intent/exact/tilt.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "host/intent/exact/densities.hpp"
#include "host/intent/exact/point_loops.hpp"
#include "host/intent/exact/slice.hpp"

namespace credent::exact {
namespace {

// By the number of unknowns less one: the grid's radius in deviations, and its most points along
// a radius.
constexpr std::array<double, Tilt::most_on_grid> grid_radius = {12, 8.5, 7};
constexpr std::array<int, Tilt::most_on_grid> grid_reach = {16384, 256, 40};
/// The trapezoid rule's error on a smooth function is about squared when its step is halved.
constexpr double settled = 1e-7;
constexpr double coarsely_settled = 3e-3;
constexpr int scattered_points = 1 << 15;

}  // namespace

Tilt::Tilt(int dimension, bool coarse)
    : settled_(coarse ? coarsely_settled : settled),
      scattered_points_(coarse ? scattered_points / 8 : scattered_points),
      factor_(dimension * dimension),
      z_((dimension + 1) * point_block),
      points_(dimension * point_block),
      logs_(point_block),
      sums_((dimension + 1) * (dimension + 1)),
      coarser_(sums_.size()),
      links_(factor_.size()) {}

void Tilt::start_sums() {
  std::fill(sums_.begin(), sums_.end(), 0.0);
  peak_ = impossible;
}

inline void Tilt::add_point(const Problem& problem, double log_weight) {
  logs_[held_++] = log_weight;
  if (held_ == point_block) add_block(problem);
}

void Tilt::add_block(const Problem& problem) {
  const int count = static_cast<int>(problem.unknown.size());
  const int held = std::exchange(held_, 0);
  if (held == 0) return;
  const auto line = [&](std::vector<double>& block, int i) {
    return Eigen::ArrayXd::Map(&block[i * point_block], held);
  };
  for (int i = 0; i < count; ++i) {
    auto x = line(points_, problem.unknown[i]);
    x = problem.component.mean(problem.unknown[i]) + factor_[i] * line(z_, 0);
    for (int j = 1; j <= i; ++j) x += factor_[i + j * count] * line(z_, j);
  }
  problem.log_factor(points_.data(), held, logs_.data());
  const double top = line(logs_, 0).maxCoeff();
  if (top == impossible) return;
  if (top > peak_) {
    const double scale = std::exp(peak_ - top);
    for (double& sum : std::span(sums_).first((count + 1) * (count + 1))) sum *= scale;
    peak_ = top;
  }
  line(logs_, 0) -= peak_;
  vector_loops().exponentiate(logs_.data(), logs_.data(), held);
  std::fill(logs_.begin() + held, logs_.end(), 0.0);
  point_loops().add_moments(z_.data(), count, false, logs_.data(), held, sums_.data());
}

/// Returns the logarithm of the mass.
double Tilt::finish_sums(const Problem& problem) {
  add_block(problem);
  if (peak_ == impossible) return impossible;
  const int size = static_cast<int>(problem.unknown.size()) + 1;
  for (double& sum : std::span(sums_).subspan(1, size * size - 1)) sum /= sums_[0];
  for (int j = 1; j < size; ++j) {
    for (int i = j; i < size; ++i) {
      sums_[i * size + j] = sums_[j * size + i] -= sums_[i] * sums_[j];
    }
    sums_[j * size + j] += 1e-12;  // mass on a single point must keep a variance
  }
  return peak_ + std::log(sums_[0]);
}

double Tilt::sum_grid(const Problem& problem, int reach, double step) {
  const int count = static_cast<int>(problem.unknown.size());
  const double log_cell = count * (std::log(step) - log_root_two_pi);
  const auto reach_along = [&](int axis, int square) {
    return axis < count ? static_cast<int>(std::sqrt(reach * reach - square)) : 0;
  };
  start_sums();
  for (int c = -reach_along(2, 0); c <= reach_along(2, 0); ++c) {
    for (int b = -reach_along(1, c * c); b <= reach_along(1, c * c); ++b) {
      const int last = reach_along(0, b * b + c * c);
      for (int a = -last; a <= last; ++a) {
        z_[held_] = a * step;
        z_[point_block + held_] = b * step;
        if (count > 2) z_[2 * point_block + held_] = c * step;
        add_point(problem, log_cell - (a * a + b * b + c * c) * (step * step / 2));
      }
    }
  }
  return finish_sums(problem);
}

double Tilt::sum_grids(const Problem& problem, double finest) {
  const int count = static_cast<int>(problem.unknown.size());
  const double radius = grid_radius[count - 1];
  const int most = grid_reach[count - 1];
  // The first grid is fine enough not to step over a narrow peak of the factor.
  double step = 0.7;
  for (const int i : problem.unknown) {
    step = std::min(step, 2 * finest / std::sqrt(problem.component.covariance(i, i)));
  }
  int reach = static_cast<int>(std::min<double>(std::ceil(radius / step), most));
  double mass = sum_grid(problem, reach, radius / reach);
  while (reach < most && mass > impossible) {
    reach = std::min(2 * reach, most);
    std::swap(coarser_, sums_);
    const double coarser_mass = mass;
    mass = sum_grid(problem, reach, radius / reach);
    double change = std::abs(mass - coarser_mass);
    for (int i = 1; i < (count + 1) * (count + 1); ++i) change += std::abs(sums_[i] - coarser_[i]);
    if (change < settled_) break;
  }
  return mass;
}

/// Roberts' additive sequence, made normal by the Box-Muller transform.
double Tilt::sum_scattered(const Problem& problem) {
  const int count = static_cast<int>(problem.unknown.size());
  const int even = count + count % 2;
  double ratio = 2;
  for (int i = 0; i < 30; ++i) ratio = std::pow(1 + ratio, 1.0 / (even + 1));
  start_sums();
  for (int first = 1; first <= scattered_points_; first += point_block) {
    double step = 1;
    const auto write_uniform = [&](double* line) {
      step /= ratio;
      for (int p = 0; p < point_block; ++p) {
        const double position = (first + p) * step;
        line[p] = position - static_cast<int>(position);
      }
    };
    for (int i = 0; i < even; i += 2) {
      double* cosines = &z_[i * point_block];
      double* sines = cosines + point_block;
      write_uniform(cosines);
      std::copy_n(cosines, point_block, sines);
      write_uniform(logs_.data());
      point_loops().make_normal(cosines, logs_.data(), point_block);
      for (double& turns : logs_) turns -= 0.25;
      point_loops().make_normal(sines, logs_.data(), point_block);
    }
    std::ranges::fill(logs_, -std::log(scattered_points_));
    held_ = point_block;
    add_block(problem);
  }
  return finish_sums(problem);
}

void Tilt::apply(const Component& component, std::span<const int> unknown, double finest,
                 const LogFactor& log_factor) {
  const int count = static_cast<int>(unknown.size());
  const int dimension = component.dimension();
  for (int i = 0; i < dimension; ++i) {
    std::fill_n(&points_[i * point_block], count == 0 ? 1 : point_block, component.mean(i));
  }
  if (count == 0) {
    logs_[0] = 0;
    log_factor(points_.data(), 1, logs_.data());
    component.log_weight() += logs_[0];
    return;
  }
  for (int j = 0; j < count; ++j) {
    for (int i = j; i < count; ++i) {
      factor_[i + j * count] = component.covariance(unknown[i], unknown[j]);
    }
  }
  factorise(factor_.data(), count);
  const Problem problem = {component, unknown, log_factor};
  component.log_weight() +=
      count <= most_on_grid ? sum_grids(problem, finest) : sum_scattered(problem);
  if (component.log_weight() == impossible) return;

  // All numbers are linear in z, plus a part that is independent of it and stays as it is.
  for (int row = 0; row < dimension; ++row) {
    double* link = links_.data() + row * count;
    for (int i = 0; i < count; ++i) {
      link[i] = component.covariance(row, unknown[i]);
      for (int j = 0; j < i; ++j) link[i] -= factor_[i + j * count] * link[j];
      link[i] /= factor_[i + i * count];
    }
  }
  for (int row = 0; row < dimension; ++row) {
    const double* link = links_.data() + row * count;
    for (int i = 0; i < count; ++i) {
      component.mean(row) += link[i] * sums_[1 + i];
      z_[i] = -link[i];
      for (int j = 0; j < count; ++j) z_[i] += link[j] * sums_[(1 + j) * (1 + count) + 1 + i];
    }
    for (int column = 0; column < dimension; ++column) {
      for (int i = 0; i < count; ++i) {
        component.covariance(column, row) += z_[i] * links_[column * count + i];
      }
    }
  }
}

}  // namespace credent::exact
