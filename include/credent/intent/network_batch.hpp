#pragma once

// One network for many people or sequences at once, each in a lane of the context's device. That
// needs a network which, apart from trees of sensors, is discrete and has at most 512 combinations
// of states. Any other gives the same results on the host.

#include <Eigen/Core>
#include <memory>
#include <span>
#include <vector>

#include "credent/intent/network_smoother.hpp"

namespace credent {

/// Keeps a reference to its context, and serves one thread at a time.
class NetworkBatch {
 public:
  /// Throws InvalidArgument as `NetworkFilter` does, or for fewer people than one.
  NetworkBatch(Context& context, const Network& network, int people,
               const NetworkFilterOptions& options = {});
  NetworkBatch(NetworkBatch&&) noexcept;
  NetworkBatch& operator=(NetworkBatch&&) noexcept;
  ~NetworkBatch();

  /// Whether the network has the form that the kernels need.
  [[nodiscard]] bool on_device() const;

  /// Takes the next slice, with a row for each person, and allocates as little as `NetworkFilter`.
  /// A row that is invalid or impossible must not stop the others, so it counts as not measured.
  void step(const Eigen::Ref<const Sequence>& rows);
  /// For each person, the states of the watched discrete nodes, one node after the other.
  [[nodiscard]] const Sequence& probabilities() const;
  /// Of each person's last row, given those before; minus infinity if it was left out.
  [[nodiscard]] const Eigen::VectorXd& log_likelihoods() const;
  /// Makes the person's next row the first of a new sequence.
  void restart(int person);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// `NetworkSmoother::filter` of each sequence; their lengths may differ. Errors name the sequence.
[[nodiscard]] std::vector<SequenceBeliefs> filter_sequences(
    Context& context, const Network& network, std::span<const Sequence> sequences,
    const NetworkFilterOptions& options = {});

/// Likewise `NetworkSmoother::smooth`.
[[nodiscard]] std::vector<SequenceBeliefs> smooth_sequences(
    Context& context, const Network& network, std::span<const Sequence> sequences,
    const NetworkFilterOptions& options = {});

}  // namespace credent
