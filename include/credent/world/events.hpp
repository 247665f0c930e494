#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace credent {

/// Each is written as {"id": 7, "event": KIND, "time": 12.5, "representative": 3, ...}, with the
/// fields named here. "position" is a list of coordinates, and absent without any.
enum class WorldEventKind : std::uint8_t {
  /// It entered the scene: "existence", "position", and "cause": "returned" if it was there before,
  /// under the same id.
  created,
  /// "existence", "position", and unless it was observed "cause": "missed", "merged", "returned",
  /// "labelled", or "intention" with the likeliest as "intention".
  updated,
  /// "type", which is null for unknown, "probability", and "cause": "contradiction" if it stepped
  /// back to a more general concept.
  classified,
  /// "existence", "position".
  needs_reconfirmation,
  /// "cause": "aged", "missed", "crowded", or "merged" with "into".
  deleted,
  /// "situation", "participants", "probability". The representative is its subject.
  situation_begun,
  situation_ended,
};

/// As spelled above.
[[nodiscard]] std::string_view event_kind_name(WorldEventKind kind);

struct WorldEvent {
  /// 1, 2, 3, ... over a world's whole life.
  std::int64_t id = 0;
  WorldEventKind kind = WorldEventKind::updated;
  /// The scene's time when it happened.
  double time = 0;
  std::int64_t representative = 0;
  /// Of its existence, its type or the situation.
  double probability = 0;
  /// The first `dimension` coordinates count.
  Eigen::Vector3d position = Eigen::Vector3d::Zero();
  int dimension = 0;
  /// Refers to a literal.
  std::string_view cause = {};
  std::int64_t into = 0;
  /// Of the type, the intention or the situation.
  std::string name = {};
  std::vector<std::int64_t> participants = {};
};

/// Appends one line of JSON, without its end.
void append_json(std::string& text, const WorldEvent& event);

}  // namespace credent
