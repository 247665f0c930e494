#include "kernels/args/weak.hpp"

#include <cstring>
#include <vector>

#include "host/mixture/overlap_records.hpp"
#include "tools/bench/kernels/cases.hpp"

namespace credent::bench {

/// One step of many reductions: for every 64 rows, eight components against all, with gradients.
template <>
struct Case<kernels::Overlaps> {
  static constexpr const char* name = "Overlaps";
  static constexpr int rows_per_task = 64;

  static std::int64_t items(const Problem& problem) {
    return problem.rows / rows_per_task * kernels::overlap_block * problem.mixture.size();
  }

  template <class T>
  static kernels::Overlaps<T> args(Workload<T>& work) {
    const int d = work.dimension();
    const Components components = components_of(work.mixture());
    const std::int64_t side = record_size(components);
    Eigen::VectorXd data = Eigen::VectorXd::Zero(2 * side);
    write_left(components, data.data());
    write_right(components, {Eigen::MatrixXd::Identity(d, d)}, 0, data.data() + side);

    const std::int64_t block = kernels::overlap_block * kernels::overlap_fields(d, false);
    std::vector<kernels::OverlapTask> tasks;
    for (std::int64_t i = 0; i < work.rows().count / rows_per_task; ++i) {
      tasks.push_back({i * block % side, side, i * block, work.components(), false, false, true});
    }
    Eigen::VectorXd words(tasks.size() * sizeof(kernels::OverlapTask) / sizeof(double));
    std::memcpy(words.data(), tasks.data(), words.size() * sizeof(double));
    return {work.upload(data), reinterpret_cast<const kernels::OverlapTask*>(work.upload(words)),
            std::ssize(tasks), d,
            work.components(), work.allocate(std::ssize(tasks) * block)};
  }
};

template std::vector<KernelCase> family_cases<kernels::WeakKernels>();

}  // namespace credent::bench
