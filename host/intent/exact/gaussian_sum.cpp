#include "host/intent/exact/gaussian_sum.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/intent/exact/densities.hpp"
#include "host/intent/exact/slice.hpp"

namespace credent::exact {
namespace {

/// ln Π of the variances in `dimensions` of the merger of a and b, in which b has `share`.
double merged_spread(const Component& a, const Component& b, double share,
                     std::span<const int> dimensions) {
  double logs = 0;
  double product = 1;
  for (const int i : dimensions) {
    const double gap = a.mean(i) - b.mean(i);
    const double variance =
        (1 - share) * (a.covariance(i, i) + share * gap * gap) + share * b.covariance(i, i);
    product *= std::max(variance, 1e-200);
    if (product < 1e-100 || product > 1e100) {
      logs += std::log(product);
      product = 1;
    }
  }
  return logs + std::log(product);
}

}  // namespace

void Component::observe(int i, double value) const {
  const double variance = std::max(covariance(i, i), 1e-300);
  const double residual = value - mean(i);
  log_weight() -= 0.5 * (residual * residual / variance + std::log(variance)) + log_root_two_pi;
  for (int j = 0; j < dimension(); ++j) {
    if (j == i || covariance(j, i) == 0) continue;
    const double gain = covariance(j, i) / variance;
    // An unknown number must not look known because rounding took all its variance.
    const double least = 1e-16 * covariance(j, j);
    mean(j) += gain * residual;
    Eigen::VectorXd::Map(&covariance(0, j), dimension()) -=
        gain * Eigen::VectorXd::Map(&covariance(0, i), dimension());
    covariance(j, j) = std::max(covariance(j, j), least);
  }
  set(i, value);
}

void Component::set(int i, double value) const {
  mean(i) = value;
  for (int j = 0; j < dimension(); ++j) covariance(i, j) = covariance(j, i) = 0;
}

bool Component::merge(const Component& other) const {
  LogSum total;
  total.add(log_weight());
  total.add(other.log_weight());
  log_weight() = total.value();
  const double share = std::min(std::exp(other.log_weight() - log_weight()), 1.0);
  const auto average = [&](double& own, double others) { own += share * (others - own); };
  bool differed = false;
  for (int j = 0; j < dimension(); ++j) {
    const double gap = other.mean(j) - mean(j);
    for (int i = 0; i < dimension(); ++i) {
      differed = differed || gap != 0 || covariance(i, j) != other.covariance(i, j);
      average(covariance(i, j), other.covariance(i, j));
      covariance(i, j) += share * (1 - share) * gap * (other.mean(i) - mean(i));
    }
  }
  for (int i = 0; i < dimension(); ++i) average(mean(i), other.mean(i));
  for (std::size_t i = 0; i < tallies().size(); ++i) average(tallies()[i], other.tallies()[i]);
  return differed;
}

Component GaussianSum::add() {
  const Component added = (*this)[size_++];
  std::ranges::fill(added.numbers(), 0.0);
  return added;
}

Component GaussianSum::add(const Component& copy) {
  const Component added = (*this)[size_++];
  std::ranges::copy(copy.numbers(), added.numbers().begin());
  return added;
}

bool SumReducer::reduce(GaussianSum& from, GaussianSum& to, std::span<const int> labels,
                        std::span<const int> dimensions, int most) {
  const auto compare_labels = [&](int a, int b) {
    for (const int label : labels) {
      const double difference = from[a].label(label) - from[b].label(label);
      if (difference != 0) return difference;
    }
    return 0.0;
  };
  const auto end = order_.begin() + from.size();
  std::iota(order_.begin(), end, 0);
  std::sort(order_.begin(), end, [&](int a, int b) {
    const double difference = compare_labels(a, b);
    return difference != 0 ? difference < 0 : a < b;
  });
  bool lost = false;
  for (auto first = order_.begin(); first != end;) {
    const auto last =
        std::find_if(first, end, [&](int i) { return compare_labels(*first, i) != 0; });
    const std::span<int> alike(first, last);
    if (std::ssize(alike) > most) lost = reduce_alike(from, alike, dimensions, most) || lost;
    for (const int i : alike.first(std::min<std::size_t>(alike.size(), most))) to.add(from[i]);
    first = last;
  }
  from.truncate(0);
  return lost;
}

/// Leaves the survivors at the front of `alike`.
bool SumReducer::reduce_alike(GaussianSum& sum, std::span<int> alike,
                              std::span<const int> dimensions, int most) {
  double peak = impossible;
  for (const int i : alike) peak = std::max(peak, sum[i].log_weight());
  const auto measure = [&](int i) {
    weights_[i] = std::max(std::exp(sum[i].log_weight() - peak), 1e-300);
    spreads_[i] = merged_spread(sum[i], sum[i], 0, dimensions);
  };
  const auto find_partner = [&](int a) {
    partners_[a] = -1;
    for (const int b : alike) {
      if (b == a) continue;
      const double share = weights_[b] / (weights_[a] + weights_[b]);
      const double spread = merged_spread(sum[a], sum[b], share, dimensions);
      const double cost =
          weights_[a] * (spread - spreads_[a]) + weights_[b] * (spread - spreads_[b]);
      if (partners_[a] < 0 || cost < costs_[a]) {
        partners_[a] = b;
        costs_[a] = cost;
      }
    }
  };
  for (const int i : alike) measure(i);
  for (const int i : alike) find_partner(i);
  bool lost = false;
  while (std::ssize(alike) > most) {
    const int kept = *std::min_element(alike.begin(), alike.end(),
                                       [&](int a, int b) { return costs_[a] < costs_[b]; });
    const int taken = partners_[kept];
    if (taken < 0) {
      // Its partner has changed since, and the cost that it kept only told when to look again.
      find_partner(kept);
      continue;
    }
    lost = sum[kept].merge(sum[taken]) || lost;
    *std::find(alike.begin(), alike.end(), taken) = alike.back();
    alike = alike.first(alike.size() - 1);
    measure(kept);
    for (const int i : alike) {
      if (partners_[i] == kept || partners_[i] == taken) partners_[i] = -1;
    }
    find_partner(kept);
  }
  return lost;
}

}  // namespace credent::exact
