#include "host/world/belief/labels.hpp"

#include <cmath>
#include <numeric>
#include <utility>

namespace credent::beliefs {
namespace {

constexpr int assumed_labels = 16;

/// A long list with much left over was cut short, of labels no likelier than the last one kept.
int labels_implied_by(const Belief& belief) {
  const auto count = static_cast<int>(belief.labels().size());
  if (count < assumed_labels || belief.unlisted() < 1e-6) return count;
  const double least =
      std::ranges::min_element(belief.labels(), {}, &LabelShare::probability)->probability;
  return count + static_cast<int>(
                     std::min<double>(std::ceil(belief.unlisted() / least), max_belief_labels));
}

}  // namespace

Vocabulary vocabulary_of(const Belief& a, const Belief& b, const AttributeScheme& scheme) {
  int listed = 0;
  bool truth = true;
  for_each_label(a, b, [&](std::string_view label, int, int) {
    ++listed;
    truth = truth && (label == "true" || label == "false");
  });
  auto size = static_cast<int>(scheme.labels.size());
  if (size == 0) {
    size = truth && listed > 0
               ? 2
               : std::max({assumed_labels, labels_implied_by(a), labels_implied_by(b)});
  }
  size = std::max(size, listed);
  return {size, listed, size - listed};
}

LabelOdds::LabelOdds(const Belief& belief, int vocabulary, double uniform_share)
    : shares_(belief.labels()),
      unlisted_(belief.unlisted() / std::max<int>(1, vocabulary - std::ssize(shares_))),
      kept_(1 - uniform_share),
      uniform_(uniform_share / vocabulary) {}

double pending_error_rate(const Belief& belief, const AttributeScheme& scheme) {
  return belief.unlisted() < least_probability / 10 ? scheme.error_rate : 0;
}

Belief settled(std::vector<LabelShare> shares, std::vector<Belief> cases, double rest,
               const AttributeScheme& scheme) {
  const std::size_t most =
      cases.empty() ? scheme.max_labels : std::min(scheme.max_labels, max_belief_cases);
  if (shares.size() > most) {
    std::vector<std::size_t> order(shares.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater<>{},
                             [&](std::size_t i) { return shares[i].probability; });
    std::vector<LabelShare> kept_shares;
    std::vector<Belief> kept_cases;
    for (std::size_t rank = 0; rank < order.size(); ++rank) {
      if (rank >= most) {
        rest += shares[order[rank]].probability;
        continue;
      }
      kept_shares.push_back(std::move(shares[order[rank]]));
      if (!cases.empty()) kept_cases.push_back(std::move(cases[order[rank]]));
    }
    shares = std::move(kept_shares);
    cases = std::move(kept_cases);
  }
  double total = rest;
  for (const LabelShare& share : shares) total += share.probability;
  const double least = least_probability * total;
  total = std::max(rest, assumed_labels * least);
  for (LabelShare& share : shares) total += share.probability = std::max(share.probability, least);
  for (LabelShare& share : shares) share.probability /= total;
  return cases.empty() ? Belief::categorical(std::move(shares))
                       : Belief::joint(std::move(shares), std::move(cases));
}

}  // namespace credent::beliefs
