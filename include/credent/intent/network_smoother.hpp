#pragma once

// Inference on a whole sequence at once. Its rows are those of `NetworkFilter`.

#include <Eigen/Core>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "credent/intent/network_filter.hpp"
#include "credent/intent/sequences.hpp"

namespace credent {

struct SequenceBeliefs {
  /// For each row, the states of the watched discrete nodes, one node after the other.
  Sequence probabilities;
  double log_likelihood = 0;
  /// As in `NetworkBelief`. Smoothing is also approximate if a carried continuous node is hidden.
  bool approximate = false;
};

struct StatePath {
  /// The discrete nodes that are carried, and then the other watched ones. The rest are summed out.
  std::vector<int> nodes;
  /// For each row, the state of each of `nodes`.
  Eigen::MatrixXi states;
  /// ln of the probability of these states together with the measurements.
  double log_probability = 0;
  bool approximate = false;
};

/// One slice given its whole sequence.
class SlicePosterior {
 public:
  /// The probability of each state of a discrete node.
  [[nodiscard]] virtual std::span<const double> marginal(int node) const = 0;
  /// As `Inference::family`. The parents include `previous` ones, except in the first slice.
  virtual void family(int node, std::span<double> probabilities) const = 0;
  /// As `Inference::action_family`.
  virtual void action_family(int node, std::span<double> probabilities) const = 0;

 protected:
  ~SlicePosterior() = default;
};

/// Compiles what each member needs at its first call. It keeps a reference to its context, and
/// serves one thread at a time.
///
/// `slices` is empty for rows that are one slice apart, or has for each row the argument of
/// `NetworkFilter::step`. Members throw InvalidArgument as that does, with the row's number.
class NetworkSmoother {
 public:
  using Rows = Eigen::Ref<const Sequence>;

  NetworkSmoother(Context& context, const Network& network,
                  const NetworkFilterOptions& options = {});
  NetworkSmoother(NetworkSmoother&&) noexcept;
  NetworkSmoother& operator=(NetworkSmoother&&) noexcept;
  ~NetworkSmoother();

  [[nodiscard]] const std::vector<int>& watched() const;

  /// Each row's belief given the rows up to it.
  [[nodiscard]] SequenceBeliefs filter(const Rows& rows, std::span<const double> slices = {});
  /// Each row's belief given all rows.
  [[nodiscard]] SequenceBeliefs smooth(const Rows& rows, std::span<const double> slices = {});
  [[nodiscard]] StatePath most_likely(const Rows& rows, std::span<const double> slices = {});

  /// Shows `visitor` every node of each slice, from the last slice to the first. Returns the
  /// logarithm of the sequence's likelihood. Integrals are `InferenceOptions::coarse`.
  double visit(const Rows& rows,
               const std::function<void(std::int64_t slice, const SlicePosterior&)>& visitor);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace credent
