#pragma once

#include <functional>

namespace credent::bench {

/// Something to time, which owns its input. It can be called any number of times.
struct Work {
  std::function<void()> call;
  /// What one call covers, such as rows or steps.
  double items = 1;
};

}  // namespace credent::bench
