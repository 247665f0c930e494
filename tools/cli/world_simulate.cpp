#include <fmt/core.h>

#include <optional>

#include "credent/core/error.hpp"
#include "credent/intent/network_file.hpp"
#include "credent/world/kitchen_simulator.hpp"
#include "credent/world/scene_rules.hpp"
#include "credent/world/world.hpp"
#include "tools/cli/session.hpp"
#include "tools/cli/terminal.hpp"
#include "tools/cli/world_arguments.hpp"

namespace credent::cli {
namespace {

/// Writes the features that a perfect tracker would give.
class TrueFeatures {
 public:
  TrueFeatures(const SceneRules& rules, const Network& network, OutputFile& file)
      : relations_(rules.relations), bridge_(network, rules.intentions), writer_(file, bridge_) {}

  void follow(const KitchenSimulator& kitchen) {
    relations_.update(kitchen, kitchen.time(), kitchen.changed());
    std::vector<IntentionRow> rows =
        bridge_.update(kitchen, relations_, kitchen.time(), kitchen.changed());
    for (IntentionRow& row : rows) {
      row.label = Domain{bridge_.states(), {}}.find(kitchen.things()[row.person - 1].intention);
    }
    writer_.write(rows);
  }

 private:
  RelationStore relations_;
  IntentionBridge bridge_;
  FeatureWriter writer_;
};

class WorldSimulateCommand final : public Command {
 public:
  void declare(Arguments& arguments) override {
    arguments.choice<KitchenScene>("--scene", options_.scene,
                                   {{"breakfast", KitchenScene::breakfast},
                                    {"memory", KitchenScene::memory},
                                    {"watering", KitchenScene::watering},
                                    {"intentions", KitchenScene::intentions}},
                                   "What happens");
    arguments.option("--seconds S", options_.seconds, "Repeat the scene for this long");
    arguments.option("--people N", options_.people, "Each plays the scene at a table of their own");
    arguments.option("--objects N", options_.objects, "Add tables and things up to this number");
    arguments.section("Camera");
    arguments.option("--noise METRES", options_.noise, "Deviation of a position");
    arguments.option("--detection-probability P", options_.detection_probability,
                     "Of a thing in plain view");
    arguments.option("--clutter N", options_.clutter, "False detections in a frame");
    arguments.flag("--no-occlusion", no_occlusion_, "Nothing hides anything");
    arguments.section("Truth");
    arguments.option("--truth FILE", truth_path_,
                     "What really changed in each frame, as JSON Lines");
    arguments.option("--features FILE", features_path_, "Features from the true positions, as CSV");
    arguments.option("--intentions NETWORK", network_path_, "The network that those are for");
    arguments.option("--config FILE", config_path_, "The configuration that declares them");
  }

  void run(Session& session) override {
    options_.seed = session.options().seed;
    options_.occlusion = !no_occlusion_;
    KitchenSimulator kitchen(options_);
    if (session.embeds_product()) throw InvalidArgument("with --json, give -o FILE for the log");
    if (features_path_.empty() != network_path_.empty() ||
        (features_path_.empty() && !config_path_.empty())) {
      throw InvalidArgument("--features and --intentions need each other, and --config needs both");
    }
    OutputFile* truth = truth_path_.empty() ? nullptr : &session.by_product(truth_path_);
    std::optional<TrueFeatures> features;
    if (!features_path_.empty()) {
      OutputFile& file = session.by_product(features_path_);
      session.protect({network_path_, config_path_});
      const WorldConfig config =
          config_path_.empty() ? WorldConfig() : load_world_config(config_path_);
      features.emplace(parse_scene_rules(config.text, config.path), read_network(network_path_),
                       file);
    }

    std::int64_t frames = 0;
    for (; kitchen.step(); ++frames) {
      session.product().write(kitchen.log());
      if (truth != nullptr) truth->write(kitchen.truth_line());
      if (features) features->follow(kitchen);
    }
    session.finish(
        {{{"synthetic", true},
          {"frames", frames},
          {"time", kitchen.time()},
          {"entities", kitchen.things().size()},
          {"detections", kitchen.detections()}},
         fmt::format("Simulated {} of {}, with {}. The data are synthetic.\n",
                     count_of(frames, "frame"), count_of(std::ssize(kitchen.things()), "thing"),
                     count_of(kitchen.detections(), "detection"))});
  }

 private:
  KitchenSceneOptions options_;
  bool no_occlusion_ = false;
  std::string truth_path_;
  std::string features_path_;
  std::string network_path_;
  std::string config_path_;
};

}  // namespace

std::unique_ptr<Command> world_simulate_command() {
  return std::make_unique<WorldSimulateCommand>();
}

}  // namespace credent::cli
