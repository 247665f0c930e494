#pragma once

// The relations of one type.

#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "credent/world/relations.hpp"
#include "host/world/meaning/geometry.hpp"

namespace credent::meaning {

/// Members that change relations append their ends to `touched`.
class RelationGraph {
 public:
  using Ids = std::vector<std::int64_t>;

  explicit RelationGraph(RelationType type);

  [[nodiscard]] const RelationType& type() const { return type_; }

  void report(std::int64_t subject, std::int64_t object, double probability, double time,
              Ids& touched);
  /// Removes all relations of an entity, and returns those that were reported.
  std::vector<SceneRelation> remove(std::int64_t id, Ids& touched);
  void update(const SceneView& scene, double time, std::span<const std::int64_t> changed,
              Ids& touched);

  [[nodiscard]] double probability(std::int64_t subject, std::int64_t object) const;
  /// The other ends of an entity's relations, ascending.
  [[nodiscard]] Ids neighbours(std::int64_t id, bool as_subject) const;
  /// Appends those that match, apart from the query's type and network.
  void find(const RelationQuery& query, std::vector<SceneRelation>& found) const;
  [[nodiscard]] std::int64_t size() const { return size_; }

  void save(StateWriter& writer) const;
  void load(StateReader& reader);

 private:
  using Pair = std::pair<std::int64_t, std::int64_t>;
  struct Claim {
    double probability = 0;
    double time = 0;
  };
  struct Link {
    std::optional<Claim> reported;
    std::optional<Claim> derived;
  };
  struct Verdict {
    Claim claim;
    bool derived = false;
  };

  /// The links of an entity, each list ascending. A symmetric report has the lower id as its
  /// subject.
  struct Ends {
    std::vector<std::pair<std::int64_t, Link>> objects;
    Ids subjects;
  };
  /// What lets a subject take a change of one object without looking at the others.
  struct Roster {
    std::int64_t derived = 0;
    /// It is related to just those that rank before this.
    std::optional<RelationDeriver::Rank> bar;
  };

  [[nodiscard]] const Ends& ends(std::int64_t id) const;
  /// Every change of a link goes through here, which keeps the indexes.
  void set(Pair pair, const Link& link, Ids& touched);
  [[nodiscard]] Link link(Pair pair) const;
  [[nodiscard]] std::vector<std::pair<Pair, Link>> links_from(std::int64_t subject) const;
  [[nodiscard]] Verdict verdict(Pair pair) const;
  /// 0 ends it.
  void set_derived(Pair pair, Link own, double probability, double time, Ids& touched);
  void derive(std::int64_t subject, double time, Ids& touched);
  /// False if the subject has to be derived afresh.
  [[nodiscard]] bool take(const RelationDeriver::Offer& offer, double time, Ids& touched);
  [[nodiscard]] std::vector<Pair> all_pairs() const;

  RelationType type_;
  std::optional<RelationDeriver> deriver_;
  std::unordered_map<std::int64_t, Ends> ends_;
  std::int64_t size_ = 0;
  /// Not saved: a subject without one is derived afresh, to the same result.
  std::unordered_map<std::int64_t, Roster> rosters_;
  /// The reports by time, if they have a lifetime.
  std::set<std::pair<double, Pair>> by_age_;
};

}  // namespace credent::meaning
