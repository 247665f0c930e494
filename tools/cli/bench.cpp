#include <fmt/core.h>

#include <algorithm>

#include "credent/core/error.hpp"
#include "credent/plot/rate_plot.hpp"
#include "tools/cli/bench_record.hpp"
#include "tools/cli/terminal.hpp"

namespace credent::cli {
namespace {

std::string time_text(double seconds) {
  if (seconds < 1e-6) return fmt::format("{:.0f} ns", seconds * 1e9);
  if (seconds < 1e-3) return fmt::format("{:.1f} us", seconds * 1e6);
  return seconds < 1 ? fmt::format("{:.1f} ms", seconds * 1e3) : fmt::format("{:.2f} s", seconds);
}

std::string rate_text(const bench::Measurement& measured) {
  return fmt::format("{:.3g} {}/s", measured.rate(), measured.unit);
}

std::string heading_of(const BenchRow& row) {
  return fmt::format("{}s on {}, {}", row.measured.kind, row.device,
                     count_of(row.threads, "thread"));
}

std::vector<std::string> cells_of(const BenchRow& row) {
  const bench::Measurement& own = row.measured;
  const auto [slowest, fastest] = std::ranges::minmax(own.rates);
  const auto share = row.share_of_limit();
  return {own.name,
          fmt::format("{:.3g}", own.rate()),
          own.unit + "/s",
          fmt::format("{:.0f}%", 100 * (fastest - slowest) / own.rate()),
          time_text(own.latency_seconds),
          time_text(own.p99_seconds),
          row.cost ? fmt::format("{:.{}f}", *row.cost, *row.cost < 10 ? 1 : 0) : "",
          share ? fmt::format("{:.0f}%", 100 * *share) : "",
          row.before ? fmt::format("{:.2f}x", own.rate() / row.before->rate()) : ""};
}

std::string bench_tables(const std::vector<BenchRow>& rows) {
  std::string text;
  for (auto first = rows.begin(); first != rows.end();) {
    const std::string heading = heading_of(*first);
    const bool kernels = first->cost.has_value();
    std::vector<std::vector<std::string>> lines = {{heading, "rate", "", "spread", "latency", "99%",
                                                    kernels ? "cost" : "",
                                                    kernels ? "of limit" : "", ""}};
    for (; first != rows.end() && heading_of(*first) == heading; ++first) {
      lines.push_back(cells_of(*first));
      if (first->before) lines[0].back() = "vs before";
    }
    text += (text.empty() ? "" : "\n") + align("<><>>>>>>", lines);
  }
  return text;
}

std::string bench_chart(const std::vector<BenchRow>& rows) {
  std::vector<PlottedRate> bars;
  bars.reserve(rows.size());
  for (const BenchRow& row : rows) {
    bars.push_back({heading_of(row), row.measured.name, row.measured.rate(),
                    rate_text(row.measured), row.before ? row.before->rate() : 0, row.regressed()});
  }
  return plot_rates(bars);
}

class BenchCommand final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.option("--only TEXT", options_.only,
                     "Time only what has this in its name, or every kernel or job");
    arguments.option("--seconds S", seconds_, "About how long to take [60, or 10 with --only]");
    arguments.option("--plot FILE", plot_path_, "Also draw the rates, as SVG");
    arguments.option("--compare OLD.json", old_path_, "Name what has become slower since then");
  }

  void run(Session& session) override {
    session.protect({old_path_});
    options_.seconds = seconds_.value_or(options_.only.empty() ? options_.seconds : 10);
    if (!(options_.seconds >= 0 && options_.seconds <= 3600)) {
      throw InvalidArgument("--seconds must be from 0 to 3600");
    }
    if (!old_path_.empty()) old_ = read_bench_record(old_path_);
    OutputFile* chart = plot_path_.empty() ? nullptr : &session.by_product(plot_path_);

    const std::vector<ContextOptions> devices = chosen_devices(session.options().context);
    options_.seconds /= static_cast<double>(devices.size());
    for (const ContextOptions& device : devices) measure(device);

    Report report{bench_record(rows_), bench_tables(rows_)};
    if (!old_path_.empty()) compare(session, report);
    if (chart != nullptr) chart->write(bench_chart(rows_));
    if (session.options().output != "-") session.product().write(report.fields.dump(1) + '\n');
    session.finish(report);
  }

 private:
  static std::vector<ContextOptions> chosen_devices(ContextOptions asked) {
    if (asked.device != DeviceChoice::automatic) return {asked};
    asked.device = DeviceChoice::cpu;
    std::vector devices = {asked};
    asked.device = DeviceChoice::cuda;
    if (list_devices().back().problem.empty()) devices.push_back(asked);
    return devices;
  }

  void measure(const ContextOptions& device) {
    Context context(device);
    const std::vector<bench::Measurement> all = measure_device(context, options_, progress_bar());
    for (const bench::Measurement& own : all) {
      BenchRow& row = rows_.emplace_back(BenchRow{context.device_name(), context.threads(), own});
      if (own.kind == "kernel") {
        const std::string limit = "MultiplyAdds" + own.name.substr(own.name.find('/'));
        row.cost = std::ranges::find(all, limit, &bench::Measurement::name)->rate() / own.rate();
      }
      for (const BenchRow& old : old_) {
        if (old.device == row.device && old.threads == row.threads &&
            old.measured.name == own.name) {
          row.before = old.measured;
        }
      }
    }
  }

  void compare(Session& session, Report& report) const {
    Json regressions = Json::array();
    std::string lines;
    int compared = 0;
    for (const BenchRow& row : rows_) {
      compared += row.before ? 1 : 0;
      if (!row.regressed()) continue;
      const std::string name = fmt::format("{} on {}", row.measured.name, row.device);
      if (row.measured.kind == "limit") {
        session.note(fmt::format("the machine itself is slower than before, or busy: {}", name));
        continue;
      }
      regressions.push_back(name);
      lines += fmt::format("  {}: {:.2f}x\n", name, row.measured.rate() / row.before->rate());
    }
    if (compared == 0) session.note("the earlier results are for other devices or --threads");
    report.text += fmt::format("\n{} beyond the noise, of {} compared\n{}",
                               count_of(std::ssize(regressions), "regression"), compared, lines);
    report.fields["compared"] = compared;
    report.fields["regressions"] = std::move(regressions);
  }

  bench::MeasureOptions options_;
  std::optional<double> seconds_;
  std::string plot_path_;
  std::string old_path_;
  std::vector<BenchRow> old_;
  std::vector<BenchRow> rows_;
};

}  // namespace

std::unique_ptr<Command> bench_command() { return std::make_unique<BenchCommand>(); }

}  // namespace credent::cli
