#pragma once

// A weighted list of Gaussians in storage of a fixed size, which the algebra of `GaussianMixture`
// does not offer. Covariances may be singular, for numbers that are known. Each component also has
// labels, and tallies that are averaged when two are merged.

#include <cstdint>
#include <span>
#include <vector>

namespace credent::exact {

struct ComponentLayout {
  int dimension = 0;
  std::int64_t tallies = 0;
  int labels = 0;

  [[nodiscard]] std::int64_t size() const {
    return 1 + std::int64_t{dimension} * (1 + dimension) + tallies + labels;
  }
};

/// A view of one component.
class Component {
 public:
  Component(double* numbers, const ComponentLayout& layout) : numbers_(numbers), layout_(layout) {}

  [[nodiscard]] int dimension() const { return layout_.dimension; }
  [[nodiscard]] std::span<double> numbers() const {
    return {numbers_, static_cast<std::size_t>(layout_.size())};
  }
  [[nodiscard]] double& log_weight() const { return numbers_[0]; }
  [[nodiscard]] double& mean(int i) const { return numbers_[1 + i]; }
  [[nodiscard]] double& covariance(int i, int j) const {
    return numbers_[1 + std::int64_t{dimension()} * (1 + j) + i];
  }
  [[nodiscard]] std::span<double> tallies() const {
    return numbers().last(layout_.tallies + layout_.labels).first(layout_.tallies);
  }
  [[nodiscard]] double& label(int i) const { return numbers().last(layout_.labels)[i]; }

  /// Conditions on one number, and multiplies the weight by its density.
  void observe(int i, double value) const;
  /// Makes one number known, and leaves the others and the weight as they are.
  void set(int i, double value) const;
  /// Takes in `other`, keeping the mass, mean and covariance of both. Returns whether their
  /// Gaussians differed.
  [[nodiscard]] bool merge(const Component& other) const;

 private:
  double* numbers_;
  ComponentLayout layout_;
};

class GaussianSum {
 public:
  GaussianSum() = default;
  GaussianSum(const ComponentLayout& layout, std::int64_t capacity)
      : layout_(layout), numbers_(capacity * layout.size()) {}

  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] Component operator[](int i) {
    return {numbers_.data() + i * layout_.size(), layout_};
  }
  /// Drops those from `size` on.
  void truncate(int size) { size_ = size; }
  /// A component of weight one, with zeros for all else.
  Component add();
  Component add(const Component& copy);

 private:
  ComponentLayout layout_;
  std::vector<double> numbers_;
  int size_ = 0;
};

/// Runnalls' reduction, with costs from the variances alone.
class SumReducer {
 public:
  explicit SumReducer(std::int64_t capacity = 0)
      : order_(capacity),
        partners_(capacity),
        costs_(capacity),
        weights_(capacity),
        spreads_(capacity) {}

  /// Moves `from` to the empty `to`, leaving at most `most` components for each combination of
  /// `labels`. Pairs are compared in `dimensions`. Returns whether anything was lost.
  bool reduce(GaussianSum& from, GaussianSum& to, std::span<const int> labels,
              std::span<const int> dimensions, int most);

 private:
  bool reduce_alike(GaussianSum& sum, std::span<int> alike, std::span<const int> dimensions,
                    int most);

  std::vector<int> order_;
  /// By component: the best to merge it with, at what cost, its weight, and its ln Π variances.
  std::vector<int> partners_;
  std::vector<double> costs_;
  std::vector<double> weights_;
  std::vector<double> spreads_;
};

}  // namespace credent::exact
