#pragma once

#include <cstdint>

namespace credent {

/// Counts the steps outside a learned model's training range. A prediction and the updates that
/// follow it count once.
class OutsideSteps {
 public:
  void next_step() { counted_ = false; }
  void count(bool outside) {
    steps_ += outside && !counted_ ? 1 : 0;
    counted_ = counted_ || outside;
  }
  [[nodiscard]] std::int64_t steps() const { return steps_; }

 private:
  std::int64_t steps_ = 0;
  bool counted_ = false;
};

}  // namespace credent
