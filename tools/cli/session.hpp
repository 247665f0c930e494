#pragma once

#include <cstdint>
#include <functional>
#include <future>
#include <map>
#include <memory>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "credent/io/output_file.hpp"
#include "credent/kernels/context.hpp"
#include "host/core/stopwatch.hpp"
#include "tools/cli/arguments.hpp"
#include "tools/common/workload.hpp"

namespace credent::cli {

using Json = nlohmann::ordered_json;

/// What every command takes.
struct CommonOptions {
  ContextOptions context;
  std::uint64_t seed = 0;
  std::string output = "-";
  bool json = false;

  void declare(Arguments& arguments);
};

/// What a command found, for programs and for people.
struct Report {  // NOLINT(bugprone-exception-escape): a null Json cannot throw
  Json fields;
  std::string text;
};

/// One run of a command: its device, its output and its notes.
///
/// A command may make a product, such as a model, which goes to the output; otherwise its report
/// does. Nothing replaces an output file before `finish`.
class Session {
 public:
  /// Throws at once for an output that cannot be written or a device that cannot be used.
  explicit Session(const CommonOptions& options);

  [[nodiscard]] const CommonOptions& options() const { return options_; }
  /// With `--device auto` it is the CPU, until `expect` finds the work large enough for a GPU.
  [[nodiscard]] Context& context() { return gpu_ ? *gpu_ : context_; }
  /// Call it once, before the work. A context that was handed out earlier stays valid.
  void expect(const Workload& work);

  /// Tells the user now, and again in the JSON object.
  void note(const std::string& message);

  /// Whether the product belongs inside the JSON object, because both would go to standard output.
  [[nodiscard]] bool embeds_product() const;
  /// Where to write the product otherwise.
  [[nodiscard]] OutputFile& product();
  /// Adds to a product that `writes_file` while the command goes on. `product` and `finish` wait
  /// for that, and throw what it threw.
  void write_meanwhile(std::function<void(OutputFile&)> write);
  /// A further output, which `finish` replaces too. Throws InvalidArgument if it cannot be written
  /// or is one of the others.
  [[nodiscard]] OutputFile& by_product(const std::string& path);
  /// Throws InvalidArgument if a product would replace one of these inputs.
  void protect(const std::vector<std::string>& inputs) const;

  /// Whether the output is a file that is replaced, and not a stream.
  [[nodiscard]] bool writes_file() const { return !output_.temporary_path().empty(); }

  void finish(const Report& report);

 private:
  [[nodiscard]] std::string json_text(const Report& report) const;

  Stopwatch stopwatch_;
  CommonOptions options_;
  OutputFile output_;
  std::map<std::string, OutputFile> by_products_;
  Context context_;
  std::unique_ptr<Context> gpu_;
  std::vector<std::string> notes_;
  bool has_product_ = false;
  /// Last, so that it ends before what it uses does.
  std::future<void> writing_;
};

/// A command of the program.
class Command {
 public:
  virtual ~Command() = default;
  virtual void declare(Arguments& arguments) = 0;
  /// May adjust what the session is made from.
  virtual void prepare(CommonOptions& /*options*/) {}
  /// Ends with `session.finish`.
  virtual void run(Session& session) = 0;
};

[[nodiscard]] std::unique_ptr<Command> fit_command();
[[nodiscard]] std::unique_ptr<Command> score_command();
[[nodiscard]] std::unique_ptr<Command> predict_command();
[[nodiscard]] std::unique_ptr<Command> sample_command();
[[nodiscard]] std::unique_ptr<Command> distance_command();
[[nodiscard]] std::unique_ptr<Command> filter_command();
[[nodiscard]] std::unique_ptr<Command> simulate_command();
[[nodiscard]] std::unique_ptr<Command> reduce_command();
[[nodiscard]] std::unique_ptr<Command> multiply_command();
[[nodiscard]] std::unique_ptr<Command> map_command();
[[nodiscard]] std::unique_ptr<Command> localize_command();
[[nodiscard]] std::unique_ptr<Command> infer_command();
[[nodiscard]] std::unique_ptr<Command> recognize_command();
[[nodiscard]] std::unique_ptr<Command> network_command();
[[nodiscard]] std::unique_ptr<Command> kitchen_command();
[[nodiscard]] std::unique_ptr<Command> train_command();
[[nodiscard]] std::unique_ptr<Command> track_command();
[[nodiscard]] std::unique_ptr<Command> ontology_command();
[[nodiscard]] std::unique_ptr<Command> plot_command();
[[nodiscard]] std::unique_ptr<Command> devices_command();
[[nodiscard]] std::unique_ptr<Command> bench_command();

}  // namespace credent::cli
