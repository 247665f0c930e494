#include "tools/bench/measure.hpp"

#include <algorithm>
#include <cstring>
#include <optional>
#include <utility>

#include "credent/core/error.hpp"
#include "host/core/stopwatch.hpp"
#include "tools/bench/jobs.hpp"
#include "tools/bench/kernels/family.hpp"

namespace credent::bench {
namespace {

constexpr int rounds = 5;

double quantile_of(std::vector<double> values, double share) {
  std::ranges::sort(values);
  return values[static_cast<std::size_t>(share * static_cast<double>(values.size()))];
}

/// The time of each call that starts within `seconds`, and of at least one.
std::vector<double> time_calls(const Work& work, double seconds) {
  constexpr std::size_t most_calls = 20'000;
  // The first calls of short work find cold caches, and must not be the median.
  seconds = std::max(seconds, 0.001);
  std::vector<double> times;
  const Stopwatch stopwatch;
  for (double start = 0; times.empty() || (start < seconds && times.size() < most_calls);) {
    work.call();
    const double end = stopwatch.seconds();
    times.push_back(end - std::exchange(start, end));
  }
  return times;
}

/// A measurement in the making.
struct Subject {
  Measurement result;
  /// Its share of the time, relative to the others.
  double weight;
  std::optional<KernelCase> kernel = {};
  std::optional<JobCase> job = {};
  Work prepared = {};
  std::vector<double> latencies = {};
};

std::vector<Subject> chosen_subjects(const std::string& only) {
  std::vector<Subject> all;
  for (const KernelCase& kernel : kernel_cases()) {
    const bool memory = kernel.name.starts_with("MemoryPass");
    if (memory || kernel.name.starts_with("MultiplyAdds")) {
      all.push_back({{"limit", kernel.name, memory ? "bytes" : "multiply-adds"}, 2, kernel});
    } else {
      all.push_back({{"kernel", kernel.name, "items"}, 1, kernel});
    }
  }
  for (const std::vector<JobCase>& jobs : {mixture_jobs(), online_jobs(), scene_jobs()}) {
    for (const JobCase& job : jobs) all.push_back({{"job", job.name, job.unit}, 3, {}, job});
  }
  const auto is_asked = [&](const Subject& subject) {
    return strcasestr((subject.result.kind + ' ' + subject.result.name).c_str(), only.c_str()) !=
           nullptr;
  };
  if (std::ranges::none_of(all, is_asked)) {
    throw InvalidArgument("no kernel or job has \"" + only + "\" in its name");
  }
  const auto is_limit = [](const Subject& subject) { return subject.result.kind == "limit"; };
  std::erase_if(all,
                [&](const Subject& subject) { return !is_limit(subject) && !is_asked(subject); });
  std::stable_partition(all.begin(), all.end(), is_limit);
  return all;
}

class Rounds {
 public:
  explicit Rounds(Context& context)
      : context_(context),
        // A GPU needs far more rows than a processor to be busy.
        large_{generated_mixture(4, 64),
               context.device_kind() == "cpu" ? std::int64_t{16384} * context.threads() : 1 << 20},
        small_{generated_mixture(4, 8), kernels::row_padding} {}

  void take(Subject& subject, double seconds) {
    if (subject.job) return take_job(subject, seconds);
    constexpr double latency_share = 0.2;
    const KernelWork large = warmed(*subject.kernel, large_);
    subject.result.multiplications = large.multiplications;
    add_rate(subject, large.work, time_calls(large.work, (1 - latency_share) * seconds));
    add_latencies(subject,
                  time_calls(warmed(*subject.kernel, small_).work, latency_share * seconds));
  }

 private:
  /// The first call loads the kernel and touches the output's pages.
  KernelWork warmed(const KernelCase& kernel, const Problem& problem) {
    KernelWork result = kernel.prepare(context_.device(), problem);
    result.work.call();
    return result;
  }

  void take_job(Subject& subject, double seconds) {
    if (!subject.prepared.call) {
      subject.prepared = subject.job->prepare(context_);
      subject.prepared.call();
    }
    const std::vector<double> times = time_calls(subject.prepared, seconds);
    add_rate(subject, subject.prepared, times);
    add_latencies(subject, times);
  }

  static void add_rate(Subject& subject, const Work& work, const std::vector<double>& times) {
    subject.result.rates.push_back(work.items / quantile_of(times, 0.5));
  }
  static void add_latencies(Subject& subject, const std::vector<double>& times) {
    subject.latencies.insert(subject.latencies.end(), times.begin(), times.end());
  }

  Context& context_;
  Problem large_;
  Problem small_;
};

}  // namespace

double Measurement::rate() const { return quantile_of(rates, 0.5); }

std::vector<Measurement> measure_device(Context& context, const MeasureOptions& options,
                                        const ProgressCallback& progress) {
  std::vector<Subject> subjects = chosen_subjects(options.only);
  double total = 0;
  for (const Subject& subject : subjects) total += rounds * subject.weight;
  // The jobs report to the context, and must not draw over this.
  Executor reporter(1, progress);
  Rounds runner(context);
  const Stopwatch stopwatch;
  double left = total;
  for (int round = 0; round < rounds; ++round) {
    for (Subject& subject : subjects) {
      reporter.report("measuring", 1 - left / total);
      runner.take(subject, (options.seconds - stopwatch.seconds()) * subject.weight / left);
      left -= subject.weight;
    }
  }
  std::vector<Measurement> results;
  for (Subject& subject : subjects) {
    subject.result.latency_seconds = quantile_of(subject.latencies, 0.5);
    subject.result.p99_seconds = quantile_of(subject.latencies, 0.99);
    results.push_back(std::move(subject.result));
  }
  return results;
}

}  // namespace credent::bench
