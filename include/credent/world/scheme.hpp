#pragma once

// What may be declared about attributes before any is observed. All of it is optional.

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "credent/world/belief.hpp"

namespace credent {

/// Each list of numbers has one entry for every dimension, one for all of them, or none.
struct AttributeScheme {
  /// For display only.
  std::string unit;
  /// The range of values. Without one, it counts as 1000 quanta around the belief.
  std::vector<double> lower;
  std::vector<double> upper;
  /// The least discernible quantum: knowing a value better than this gains nothing. By default a
  /// thousandth of the range, or 0.01 without one.
  std::vector<double> quantum;
  /// Standard deviation of a value that is given as a plain number. By default half the quantum.
  /// With neither quantum nor range it is 0.01, and for a single number at least 1% of it.
  std::vector<double> deviation;
  /// Variance that the value gains in a second. By default it is constant.
  std::vector<double> process_noise;

  /// The labels to be expected. Others are still accepted. Without any, 16 are assumed, or 2 for
  /// `true` and `false`.
  std::vector<std::string> labels;
  /// How often in a second the label is drawn anew.
  double change_rate = 0;
  /// The share of observations that say nothing about the thing. It bounds what one label can
  /// prove, and what one attribute can count against an association.
  double error_rate = 0.01;

  /// What fusing keeps at most. More follow a belief's shape better, and take longer.
  int max_labels = 32;
  int max_components = 8;
  int max_particles = 256;

  bool operator==(const AttributeScheme&) const = default;
};

/// Throws InvalidArgument for an entry out of range, or lists of different lengths.
void check_scheme(const AttributeScheme& scheme);

/// Throws InvalidArgument for labels where the scheme declares only numbers or the reverse, for
/// another dimension, or for a belief that lies wholly outside the range.
void check_belief(const Belief& belief, const AttributeScheme& scheme);

/// A value that was given with no uncertainty, as a Gaussian of the scheme's `deviation`.
[[nodiscard]] Belief plain_value(const Eigen::Ref<const Eigen::VectorXd>& value,
                                 const AttributeScheme& scheme = {});

struct Scheme {
  std::map<std::string, AttributeScheme, std::less<>> attributes;

  /// The defaults for a name that is not declared.
  [[nodiscard]] const AttributeScheme& operator[](std::string_view name) const;

  bool operator==(const Scheme&) const = default;
};

/// From YAML or JSON text that maps attribute names to their schemes. Throws InvalidArgument with
/// `name`, line and cause.
[[nodiscard]] Scheme parse_scheme(std::string_view text, const std::string& name = "scheme");

/// From a JSON form of docs/reference/world-model.md that fits `scheme`, or InvalidArgument.
[[nodiscard]] Belief parse_belief(std::string_view json, const AttributeScheme& scheme = {});
/// JSON text that `parse_belief` turns into the same belief, bit for bit.
[[nodiscard]] std::string format_belief(const Belief& belief);

}  // namespace credent
