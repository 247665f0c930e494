#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "credent/intent/inference.hpp"
#include "credent/intent/network_filter.hpp"
#include "host/intent/online/core_network.hpp"
#include "host/intent/online/gaps.hpp"
#include "host/intent/online/sensor_stage.hpp"

namespace credent::online {

/// Inference in one slice of any network, given the belief in the slice before: kernels for the
/// trees of sensors, and a junction tree for the core.
class SliceEngine {
 public:
  enum class Purpose {
    /// The marginals of the watched nodes.
    beliefs,
    /// `joint` is over `path_nodes`.
    paths,
    /// Every node is in the core and has its family. Rates are not used.
    families,
    /// Every node is in the core, so that an error can name it.
    faults,
  };

  SliceEngine(Context& context, const Network& network, const NetworkFilterOptions& options,
              Purpose purpose);
  SliceEngine(const SliceEngine&) = delete;
  SliceEngine& operator=(const SliceEngine&) = delete;

  [[nodiscard]] const Network& network() const { return network_; }
  [[nodiscard]] const std::vector<int>& watched() const { return watched_; }
  [[nodiscard]] bool timeless() const { return core_.timeless; }
  /// Before the first row, with room for all that a step writes.
  [[nodiscard]] const NetworkBelief& start() const { return start_; }

  int add_submodel(const std::vector<bool>& measured);
  void select(int submodel);

  /// As `NetworkFilter::step`; `after` is another object than `before`.
  double step(const NetworkBelief& before, std::span<const double> row, double slices,
              NetworkBelief& after);

  // The parts of a step.

  /// The belief in the slice before one that is `slices` after `belief`, valid until the next call.
  const NetworkBelief& bridge(const NetworkBelief& belief, double slices);
  /// Whether `bridge` takes no steps, and `jump` may be called.
  [[nodiscard]] bool jumps() const { return timeless() || powers_.has_value(); }
  /// What an earlier `bridge` did to a joint belief, or its transpose.
  void jump(double slices, Direction direction, std::span<double> joint);
  void jump_logs(double slices, Direction direction, std::span<double> logs);
  /// Sets the evidence of the passes that follow.
  void measure(std::span<const double> row);
  /// ln of the likelihood of the evidence, weighted by `later` on the combinations of `joint` if
  /// that is not empty. Unless it is minus infinity, the results below are those of this pass.
  double pass(const NetworkBelief& before, std::span<const double> later = {},
              bool later_in_logs = false);
  [[nodiscard]] std::span<const double> joint() const;
  /// Its logarithms, right however small if that can matter. Valid until the next call.
  [[nodiscard]] std::span<const double> joint_logs();
  [[nodiscard]] std::span<const double> previous_joint() const;
  void write_marginals(double* marginals) const;
  /// With `Purpose::families`, its nodes have the network's numbers.
  [[nodiscard]] const Inference& inference() const { return *last_; }

  /// Entry (i, j) becomes the probability of combination j a slice after i.
  void write_transitions(Eigen::MatrixXd& matrix);

 private:
  struct CoreCells {
    int from;
    int to;
    int count;
  };

  [[nodiscard]] Inference compile(const Network& slice, const NetworkBelief* before) const;
  Inference& prepare(const NetworkBelief& before);
  [[nodiscard]] bool has_joint() const {
    return !carried_states_.empty() || (purpose_ == Purpose::paths && !queries_.empty());
  }
  void set_weights(Inference& inference, int first_joint);
  /// What `pass` and `carry` do, where the core is one hidden node that mixes.
  double step_plain(const NetworkBelief& before, NetworkBelief& after);
  [[nodiscard]] bool is_faint() const;
  void carry(const NetworkBelief& before, NetworkBelief& after);
  void carry_hidden(int position, NetworkBelief& after);
  [[nodiscard]] std::span<const double> numbers_of(int node) const;
  [[noreturn]] void explain(const NetworkBelief& before, std::span<const double> row);

  Context& context_;
  Network network_;
  NetworkFilterOptions options_;
  Purpose purpose_;
  std::vector<int> watched_;
  std::vector<int> carried_states_;
  std::vector<int> carried_numbers_;
  RowCells cells_;
  Forest forest_;
  CoreNetwork core_;
  /// In place of a GPU that would be slower.
  std::unique_ptr<kernels::Device> host_device_;
  SensorStage sensors_;
  NetworkBelief start_;
  /// Whether any combination can follow any other, so that it does not matter how faint one is.
  bool mixes_;
  /// If the core is such a node, its table as `ChainTables::forward`, and two lines to work in.
  Eigen::MatrixXd plain_table_;
  Eigen::MatrixXd plain_work_;
  /// Undoes the uniform prior of the previous slice's states.
  double log_combinations_ = 0;

  /// For the first slice, for later ones, and for those that follow hidden numbers. These go by the
  /// most components of each carried node, which are 0 if it is known.
  std::optional<Inference> first_;
  std::optional<Inference> later_;
  std::map<std::vector<int>, Inference> hybrids_;
  std::vector<int> hybrid_key_;
  Inference* last_ = nullptr;
  InferenceSummary summary_;
  /// The core's numbers of the watched discrete nodes, and of each anchor's first node.
  std::vector<int> queries_;
  std::vector<int> anchor_nodes_;

  /// For each submodel, the cells of a row that go into `core_row_`.
  std::vector<std::vector<CoreCells>> core_cells_;
  int submodel_ = 0;
  std::vector<int> core_offsets_;
  std::vector<double> core_row_;
  std::vector<double> whole_row_;
  std::vector<double> joint_logs_;
  double log_factor_ = 0;

  std::vector<RateFlow> flows_;
  std::optional<MatrixPowers> powers_;
  bool has_powers_ = false;
  /// For `jump_logs`.
  std::vector<double> unmoved_;
  std::vector<double> band_;
  NetworkBelief bridged_;
  NetworkBelief spare_;
};

}  // namespace credent::online
