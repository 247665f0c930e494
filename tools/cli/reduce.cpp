#include "credent/reduce/reduce.hpp"

#include <fmt/core.h>

#include <string>

#include "credent/core/error.hpp"
#include "tools/cli/model_product.hpp"
#include "tools/cli/probe_arguments.hpp"
#include "tools/cli/weak_arguments.hpp"
#include "tools/common/job_sizes.hpp"

namespace credent::cli {
namespace {

/// Measuring the error takes quadratic time, which beyond this would dwarf the cheap methods' own.
constexpr int most_measured_components = 20'000;

class Reduce final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.file("MODEL", path_, "A model file");
    arguments.option("--components K", options_.components, "Stop at this many components");
    arguments.option("--max-error E", options_.max_error,
                     "Stop before the normalised weak distance to MODEL exceeds this");
    arguments.option("--iterations N", options_.iterations,
                     "The most steps of the optimiser, or else merges and prunings");
    arguments.choice("--method", options_.method, words_of<ReduceMethod>(), "How to reduce");
    declare_weak_options(arguments, options_.weak);
    probes_.declare(arguments);
  }

  void prepare(CommonOptions& /*options*/) override {
    if (options_.components || options_.max_error) return;
    const bool optimises =
        options_.method == ReduceMethod::automatic || options_.method == ReduceMethod::wd;
    if (optimises || !options_.iterations) {
      throw InvalidArgument("say how far to reduce, with --components K or --max-error E");
    }
    options_.components = 1;
  }

  void run(Session& session) override {
    session.protect({path_});
    const Model model = read_model(path_);
    options_.measure_error = model.mixture.size() <= most_measured_components;
    const std::optional<ProbeOptions> probes = probes_.options(session, model.columns, path_);
    if (probes && options_.method != ReduceMethod::wd) {
      throw InvalidArgument("probes belong to --method wd");
    }
    options_.probes = probes.value_or(ProbeOptions{.seed = session.options().seed});
    session.expect(reduction_work(model.mixture, options_));
    // A conditional model's joint mixture says at which inputs its predictions matter.
    const auto [mixture, summary] = reduce(session.context(), model.mixture, options_);

    const std::string method = word_for(options_.method);
    const std::string error =
        summary.error ? fmt::format("{:.4g} (normalised weak distance)", *summary.error)
                      : fmt::format("not measured above {} components; use distance --metric wsd",
                                    most_measured_components);
    Report report{{{"method", method},
                   {"original_components", model.mixture.size()},
                   {"components", mixture.size()},
                   {"error", summary.error ? Json(*summary.error) : Json()},
                   {"iterations", summary.iterations},
                   {"stop_reason", to_string(summary.stop_reason)},
                   {"seconds", summary.seconds}},
                  fmt::format("method      {}\ncomponents  {} of {}\niterations  {}, {}\n"
                              "error       {}\n",
                              method, mixture.size(), model.mixture.size(), summary.iterations,
                              to_string(summary.stop_reason), error)};
    if (!summary.weak.empty()) report_weak_options(summary.weak, report.fields);
    write_model(session, report,
                {model.columns, model.given, thick_enough_to_write(session, mixture)});
    session.finish(report);
  }

 private:
  std::string path_;
  ReduceOptions options_;
  ProbeArguments probes_;
};

}  // namespace

std::unique_ptr<Command> reduce_command() { return std::make_unique<Reduce>(); }

}  // namespace credent::cli
