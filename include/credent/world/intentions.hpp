#pragma once

// Feeds a network with features of tracked hands and objects, to tell what each person intends.
// docs/reference/knowledge.md describes it.

#include <Eigen/Core>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "credent/intent/network.hpp"
#include "credent/world/relations.hpp"
#include "credent/world/scene_view.hpp"

namespace credent {

class Executor;
class OutputFile;

enum class FeatureMeasure : std::uint8_t {
  /// Metres from `from` to `to`.
  distance,
  /// Metres per second by which `from` approaches `to`.
  closing_speed,
  /// Metres per second of `from`.
  speed,
  /// Whether `from` has stayed within `within` of `to` for two slices.
  held,
  /// Whether `to` is bound to an entity.
  present,
  /// Whether `from` has the relation `relation` to `to`.
  relation,
};

/// The ends of a feature. `first` and `second` are the arguments of a fragment: the cup and the
/// sink of `bring(cup/sink)`. `hand` is the person's that is nearest to `first`.
enum class FeatureEnd : std::uint8_t { hand, person, first, second };

struct FeatureRule {
  /// The column that it fills, in every fragment that has one of this name.
  std::string name;
  FeatureMeasure measure = FeatureMeasure::distance;
  FeatureEnd from = FeatureEnd::hand;
  FeatureEnd to = FeatureEnd::first;
  double within = 0.12;
  std::string relation = {};
};

struct IntentionOptions {
  /// The types of those who have intentions, and of their hands. They may be the same.
  std::string person = "person";
  std::string hand = "hand";
  /// Metres. A hand that is no part of anyone belongs to the nearest person within this.
  double reach = 1.2;
  /// Metres. Only objects this near to a person are bound to their fragments.
  double range = 3;
  /// Seconds. A hand that was last seen longer ago measures nothing.
  double stale = 0.5;
  /// Seconds between slices, unless the network says.
  double step_seconds = 0.2;
  /// Seconds without a slice, after which a person's belief starts afresh.
  double forget = 30;
  /// A column that is named like a measure needs no rule.
  std::vector<FeatureRule> features = {};
};

/// One person in one slice.
struct IntentionRow {
  double time = 0;
  std::int64_t person = 0;
  /// By `IntentionBridge::columns`: a number, or the position of a state. NaN is not measured.
  std::vector<double> features;
  /// The position of the true state among `IntentionBridge::states`, or -1.
  int label = -1;
  /// Of those states. Empty if the network is untrained.
  std::vector<double> probabilities;
};

/// Runs one filter for each person, on the CPU. The work of a slice grows with the people and the
/// objects within their range.
class IntentionBridge {
 public:
  /// An untrained network gives features but no probabilities. Throws InvalidArgument for a network
  /// without a target, or without a column that a feature fills.
  explicit IntentionBridge(const Network& network, IntentionOptions options = {});
  IntentionBridge(IntentionBridge&&) noexcept;
  IntentionBridge& operator=(IntentionBridge&&) noexcept;
  ~IntentionBridge();

  /// The name of the network's target, which is also that of a person's attribute.
  [[nodiscard]] const std::string& attribute() const;
  [[nodiscard]] const std::vector<std::string>& states() const;
  /// The network's columns that features fill, and the states of each; none for a number.
  [[nodiscard]] const std::vector<std::string>& columns() const;
  [[nodiscard]] const std::vector<std::vector<std::string>>& column_states() const;

  /// Notes the true intention of the person nearest to `position`, for their rows from now on. It
  /// never affects a belief. An empty `state` ends that. Throws InvalidArgument for an unknown one.
  void label(const Eigen::Vector3d& position, std::string_view state);
  /// Follows the scene to `time`, which never falls; `changed` is as for `RelationStore::update`.
  /// The first call in each slice returns a row for each person, by ascending id.
  std::vector<IntentionRow> update(const SceneView& scene, const RelationStore& relations,
                                   double time, std::span<const std::int64_t> changed);

  /// The exact state, as bytes. `load` needs the same network and options, and throws
  /// InvalidArgument for others.
  [[nodiscard]] std::string save() const;
  void load(std::string_view state);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Writes rows as a table for `credent train` and `credent recognize`. The columns are `time`,
/// `sequence` (the person), the features, the label under the target's name, and `recognised`.
class FeatureWriter {
 public:
  /// Writes the header. `file` must last.
  FeatureWriter(OutputFile& file, const IntentionBridge& bridge);

  void write(std::span<const IntentionRow> rows);

 private:
  OutputFile* file_;
  std::shared_ptr<Executor> executor_;
  std::vector<std::vector<std::string>> labels_;
};

}  // namespace credent
