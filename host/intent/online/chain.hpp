#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <memory>
#include <vector>

#include "credent/intent/sequences.hpp"
#include "host/intent/online/message_writer.hpp"

namespace credent::online {

/// A network as one hidden Markov chain, whose states are the combinations of its core.
class Chain {
 public:
  /// The moves that can happen, as in `kernels::Transitions`.
  struct Moves {
    std::vector<int> starts = {0};
    std::vector<int> sources;
    std::vector<double> probabilities;
    std::vector<double> log2_probabilities;
  };

  /// Null unless the core is discrete and small.
  [[nodiscard]] static std::unique_ptr<Chain> compile(kernels::Device& device,
                                                      const Network& network,
                                                      const std::vector<int>& watched,
                                                      int most_states = 512);

  Chain(kernels::Device& device, const Network& network, const Forest& forest,
        const std::vector<int>& watched);

  [[nodiscard]] kernels::Device& device() const { return device_; }
  [[nodiscard]] const RowCells& cells() const { return cells_; }
  /// The core's nodes, and the state that one of them has in a state of the chain.
  [[nodiscard]] const std::vector<int>& nodes() const { return nodes_; }
  [[nodiscard]] int state_of(int node, int state) const;

  [[nodiscard]] int size() const { return static_cast<int>(states_.cols()); }
  [[nodiscard]] const Eigen::VectorXd& initial() const { return initial_; }
  /// Entry (i, j) is the probability of j after i.
  [[nodiscard]] const Eigen::MatrixXd& transitions() const { return transitions_; }
  [[nodiscard]] const Moves& moves() const { return moves_; }
  /// For each state, what it adds to the row of a node's full table, through the parents in the
  /// same slice or through the `previous` ones. All parents are in the core.
  [[nodiscard]] std::vector<int> row_parts(const Network& network, int node, bool previous,
                                           bool initial = false) const;

  /// Rows in one launch, so that their arrays stay in a cache or fill a card.
  [[nodiscard]] std::int64_t rows_per_launch() const;
  /// Launches `kernels::RowMessages` on rows of the full width, in device memory.
  void send(const double* rows, std::int64_t count, double* out, double* ratios = nullptr,
            double* largest = nullptr) const;

  /// The watched nodes' states.
  [[nodiscard]] int marginal_count() const { return marginal_count_; }
  /// Whether those are the chain's own.
  [[nodiscard]] bool is_watched() const { return nodes_.size() == 1; }
  /// From the probabilities of the chain's states, which lie `stride` apart and may be faint.
  void write_marginals(const double* belief, std::int64_t stride, double* marginals) const;

 private:
  [[nodiscard]] int position(int node) const;
  [[nodiscard]] Eigen::MatrixXi enumerate(const Network& network) const;
  [[nodiscard]] MessageCode write_code(const Network& network, const Forest& forest);

  kernels::Device& device_;
  RowCells cells_;
  std::vector<int> nodes_;
  /// A row for each node and a column for each state.
  Eigen::MatrixXi states_;
  Eigen::VectorXd initial_;
  Eigen::MatrixXd transitions_;
  Moves moves_;
  int steps_ = 0;
  int effort_ = 0;
  DeviceCode code_;
  /// For each watched node and each state, the marginal that it counts towards.
  std::vector<int> targets_;
  int marginal_count_ = 0;
};

}  // namespace credent::online
