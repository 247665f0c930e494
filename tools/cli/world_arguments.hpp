#pragma once

#include <memory>
#include <string>
#include <vector>

#include "credent/world/world.hpp"
#include "tools/cli/session.hpp"

namespace credent::cli {

/// What the `world` commands start a world from.
struct WorldArguments {
  std::string config_path;
  std::vector<std::string> concept_files;
  std::string intention_file;

  void declare(Arguments& arguments) {
    arguments.option("--config FILE", config_path, "Settings, scheme, topology and rules, in YAML");
    arguments.option("--concepts FILES", concept_files, "Concepts in YAML or OWL, between commas");
    arguments.option("--intentions NETWORK", intention_file,
                     "Recognise each person's intention with this network");
  }

  [[nodiscard]] bool given() const { return !files().empty(); }

  [[nodiscard]] std::vector<std::string> files() const {
    std::vector<std::string> paths = concept_files;
    paths.insert(paths.end(), {config_path, intention_file});
    std::erase(paths, "");
    return paths;
  }

  [[nodiscard]] WorldConfig config() const {
    WorldConfig config = config_path.empty() ? WorldConfig() : load_world_config(config_path);
    config.concept_files = concept_files;
    config.intention_file = intention_file;
    return config;
  }
};

[[nodiscard]] std::unique_ptr<Command> world_replay_command();
[[nodiscard]] std::unique_ptr<Command> world_simulate_command();

}  // namespace credent::cli
