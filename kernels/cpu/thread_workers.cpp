#include "kernels/cpu/thread_workers.hpp"

#include <tbb/parallel_invoke.h>

#include <Eigen/Core>
#include <algorithm>
#include <functional>

namespace credent::kernels {

void ThreadWorkers::for_each(std::int64_t count, std::int64_t grain, Task task) {
  if (count <= grain) return task.run(task.closure, 0, count, nullptr);
  executor_.for_each(count, grain, [&](std::int64_t begin, std::int64_t end) {
    task.run(task.closure, begin, end, nullptr);
  });
}

void ThreadWorkers::sum(std::int64_t count, std::int64_t grain, std::int64_t width, Task task,
                        double* totals) {
  const auto whole = [&] { sum_range(0, count, grain, width, task, totals); };
  if (count <= grain) return whole();
  executor_.execute(std::cref(whole));
}

// A fixed binary tree of additions: the same bits whichever thread takes which half.
void ThreadWorkers::sum_range(std::int64_t begin, std::int64_t end, std::int64_t grain,
                              std::int64_t width, Task task, double* totals) {
  if (end - begin <= grain) {
    std::fill_n(totals, width, 0.0);
    return task.run(task.closure, begin, end, totals);
  }
  const std::int64_t middle = begin + (end - begin) / 2;
  Eigen::VectorXd upper(width);
  const auto lower_half = [&] { sum_range(begin, middle, grain, width, task, totals); };
  const auto upper_half = [&] { sum_range(middle, end, grain, width, task, upper.data()); };
  if (executor_.threads() == 1) {
    lower_half();
    upper_half();
  } else {
    tbb::parallel_invoke(lower_half, upper_half);
  }
  Eigen::Map<Eigen::VectorXd>(totals, width) += upper;
}

void* ThreadWorkers::scratch(std::size_t bytes) {
  std::vector<CacheLine>& lines = scratch_.local();
  lines.resize(std::max(lines.size(), bytes / sizeof(CacheLine) + 1));
  return lines.data();
}

}  // namespace credent::kernels
