#include <fmt/core.h>

#include "credent/core/error.hpp"
#include "credent/kernels/check.hpp"
#include "tools/cli/session.hpp"
#include "tools/cli/terminal.hpp"

namespace credent::cli {
namespace {

class Devices final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.flag("--check", check_, "Compare every kernel with a plain reference");
  }

  void run(Session& session) override {
    const ContextOptions& asked = session.options().context;
    const Context& chosen = session.context();
    Json devices = Json::array();
    std::vector<std::vector<std::string>> lines;
    for (DeviceInfo& device : list_devices()) {
      if (asked.device != DeviceChoice::automatic && asked.device != device.options.device)
        continue;
      const bool usable = device.problem.empty();
      const bool is_default =
          device.kind == chosen.device_kind() && device.name == chosen.device_name();
      Json fields = {{"kind", device.kind},
                     {"name", device.name},
                     {"usable", usable},
                     {"default", is_default}};
      std::string state = is_default ? "default" : "usable";
      if (!is_default && device.kind == "cuda") state = "default for large work";
      if (!usable) {
        fields["problem"] = device.problem;
        state = "unusable: " + device.problem;
      } else if (check_) {
        device.options.threads = asked.threads;
        device.options.progress = progress_bar();
        state += "; " + check(device, fields);
      }
      devices.push_back(fields);
      lines.push_back({device.kind, device.name, state});
    }

    Report report{{{"devices", devices}, {"kernel_launches", launches_}}, align("<<<", lines)};
    if (check_) report.fields["passed"] = failures_ == 0;
    // A failed run leaves an output file alone, but standard output still gets the findings.
    if (failures_ == 0 || session.options().output == "-") session.finish(report);
    if (failures_ > 0) throw Error(count_of(failures_, "check") + " failed");
  }

 private:
  /// Adds the results to `fields`, and returns them in a few words.
  std::string check(const DeviceInfo& device, Json& fields) {
    Context context(device.options);
    const std::vector<KernelCheck> checks = check_kernels(context);
    launches_ += context.launches();
    int passed = 0;
    for (const KernelCheck& one : checks) {
      fields["checks"].push_back({{"name", one.name},
                                  {"error", one.error},
                                  {"tolerance", one.tolerance},
                                  {"passed", one.passed}});
      ++(one.passed ? passed : failures_);
      if (one.passed) continue;
      print_message("error", fmt::format("{}: {} is off by {:.3g}, beyond {:.3g}", device.name,
                                         one.name, one.error, one.tolerance));
    }
    return fmt::format("{} of {} checks agree with the reference", passed, checks.size());
  }

  bool check_ = false;
  int failures_ = 0;
  std::int64_t launches_ = 0;
};

}  // namespace

std::unique_ptr<Command> devices_command() { return std::make_unique<Devices>(); }

}  // namespace credent::cli
