#pragma once

#include <span>
#include <vector>

#include "host/filter/program.hpp"
#include "kernels/args/program.hpp"

namespace credent::equations {

/// What a lookup or a sum of terms reads. The operation's index chooses one.
struct LaneTable {
  kernels::Operand start;
  int count = 0;
};

struct LaneOutput {
  Node node;
  kernels::Operand target;
};

/// The instructions for all that varies between particles.
class LaneProgram {
 public:
  /// Its own constants start at `first_constant`.
  LaneProgram(const Graph& graph, std::span<const LaneOutput> outputs,
              std::span<const LaneTable> tables, int first_constant);

  /// Valid as long as this program is.
  [[nodiscard]] kernels::LaneCode code() const {
    return {instructions_.data(), static_cast<int>(instructions_.size()), arguments_.data(),
            registers_};
  }
  /// The hoisted expressions, whose values the host supplies.
  [[nodiscard]] const std::vector<Node>& constants() const { return constants_; }

 private:
  std::vector<kernels::Instruction> instructions_;
  std::vector<kernels::Operand> arguments_;
  std::vector<Node> constants_;
  int registers_ = 0;
};

}  // namespace credent::equations
