#pragma once

// Typed relations between entities. docs/reference/knowledge.md describes them.

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "credent/world/scene_view.hpp"

namespace credent {

/// The relation of a part to its whole. It always exists, is `unique`, and has no cycles.
inline constexpr std::string_view part_of_relation = "part_of";

/// Read as "subject type object", such as "the cup is on the table".
struct SceneRelation {
  std::string type;
  std::int64_t subject = 0;
  std::int64_t object = 0;
  double probability = 1;
  /// When it was last reported, or last changed if derived.
  double time = 0;
  /// Whether it comes from geometry.
  bool derived = false;
  /// The semantic network of its type. Not read from a report.
  std::string network = {};

  friend bool operator==(const SceneRelation&, const SceneRelation&) = default;
};

/// How a relation follows from the entities' boxes, give or take `RelationType::distance`.
enum class RelationGeometry : std::uint8_t {
  /// It does not; it is only reported.
  none,
  /// The gap between the boxes is at most that.
  near,
  /// The subject's centre is over the object, and its bottom at the object's top.
  on,
  /// The subject's centre is over the object, and its bottom at the object's top or higher.
  above,
  /// The subject's centre is in the object's box, which is the larger one.
  inside,
};

struct RelationType {
  std::string name;
  /// The semantic network that it belongs to. Empty: one of its own name.
  std::string network = {};
  RelationGeometry geometry = RelationGeometry::none;
  /// Metres.
  double distance = 0.05;
  /// Geometry relates only entities of these types. Empty: of any.
  std::string subject = {};
  std::string object = {};
  /// Whether it holds both ways.
  bool symmetric = false;
  /// Whether a subject has at most one object, so that its probabilities sum to at most 1.
  bool unique = false;
  /// Whether reports are independent evidence, whose odds multiply. Otherwise the latest holds.
  bool fuse = false;
  /// Seconds after which a report is forgotten.
  double lifetime = std::numeric_limits<double>::infinity();
};

/// Empty fields match everything.
struct RelationQuery {
  std::string type = {};
  std::string network = {};
  std::optional<std::int64_t> subject = {};
  std::optional<std::int64_t> object = {};
  /// At either end.
  std::optional<std::int64_t> entity = {};
  double min_probability = 0.5;
};

/// The other end of a relation.
struct RelatedEntity {
  std::int64_t id = 0;
  double probability = 0;
};

/// The most types, declared or not.
inline constexpr int max_relation_types = 256;
/// For each subject and type, the most relations that are derived, and likewise reported. The least
/// likely derived ones give way, and the oldest reports.
inline constexpr int max_relations_per_subject = 32;

/// Reported and derived relations. A report about a pair overrides geometry while it lives. The
/// work of a call grows with the entities that it names and their neighbours, not with the scene.
class RelationStore {
 public:
  /// Throws InvalidArgument for a repeated name or unsound numbers.
  explicit RelationStore(std::vector<RelationType> types = {});
  RelationStore(RelationStore&&) noexcept;
  RelationStore& operator=(RelationStore&&) noexcept;
  ~RelationStore();

  /// Takes a report about two entities of the scene. A type that is not declared is made. Throws
  /// InvalidArgument, and changes nothing, for a probability outside [0, 1], a relation of an
  /// entity to itself, a whole that would be its own part, or too many types.
  void observe(const SceneRelation& relation);
  /// Hands the reports about `from` to `into`, when the two turn out to be the same.
  void merge(std::int64_t from, std::int64_t into);
  /// Follows the scene to `time`, which never falls. `changed` are the entities that came, went or
  /// changed since the last call, in any order. Returns those, and the ends of every relation that
  /// changed since then, ascending.
  std::vector<std::int64_t> update(const SceneView& scene, double time,
                                   std::span<const std::int64_t> changed);

  [[nodiscard]] double probability(std::string_view type, std::int64_t subject,
                                   std::int64_t object) const;
  /// By type, subject and object. A symmetric relation is listed once.
  [[nodiscard]] std::vector<SceneRelation> find(const RelationQuery& query = {}) const;
  /// What `subject` is related to, and what is related to `object`, by ascending id.
  [[nodiscard]] std::vector<RelatedEntity> objects(std::string_view type,
                                                   std::int64_t subject) const;
  [[nodiscard]] std::vector<RelatedEntity> subjects(std::string_view type,
                                                    std::int64_t object) const;

  /// What it is more likely than not a part of.
  [[nodiscard]] std::optional<std::int64_t> whole(std::int64_t part) const;
  /// Its parts, their parts and so on, by ascending id, with the product of the probabilities.
  [[nodiscard]] std::vector<RelatedEntity> parts(std::int64_t whole) const;
  /// The box around an entity and its parts; empty if none has a position.
  [[nodiscard]] std::optional<Placement> assembly(const SceneView& scene, std::int64_t whole) const;

  /// Relations held, however unlikely.
  [[nodiscard]] std::int64_t size() const;

  /// The exact state, as bytes. `load` needs the same declared types, and throws
  /// InvalidArgument for others.
  [[nodiscard]] std::string save() const;
  void load(std::string_view state);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace credent
