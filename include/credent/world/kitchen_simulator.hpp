#pragma once

// A simulated kitchen, after the experiments of Belkin (2015). All that it gives is synthetic.
// docs/reference/world-model.md describes the scenes and the camera.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "credent/world/scene_view.hpp"

namespace credent {

enum class KitchenScene : std::uint8_t { breakfast, memory, watering, intentions };

inline constexpr int max_kitchen_objects = 1'000'000;
inline constexpr int max_kitchen_people = 1000;

struct KitchenSceneOptions {
  KitchenScene scene = KitchenScene::breakfast;
  /// The scene repeats until then. By default it is played once.
  std::optional<double> seconds = {};
  /// Each plays the scene at a table of their own.
  int people = 1;
  /// Tables with things at rest are added until there are this many, not counting people and hands.
  int objects = 0;
  /// Metres: the deviation of a detected position on each axis.
  double noise = 0.015;
  /// Of a thing in plain view.
  double detection_probability = 0.9;
  /// The mean number of false detections in a frame.
  double clutter = 2;
  bool occlusion = true;
  std::uint64_t seed = 0;
};

/// The truth about one entity. Text that does not apply is empty.
struct KitchenThing {
  std::int64_t id = 0;
  std::string type;
  std::string colour;
  Placement placement;
  bool present = true;
  /// Of a card, and whether it shows.
  std::string face = {};
  bool face_up = false;
  /// Of a plant, from 0 to 1.
  std::optional<double> moisture = {};
  /// Of a person, and how far they are with it: "reach", "carry", "use" or "return".
  std::string intention = {};
  std::string phase = {};

  [[nodiscard]] const Eigen::Vector3d& position() const { return placement.position; }
};

/// Gives ten frames a second. As a `SceneView` it shows the truth, in which a thing is only of its
/// own type. The same seed gives the same truth, whatever the camera's options.
class KitchenSimulator final : public SceneView {
 public:
  /// Throws InvalidArgument for options out of range.
  explicit KitchenSimulator(const KitchenSceneOptions& options = {});
  KitchenSimulator(KitchenSimulator&&) noexcept;
  KitchenSimulator& operator=(KitchenSimulator&&) noexcept;
  ~KitchenSimulator() override;

  /// Goes to the next frame. False at the end.
  bool step();

  [[nodiscard]] double time() const;
  /// This frame's records of a world's log, each with its line end.
  [[nodiscard]] const std::string& log() const;
  /// In all frames so far, false ones included.
  [[nodiscard]] std::int64_t detections() const;
  /// Entry i has the id i + 1.
  [[nodiscard]] const std::vector<KitchenThing>& things() const;
  /// The ids of those that changed in this frame; in the first, of all.
  [[nodiscard]] const std::vector<std::int64_t>& changed() const;
  /// Those as a line of JSON: {"time", "synthetic": true, "things": [...]}.
  [[nodiscard]] std::string truth_line() const;

  [[nodiscard]] bool contains(std::int64_t id) const override;
  [[nodiscard]] std::optional<Placement> placement(std::int64_t id) const override;
  [[nodiscard]] double is_a(std::int64_t id, std::string_view type) const override;
  [[nodiscard]] double probability_of(std::int64_t id, std::string_view attribute,
                                      std::string_view value) const override;
  [[nodiscard]] double probability_between(std::int64_t id, std::string_view attribute, int index,
                                           double low, double high) const override;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace credent
