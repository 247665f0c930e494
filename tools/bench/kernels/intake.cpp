#include "kernels/args/intake.hpp"

#include <numeric>

#include "tools/bench/kernels/cases.hpp"

namespace credent::bench {

template <>
struct Case<kernels::Extremes> {
  static constexpr const char* name = "Extremes";

  static std::int64_t items(const Problem& problem) { return problem.rows; }

  template <class T>
  static kernels::Extremes<T> args(Workload<T>& work) {
    constexpr int slices = 4096;
    const auto zeros = [&] {
      const std::vector<T> values(std::size_t{slices} * work.dimension());
      T* memory = work.allocate(std::ssize(values));
      work.device().copy_in(memory, values.data(), values.size() * sizeof(T));
      return memory;
    };
    return {work.rows(), work.rows().count, slices, zeros(), zeros()};
  }
};

/// Takes every row, in order.
template <>
struct Case<kernels::Pick> {
  static constexpr const char* name = "Pick";

  static std::int64_t items(const Problem& problem) { return problem.rows; }

  template <class T>
  static kernels::Pick<T> args(Workload<T>& work) {
    static_assert(sizeof(T) == sizeof(std::int64_t));
    const std::int64_t count = work.rows().count;
    std::vector<std::int64_t> index(count);
    std::iota(index.begin(), index.end(), 0);
    void* memory = work.allocate(count);
    work.device().copy_in(memory, index.data(), count * sizeof(T));
    return {work.rows(), static_cast<const std::int64_t*>(memory), 0, count,
            work.allocate(count * work.dimension())};
  }
};

template <>
struct Case<kernels::Whiten> {
  static constexpr const char* name = "Whiten";

  static std::int64_t items(const Problem& problem) { return problem.rows; }

  template <class T>
  static kernels::Whiten<T> args(Workload<T>& work) {
    const int d = work.dimension();
    const std::int64_t count = work.rows().count;
    return {work.rows(),
            count,
            work.upload(Eigen::MatrixXd::Ones(d, 1)),
            work.upload(Eigen::MatrixXd::Ones(d, d)),
            work.allocate(count * (d + 1)),
            nullptr};
  }
};

template std::vector<KernelCase> family_cases<kernels::IntakeKernels>();

}  // namespace credent::bench
