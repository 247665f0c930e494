// Checks the NEON kernels. It is cross-compiled, so it uses no library but the standard one.

#include <cstdio>
#include <cstring>
#include <stdexcept>

#include "kernels/check/entries.hpp"
#include "kernels/cpu/workers.hpp"

namespace credent::kernels {

namespace neon {
CpuLauncher launch;
}

namespace {

class SerialDevice final : public Device, Workers {
 public:
  [[nodiscard]] std::string kind() const override { return "cpu"; }
  [[nodiscard]] std::string name() const override { return "neon"; }

  void* allocate(std::size_t bytes) override { return std::aligned_alloc(64, padded(bytes, 64)); }
  void release(void* memory) noexcept override { std::free(memory); }
  void copy_in(void* to, const void* from, std::size_t n) override { std::memcpy(to, from, n); }
  void copy_out(void* to, const void* from, std::size_t n) override { std::memcpy(to, from, n); }
  void copy_within(void* to, const void* from, std::size_t n) override { copy_in(to, from, n); }
  void synchronise() override {}

  void sort_by_key(std::uint64_t*, std::int64_t*, std::int64_t) override { throw no_library(); }
  void inclusive_scan(std::uint64_t*, std::int64_t) override { throw no_library(); }
  void multiply(const Product&) override { throw no_library(); }
  bool cholesky(double*, std::int64_t) override { throw no_library(); }

 private:
  static std::logic_error no_library() { return std::logic_error("this device has only kernels"); }

  void launch(int kernel, const void* args) override { neon::launch(kernel, args, *this); }

  void for_each(std::int64_t count, std::int64_t /*grain*/, Task task) override {
    task.run(task.closure, 0, count, nullptr);
  }
  void sum(std::int64_t count, std::int64_t /*grain*/, std::int64_t width, Task task,
           double* totals) override {
    std::fill_n(totals, width, 0.0);
    task.run(task.closure, 0, count, totals);
  }
  void* scratch(std::size_t bytes) override {
    scratch_ = Buffer<std::byte>(*this, bytes);
    return scratch_.data();
  }

  Buffer<std::byte> scratch_{*this, 1};
};

}  // namespace
}  // namespace credent::kernels

int main() {  // NOLINT(bugprone-exception-escape)
  using namespace credent::kernels;
  SerialDevice device;
  bool passed = true;
  for (const check::Entry& entry : check::kernel_entries()) {
    const credent::KernelCheck row = entry.verdict(device, check::awkward_sizes());
    std::printf("%-22s %.1e of %.1e\n", row.name.c_str(), row.error, row.tolerance);
    passed = passed && row.passed;
  }
  return passed ? 0 : 1;
}
