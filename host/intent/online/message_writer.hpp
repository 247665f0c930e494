#pragma once

// Finds the trees of sensors that hang on a network, and compiles them for the kernels.

#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "credent/intent/network.hpp"
#include "host/intent/online/device_arrays.hpp"
#include "host/intent/online/row_cells.hpp"
#include "host/intent/online/written_action.hpp"
#include "kernels/args/intent.hpp"

namespace credent::online {

/// Larger trees are unlikely to have others of their form.
inline constexpr int small_tree_nodes = 64;

/// A network as a core, and trees whose only effect on it is a likelihood on their roots' parents.
struct Forest {
  /// The core keeps `kept`, all that touches another slice, and trees of more than `most_nodes`.
  Forest(const Network& network, std::span<const int> kept, int most_nodes);

  std::vector<bool> in_tree;
  std::vector<int> roots;
  /// Ascending.
  std::vector<int> core;
  /// The nodes whose tables are those of actions, written out in full.
  std::unordered_map<int, WrittenAction> written_actions;
};

struct MessageCode {
  std::vector<kernels::MessageStep> steps;
  std::vector<double> parameters;
  std::vector<int> indices;
  std::vector<int> columns;
  int slots = 1;
  int effort = 0;
};

class DeviceCode {
 public:
  DeviceCode(kernels::Device& device, const MessageCode& code)
      : steps_(to_device(device, code.steps)),
        parameters_(to_device(device, code.parameters)),
        indices_(to_device(device, code.indices)),
        columns_(to_device(device, code.columns)),
        slots_(code.slots) {}

  [[nodiscard]] kernels::MessageProgram<double> program() const {
    return {steps_.data(), parameters_.data(), indices_.data(), columns_.data(), slots_};
  }

 private:
  kernels::Buffer<kernels::MessageStep> steps_;
  kernels::Buffer<double> parameters_;
  kernels::Buffer<int> indices_;
  kernels::Buffer<int> columns_;
  int slots_;
};

/// Writes one program after another. Slots from a `free` one on may be spoiled.
class MessageWriter {
 public:
  /// Nodes that are not `measured` get no steps; empty stands for all. The references must last.
  MessageWriter(const Network& network, const Forest& forest, const RowCells& cells,
                std::vector<bool> measured = {});

  /// Whether the node or one in a tree below it is measured.
  [[nodiscard]] bool informs(int node) const { return informs_[node]; }
  /// Whether the node's message has one slot for its parent's states `active_in`, after one for
  /// all others.
  [[nodiscard]] bool is_action(int node) const;
  [[nodiscard]] std::span<const int> active_in(int node) const;
  /// The slots that `send` adds to: one for each row of the node's parameters.
  [[nodiscard]] int message_size(int node) const;

  void clear(int target, int size);
  /// Adds the message of a tree's node to its parents.
  void send(int node, int target, int free);
  /// Sets the slots to the likelihood of a discrete node's states, from its own cells and from the
  /// trees that have no other parent.
  void gather(int node, int target);
  /// Adds slot `source` + states[r] to slot r.
  void spread(int source, std::span<const int> states);

  /// The program so far, which starts a new one.
  [[nodiscard]] MessageCode take();

 private:
  /// A node's parameters in the form of one kind of step.
  struct Encoding {
    kernels::MessageStep step{};
    std::vector<double> parameters;
    std::vector<int> indices;
    /// The program that holds it, at the positions in `step`.
    std::int64_t program = -1;
  };

  [[nodiscard]] bool measured(int node) const { return measured_.empty() || measured_[node]; }
  [[nodiscard]] const NodeParameters& parameters_of(int node) const;
  [[nodiscard]] std::vector<int> senders(int node) const;
  [[nodiscard]] kernels::MessageStep encoded(int node, bool leaf);
  [[nodiscard]] int column(int cell);
  void append(const kernels::MessageStep& step, int slots);

  static Encoding encode_densities(const NodeParameters& parameters);
  static Encoding encode_table(const NodeParameters& parameters, int states, bool leaf);

  const Network& network_;
  const Forest& forest_;
  const RowCells& cells_;
  std::vector<bool> measured_;
  std::vector<bool> informs_;
  std::unordered_map<int, std::vector<int>> classifiers_;
  std::unordered_map<std::int64_t, Encoding> encodings_;
  std::int64_t program_ = 0;
  MessageCode code_;
};

}  // namespace credent::online
