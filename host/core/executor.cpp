#include "credent/core/executor.hpp"

#include <fmt/core.h>
#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <mutex>
#include <string>

#include "credent/core/error.hpp"

namespace credent {

struct Executor::State {
  tbb::task_arena arena;
  ProgressCallback progress;
  std::mutex mutex;
  std::string stage;
  double fraction = 0;
  bool cancelled = false;

  void notify() {
    cancelled = cancelled || !progress({stage, fraction});
    if (cancelled) throw Cancelled();
  }
};

Executor::Executor(int threads, ProgressCallback progress) : state_(std::make_unique<State>()) {
  constexpr int max_threads = 1024;
  if (threads < 0 || threads > max_threads) {
    throw InvalidArgument(fmt::format("threads must be from 1 to {}, or 0 for every core; got {}",
                                      max_threads, threads));
  }
  const int cores = tbb::info::default_concurrency();
  state_->arena.initialize(threads == 0 ? cores : std::min(threads, cores));
  state_->progress = std::move(progress);
}

Executor::~Executor() = default;

int Executor::threads() const { return state_->arena.max_concurrency(); }

void Executor::execute(const std::function<void()>& work) { state_->arena.execute(work); }

void Executor::for_each(std::int64_t count, std::int64_t grain,
                        const std::function<void(std::int64_t, std::int64_t)>& work) {
  if (count <= grain || threads() == 1) return work(0, count);
  const auto in_parallel = [&] {
    tbb::parallel_for(tbb::blocked_range<std::int64_t>(0, count, grain),
                      [&](const auto& range) { work(range.begin(), range.end()); });
  };
  execute(std::cref(in_parallel));  // a copy would allocate
}

void Executor::report(std::string_view stage, double fraction) {
  if (!state_->progress) return;
  const std::lock_guard lock(state_->mutex);
  state_->stage = stage;
  state_->fraction = std::clamp(fraction, 0.0, 1.0);
  state_->notify();
}

void Executor::poll() {
  if (!state_->progress) return;
  const std::lock_guard lock(state_->mutex);
  state_->notify();
}

}  // namespace credent
