#include "credent/world/kitchen_simulator.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <tuple>

#include "credent/core/error.hpp"
#include "host/world/kitchen/camera.hpp"

namespace credent {
namespace {

/// A table at rest is looked at for so many frames in each period.
constexpr int survey_frames = 5;
constexpr int survey_period = 100;

void check_kitchen_options(const KitchenSceneOptions& options) {
  const auto require = [](double value, double least, double most, std::string_view name) {
    if (value >= least && value <= most) return;
    throw InvalidArgument(fmt::format("{} must be from {} to {}", name, least, most));
  };
  require(options.seconds.value_or(1), 0.1, 1e8, "the seconds");
  require(options.people, 1, max_kitchen_people, "the number of people");
  require(options.objects, 0, max_kitchen_objects, "the number of objects");
  require(options.noise, 1e-4, 1, "the noise");
  require(options.detection_probability, 0.01, 1, "the detection probability");
  require(options.clutter, 0, 1000, "the clutter");
}

auto visible_state(const KitchenThing& thing) {
  return std::tie(thing.placement.position, thing.placement.velocity, thing.present, thing.face_up,
                  thing.moisture, thing.intention, thing.phase);
}

}  // namespace

struct KitchenSimulator::State {
  struct Station {
    kitchen::Stage stage;
    kitchen::Camera camera;
    /// The position of its first thing in `things`.
    std::size_t first = 0;
  };

  KitchenSceneOptions options;
  /// First those with people.
  std::deque<Station> stations;
  std::vector<KitchenThing> things;
  std::vector<std::int64_t> changed;
  std::string log;
  std::int64_t frame = -1;
  std::int64_t detections = 0;

  [[nodiscard]] double time() const {
    return static_cast<double>(frame) / kitchen::frames_per_second;
  }

  kitchen::Stage& add_station(const Eigen::Vector3d& origin) {
    stations.push_back({{options.seed, stations.size()}, {options, stations.size(), origin}});
    return stations.back().stage;
  }

  void publish(Station& station) {
    if (frame == 0) {
      station.first = things.size();
      things.resize(things.size() + station.stage.things.size());
    }
    std::size_t index = station.first;
    for (KitchenThing thing : station.stage.things) {
      KitchenThing& shown = things[index];
      thing.id = static_cast<std::int64_t>(++index);
      thing.placement.position += station.camera.origin();
      thing.placement.time = time();
      // A hand counts as changed, since one that is not known to be there measures nothing.
      if (frame == 0 || thing.type == "hand" || visible_state(thing) != visible_state(shown)) {
        changed.push_back(thing.id);
        shown = std::move(thing);
      }
    }
  }

  void play(Station& station) {
    kitchen::Stage& stage = station.stage;
    publish(station);
    const KitchenThing& person = things[station.first + stage.player.body];
    if (options.scene == KitchenScene::intentions) {
      JsonWriter json(log);
      json.begin_object().field("intention", person.intention);
      kitchen::write_point(json.key("at"), person.position());
      json.end_object();
      log += '\n';
    }
    if (stage.gaze != kitchen::Gaze::far || frame % kitchen::frames_per_second == 0) {
      detections += station.camera.look(stage, time(), log);
    }
  }
};

KitchenSimulator::KitchenSimulator(const KitchenSceneOptions& options)
    : state_(std::make_unique<State>()) {
  check_kitchen_options(options);
  state_->options = options;
  int missing = options.objects;
  for (int person = 0; person < options.people; ++person) {
    kitchen::Stage& stage = state_->add_station({8.0 * person, 0, 0});
    kitchen::set_scene(stage, options.scene);
    for (const KitchenThing& thing : stage.things) {
      if (thing.type != "person" && thing.type != "hand") --missing;
    }
  }
  const int columns = static_cast<int>(std::ceil(std::sqrt(std::max(missing, 1) / 10.0)));
  for (int table = 0; missing > 0; ++table, missing -= 10) {
    const int row = table / columns;
    const Eigen::Vector3d origin{2.4 * (table % columns - (columns - 1) / 2.0), 3.6 + 1.8 * row, 0};
    kitchen::set_still_life(state_->add_station(origin), std::min(missing, 10));
  }
}

KitchenSimulator::KitchenSimulator(KitchenSimulator&&) noexcept = default;
KitchenSimulator& KitchenSimulator::operator=(KitchenSimulator&&) noexcept = default;
KitchenSimulator::~KitchenSimulator() = default;

bool KitchenSimulator::step() {
  State& state = *state_;
  const KitchenSceneOptions& options = state.options;
  state.log.clear();
  state.changed.clear();
  const kitchen::Stage& first = state.stations.front().stage;
  const bool played = first.rounds > 0 && first.player.script.empty() &&
                      first.player.frames_done == first.player.frames;
  const auto next = static_cast<double>(state.frame + 1);
  if (options.seconds ? next / kitchen::frames_per_second >= *options.seconds : played)
    return false;
  ++state.frame;
  for (int i = 0; i < options.people; ++i) {
    state.stations[i].stage.advance();
    state.play(state.stations[i]);
  }
  const auto people = static_cast<std::size_t>(options.people);
  for (std::size_t i = people; state.frame == 0 && i < state.stations.size(); ++i) {
    state.publish(state.stations[i]);
  }
  for (std::size_t i = people + state.frame % survey_period / survey_frames;
       i < state.stations.size(); i += survey_period / survey_frames) {
    state.detections += state.stations[i].camera.look(state.stations[i].stage, time(), state.log);
  }
  return true;
}

double KitchenSimulator::time() const { return state_->time(); }
const std::string& KitchenSimulator::log() const { return state_->log; }
std::int64_t KitchenSimulator::detections() const { return state_->detections; }
const std::vector<KitchenThing>& KitchenSimulator::things() const { return state_->things; }
const std::vector<std::int64_t>& KitchenSimulator::changed() const { return state_->changed; }

std::string KitchenSimulator::truth_line() const {
  std::string line;
  JsonWriter json(line);
  json.begin_object().field("time", time()).field("synthetic", true).key("things").begin_array();
  for (const std::int64_t id : changed()) {
    const KitchenThing& thing = things()[id - 1];
    json.begin_object().field("id", id).field("type", thing.type).field("colour", thing.colour);
    json.field("present", thing.present);
    kitchen::write_point(json.key("position"), thing.position());
    kitchen::write_point(json.key("size"), thing.placement.size);
    if (!thing.face.empty()) json.field("face", thing.face).field("face_up", thing.face_up);
    if (thing.moisture) json.field("moisture", *thing.moisture);
    if (!thing.intention.empty()) json.field("intention", thing.intention);
    if (!thing.phase.empty()) json.field("phase", thing.phase);
    json.end_object();
  }
  json.end_array().end_object();
  return line + '\n';
}

bool KitchenSimulator::contains(std::int64_t id) const {
  return id >= 1 && id <= std::ssize(things()) && things()[id - 1].present;
}

std::optional<Placement> KitchenSimulator::placement(std::int64_t id) const {
  return contains(id) ? std::optional(things()[id - 1].placement) : std::nullopt;
}

double KitchenSimulator::is_a(std::int64_t id, std::string_view type) const {
  return contains(id) && things()[id - 1].type == type ? 1 : 0;
}

double KitchenSimulator::probability_of(std::int64_t id, std::string_view attribute,
                                        std::string_view value) const {
  if (!contains(id)) return 0;
  const KitchenThing& thing = things()[id - 1];
  const bool holds = (attribute == "colour" && value == thing.colour) ||
                     (attribute == "face" && value == thing.face) ||
                     (attribute == "intention" && value == thing.intention);
  return holds ? 1 : 0;
}

double KitchenSimulator::probability_between(std::int64_t id, std::string_view attribute, int index,
                                             double low, double high) const {
  if (!contains(id) || index < 0 || index > 2) return 0;
  const KitchenThing& thing = things()[id - 1];
  std::optional<double> value;
  if (attribute == "moisture" && index == 0) value = thing.moisture;
  if (attribute == "position") value = thing.position()[index];
  if (attribute == "size") value = thing.placement.size[index];
  return value && *value >= low && *value <= high ? 1 : 0;
}

}  // namespace credent
