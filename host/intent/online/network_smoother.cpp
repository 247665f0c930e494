#include "credent/intent/network_smoother.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "credent/core/error.hpp"
#include "credent/kernels/context.hpp"
#include "host/intent/online/chain_passes.hpp"
#include "host/intent/online/slice_passes.hpp"

namespace credent {
namespace {

class EnginePosterior final : public SlicePosterior {
 public:
  explicit EnginePosterior(const online::SliceEngine& engine) : engine_(engine) {}

  [[nodiscard]] std::span<const double> marginal(int node) const override {
    return engine_.inference().marginal(node);
  }
  void family(int node, std::span<double> probabilities) const override {
    engine_.inference().family(node, probabilities);
  }
  void action_family(int node, std::span<double> probabilities) const override {
    engine_.inference().action_family(node, probabilities);
  }

 private:
  const online::SliceEngine& engine_;
};

/// Each row's slice, counted from the first. Empty unless the gaps are whole, and so short that a
/// chain steps through them faster than the slice engine takes the rows.
std::vector<Eigen::Index> places_among_short_gaps(std::span<const double> slices) {
  const double most = 4 * static_cast<double>(slices.size());
  std::vector<Eigen::Index> places = {0};
  places.reserve(slices.size());
  for (const double gap : slices.subspan(1)) {
    const double place = static_cast<double>(places.back()) + gap;
    if (!(gap >= 1 && gap == std::floor(gap) && place < most)) return {};
    places.push_back(static_cast<Eigen::Index>(place));
  }
  return places;
}

}  // namespace

// A chain is the fast way. Where it gives up, the slice engine names the fault.
struct NetworkSmoother::State {
  using Purpose = online::SliceEngine::Purpose;

  Context& context;
  Network network;
  NetworkFilterOptions options;
  std::vector<int> watched;
  std::optional<std::unique_ptr<online::Chain>> chain = {};
  std::map<Purpose, online::SliceEngine> engines = {};

  online::SliceEngine& engine(Purpose purpose) {
    return engines.try_emplace(purpose, context, network, options, purpose).first->second;
  }

  /// Null if it cannot take these rows.
  const online::Chain* chain_for(const Rows& rows, std::span<const double> slices) {
    if (rows.rows() == 0) throw InvalidArgument("the sequence has no rows");
    if (!slices.empty() && std::ssize(slices) != rows.rows()) {
      throw InvalidArgument(
          fmt::format("there are {} rows, but slices for {}", rows.rows(), slices.size()));
    }
    if (!slices.empty() && std::ranges::count(slices.subspan(1), 1.0) < rows.rows() - 1) {
      return nullptr;
    }
    return compiled_chain();
  }

  const online::Chain* compiled_chain() {
    if (!chain) chain = online::Chain::compile(context.device(), network, watched);
    return chain->get();
  }

  /// With an empty row for each slice that has none.
  std::optional<SequenceBeliefs> across_gaps(const Rows& rows, std::span<const double> slices,
                                             bool smooth) {
    const std::vector<Eigen::Index> places = places_among_short_gaps(slices);
    if (places.empty() || compiled_chain() == nullptr) return std::nullopt;
    Sequence all = Sequence::Constant(places.back() + 1, rows.cols(), std::nan(""));
    for (Eigen::Index i = 0; i < rows.rows(); ++i) all.row(places[i]) = rows.row(i);
    auto result = online::chain_beliefs(context, *compiled_chain(), all, smooth);
    if (!result) return std::nullopt;
    Sequence& kept = result->probabilities;
    for (Eigen::Index i = 0; i < rows.rows(); ++i) kept.row(i) = kept.row(places[i]);
    kept.conservativeResize(rows.rows(), Eigen::NoChange);
    return result;
  }

  SequenceBeliefs beliefs(const Rows& rows, std::span<const double> slices, bool smooth) {
    if (const online::Chain* fast = chain_for(rows, slices)) {
      if (auto result = online::chain_beliefs(context, *fast, rows, smooth))
        return *std::move(result);
    } else if (!slices.empty()) {
      if (auto result = across_gaps(rows, slices, smooth)) return *std::move(result);
    }
    online::SlicePasses passes(context, engine(Purpose::beliefs), rows, slices);
    return smooth ? passes.smoothed() : passes.filtered();
  }
};

NetworkSmoother::NetworkSmoother(Context& context, const Network& network,
                                 const NetworkFilterOptions& options)
    : state_(new State{context, network, options, watched_nodes(network, options)}) {}
NetworkSmoother::NetworkSmoother(NetworkSmoother&&) noexcept = default;
NetworkSmoother& NetworkSmoother::operator=(NetworkSmoother&&) noexcept = default;
NetworkSmoother::~NetworkSmoother() = default;

const std::vector<int>& NetworkSmoother::watched() const { return state_->watched; }

SequenceBeliefs NetworkSmoother::filter(const Rows& rows, std::span<const double> slices) {
  return state_->beliefs(rows, slices, false);
}

SequenceBeliefs NetworkSmoother::smooth(const Rows& rows, std::span<const double> slices) {
  return state_->beliefs(rows, slices, true);
}

StatePath NetworkSmoother::most_likely(const Rows& rows, std::span<const double> slices) {
  const std::vector<int> nodes = online::path_nodes(state_->network, watched());
  const online::Chain* chain = state_->chain_for(rows, slices);
  if (chain != nullptr && chain->nodes().size() == nodes.size()) {
    if (auto path = online::chain_path(state_->context, *chain, rows, nodes))
      return *std::move(path);
  }
  return online::SlicePasses(state_->context, state_->engine(State::Purpose::paths), rows, slices)
      .most_likely();
}

double NetworkSmoother::visit(
    const Rows& rows, const std::function<void(std::int64_t, const SlicePosterior&)>& visitor) {
  online::SliceEngine& engine = state_->engine(State::Purpose::families);
  const EnginePosterior posterior(engine);
  online::SlicePasses passes(state_->context, engine, rows, {});
  passes.go_back([&](std::int64_t row) { visitor(row, posterior); });
  return passes.filtered().log_likelihood;
}

}  // namespace credent
