#pragma once

// A first look at the data, and the starting points of EM that it gives.

#include <cstdint>
#include <span>
#include <vector>

#include "credent/intent/train.hpp"
#include "host/intent/training/moments.hpp"
#include "host/learn/random.hpp"

namespace credent::training {

class Survey {
 public:
  /// Both must outlive it. Throws InvalidArgument for an untrained density without any data.
  Survey(const Network& network, std::span<const Sequence> sequences, std::uint64_t seed);

  /// Whether a node with children is ever missing.
  [[nodiscard]] bool needs_inference() const { return needs_inference_; }
  /// That node, if there is just one and it is a plain Markov chain that only its own slice sees;
  /// otherwise -1.
  [[nodiscard]] int hidden_chain() const;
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
    std::vector<std::vector<double>> points;
    std::uint64_t offered = 0;

    void offer(std::span<const double> point, Random& random);
  };

  struct Entry {
    int node = -1;
    /// For each number: how often it was known, and its sum of squares about the mean.
    Eigen::VectorXd known;
    Eigen::VectorXd squares;
    /// For each density of untrained parameters, the points that are its own, and that may be.
    std::vector<Pool> own;
    std::vector<Pool> possible;
    Pool all;
  };

  void look_at(const Sequence& sequence, Random& random);
  void finish(int index);
  [[nodiscard]] NodeDensity start_density(Context& context, int index, std::size_t cell,
                                          const TrainOptions& options, Random& random) const;

  const Network& network_;
  std::span<const Sequence> sequences_;
  std::vector<Entry> entries_;
  std::vector<PointScale> scales_;
  bool needs_inference_ = false;
  /// The one node with children that is ever missing, or -1.
  int only_hidden_ = -1;
  bool has_hidden_start_ = false;
};

}  // namespace credent::training
