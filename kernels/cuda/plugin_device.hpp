#pragma once

// The program's side of the plug-in interface. It needs no CUDA toolkit.

#include <string>

#include "kernels/cuda/plugin.hpp"

namespace credent::kernels {

class PluginDevice final : public Device {
 public:
  /// Loads the plug-in and opens the first visible GPU. Throws DeviceError with the reason.
  explicit PluginDevice(const std::string& path);
  PluginDevice(const PluginDevice&) = delete;
  PluginDevice& operator=(const PluginDevice&) = delete;
  ~PluginDevice() override { plugin_.close(gpu_); }

  /// Runs a launcher that was compiled elsewhere, in order with the device's other work.
  void run_external(ExternalLauncher launcher, const void* args) {
    check(plugin_.launch_external(gpu_, launcher, args));
  }

  [[nodiscard]] std::string kind() const override { return "cuda"; }
  [[nodiscard]] std::string name() const override { return plugin_.name(gpu_); }

  void* allocate(std::size_t bytes) override;
  void release(void* memory) noexcept override { plugin_.release(gpu_, memory); }
  void copy_in(void* device, const void* host, std::size_t bytes) override {
    check(plugin_.copy_in(gpu_, device, host, bytes));
  }
  void copy_out(void* host, const void* device, std::size_t bytes) override {
    check(plugin_.copy_out(gpu_, host, device, bytes));
  }
  void copy_within(void* target, const void* source, std::size_t bytes) override {
    check(plugin_.copy_within(gpu_, target, source, bytes));
  }
  void synchronise() override { check(plugin_.synchronise(gpu_)); }
  std::unique_ptr<Recording> record(const Exchange& exchange,
                                    const std::function<void()>& work) override;

  void sort_by_key(std::uint64_t* keys, std::int64_t* values, std::int64_t count) override {
    check(plugin_.sort_by_key(gpu_, keys, values, count));
  }
  void inclusive_scan(std::uint64_t* values, std::int64_t count) override {
    check(plugin_.inclusive_scan(gpu_, values, count));
  }
  void multiply(const Product& product) override { check(plugin_.multiply(gpu_, &product)); }
  bool cholesky(double* matrix, std::int64_t size) override;

 private:
  class Graph;

  static void check(PluginError error);
  void launch(int kernel, const void* args) override { check(plugin_.launch(gpu_, kernel, args)); }

  const Plugin& plugin_;
  void* gpu_ = nullptr;
};

}  // namespace credent::kernels
