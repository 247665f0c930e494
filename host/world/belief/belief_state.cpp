// Beliefs as saved state.

#include <algorithm>
#include <utility>

#include "host/world/belief/formats.hpp"
#include "host/world/belief/numbers.hpp"

namespace credent {
namespace {

Belief load_numbers(StateReader& state, BeliefKind kind) {
  const bool points = kind == BeliefKind::particles;
  const auto d = static_cast<int>(state.get_count());
  const auto count = static_cast<int>(state.get_count());
  StateReader::require((points || kind == BeliefKind::gaussian || kind == BeliefKind::mixture) &&
                       d >= 1 && d <= max_dimension && count >= 1 &&
                       count <= (points ? max_belief_particles : max_belief_components));
  if (!points && count == 1) {
    beliefs::Scratch numbers(1 + d + d * d);
    for (int i = 0; i <= d + d * d; ++i) state.get(numbers.data()[i]);
    return beliefs::gaussian_at(d, numbers.data() + 1, numbers.data() + 1 + d);
  }
  Eigen::VectorXd weights(count);
  Eigen::MatrixXd means(d, count);
  Eigen::MatrixXd covariances(d, points ? 0 : d * count);
  for (int k = 0; k < count; ++k) {
    state.get(weights[k]);
    for (int i = 0; i < d; ++i) state.get(means(i, k));
    for (int i = 0; i < d * d && !points; ++i) state.get(covariances(k * d * d + i));
  }
  return points ? Belief::particles(means, weights) : Belief::mixture(weights, means, covariances);
}

}  // namespace

void save_belief(StateWriter& state, const Belief& belief) {
  state.put(belief.kind());
  if (belief.has_labels()) {
    state.put_count(belief.labels().size());
    for (const auto& [label, probability] : belief.labels()) state.put_text(label).put(probability);
    for (const Belief& part : belief.cases()) save_belief(state, part);
  } else if (!belief.blank()) {
    state.put_count(belief.dimension()).put_count(belief.size());
    const int d = belief.dimension();
    beliefs::for_each_term(belief, [&](double weight, const double* mean, const double* matrix) {
      state.put(weight);
      for (int i = 0; i < d; ++i) state.put(mean[i]);
      for (int i = 0; i < d * d && matrix != nullptr; ++i) state.put(matrix[i]);
    });
  }
}

Belief load_belief(StateReader& state) {
  const auto kind = state.get<BeliefKind>();
  if (kind == BeliefKind::blank) return {};
  if (kind != BeliefKind::categorical && kind != BeliefKind::joint)
    return load_numbers(state, kind);
  const std::size_t count = state.get_count();
  StateReader::require(count <= max_belief_labels);
  std::vector<LabelShare> shares(count);
  for (LabelShare& share : shares) {
    share.label = state.get_text();
    state.get(share.probability);
  }
  if (kind == BeliefKind::categorical) return Belief::categorical(std::move(shares));
  std::vector<Belief> cases(count);
  for (Belief& part : cases) part = load_numbers(state, state.get<BeliefKind>());
  return Belief::joint(std::move(shares), std::move(cases));
}

void save_attributes(StateWriter& state, const Attributes& attributes) {
  state.put_count(attributes.size());
  for (const auto& [name, belief] : attributes) save_belief(state.put_text(name), belief);
}

Attributes load_attributes(StateReader& state) {
  Attributes attributes;
  const std::size_t count = state.get_count();
  attributes.reserve(std::min<std::size_t>(count, max_attributes));
  for (std::size_t i = 0; i < count; ++i) {
    std::string name(state.get_text());
    attributes.push_back({std::move(name), load_belief(state)});
  }
  return attributes;
}

}  // namespace credent
