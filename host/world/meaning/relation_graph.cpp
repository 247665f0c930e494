#include "host/world/meaning/relation_graph.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace credent::meaning {
namespace {

/// A derived probability is left alone until it is off by this, so that noise causes no work.
constexpr double least_change = 0.01;
/// Fused reports never get surer than this, so that a few contrary ones can turn them.
constexpr double most_fused = 0.999;

double fused_reports(double a, double b) {
  a = std::clamp(a, 1 - most_fused, most_fused);
  return a * b / (a * b + (1 - a) * (1 - b));
}

/// Where an id is, or belongs, in an ascending list of ids and values.
template <class List>
auto place_of(List& list, std::int64_t id) {
  return std::partition_point(list.begin(), list.end(),
                              [id](const auto& each) { return each.first < id; });
}

}  // namespace

RelationGraph::RelationGraph(RelationType type) : type_(std::move(type)) {
  if (type_.network.empty()) type_.network = type_.name;
  if (type_.geometry != RelationGeometry::none) deriver_.emplace(type_);
}

const RelationGraph::Ends& RelationGraph::ends(std::int64_t id) const {
  static const Ends none;
  const auto found = ends_.find(id);
  return found == ends_.end() ? none : found->second;
}

RelationGraph::Link RelationGraph::link(Pair pair) const {
  const auto& objects = ends(pair.first).objects;
  const auto found = place_of(objects, pair.second);
  return found == objects.end() || found->first != pair.second ? Link{} : found->second;
}

std::vector<std::pair<RelationGraph::Pair, RelationGraph::Link>> RelationGraph::links_from(
    std::int64_t subject) const {
  const auto& objects = ends(subject).objects;
  std::vector<std::pair<Pair, Link>> found;
  found.reserve(objects.size());
  for (const auto& [object, own] : objects) found.emplace_back(Pair(subject, object), own);
  return found;
}

std::vector<RelationGraph::Pair> RelationGraph::all_pairs() const {
  std::vector<Pair> pairs;
  pairs.reserve(size_);
  for (const auto& [subject, own] : ends_) {
    for (const auto& each : own.objects) pairs.emplace_back(subject, each.first);
  }
  std::ranges::sort(pairs);
  return pairs;
}

void RelationGraph::set(Pair pair, const Link& link, Ids& touched) {
  auto& objects = ends_[pair.first].objects;
  Ids& subjects = ends_[pair.second].subjects;
  auto at = place_of(objects, pair.second);
  if (at == objects.end() || at->first != pair.second) {
    at = objects.emplace(at, pair.second, Link{});
    subjects.insert(std::ranges::lower_bound(subjects, pair.first), pair.first);
    ++size_;
  }
  if (std::isfinite(type_.lifetime)) {
    if (at->second.reported) by_age_.erase({at->second.reported->time, pair});
    if (link.reported) by_age_.emplace(link.reported->time, pair);
  }
  if (link.reported || link.derived) {
    at->second = link;
  } else {
    objects.erase(at);
    subjects.erase(std::ranges::lower_bound(subjects, pair.first));
    --size_;
    for (const std::int64_t id : {pair.first, pair.second}) {
      if (ends(id).objects.empty() && ends(id).subjects.empty()) ends_.erase(id);
    }
  }
  touched.push_back(pair.first);
  touched.push_back(pair.second);
  // The subject's other relations give way to a report, or come back without it.
  if (type_.unique) {
    for (const auto& each : ends(pair.first).objects) touched.push_back(each.first);
  }
}

void RelationGraph::report(std::int64_t subject, std::int64_t object, double probability,
                           double time, Ids& touched) {
  if (type_.symmetric && object < subject) std::swap(subject, object);
  Link own = link({subject, object});
  if (own.reported && type_.fuse) {
    probability = fused_reports(own.reported->probability, probability);
    time = std::max(time, own.reported->time);
  } else if (own.reported && own.reported->time > time) {
    return;
  }
  own.reported = Claim{probability, time};
  set({subject, object}, own, touched);

  auto reports = links_from(subject);
  std::erase_if(reports, [](const auto& entry) { return !entry.second.reported; });
  std::stable_sort(reports.begin(), reports.end(), [&](const auto& a, const auto& b) {
    return std::pair(a.second.reported->time, a.first.second == object) >
           std::pair(b.second.reported->time, b.first.second == object);
  });
  // Later reports take their share first.
  double left = 1;
  int kept = 0;
  for (auto& [pair, other] : reports) {
    if (++kept > max_relations_per_subject) {
      other.reported.reset();
      set(pair, other, touched);
    } else if (type_.unique) {
      if (other.reported->probability > left) {
        other.reported->probability = left;
        set(pair, other, touched);
      }
      left -= other.reported->probability;
    }
  }
}

std::vector<SceneRelation> RelationGraph::remove(std::int64_t id, Ids& touched) {
  std::vector<SceneRelation> reports;
  rosters_.erase(id);
  for (const bool as_subject : {true, false}) {
    const Ids others = neighbours(id, as_subject);
    const auto pair_with = [&](auto other) {
      return as_subject ? Pair(id, other) : Pair(other, id);
    };
    for (const std::int64_t other : others) {
      const Pair pair = pair_with(other);
      if (const std::optional<Claim> claim = link(pair).reported) {
        reports.push_back({type_.name, pair.first, pair.second, claim->probability, claim->time});
      }
      rosters_.erase(other);
    }
    // From the end of its list, which may be long.
    for (auto other = others.rbegin(); other != others.rend(); ++other) {
      set(pair_with(*other), {}, touched);
    }
  }
  return reports;
}

void RelationGraph::set_derived(Pair pair, Link own, double probability, double time,
                                Ids& touched) {
  if (own.derived
          ? probability > 0 && std::abs(own.derived->probability - probability) < least_change
          : probability == 0) {
    return;
  }
  own.derived = probability > 0 ? std::optional(Claim{probability, time}) : std::nullopt;
  set(pair, own, touched);
}

void RelationGraph::derive(std::int64_t subject, double time, Ids& touched) {
  const auto [related, bar] = deriver_->derive(subject);
  for (const auto& [pair, old] : links_from(subject)) {
    if (!std::ranges::binary_search(related, pair.second, {}, &RelatedEntity::id)) {
      set_derived(pair, old, 0, time, touched);
    }
  }
  for (const auto& [object, probability] : related) {
    set_derived({subject, object}, link({subject, object}), probability, time, touched);
  }
  if (related.empty() || type_.unique) {
    rosters_.erase(subject);
  } else {
    rosters_[subject] = {std::ssize(related), bar};
  }
}

bool RelationGraph::take(const RelationDeriver::Offer& offer, double time, Ids& touched) {
  const auto found = rosters_.find(offer.subject);
  if (found == rosters_.end()) return false;
  Roster& roster = found->second;
  const Link own = link({offer.subject, offer.object});
  const bool belongs = offer.probability > 0 && (!roster.bar || offer.rank < *roster.bar);
  if (belongs != own.derived.has_value()) {
    roster.derived += belongs ? 1 : -1;
    if (roster.bar || roster.derived > max_relations_per_subject) return false;
  }
  set_derived({offer.subject, offer.object}, own, belongs ? offer.probability : 0, time, touched);
  return true;
}

void RelationGraph::update(const SceneView& scene, double time,
                           std::span<const std::int64_t> changed, Ids& touched) {
  while (!by_age_.empty() && by_age_.begin()->first + type_.lifetime <= time) {
    const Pair pair = by_age_.begin()->second;
    set(pair, {std::nullopt, link(pair).derived}, touched);
  }
  if (!deriver_ && size_ == 0) return;
  for (const std::int64_t id : changed) {
    if (!scene.contains(id)) remove(id, touched);
  }
  if (!deriver_) return;
  auto [subjects, offers] = deriver_->follow(scene, changed);
  for (const RelationDeriver::Offer& offer : offers) {
    if (take(offer, time, touched)) continue;
    rosters_.erase(offer.subject);
    subjects.push_back(offer.subject);
  }
  sort_ids(subjects);
  for (const std::int64_t subject : subjects) derive(subject, time, touched);
}

RelationGraph::Verdict RelationGraph::verdict(Pair pair) const {
  Link own = link(pair);
  if (type_.symmetric) {
    const Link back = link({pair.second, pair.first});
    if (back.reported) own.reported = back.reported;
    const auto rank = [](const Claim& claim) { return std::pair(claim.probability, claim.time); };
    if (back.derived && (!own.derived || rank(*back.derived) > rank(*own.derived))) {
      own.derived = back.derived;
    }
  }
  if (own.reported) return {*own.reported, false};
  if (!own.derived) return {};
  if (type_.unique) {
    double left = 1;
    for (const auto& [other, link] : ends(pair.first).objects) {
      if (link.reported) left -= link.reported->probability;
    }
    own.derived->probability *= std::max(left, 0.0);
  }
  return {*own.derived, true};
}

double RelationGraph::probability(std::int64_t subject, std::int64_t object) const {
  return verdict({subject, object}).claim.probability;
}

RelationGraph::Ids RelationGraph::neighbours(std::int64_t id, bool as_subject) const {
  const Ends& own = ends(id);
  Ids ids;
  ids.reserve(own.objects.size() + (as_subject && !type_.symmetric ? 0 : own.subjects.size()));
  if (as_subject || type_.symmetric) {
    for (const auto& each : own.objects) ids.push_back(each.first);
  }
  if (!as_subject || type_.symmetric)
    ids.insert(ids.end(), own.subjects.begin(), own.subjects.end());
  if (type_.symmetric) sort_ids(ids);
  return ids;
}

void RelationGraph::find(const RelationQuery& query, std::vector<SceneRelation>& found) const {
  if (size_ == 0) return;
  std::vector<Pair> pairs;
  pairs.reserve(2 * max_relations_per_subject);
  const auto add = [&](Pair pair) {
    const bool directed = !type_.symmetric || query.subject || query.object;
    pairs.push_back(directed || pair.first < pair.second ? pair : Pair(pair.second, pair.first));
  };
  const auto add_around = [&](std::int64_t id, bool as_subject) {
    for (const std::int64_t other : neighbours(id, as_subject)) {
      add(as_subject ? Pair(id, other) : Pair(other, id));
    }
  };
  if (query.subject) {
    add_around(*query.subject, true);
  } else if (query.object) {
    add_around(*query.object, false);
  } else if (query.entity) {
    add_around(*query.entity, true);
    add_around(*query.entity, false);
  } else {
    std::ranges::for_each(all_pairs(), add);
  }
  std::sort(pairs.begin(), pairs.end());
  pairs.erase(std::unique(pairs.begin(), pairs.end()), pairs.end());
  for (const auto& [subject, object] : pairs) {
    if (query.object.value_or(object) != object) continue;
    if (query.entity && *query.entity != subject && *query.entity != object) continue;
    const auto [claim, derived] = verdict({subject, object});
    if (claim.probability < query.min_probability) continue;
    found.push_back(
        {type_.name, subject, object, claim.probability, claim.time, derived, type_.network});
  }
}

void RelationGraph::save(StateWriter& writer) const {
  if (deriver_) deriver_->save(writer);
  writer.put_count(size_);
  for (const Pair& pair : all_pairs()) {
    const Link own = link(pair);
    writer.put(pair.first).put(pair.second);
    for (const std::optional<Claim>& claim : {own.reported, own.derived}) {
      writer.put<std::uint8_t>(claim ? 1 : 0);
      if (claim) writer.put(claim->probability).put(claim->time);
    }
  }
}

void RelationGraph::load(StateReader& reader) {
  if (deriver_) deriver_->load(reader);
  Ids unused;
  for (std::size_t left = reader.get_count(); left > 0; --left) {
    Pair pair;
    Link link;
    reader.get(pair.first).get(pair.second);
    for (std::optional<Claim>* claim : {&link.reported, &link.derived}) {
      if (reader.get<std::uint8_t>() == 0) continue;
      *claim = Claim{reader.get<double>(), reader.get<double>()};
      StateReader::require(std::isfinite((*claim)->time));
    }
    StateReader::require(pair.first != pair.second);
    set(pair, link, unused);
    unused.clear();
  }
}

}  // namespace credent::meaning
