#pragma once

// One pass of EM: the expected counts and moments of every family, and the parameters they give.

#include <span>
#include <vector>

#include "credent/intent/train.hpp"
#include "host/intent/training/families.hpp"
#include "host/intent/training/moments.hpp"

namespace credent::training {

class Statistics {
 public:
  /// `scales` has an entry for each of the network's parameters. Both must outlive it.
  Statistics(const Network& network, std::span<const PointScale> scales);

  /// Takes the families whose states are all known, and leaves out the others.
  void count(const Sequence& sequence);
  /// Takes every family, with missing states inferred.
  void infer(Context& context, std::span<const Sequence> sequences);
  /// The same, faster, where `chain` is `Survey::hidden_chain`.
  void infer_chain(Context& context, std::span<const Sequence> sequences, int chain);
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

  /// Adds the last family that was read. Returns what `DensityMoments::add` does, or 0.
  double add(std::int64_t cell, double weight);
  /// The same without the logarithm, which spares a single Gaussian its evaluation.
  void add_weighted(std::int64_t cell, double weight);
  /// Both arguments have a row of the chain's probabilities for each slice.
  void add_transitions(int chain, const Sequence& filtered, const Sequence& smoothed);

  const Network& network_;
  FamilyReader family_;
  std::vector<Tally> tallies_;
  double log_likelihood_ = 0;
};

}  // namespace credent::training
