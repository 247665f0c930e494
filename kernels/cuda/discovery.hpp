#pragma once

// Finds the GPU and the plug-in that drives it.

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "kernels/device.hpp"

namespace credent::kernels {

/// Where the dynamic loader looks on behalf of the program or shared library that holds this code.
[[nodiscard]] std::vector<std::filesystem::path> loader_folders();

/// Where to look. Tests describe other machines with it.
struct Machine {
  /// The directory that holds dev, sys and usr.
  std::filesystem::path root = "/";
  std::filesystem::path program = "/proc/self/exe";
  std::vector<std::filesystem::path> library_folders = loader_folders();
};

struct GpuSearch {
  /// Null when no GPU is usable; `problem` then says why.
  std::unique_ptr<Device> device;
  std::string problem;
  /// Whether the user has reason to expect a GPU: one is installed, or they named a plug-in.
  bool expected = true;
};

/// An empty `plugin` takes the one in ../lib from the program, or in lib beside a shared library,
/// or else in the machine's library folders, and only if a GPU is installed.
[[nodiscard]] GpuSearch find_gpu(const std::string& plugin, const Machine& machine = {});

}  // namespace credent::kernels
