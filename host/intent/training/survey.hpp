#pragma once

// A first look at the data, and the starting points of EM that it gives.

#include <cstdint>
#include <span>
#include <vector>

#include "credent/intent/train.hpp"
#include "host/intent/training/families.hpp"
#include "host/intent/training/moments.hpp"
#include "host/learn/random.hpp"

namespace credent::training {

class Survey {
 public:
  /// Both must outlive it. Throws InvalidArgument for an untrained density without any data.
  Survey(const Network& network, std::span<const Sequence> sequences, std::uint64_t seed);

  /// Whether a node with children is ever missing.
  [[nodiscard]] bool needs_inference() const { return needs_inference_; }
  /// Those nodes.
  [[nodiscard]] std::vector<int> hidden_nodes() const;
  /// Whether a node is ever missing, if only in part.
  [[nodiscard]] bool is_missing(int node) const { return missing_[node] != 0; }
  /// Whether what the data teach does not depend on the parameters, so that one pass is enough.
  [[nodiscard]] bool is_direct() const;
  /// Whether starts with other seeds may end elsewhere.
  [[nodiscard]] bool has_hidden_start() const { return has_hidden_start_; }
  /// The rest are for each of the network's parameters.
  [[nodiscard]] const std::vector<PointScale>& scales() const { return scales_; }
  /// The first node that uses them, or -1.
  [[nodiscard]] int node_of(int index) const { return entries_[index].node; }

  /// The network with numbers in place of its untrained parameters.
  [[nodiscard]] Network start(Context& context, const TrainOptions& options, int attempt) const;

 private:
  /// A bounded random choice among points.
  struct Pool {
    /// One after the other.
    std::vector<double> points;
    std::uint64_t offered = 0;

    void offer(std::span<const double> point, Random& random);
  };

  struct Entry {
    int node = -1;
    /// For each number: how often it was known, its first value, and the sums of the offsets from
    /// that and of their squares.
    Eigen::VectorXd known;
    Eigen::VectorXd origin;
    Eigen::VectorXd sums;
    Eigen::VectorXd squares;
    /// For each density of untrained parameters, the points that are its own, and that may be.
    std::vector<Pool> own;
    std::vector<Pool> possible;
    Pool all;
  };

  void look_at(const Sequence& sequence, FamilyReader& family, Random& random);
  void finish(int index);
  [[nodiscard]] NodeDensity start_density(Context& context, int index, std::size_t cell,
                                          const TrainOptions& options, Random& random) const;

  const Network& network_;
  std::span<const Sequence> sequences_;
  std::vector<Entry> entries_;
  std::vector<PointScale> scales_;
  bool needs_inference_ = false;
  /// By node: whether it is ever missing, and whether it then has children.
  std::vector<std::uint8_t> missing_;
  std::vector<std::uint8_t> hidden_;
  /// Whether a vector ever lacks some of its numbers.
  bool has_partial_ = false;
  bool has_hidden_start_ = false;
};

}  // namespace credent::training
