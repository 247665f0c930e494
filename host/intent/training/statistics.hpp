#pragma once

// One pass of EM: the expected counts and moments of every family, and the parameters they give.

#include <span>
#include <vector>

#include "credent/intent/train.hpp"
#include "host/intent/exact/densities.hpp"
#include "host/intent/online/chain.hpp"
#include "host/intent/training/families.hpp"
#include "host/intent/training/moments.hpp"

namespace credent::training {

class Statistics {
 public:
  using Sharing = DensityMoments::Sharing;

  /// `scales` has an entry for each of the network's parameters, or none to leave densities out.
  /// Both must outlive it. `count` needs `Sharing::scored` for its likelihood.
  Statistics(const Network& network, std::span<const PointScale> scales, Sharing sharing);

  // An object takes one of these three calls.

  /// Takes the families whose states are all known, and leaves out the others.
  void count(std::span<const Sequence> sequences);
  /// Takes every family, with missing states inferred.
  void infer(Context& context, std::span<const Sequence> sequences);
  /// The same, faster, by the network's chain over `Survey::hidden_nodes`.
  void infer_chain(Context& context, std::span<const Sequence> sequences,
                   const online::Chain& chain);

  void merge(const Statistics& other);

  /// Of what was taken.
  [[nodiscard]] double log_likelihood() const { return log_likelihood_; }
  /// How much was seen of a row of some parameters.
  [[nodiscard]] double seen(int index, std::int64_t row, int states) const;
  /// New values for the network's parameters at `index`. `given` are those that training began
  /// with, whose zeros are kept. Rows without data stay as they are.
  [[nodiscard]] NodeParameters maximise(int index, int states, const NodeParameters& given,
                                        const TrainOptions& options) const;

 private:
  struct Tally {
    /// Like `NodeParameters::probabilities`.
    std::vector<double> counts;
    std::vector<DensityMoments> densities;
  };

  /// A node outside a chain's core.
  struct ChainSensor {
    int node;
    /// The row of its parameters in each state of the chain; empty if its parents are outside too.
    std::vector<int> rows;
    int row_count;
  };

  /// Adds the last family that was read to a cell of its parameters.
  void add(std::int64_t cell, double weight);
  /// What `count` does with one family, and with one without continuous parents in later slices.
  void count_family(const Sequence& sequence, Eigen::Index slice, int node,
                    exact::PointDensities& points);
  void count_block(const Sequence& sequence, Eigen::Index first, int node, std::span<int> rows);
  /// Adds the nodes outside the chain's core, from the probabilities of its states in each slice.
  void add_sensors(const std::vector<ChainSensor>& sensors, const Sequence& sequence,
                   const Sequence& beliefs);
  /// From how often the chain starts in each state, and makes each move.
  void add_core(const online::Chain& chain, const Eigen::VectorXd& starts,
                const Eigen::MatrixXd& moves);
  void finish();

  const Network& network_;
  FamilyReader family_;
  std::vector<Tally> tallies_;
  double log_likelihood_ = 0;
};

}  // namespace credent::training
