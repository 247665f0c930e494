#include "tools/common/workload.hpp"

namespace credent {

DeviceChoice device_for(DeviceChoice asked, const Workload& work) {
  // In seconds. These are estimates, which docs/reference/devices.md repeats.
  constexpr double cpu_operation = 1e-11;
  constexpr double gpu_operation = 1e-12;
  constexpr double gpu_start = 0.5;
  constexpr double gpu_launch = 1e-5;
  constexpr double gpu_number = 1e-9;

  const double on_gpu = gpu_start + work.operations * gpu_operation + work.launches * gpu_launch +
                        work.numbers * gpu_number;
  const bool gains = on_gpu < work.operations * cpu_operation;
  return asked == DeviceChoice::automatic && !gains ? DeviceChoice::cpu : asked;
}

}  // namespace credent
