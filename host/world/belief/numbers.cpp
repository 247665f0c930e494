#include "host/world/belief/numbers.hpp"

#include <numbers>
#include <numeric>
#include <utility>

#include "credent/mixture/algebra.hpp"
#include "credent/reduce/reduce.hpp"
#include "host/mixture/small_matrix.hpp"

namespace credent::beliefs {
namespace {

constexpr double log_two_pi = 1.8378770664093453;
/// Stands for a squared distance that float64 cannot resolve.
constexpr double farthest = 1e200;

/// The squared Mahalanobis distance that chance exceeds less often than e⁻²⁰ (Laurent and Massart).
double contradiction_gate(int d) { return d + 2 * std::sqrt(20.0 * d) + 40; }

/// `b` has covariances.
template <class Size>
Overlap sized_overlap(Size n, const Belief& a, const Belief& b) {
  const int d = n;
  const bool points = a.kind() == BeliefKind::particles;
  Scratch scratch(d * d + d);
  double* factor = scratch.data();
  double* offset = factor + d * d;
  std::fill_n(factor, d * d, 0.0);
  LogSum sum;
  double nearest = farthest;
  double log_scale = 0;
  for (int j = 0; j < b.size(); ++j) {
    const double* centre = b.mean(j).data();
    const double* spread = b.covariance(j).data();
    for (int i = 0; i < a.size(); ++i) {
      if (!points || i == 0) {
        const double* own = points ? nullptr : a.covariance(i).data();
        for (int e = 0; e < d * d; ++e) factor[e] = spread[e] + (points ? 0 : own[e]);
        small::factorise(n, factor);
        log_scale = -small::log_determinant(n, factor) - d * log_two_pi / 2;
      }
      const double weight = a.weight(i) * b.weight(j);
      if (weight == 0) continue;
      const double* point = a.mean(i).data();
      for (int e = 0; e < d; ++e) offset[e] = point[e] - centre[e];
      small::solve(n, small::Constant<1>{}, factor, offset);
      const double distance = std::inner_product(offset, offset + d, offset, 0.0);
      nearest = std::min(nearest, distance);
      sum.add((weight == 1 ? 0 : std::log(weight)) + log_scale - distance / 2);
    }
  }
  return {std::max(sum.value(), -farthest), nearest > contradiction_gate(d)};
}

/// With S = A + B, the covariance A S⁻¹ B has no difference in which digits could cancel.
template <class Size>
Belief gaussian_product(Size n, const Belief& a, const Belief& b) {
  constexpr small::Constant<1> one;
  const int d = n;
  Scratch scratch(4 * d * d + 2 * d);
  double* factor = scratch.data();
  double* first = factor + d * d;
  double* second = first + d * d;
  double* covariance = second + d * d;
  double* offset = covariance + d * d;
  double* mean = offset + d;
  std::copy_n(a.covariance(0).data(), d * d, first);
  std::copy_n(b.covariance(0).data(), d * d, second);
  const double* start = a.mean(0).data();
  const double* target = b.mean(0).data();
  for (int e = 0; e < d * d; ++e) factor[e] = first[e] + second[e];
  for (int e = 0; e < d; ++e) offset[e] = target[e] - start[e];
  small::factorise(n, factor);
  small::solve(n, n, factor, first);
  small::solve(n, n, factor, second);
  small::solve(n, one, factor, offset);
  small::multiply<small::Transpose::first>(n, n, n, first, second, covariance);
  small::multiply<small::Transpose::first>(n, n, one, first, offset, mean);
  for (int j = 0; j < d; ++j) {
    mean[j] += start[j];
    for (int i = 0; i < j; ++i) covariance[j * d + i] = covariance[i * d + j];
  }
  return gaussian_at(d, mean, covariance);
}

Belief reduced(Context& context, GaussianMixture mixture, int components) {
  std::vector<int> kept;
  const double least = mixture.log_weights().maxCoeff() + std::log(1e-12);
  for (int k = 0; k < mixture.size(); ++k) {
    if (mixture.log_weights()[k] > least) kept.push_back(k);
  }
  mixture = mixture.subset(kept);
  if (mixture.size() <= components) return Belief::mixture(mixture);
  return Belief::mixture(
      reduce(context, mixture, {.method = ReduceMethod::runnalls, .components = components})
          .mixture);
}

/// Neither has particles.
Belief mixture_product(Context& context, const Belief& a, const Belief& b, int components) {
  if (a.size() * b.size() == 1) {
    return small::with_size(a.dimension(), [&](auto n) { return gaussian_product(n, a, b); });
  }
  // Reduction takes time with the square of the components and the cube of the dimension.
  const double d = a.dimension();
  const int most_pairs =
      std::max(a.size(), static_cast<int>(std::min(1024.0, std::sqrt(1e9 / (d * d * d)))));
  const Belief coarse =
      a.size() * b.size() > most_pairs ? reduced(context, b.density(), most_pairs / a.size()) : b;
  return reduced(context, multiply(context, a.density(), coarse.density()).mixture, components);
}

/// What the particles that a scheme keeps can be drawn from.
int cells_for(const AttributeScheme& scheme) { return std::clamp(scheme.max_particles / 8, 1, 32); }

Belief particle_product(Context& context, const Belief& particles, const Belief& likelihood,
                        const AttributeScheme& scheme) {
  const int d = particles.dimension();
  Components posterior = components_in(particles);
  std::vector<LogSum> sums(particles.size());
  const GaussianMixture density = likelihood.density();
  Eigen::VectorXd offset(d);
  for (int k = 0; k < density.size(); ++k) {
    const double* factor = density.covariance_factor(k).data();
    const double log_scale = density.log_weights()[k] - small::log_determinant(d, factor);
    for (int i = 0; i < particles.size(); ++i) {
      offset = particles.mean(i) - likelihood.mean(k);
      small::solve(d, small::Constant<1>{}, factor, offset.data());
      sums[i].add(log_scale - offset.squaredNorm() / 2);
    }
  }
  for (int i = 0; i < particles.size(); ++i) posterior.log_weights[i] += sums[i].value();
  const Belief weighted = belief_of(posterior);
  double squares = 0;
  for (int i = 0; i < weighted.size(); ++i) squares += weighted.weight(i) * weighted.weight(i);
  const double effective = 1 / squares;
  if (effective >= 0.5 * weighted.size()) return trimmed(context, weighted, scheme);
  // A few survivors say nothing of the spread, so then the gaps between particles are filled first.
  const Belief target = effective >= 8.0 * (d + 1) ? smoothed(weighted, cells_for(scheme))
                                                   : mixture_product(context, smoothed(particles),
                                                                     likelihood, cells_for(scheme));
  return drawn_from(target, scheme.max_particles);
}

}  // namespace

Belief gaussian_at(int dimension, const double* mean, const double* covariance) {
  return Belief::gaussian(Eigen::Map<const Eigen::VectorXd>(mean, dimension),
                          Eigen::Map<const Eigen::MatrixXd>(covariance, dimension, dimension));
}

Components components_in(const Belief& belief) {
  const int d = belief.dimension();
  const bool points = belief.kind() == BeliefKind::particles;
  Components parts{Eigen::VectorXd(belief.size()), Eigen::MatrixXd(belief.size(), d),
                   Eigen::MatrixXd(d, points ? 0 : belief.size() * d)};
  for (int k = 0; k < belief.size(); ++k) {
    parts.log_weights[k] = std::log(belief.weight(k));
    parts.means.row(k) = belief.mean(k).transpose();
    if (!points) parts.covariance(k) = belief.covariance(k);
  }
  return parts;
}

Belief belief_of(const Components& components) {
  Eigen::VectorXd weights = components.log_weights;
  const double largest = weights.maxCoeff();
  for (double& weight : weights) weight = std::exp(weight - largest);
  if (components.are_points()) return Belief::particles(components.means.transpose(), weights);
  return Belief::mixture(weights, components.means.transpose(), components.covariances);
}

double normal_mass(double lower, double upper) {
  if (lower < -upper) return normal_mass(-upper, -lower);
  return (std::erfc(lower / std::numbers::sqrt2) - std::erfc(upper / std::numbers::sqrt2)) / 2;
}

Overlap overlap_of(const Belief& a, const Belief& b) {
  if (b.kind() == BeliefKind::particles) {
    return a.kind() == BeliefKind::particles ? overlap_of(smoothed(a), smoothed(b))
                                             : overlap_of(b, a);
  }
  const Overlap overlap =
      small::with_size(a.dimension(), [&](auto n) { return sized_overlap(n, a, b); });
  // Something narrow can fall between the particles.
  return overlap.contradicts && a.kind() == BeliefKind::particles ? overlap_of(smoothed(a), b)
                                                                  : overlap;
}

Belief product_of(Context& context, const Belief& a, const Belief& b,
                  const AttributeScheme& scheme) {
  if (b.kind() == BeliefKind::particles) return product_of(context, a, smoothed(b), scheme);
  if (a.kind() == BeliefKind::particles) return particle_product(context, a, b, scheme);
  return mixture_product(context, a, b, scheme.max_components);
}

Belief pooled(std::span<const Belief> parts, std::span<const double> shares) {
  if (parts.size() == 1) return parts.front();
  const auto count_in = [](std::span<const Belief> list) {
    return std::accumulate(list.begin(), list.end(), 0,
                           [](int sum, const Belief& part) { return sum + part.size(); });
  };
  std::vector<Belief> terms(parts.begin(), parts.end());
  const bool points =
      count_in(terms) <= max_belief_particles && std::ranges::all_of(terms, [](const Belief& part) {
        return part.kind() == BeliefKind::particles;
      });
  if (!points) {
    const int each = std::max<int>(1, max_belief_components / terms.size());
    for (Belief& term : terms) term = smoothed(term, std::min(each, 32));
    for (Belief& term : terms) {
      if (term.size() <= each || count_in(terms) <= max_belief_components) continue;
      term = Belief::gaussian(term.mean(), term.covariance());
    }
  }
  const int d = terms.front().dimension();
  const int count = count_in(terms);
  Components whole{Eigen::VectorXd(count), Eigen::MatrixXd(count, d),
                   Eigen::MatrixXd(d, points ? 0 : count * d)};
  Eigen::Index first = 0;
  for (std::size_t i = 0; i < terms.size(); ++i) {
    const Components part = components_in(terms[i]);
    whole.log_weights.segment(first, part.size()) = part.log_weights.array() + std::log(shares[i]);
    whole.means.middleRows(first, part.size()) = part.means;
    if (!points) whole.covariances.middleCols(first * d, part.size() * d) = part.covariances;
    first += part.size();
  }
  return belief_of(whole);
}

Belief trimmed(Context& context, const Belief& belief, const AttributeScheme& scheme) {
  if (belief.kind() == BeliefKind::particles) {
    if (belief.size() <= scheme.max_particles) return belief;
    return drawn_from(smoothed(belief, cells_for(scheme)), scheme.max_particles);
  }
  if (belief.size() <= scheme.max_components) return belief;
  return reduced(context, belief.density(), scheme.max_components);
}

Belief widened(const Belief& belief, std::span<const double> variances) {
  if (belief.kind() == BeliefKind::particles) return jittered(belief, variances);
  const int d = belief.dimension();
  const auto widen = [&](double* matrix) {
    for (int i = 0; i < d; ++i) {
      double& variance = matrix[i * d + i];
      variance = std::min(variance + variances[i], max_belief_value * max_belief_value);
    }
  };
  if (belief.kind() == BeliefKind::gaussian) {
    Scratch covariance(d * d);
    std::copy_n(belief.covariance(0).data(), d * d, covariance.data());
    widen(covariance.data());
    return gaussian_at(d, belief.mean(0).data(), covariance.data());
  }
  Components parts = components_in(belief);
  for (int k = 0; k < parts.size(); ++k) widen(parts.covariance(k).data());
  return belief_of(parts);
}

Belief tempered(const Belief& belief, double power) {
  Components parts = components_in(smoothed(belief));
  for (int k = 0; k < parts.size(); ++k) {
    const Eigen::MatrixXd factor = small::lower_factor(parts.covariance(k));
    parts.log_weights[k] = power * parts.log_weights[k] +
                           (1 - power) * small::log_determinant(parts.dimension(), factor.data());
  }
  parts.covariances /= power;
  return belief_of(parts);
}

}  // namespace credent::beliefs
