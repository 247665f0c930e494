#include "credent/world/scheme.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "credent/core/error.hpp"
#include "host/io/cell.hpp"
#include "host/world/belief/axes.hpp"
#include "host/world/belief/numbers.hpp"

namespace credent {

double beliefs::quantum_on(const AttributeScheme& scheme, int axis) {
  if (!scheme.quantum.empty()) return on_axis(scheme.quantum, axis);
  if (scheme.lower.empty()) return 0.01;
  return (on_axis(scheme.upper, axis) - on_axis(scheme.lower, axis)) / assumed_quanta;
}

int beliefs::declared_dimension(const AttributeScheme& scheme) {
  return static_cast<int>(std::max({scheme.lower.size(), scheme.quantum.size(),
                                    scheme.deviation.size(), scheme.process_noise.size()}));
}

void beliefs::check_axes(const AttributeScheme& scheme, int dimension) {
  const int declared = declared_dimension(scheme);
  if (declared <= 1 || dimension == 0 || declared == dimension) return;
  throw InvalidArgument(
      fmt::format("the scheme declares {} dimensions, but the value has {}", declared, dimension));
}

void check_scheme(const AttributeScheme& scheme) {
  const auto check = [](std::string_view key, double value, double least, double most) {
    if (value >= least && value <= most) return;
    throw InvalidArgument(
        fmt::format("\"{}\" is {}, but must be from {} to {}", key, value, least, most));
  };
  const auto dimension = static_cast<std::size_t>(beliefs::declared_dimension(scheme));
  const auto check_list = [&](std::string_view key, const std::vector<double>& list, double least) {
    if (list.size() > 1 && list.size() != dimension) {
      throw InvalidArgument(
          fmt::format("\"{}\" has {} entries, but another list has {}; give one, or one for each "
                      "dimension",
                      key, list.size(), dimension));
    }
    for (const double value : list) check(key, value, least, max_belief_value);
  };
  check("dimensions", static_cast<double>(dimension), 0, max_dimension);
  if (scheme.lower.size() != scheme.upper.size()) {
    throw InvalidArgument("\"range\" needs as many lower as upper ends");
  }
  check_list("range", scheme.lower, -max_belief_value);
  check_list("range", scheme.upper, -max_belief_value);
  for (std::size_t i = 0; i < scheme.lower.size(); ++i) {
    if (scheme.upper[i] - scheme.lower[i] >= 1e-20) continue;
    throw InvalidArgument(fmt::format("the range from {} to {} is empty; the lower end comes first",
                                      scheme.lower[i], scheme.upper[i]));
  }
  check_list("quantum", scheme.quantum, 1e-25);
  check_list("deviation", scheme.deviation, 1e-25);
  check_list("process_noise", scheme.process_noise, 0);
  check("change_rate", scheme.change_rate, 0, max_belief_value);
  check("error_rate", scheme.error_rate, 0, 0.99);
  check("max_labels", scheme.max_labels, 1, max_belief_labels);
  check("max_components", scheme.max_components, 1, max_belief_components);
  check("max_particles", scheme.max_particles, 16, max_belief_particles);
  std::set<std::string_view> seen;
  for (const std::string& label : scheme.labels) {
    if (seen.insert(label).second) continue;
    throw InvalidArgument(fmt::format("the label {} is given twice", io::quote(label)));
  }
}

void check_belief(const Belief& belief, const AttributeScheme& scheme) {
  const int d = belief.dimension();
  const bool numbers = beliefs::declared_dimension(scheme) > 0;
  if (belief.kind() == BeliefKind::categorical && numbers && scheme.labels.empty()) {
    throw InvalidArgument("the scheme declares numbers, but the value has labels");
  }
  if (belief.size() > 0 && !numbers && !scheme.labels.empty()) {
    throw InvalidArgument("the scheme declares labels, but the value has numbers");
  }
  beliefs::check_axes(scheme, d);
  for (int i = 0; i < d && !scheme.lower.empty(); ++i) {
    const double lower = beliefs::on_axis(scheme.lower, i);
    const double upper = beliefs::on_axis(scheme.upper, i);
    bool reaches = false;
    beliefs::for_each_term(belief, [&](double, const double* mean, const double* covariance) {
      const double margin = covariance != nullptr ? 7 * std::sqrt(covariance[i * d + i]) : 0;
      reaches = reaches || (mean[i] + margin >= lower && mean[i] - margin <= upper);
    });
    if (reaches) continue;
    throw InvalidArgument(
        fmt::format("{} is outside the scheme's range from {} to {}{}{}; check the unit",
                    belief.mean()[i], lower, upper, scheme.unit.empty() ? "" : " ", scheme.unit));
  }
}

Belief plain_value(const Eigen::Ref<const Eigen::VectorXd>& value, const AttributeScheme& scheme) {
  if (value.size() < 1 || value.size() > max_dimension) {
    throw InvalidArgument(
        fmt::format("a value has from 1 to {} numbers, not {}", max_dimension, value.size()));
  }
  const auto d = static_cast<int>(value.size());
  beliefs::check_axes(scheme, d);
  beliefs::Scratch covariance(d * d);
  std::fill_n(covariance.data(), d * d, 0.0);
  for (int i = 0; i < d; ++i) {
    double deviation = d == 1 ? std::max(0.01, std::abs(value[0]) / 100) : 0.01;
    if (!scheme.deviation.empty()) {
      deviation = beliefs::on_axis(scheme.deviation, i);
    } else if (!scheme.quantum.empty() || !scheme.lower.empty()) {
      deviation = beliefs::quantum_on(scheme, i) / 2;
    }
    covariance.data()[i * d + i] = deviation * deviation;
  }
  return beliefs::gaussian_at(d, value.data(), covariance.data());
}

const AttributeScheme& Scheme::operator[](std::string_view name) const {
  static const AttributeScheme defaults;
  const auto found = attributes.find(name);
  return found == attributes.end() ? defaults : found->second;
}

}  // namespace credent
