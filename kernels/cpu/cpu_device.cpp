#include "kernels/cpu/cpu_device.hpp"

#include <fmt/format.h>
#include <tbb/parallel_sort.h>

#include <algorithm>
#include <cstring>
#include <new>
#include <numeric>

#include "credent/core/error.hpp"
#include "host/core/dense.hpp"
#include "kernels/cpu/thread_workers.hpp"

namespace credent::kernels {

#if defined(__aarch64__)
namespace neon {
CpuLauncher launch;
}

std::vector<InstructionSet> instruction_sets() { return {{"neon", true, neon::launch}}; }
#else
namespace avx512 {
CpuLauncher launch;
}
namespace avx2 {
CpuLauncher launch;
}
namespace sse2 {
CpuLauncher launch;
}

std::vector<InstructionSet> instruction_sets() {
  // The same features as the compiler flags in CMakeLists.txt.
  const bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  const bool has_avx512 = has_avx2 && __builtin_cpu_supports("avx512f") &&
                          __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
  return {{"avx512", has_avx512, avx512::launch},
          {"avx2", has_avx2, avx2::launch},
          {"sse2", true, sse2::launch}};
}
#endif

namespace {

class CpuDevice final : public Device {
 public:
  CpuDevice(Executor& executor, InstructionSet set)
      : executor_(executor), workers_(executor), set_(std::move(set)) {}

  [[nodiscard]] std::string kind() const override { return "cpu"; }
  [[nodiscard]] std::string name() const override { return set_.name; }

  void* allocate(std::size_t bytes) override { return operator new(bytes, alignment); }
  void release(void* memory) noexcept override { operator delete(memory, alignment); }
  void copy_in(void* device, const void* host, std::size_t bytes) override {
    std::memcpy(device, host, bytes);
  }
  void copy_out(void* host, const void* device, std::size_t bytes) override {
    std::memcpy(host, device, bytes);
  }
  void copy_within(void* target, const void* source, std::size_t bytes) override {
    std::memcpy(target, source, bytes);
  }
  void synchronise() override {}

  void sort_by_key(std::uint64_t* keys, std::int64_t* values, std::int64_t count) override {
    std::vector<std::pair<std::uint64_t, std::int64_t>> order(count);
    for (std::int64_t i = 0; i < count; ++i) order[i] = {keys[i], i};
    executor_.execute([&] { tbb::parallel_sort(order); });
    const std::vector<std::int64_t> unsorted(values, values + count);
    for (std::int64_t i = 0; i < count; ++i) {
      keys[i] = order[i].first;
      values[i] = unsorted[order[i].second];
    }
  }

  void inclusive_scan(std::uint64_t* values, std::int64_t count) override {
    std::inclusive_scan(values, values + count, values);
  }

  void multiply(const Product& p) override {
    using Stride = Eigen::OuterStride<>;
    using Input = Eigen::Map<const Eigen::MatrixXd, 0, Stride>;
    const Input b(p.b, p.inner, p.columns, Stride(p.b_stride));
    Eigen::Map<Eigen::MatrixXd, 0, Stride> c(p.c, p.rows, p.columns, Stride(p.c_stride));
    c.setZero();
    if (!p.transpose_a)
      return dense::add_product(c, 1, Input(p.a, p.rows, p.inner, Stride(p.a_stride)), b);
    const Input a(p.a, p.inner, p.rows, Stride(p.a_stride));
    if (p.columns > 1) return dense::add_product(c, 1, a.transpose(), b);
    c.col(0).noalias() = a.transpose() * b.col(0);
  }

  bool cholesky(double* matrix, std::int64_t size) override {
    return dense::factorise(Eigen::Map<Eigen::MatrixXd>(matrix, size, size));
  }

 private:
  static constexpr std::align_val_t alignment{64};

  void launch(int kernel, const void* args) override { set_.launch(kernel, args, workers_); }

  Executor& executor_;
  ThreadWorkers workers_;
  InstructionSet set_;
};

}  // namespace

std::unique_ptr<Device> open_cpu(Executor& executor, const std::string& name) {
  std::vector<std::string> usable;
  for (const InstructionSet& set : instruction_sets()) {
    if (!set.runs_here) continue;
    if (name.empty() || name == set.name) return std::make_unique<CpuDevice>(executor, set);
    usable.push_back(set.name);
  }
  throw InvalidArgument(fmt::format("instruction set \"{}\" does not run here; choose one of {}",
                                    name, fmt::join(usable, ", ")));
}

}  // namespace credent::kernels
