#include "host/track/marginals.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace credent {

void JointMarginals::find(int tracks, int detections, std::span<const GatedPair> pairs,
                          std::span<const double> weights, Association& result) {
  if (tracks == 1 || detections == 1) {
    const double total = std::accumulate(weights.begin(), weights.end(), 1.0);
    for (std::size_t p = 0; p < pairs.size(); ++p) result.pairs[p] = weights[p] / total;
    return;
  }
  weights_ = weights;
  connect(tracks, detections, pairs);
  for (int track = 0; track < tracks; ++track) {
    if (visited_[track] != 0 || links_of(track).empty()) continue;
    collect(track);
    const double by_tracks = most_events(tracks_);
    const double by_detections = most_events(detections_);
    const std::span<const int> side = by_tracks <= by_detections ? tracks_ : detections_;
    if (std::min(by_tracks, by_detections) <= static_cast<double>(options_.exact_events) &&
        (enumerate(side, sums_, result.pairs) || enumerate(side, wide_sums_, result.pairs))) {
      continue;
    }
    ++result.propagated;
    if (!propagate(result.pairs)) ++result.unconverged;
  }
}

void JointMarginals::connect(int tracks, int detections, std::span<const GatedPair> pairs) {
  const int nodes = tracks + detections;
  starts_.assign(nodes + 2, 0);
  for (std::size_t p = 0; p < pairs.size(); ++p) {
    if (weights_[p] == 0) continue;
    ++starts_[pairs[p].track + 2];
    ++starts_[tracks + pairs[p].detection + 2];
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  links_.resize(starts_.back());
  for (int p = 0; p < std::ssize(pairs); ++p) {
    if (weights_[p] == 0) continue;
    const int detection = tracks + pairs[p].detection;
    links_[starts_[pairs[p].track + 1]++] = {p, detection};
    links_[starts_[detection + 1]++] = {p, pairs[p].track};
  }
  visited_.assign(nodes, 0);
  taken_.assign(nodes, 0);
  sums_.assign(pairs.size(), 0);
  wide_sums_.reserve(pairs.size());
  wide_sums_.clear();
  offers_.assign(weights_.begin(), weights_.end());
  claims_.assign(pairs.size(), 0);
  changes_.assign(nodes, HUGE_VAL);
  others_.resize(pairs.size());
  tracks_.reserve(tracks);
  detections_.reserve(detections);
}

std::span<const JointMarginals::Link> JointMarginals::links_of(int node) const {
  return {links_.data() + starts_[node], links_.data() + starts_[node + 1]};
}

void JointMarginals::collect(int track) {
  const auto spread = [&](int node, std::vector<int>& side) {
    for (const Link& link : links_of(node)) {
      if (visited_[link.other] == 0) side.push_back(link.other);
      visited_[link.other] = 1;
    }
  };
  tracks_.assign(1, track);
  detections_.clear();
  visited_[track] = 1;
  for (std::size_t t = 0, d = 0; t < tracks_.size(); ++t) {
    spread(tracks_[t], detections_);
    for (; d < detections_.size(); ++d) spread(detections_[d], tracks_);
  }
}

double JointMarginals::most_events(std::span<const int> side) const {
  double events = 1;
  for (const int node : side) events *= static_cast<double>(links_of(node).size() + 1);
  return events;
}

template <class Real>
bool JointMarginals::enumerate(std::span<const int> side, std::vector<Real>& sums,
                               std::vector<double>& marginals) {
  sums.resize(marginals.size());
  const Real total = sum_events<Real>(side, 1, sums.data());
  if (!std::isfinite(total)) return false;
  for (const int node : side) {
    for (const Link& link : links_of(node)) {
      marginals[link.pair] = static_cast<double>(sums[link.pair] / total);
    }
  }
  return true;
}

template <class Real>
Real JointMarginals::sum_events(std::span<const int> rest, Real before, Real* sums) {
  const std::span<const int> later = rest.subspan(1);
  Real total = later.empty() ? 1 : sum_events(later, before, sums);
  for (const Link& link : links_of(rest.front())) {
    if (taken_[link.other] != 0) continue;
    Real weight = weights_[link.pair];
    if (!later.empty()) {
      taken_[link.other] = 1;
      weight *= sum_events(later, before * weight, sums);
      taken_[link.other] = 0;
    }
    sums[link.pair] += before * weight;
    total += weight;
  }
  return total;
}

template <class Take>
void JointMarginals::with_others(int node, const std::vector<double>& terms, const Take& take) {
  const std::span<const Link> links = links_of(node);
  double sum = 1;
  for (std::size_t i = 0; i < links.size(); ++i) {
    others_[i] = sum;
    sum += terms[links[i].pair];
  }
  sum = 0;
  for (std::size_t i = links.size(); i-- > 0;) {
    take(links[i], others_[i] + sum);
    sum += terms[links[i].pair];
  }
}

bool JointMarginals::send(std::span<const int> side, const std::vector<double>& received,
                          std::vector<double>& sent) {
  bool any = false;
  for (const int node : side) {
    if (changes_[node] <= options_.tolerance) continue;
    any = true;
    changes_[node] = 0;
    with_others(node, received, [&](const Link& link, double others) {
      const double message = weights_[link.pair] / others;
      // Every sum that it enters is at least 1, and at least itself.
      changes_[link.other] += std::abs(message - sent[link.pair]) / std::max(message, 1.0);
      sent[link.pair] = message;
    });
  }
  return any;
}

// The messages of Williams and Lau (2014), which always converge. Most of a large cluster settles
// long before the rest, and then rests.
bool JointMarginals::propagate(std::vector<double>& marginals) {
  bool moving = true;
  for (int iteration = 0; moving && iteration < options_.iterations; ++iteration) {
    send(tracks_, offers_, claims_);
    moving = send(detections_, claims_, offers_);
  }
  for (const int track : tracks_) {
    with_others(track, offers_, [&](const Link& link, double others) {
      marginals[link.pair] = offers_[link.pair] / (offers_[link.pair] + others);
    });
  }
  // Short of convergence, the tracks may claim more than all of a detection.
  for (const int detection : detections_) {
    double claimed = 0;
    for (const Link& link : links_of(detection)) claimed += marginals[link.pair];
    for (const Link& link : links_of(detection)) marginals[link.pair] /= std::max(claimed, 1.0);
  }
  return !moving;
}

}  // namespace credent
