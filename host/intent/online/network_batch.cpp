#include "credent/intent/network_batch.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>
#include <optional>

#include "credent/core/error.hpp"
#include "credent/kernels/context.hpp"
#include "host/intent/online/chain.hpp"

namespace credent {
namespace {

using kernels::row_padding;
using kernels::state_position;

constexpr double empty_cell = std::numeric_limits<double>::quiet_NaN();

/// Copies of a chain on its device, and their results for some steps.
class ChainLanes {
 public:
  ChainLanes(const online::Chain& chain, std::int64_t chains, int steps)
      : chain_(chain),
        count_(kernels::padded(chains)),
        steps_(steps),
        starts_(online::to_device(chain.device(), chain.moves().starts)),
        sources_(online::to_device(chain.device(), chain.moves().sources)),
        probabilities_(online::to_device(chain.device(), chain.moves().probabilities)),
        transitions_{starts_.data(), sources_.data(), probabilities_.data(), chain.size(),
                     chain.moves().starts.back()},
        predicted_(chain.device(), count_ * chain.size()),
        rows_(chain.device(), count_ * chain.cells().classifiers.back()),
        beliefs_(chain.device(), count_ * steps * chain.size()),
        log_likelihoods_(chain.device(), count_ * steps) {
    std::vector<double> initial(predicted_.size());
    for (std::size_t i = 0; i < initial.size(); ++i) {
      initial[i] = chain.initial()[static_cast<int>(i / row_padding % chain.size())];
    }
    predicted_.upload(initial);
  }

  void restart(std::int64_t lane) {
    for (int state = 0; state < chain_.size(); ++state) {
      predicted_.upload({&chain_.initial()[state], 1}, state_position(chain_.size(), state, lane));
    }
  }

  /// `rows` has the full width and no room between its rows.
  void measure(int step, const Eigen::Ref<const Sequence>& rows) {
    chain_.send(rows_.send({rows.data(), static_cast<std::size_t>(rows.size())}), rows.rows(),
                beliefs_.data() + step * count_ * chain_.size());
  }

  void run(bool smooth) {
    chain_.device().run(kernels::FilterChains<double>{transitions_, count_, steps_, beliefs_.data(),
                                                      predicted_.data(), log_likelihoods_.data()});
    if (smooth) {
      chain_.device().run(kernels::SmoothChains<double>{transitions_, count_, steps_,
                                                        beliefs_.data(), predicted_.data()});
    }
    host_beliefs_ = beliefs_.fetch(count_ * steps_ * chain_.size());
    host_logs_ = log_likelihoods_.fetch(count_ * steps_);
  }

  /// Returns the logarithm of that row's likelihood.
  double read(int step, std::int64_t lane, double* marginals) const {
    const std::int64_t row = step * count_ + lane;
    chain_.write_marginals(host_beliefs_ + state_position(chain_.size(), 0, row), row_padding,
                           marginals);
    return host_logs_[row] > kernels::impossible_message ? host_logs_[row]
                                                         : -std::numeric_limits<double>::infinity();
  }

 private:
  const online::Chain& chain_;
  std::int64_t count_;
  int steps_;
  kernels::Buffer<int> starts_;
  kernels::Buffer<int> sources_;
  kernels::Buffer<double> probabilities_;
  kernels::Transitions<double> transitions_;
  kernels::Buffer<double> predicted_;
  online::Passage rows_;
  online::Passage beliefs_;
  online::Passage log_likelihoods_;
  const double* host_beliefs_ = nullptr;
  const double* host_logs_ = nullptr;
};

/// The sequences of `group`, the longest first, side by side. Rows that measure nothing make them
/// equally long, which changes no result.
void run_group(const online::Chain& chain, std::span<const Sequence> sequences,
               std::span<const std::size_t> group, bool smooth,
               std::vector<SequenceBeliefs>& results) {
  const auto steps = static_cast<int>(sequences[group[0]].rows());
  ChainLanes lanes(chain, std::ssize(group), steps);
  Sequence rows(group.size(), chain.cells().classifiers.back());
  for (int step = 0; step < steps; ++step) {
    rows.setConstant(empty_cell);
    for (Eigen::Index lane = 0; lane < rows.rows(); ++lane) {
      const Sequence& own = sequences[group[lane]];
      if (step < own.rows()) rows.row(lane).head(own.cols()) = own.row(step);
    }
    lanes.measure(step, rows);
  }
  lanes.run(smooth);
  for (Eigen::Index lane = 0; lane < rows.rows(); ++lane) {
    SequenceBeliefs& result = results[group[lane]];
    result.probabilities.resize(sequences[group[lane]].rows(), chain.marginal_count());
    for (int step = 0; step < result.probabilities.rows(); ++step) {
      result.log_likelihood += lanes.read(step, lane, result.probabilities.row(step).data());
    }
  }
}

/// Leaves out the sequences that have too few of a similar length to fill the lanes.
void run_groups(Context& context, const online::Chain& chain, std::span<const Sequence> sequences,
                bool smooth, std::vector<SequenceBeliefs>& results) {
  constexpr std::size_t least_lanes = 16;
  const std::int64_t most_numbers = context.device_kind() == "cpu" ? 1 << 21 : 1 << 28;
  std::vector<std::size_t> order(sequences.size());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](std::size_t i) {
    const std::int64_t width = sequences[i].cols();
    return sequences[i].rows() == 0 ||
           (width != chain.cells().values.back() && width != chain.cells().classifiers.back());
  });
  std::ranges::stable_sort(order, std::greater(),
                           [&](std::size_t i) { return sequences[i].rows(); });
  for (std::span<const std::size_t> rest = order; !rest.empty();) {
    const std::int64_t steps = sequences[rest[0]].rows();
    const auto most =
        static_cast<std::size_t>(most_numbers / chain.size() / steps / row_padding) * row_padding;
    std::size_t count = 1;
    while (count < std::min(most, rest.size()) && 2 * sequences[rest[count]].rows() >= steps)
      ++count;
    if (count >= least_lanes) run_group(chain, sequences, rest.first(count), smooth, results);
    rest = rest.subspan(count);
    context.poll();
  }
}

std::vector<SequenceBeliefs> run_sequences(Context& context, const Network& network,
                                           std::span<const Sequence> sequences,
                                           const NetworkFilterOptions& options, bool smooth) {
  std::vector<SequenceBeliefs> results(sequences.size());
  NetworkSmoother smoother(context, network, options);
  if (const auto chain = online::Chain::compile(context.device(), network, smoother.watched())) {
    run_groups(context, *chain, sequences, smooth, results);
  }
  for (std::size_t i = 0; i < sequences.size(); ++i) {
    if (results[i].probabilities.rows() > 0 && !std::isinf(results[i].log_likelihood)) continue;
    try {
      results[i] = smooth ? smoother.smooth(sequences[i]) : smoother.filter(sequences[i]);
    } catch (const InvalidArgument& error) {
      throw InvalidArgument(fmt::format("sequence {}: {}", i + 1, error.what()));
    }
  }
  return results;
}

}  // namespace

struct NetworkBatch::State {
  online::RowCells cells;
  std::unique_ptr<online::Chain> chain;
  std::optional<ChainLanes> lanes = {};
  /// For rows that the kernel cannot read where they lie.
  Sequence whole_rows = {};
  /// Without a chain.
  std::optional<NetworkFilter> filter = {};
  std::vector<NetworkBelief> beliefs = {};
  Sequence probabilities = {};
  Eigen::VectorXd log_likelihoods = {};

  void step_lanes(const Eigen::Ref<const Sequence>& rows) {
    if (rows.cols() == whole_rows.cols() && rows.outerStride() == rows.cols()) {
      lanes->measure(0, rows);
    } else {
      whole_rows.setConstant(empty_cell);
      whole_rows.leftCols(rows.cols()) = rows;
      lanes->measure(0, whole_rows);
    }
    lanes->run(false);
    for (Eigen::Index i = 0; i < rows.rows(); ++i) {
      log_likelihoods[i] = lanes->read(0, i, probabilities.row(i).data());
    }
  }

  void step_each(const Eigen::Ref<const Sequence>& rows) {
    for (Eigen::Index i = 0; i < rows.rows(); ++i) {
      try {
        const std::span row(rows.row(i).data(), rows.cols());
        log_likelihoods[i] = filter->step(beliefs[i], row, 1, beliefs[i]);
      } catch (const InvalidArgument&) {
        filter->step(beliefs[i], {}, 1, beliefs[i]);
        log_likelihoods[i] = -std::numeric_limits<double>::infinity();
      }
      std::ranges::copy(beliefs[i].marginals, probabilities.row(i).data());
    }
  }
};

NetworkBatch::NetworkBatch(Context& context, const Network& network, int people,
                           const NetworkFilterOptions& options)
    : state_(new State{
          online::RowCells(network),
          online::Chain::compile(context.device(), network, watched_nodes(network, options))}) {
  if (people < 1) throw InvalidArgument("a batch needs at least 1 person");
  State& own = *state_;
  if (own.chain) {
    own.lanes.emplace(*own.chain, people, 1);
    own.whole_rows.resize(people, own.cells.classifiers.back());
  } else {
    own.filter.emplace(context, network, options);
    own.beliefs.assign(people, own.filter->belief());
  }
  own.probabilities.setZero(
      people, own.chain ? own.chain->marginal_count() : std::ssize(own.beliefs[0].marginals));
  own.log_likelihoods.setZero(people);
}

NetworkBatch::NetworkBatch(NetworkBatch&&) noexcept = default;
NetworkBatch& NetworkBatch::operator=(NetworkBatch&&) noexcept = default;
NetworkBatch::~NetworkBatch() = default;

bool NetworkBatch::on_device() const { return state_->chain != nullptr; }
const Sequence& NetworkBatch::probabilities() const { return state_->probabilities; }
const Eigen::VectorXd& NetworkBatch::log_likelihoods() const { return state_->log_likelihoods; }

void NetworkBatch::step(const Eigen::Ref<const Sequence>& rows) {
  if (rows.rows() != probabilities().rows()) {
    throw InvalidArgument(
        fmt::format("there are {} people, but {} rows", probabilities().rows(), rows.rows()));
  }
  static_cast<void>(state_->cells.has_classifiers(rows.cols()));
  on_device() ? state_->step_lanes(rows) : state_->step_each(rows);
}

void NetworkBatch::restart(int person) {
  if (person < 0 || person >= probabilities().rows()) {
    throw InvalidArgument(fmt::format("there is no person {}", person));
  }
  if (on_device()) return state_->lanes->restart(person);
  state_->beliefs[person] = state_->filter->belief();
}

std::vector<SequenceBeliefs> filter_sequences(Context& context, const Network& network,
                                              std::span<const Sequence> sequences,
                                              const NetworkFilterOptions& options) {
  return run_sequences(context, network, sequences, options, false);
}

std::vector<SequenceBeliefs> smooth_sequences(Context& context, const Network& network,
                                              std::span<const Sequence> sequences,
                                              const NetworkFilterOptions& options) {
  return run_sequences(context, network, sequences, options, true);
}

}  // namespace credent
