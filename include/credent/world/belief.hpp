#pragma once

// What is believed about one attribute of a thing (Belkin 2.2.3); docs/reference/world-model.md.

#include <Eigen/Core>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "credent/mixture/gaussian_mixture.hpp"
#include "credent/mixture/point_set.hpp"

namespace credent {

/// The most that one belief may hold. It has at most `max_dimension` dimensions.
inline constexpr int max_belief_labels = 1024;
inline constexpr int max_belief_components = 256;
inline constexpr int max_belief_particles = 4096;
inline constexpr int max_belief_cases = 32;
inline constexpr std::size_t max_label_bytes = 256;
/// Bounds the size of values and deviations, and from below, by its inverse, that of deviations.
inline constexpr double max_belief_value = 1e30;

enum class BeliefKind : std::uint8_t {
  /// Nothing is known yet.
  blank,
  categorical,
  gaussian,
  mixture,
  particles,
  /// A label and a vector: each label has a probability and a continuous belief of its own.
  joint
};

[[nodiscard]] std::string_view belief_kind_name(BeliefKind kind);

struct LabelShare {
  std::string label;
  double probability = 0;

  bool operator==(const LabelShare&) const = default;
};

/// A degree of belief, as an immutable value. A Gaussian of up to three dimensions allocates
/// nothing, and a categorical belief one block. Larger beliefs are shared between copies.
///
/// The makers throw InvalidArgument for an empty belief, sizes that do not match, a number that is
/// not finite, a negative weight, a repeated label, a covariance that is not symmetric positive
/// definite, or beyond the limits above.
class Belief {
 public:
  /// Blank.
  Belief() = default;

  /// Probabilities that sum to less than one leave the rest to labels that are not listed. Those
  /// that sum to more are scaled down.
  [[nodiscard]] static Belief categorical(std::vector<LabelShare> shares);
  /// One label with probability one.
  [[nodiscard]] static Belief label(std::string label);
  [[nodiscard]] static Belief gaussian(const Eigen::Ref<const Eigen::VectorXd>& mean,
                                       const Eigen::Ref<const Eigen::MatrixXd>& covariance);
  [[nodiscard]] static Belief gaussian(double mean, double variance);
  /// `means` is d × K and `covariances` d × Kd, components side by side. `weights` may have any
  /// scale. One component gives a Gaussian.
  [[nodiscard]] static Belief mixture(const Eigen::VectorXd& weights, const Eigen::MatrixXd& means,
                                      const Eigen::MatrixXd& covariances);
  [[nodiscard]] static Belief mixture(const GaussianMixture& mixture);
  /// `points` is d × N. `weights` may have any scale, or be empty for equal ones.
  [[nodiscard]] static Belief particles(const Eigen::MatrixXd& points,
                                        const Eigen::VectorXd& weights = {});
  [[nodiscard]] static Belief particles(const PointSet& points);
  /// `cases[i]` is the continuous belief given `shares[i].label`. All have one dimension.
  [[nodiscard]] static Belief joint(std::vector<LabelShare> shares, std::vector<Belief> cases);

  [[nodiscard]] BeliefKind kind() const { return kind_; }
  [[nodiscard]] bool blank() const { return kind_ == BeliefKind::blank; }
  /// Categorical or joint.
  [[nodiscard]] bool has_labels() const {
    return kind_ == BeliefKind::categorical || kind_ == BeliefKind::joint;
  }
  /// Of the continuous part; 0 without one.
  [[nodiscard]] int dimension() const { return dimension_; }

  /// Sorted by label; empty without labels.
  [[nodiscard]] std::span<const LabelShare> labels() const;
  /// 0 for a label that is not listed.
  [[nodiscard]] double probability(std::string_view label) const;
  /// What is left for all labels that are not listed.
  [[nodiscard]] double unlisted() const;
  /// Of equals, the first; empty without labels.
  [[nodiscard]] std::string_view likeliest() const;
  /// Of a joint belief, in the order of `labels`; otherwise empty.
  [[nodiscard]] std::span<const Belief> cases() const;

  /// Components of a Gaussian or mixture, or particles; otherwise 0. The next three read them, and
  /// stay valid while this belief is neither moved nor assigned to.
  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] double weight(int component) const;
  [[nodiscard]] Eigen::Map<const Eigen::VectorXd> mean(int component) const;
  /// Not for particles.
  [[nodiscard]] Eigen::Map<const Eigen::MatrixXd> covariance(int component) const;

  /// Moments of the whole continuous part; empty without one. For a Gaussian, `mean(0)` and
  /// `covariance(0)` give them without allocating.
  [[nodiscard]] Eigen::VectorXd mean() const;
  [[nodiscard]] Eigen::MatrixXd covariance() const;

  /// The labels alone; blank without any.
  [[nodiscard]] Belief discrete() const;
  /// The continuous part alone; blank without one.
  [[nodiscard]] Belief continuous() const;
  /// The continuous part in the listed dimensions, in that order.
  [[nodiscard]] Belief marginal(const std::vector<int>& dimensions) const;
  /// The continuous part as a density. Particles become narrow kernels that keep their moments.
  /// Throws InvalidArgument without a continuous part.
  [[nodiscard]] GaussianMixture density() const;

  /// Bit for bit.
  [[nodiscard]] bool operator==(const Belief& other) const;

 private:
  struct Shared;
  /// Mean and covariance of a small Gaussian.
  using Inline = std::array<double, 12>;

  [[nodiscard]] const Shared& shared() const;

  std::variant<std::vector<LabelShare>, Inline, std::shared_ptr<const Shared>> store_;
  BeliefKind kind_ = BeliefKind::blank;
  std::uint8_t dimension_ = 0;
  int size_ = 0;
};

struct Attribute {
  std::string name;
  Belief belief;

  bool operator==(const Attribute&) const = default;
};

/// What is known of one thing, or was observed of it: sorted by name, each name once.
using Attributes = std::vector<Attribute>;

/// Null where there is none of that name.
[[nodiscard]] const Belief* find_attribute(const Attributes& attributes, std::string_view name);
/// The belief of that name, which is added as a blank one where there is none.
Belief& attribute_slot(Attributes& attributes, std::string_view name);

}  // namespace credent
