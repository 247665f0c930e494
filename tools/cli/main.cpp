#include <sys/resource.h>

#include <algorithm>
#include <map>
#include <new>
#include <string_view>

#include "credent/core/error.hpp"
#include "host/io/out_of_memory.hpp"
#include "tools/cli/job.hpp"
#include "tools/cli/session.hpp"
#include "tools/cli/signals.hpp"
#include "tools/cli/terminal.hpp"
#include "tools/cli/world_arguments.hpp"
#include "tools/cli/world_serve.hpp"

namespace credent::cli {
namespace {

void run(int count, const char* const* words) {
  CommandLine line("Learns Gaussian mixtures, filters with them, and models a robot's world.",
                   "credent " CREDENT_VERSION);
  CommonOptions options;
  std::map<std::string, std::unique_ptr<Command>> commands;
  const auto add = [&](const char* name, std::unique_ptr<Command> command, const char* purpose) {
    Arguments arguments = line.add_command(name, purpose);
    // Declaring the options of all commands would take longer than many a run.
    const std::string_view path = name;
    if (std::find(words, words + count, path.substr(path.find(' ') + 1)) == words + count) return;
    command->declare(arguments);
    options.declare(arguments);
    commands[name] = std::move(command);
  };
  add("fit", fit_command(), "Learn a density from tables");
  add("score", score_command(), "Measure how well a model predicts the rows of a table");
  add("predict", predict_command(),
      "Give the outputs' mean, deviation, quantiles and modes, as CSV");
  add("sample", sample_command(), "Draw rows from a model, as CSV");
  add("distance", distance_command(), "Compare two models or tables");
  add("filter", filter_command(), "Estimate a system's state from a table or a pipe, as CSV");
  add("simulate", simulate_command(), "Draw states and measurements from a system, as CSV");
  add("reduce", reduce_command(), "Approximate a model with fewer components");
  add("multiply", multiply_command(), "Multiply densities, and give the normalising constant");
  add("map", map_command(), "Make a ROS occupancy map from a laser log with corrected poses");
  add("localize", localize_command(),
      "Find and follow a robot on a map, from a laser log or a pipe");
  add("infer", infer_command(), "Give the marginals of a network under evidence");
  add("recognize", recognize_command(), "Follow a network's beliefs through a table or a pipe");
  add("network", network_command(), "Check, convert, draw or simulate a Bayesian network");
  add("kitchen", kitchen_command(), "Write the synthetic kitchen network, or data drawn from it");
  add("train", train_command(), "Learn a network's parameters from sequences");
  add("track", track_command(), "Follow many targets through detected points or boxes");
  add("ontology", ontology_command(), "Check, convert or try out concepts in OWL or YAML");
  line.add_group("world", "Keep a model of a robot's surroundings, from its observations");
  add("world replay", world_replay_command(), "Run a log of observations, and write its events");
  add("world serve", world_serve_command(), "Serve a durable world model over HTTP");
  add("world export", world_export_command(), "Write a store as a log that replay reads");
  add("world simulate", world_simulate_command(), "Write the detections of a synthetic kitchen");
  add("plot", plot_command(), "Draw a model's density, a filter's estimates or tracks, as SVG");
  add("devices", devices_command(), "List and check what can run the kernels here");
  add("bench", bench_command(), "Time the kernels and the main jobs on this machine");

  if (const auto name = line.parse(count, words)) {
    commands.at(*name)->prepare(options);
    Session session(options);
    commands.at(*name)->run(session);
  }
}

int fail(int status, std::string_view message) {
  print_message("error", message);
  return leave_job(status);
}

int fail_for_memory(std::string message) {
  if (rlimit limit{}; getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
    message += "; ulimit -v allows " + std::to_string(limit.rlim_cur >> 20) + " MiB";
  }
  return fail(1, message);
}

}  // namespace
}  // namespace credent::cli

int main(int count, char** words) {
  using namespace credent::cli;
  handle_signals();
  try {
    run(count, words);
    return leave_job(0);
  } catch (const credent::InvalidArgument& error) {
    return fail(2, error.what());
  } catch (const credent::io::OutOfMemory& error) {
    return fail_for_memory(error.what());
  } catch (const std::bad_alloc&) {
    return fail_for_memory("out of memory");
  } catch (const std::exception& error) {
    return fail(1, error.what());
  }
}
