#pragma once

// Runs the library for Python: without the GIL, and so that Ctrl-C and progress get through.

#include <nanobind/nanobind.h>

#include <functional>
#include <memory>
#include <optional>

#include "credent/kernels/context.hpp"
#include "tools/common/workload.hpp"

namespace credent::python {

namespace nb = nanobind;

/// The `contextvars.ContextVar` that holds the device's word, the threads, and a function of stage
/// and fraction or None.
[[nodiscard]] nb::handle current_settings();

/// A context with the current settings. Opening one is slow, so they are lent from a pool. Members
/// need the GIL.
class Engine {
 public:
  /// Where the setting is `automatic`, the size of `work` decides. `device` replaces that setting
  /// instead, and any other must agree with it.
  explicit Engine(const Workload& work = {}, std::optional<DeviceChoice> device = {});
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine();

  /// Calls `work` without the GIL, after that of other threads on this engine. An exception of a
  /// signal handler or of the progress function stops it, and is raised here.
  void run(const std::function<void(Context&)>& work);
  /// The same with the GIL, for work that is over before handing that on would be.
  void run_briefly(const std::function<void(Context&)>& work);

  template <class Work>
  auto compute(const Work& work) {
    std::optional<decltype(work(std::declval<Context&>()))> result;
    run([&](Context& context) { result.emplace(work(context)); });
    return std::move(result).value();
  }

  struct Slot;

 private:
  std::unique_ptr<Slot> slot_;
};

}  // namespace credent::python
