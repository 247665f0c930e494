#pragma once

// Whether a job is large enough for a GPU, which the program and the Python package decide alike.

#include "credent/kernels/context.hpp"

namespace credent {

/// A rough count of what a job asks of its device. The default is work that stays on the host.
struct Workload {
  /// Multiply-adds.
  double operations = 0;
  double launches = 0;
  /// Those that cross between the host and the device.
  double numbers = 0;
};

/// Stands for the rows or steps of a pipe, an iterator or an object that is stepped by hand.
inline constexpr double unknown_length = 1e4;

/// Turns `automatic` into `cpu` unless a GPU would be done sooner. Threads and earlier jobs play no
/// part, so the same job always gives the same bits on one machine.
[[nodiscard]] DeviceChoice device_for(DeviceChoice asked, const Workload& work);

}  // namespace credent
