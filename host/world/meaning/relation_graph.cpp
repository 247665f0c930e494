#include "host/world/meaning/relation_graph.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace credent::meaning {
namespace {

constexpr std::int64_t lowest_id = std::numeric_limits<std::int64_t>::min();
/// A derived probability is left alone until it is off by this, so that noise causes no work.
constexpr double least_change = 0.01;
/// Fused reports never get surer than this, so that a few contrary ones can turn them.
constexpr double most_fused = 0.999;

double fused_reports(double a, double b) {
  a = std::clamp(a, 1 - most_fused, most_fused);
  return a * b / (a * b + (1 - a) * (1 - b));
}

}  // namespace

RelationGraph::RelationGraph(RelationType type) : type_(std::move(type)) {
  if (type_.network.empty()) type_.network = type_.name;
  if (type_.geometry != RelationGeometry::none) deriver_.emplace(type_);
}

RelationGraph::Link RelationGraph::link(Pair pair) const {
  const auto found = links_.find(pair);
  return found == links_.end() ? Link{} : found->second;
}

std::vector<std::pair<RelationGraph::Pair, RelationGraph::Link>> RelationGraph::links_from(
    std::int64_t subject) const {
  std::vector<std::pair<Pair, Link>> found;
  for (auto at = links_.lower_bound({subject, lowest_id});
       at != links_.end() && at->first.first == subject; ++at) {
    found.emplace_back(*at);
  }
  return found;
}

void RelationGraph::set(Pair pair, const Link& link, Ids& touched) {
  const auto [at, added] = links_.try_emplace(pair);
  if (std::isfinite(type_.lifetime)) {
    if (at->second.reported) by_age_.erase({at->second.reported->time, pair});
    if (link.reported) by_age_.emplace(link.reported->time, pair);
  }
  if (link.reported || link.derived) {
    at->second = link;
    if (added) incoming_.emplace(pair.second, pair.first);
  } else {
    links_.erase(at);
    incoming_.erase({pair.second, pair.first});
  }
  touched.push_back(pair.first);
  touched.push_back(pair.second);
  // The subject's other relations give way to a report, or come back without it.
  if (type_.unique) {
    for (const auto& [other, unused] : links_from(pair.first)) touched.push_back(other.second);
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
  for (const bool as_subject : {true, false}) {
    for (const std::int64_t other : neighbours(id, as_subject)) {
      const Pair pair = as_subject ? Pair(id, other) : Pair(other, id);
      if (const std::optional<Claim> claim = link(pair).reported) {
        reports.push_back({type_.name, pair.first, pair.second, claim->probability, claim->time});
      }
      set(pair, {}, touched);
    }
  }
  return reports;
}

void RelationGraph::derive(std::int64_t subject, double time, Ids& touched) {
  const std::vector<RelatedEntity> related = deriver_->derive(subject);
  for (auto& [pair, old] : links_from(subject)) {
    const std::int64_t object = pair.second;
    if (old.derived && std::none_of(related.begin(), related.end(),
                                    [&](RelatedEntity entity) { return entity.id == object; })) {
      old.derived.reset();
      set(pair, old, touched);
    }
  }
  for (const RelatedEntity& entity : related) {
    Link own = link({subject, entity.id});
    if (own.derived && std::abs(own.derived->probability - entity.probability) < least_change) {
      continue;
    }
    own.derived = Claim{entity.probability, time};
    set({subject, entity.id}, own, touched);
  }
}

void RelationGraph::update(const SceneView& scene, double time,
                           std::span<const std::int64_t> changed, Ids& touched) {
  while (!by_age_.empty() && by_age_.begin()->first + type_.lifetime <= time) {
    const Pair pair = by_age_.begin()->second;
    set(pair, {std::nullopt, link(pair).derived}, touched);
  }
  if (!deriver_ && links_.empty()) return;
  std::set<std::int64_t> subjects;
  for (const std::int64_t id : changed) {
    if (deriver_) deriver_->follow(scene, id, subjects);
    if (!scene.contains(id)) remove(id, touched);
  }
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
    for (const auto& [other, link] : links_from(pair.first)) {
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
  Ids ids;
  if (as_subject || type_.symmetric) {
    for (auto at = links_.lower_bound({id, lowest_id}); at != links_.end() && at->first.first == id;
         ++at) {
      ids.push_back(at->first.second);
    }
  }
  if (!as_subject || type_.symmetric) {
    for (auto at = incoming_.lower_bound({id, lowest_id}); at != incoming_.end() && at->first == id;
         ++at) {
      ids.push_back(at->second);
    }
  }
  if (type_.symmetric) sort_ids(ids);
  return ids;
}

void RelationGraph::find(const RelationQuery& query, std::vector<SceneRelation>& found) const {
  if (links_.empty()) return;
  std::vector<Pair> pairs;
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
    for (const auto& [pair, unused] : links_) add(pair);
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
  writer.put_count(links_.size());
  for (const auto& [pair, link] : links_) {
    writer.put(pair.first).put(pair.second);
    for (const std::optional<Claim>& claim : {link.reported, link.derived}) {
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
    set(pair, link, unused);
    unused.clear();
  }
}

}  // namespace credent::meaning
