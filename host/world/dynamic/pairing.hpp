#pragma once

#include <span>
#include <vector>

#include "credent/track/association.hpp"
#include "host/world/dynamic/population.hpp"
#include "host/world/dynamic/sighting.hpp"

namespace credent::dynamic {

/// A scan with its sensor's defaults filled in.
struct Look {
  const ScanRecord* scan = nullptr;
  double time = 0;
  double detection_probability = 0;
  double clutter = 0;
  double confidence = 0;

  /// That the scan would have detected it: 0 unless it is clearly in view.
  [[nodiscard]] double chance_of_detecting(const Hypothesis& hypothesis, const MotionModel& model,
                                           const Topology& topology) const;
};

/// Decides which hypothesis each sighting of a scan belongs to.
class Pairing {
 public:
  /// A hypothesis that a sighting could have come from.
  struct Candidate {
    Hypothesis* hypothesis = nullptr;
    int sighting = 0;
    double log_ratio = 0;
  };

  /// Both must last.
  Pairing(const Settings& settings, Population& population)
      : settings_(&settings), population_(&population) {}

  /// Fills in `hypothesis` and `ratio`, except for sightings that have their hypothesis already.
  void assign(std::span<Sighting> sightings, const Look& look);
  /// Of the last call, by sighting; only for those with a position.
  [[nodiscard]] std::span<const Candidate> candidates() const { return candidates_; }

 private:
  /// How a sighting fits a hypothesis, before it is weighed against clutter.
  struct Fit {
    Hypothesis* hypothesis = nullptr;
    FixDensity density;
    double familiarity = 1;
    double likeness = 0;
  };

  void gather(const Sighting& sighting, int index, const Look& look);
  void assign_placed(std::span<Sighting> sightings, const Look& look);
  void assign_unplaced(Sighting& sighting);
  [[nodiscard]] bool available(const Hypothesis& hypothesis, const Sighting& sighting) const;

  const Settings* settings_;
  Population* population_;
  Associator associator_;
  std::vector<SpatialIndex::Found> found_;
  std::vector<Fit> fits_;
  std::vector<Candidate> candidates_;
  /// Ids, ascending.
  std::vector<std::int64_t> taken_;
  std::vector<Hypothesis*> tracks_;
  std::vector<TrackChance> chances_;
  std::vector<GatedPair> pairs_;
};

}  // namespace credent::dynamic
