#include "host/intent/online/chain_passes.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <utility>

#include "credent/kernels/context.hpp"
#include "host/core/loop_choice.hpp"
#include "host/intent/exact/vector_loops.hpp"
#include "host/intent/online/chain_loops.hpp"
#include "host/intent/online/faint_steps.hpp"
#include "host/io/memory.hpp"

CREDENT_CHOOSE_LOOPS(credent::online::ChainLoops, credent::online::chain_loops, chain_table)

namespace credent::online {
namespace {

constexpr double no_likelihood = -std::numeric_limits<double>::infinity();

/// The results of `kernels::RowMessages` on the host, for one piece of a sequence after another.
class Emissions {
 public:
  Emissions(Context& context, const Chain& chain, const NetworkSmoother::Rows& rows,
            bool with_ratios)
      : context_(context),
        chain_(chain),
        rows_(rows),
        with_ratios_(with_ratios),
        width_(chain.cells().classifiers.back()),
        room_(std::min(chain.rows_per_launch(), kernels::padded(rows.rows()))),
        input_(chain.device(), room_ * width_),
        messages_(chain.device(), room_ * chain.size()),
        ratios_(chain.device(), with_ratios ? room_ * chain.size() : 0),
        largest_(chain.device(), room_) {
    static_cast<void>(chain.cells().has_classifiers(rows.cols()));
    if (rows.cols() != width_ || rows.outerStride() != width_) {
      whole_.setConstant(room_, width_, std::numeric_limits<double>::quiet_NaN());
    }
  }

  /// Moves on to the next piece, if there is one.
  bool next() {
    first += count;
    count = std::min(room_, rows_.rows() - first);
    if (count == 0) return false;
    context_.report("filtering", static_cast<double>(first) / static_cast<double>(rows_.rows()));
    if (whole_.size() > 0)
      whole_.topLeftCorner(count, rows_.cols()) = rows_.middleRows(first, count);
    const double* cells = whole_.size() > 0 ? whole_.data() : rows_.row(first).data();
    chain_.send(input_.send({cells, static_cast<std::size_t>(count * width_)}), count,
                messages_.data(), with_ratios_ ? ratios_.data() : nullptr, largest_.data());
    const std::int64_t size = kernels::padded(count) * chain_.size();
    messages = messages_.fetch(size);
    if (!with_ratios_) return true;
    ratios = ratios_.fetch(size);
    largest = largest_.fetch(count);
    return true;
  }

  std::int64_t first = 0;
  std::int64_t count = 0;
  const double* messages = nullptr;
  const double* ratios = nullptr;
  const double* largest = nullptr;

 private:
  Context& context_;
  const Chain& chain_;
  const NetworkSmoother::Rows& rows_;
  bool with_ratios_;
  std::int64_t width_;
  std::int64_t room_;
  Sequence whole_;
  Passage input_;
  Passage messages_;
  Passage ratios_;
  Passage largest_;
};

/// Lines of numbers that each start a cache line, as the loops take them.
class Lines {
 public:
  /// The rows of `values`, padded.
  explicit Lines(const Eigen::MatrixXd& values, double padding = 0)
      : stride_(static_cast<int>(kernels::padded(values.cols(), exact::widest_vector))),
        numbers_(values.rows() * stride_ + exact::widest_vector, padding) {
    for (Eigen::Index i = 0; i < values.rows(); ++i) {
      for (Eigen::Index j = 0; j < values.cols(); ++j) data()[i * stride_ + j] = values(i, j);
    }
  }

  [[nodiscard]] int stride() const { return stride_; }
  [[nodiscard]] double* data() {
    const auto position = reinterpret_cast<std::uintptr_t>(numbers_.data()) / sizeof(double);
    return numbers_.data() + (-position % exact::widest_vector);
  }

 private:
  int stride_;
  std::vector<double> numbers_;
};

/// The scaled forward and backward recursions. Rows that they cannot take go to `FaintSteps`.
class Recursions {
 public:
  explicit Recursions(const Chain& chain)
      : chain_(chain),
        forward_(chain.transitions()),
        backward_(chain.transitions().transpose()),
        work_(Eigen::MatrixXd::Zero(4, chain.size())),
        floors_(chain.size()),
        tables_{chain.size(), forward_.stride(), forward_.data(), backward_.data(), floors_.data(),
                true,         work_.data()},
        faint_(chain) {
    // Rows are right to 2^-700, so a prediction above this has all its digits.
    constexpr double floor = 0x1p-600;
    for (int j = 0; j < chain.size(); ++j) {
      floors_[j] = chain.transitions().col(j).maxCoeff() > 0 ? floor : 0;
      if (chain.transitions().col(j).minCoeff() < 2 * floors_[j]) tables_.mixes = false;
    }
  }

  /// Returns the logarithm of the likelihood. Faint beliefs stay as `FaintSteps` keeps them.
  double filter(Emissions& emissions, Sequence& beliefs) {
    Eigen::VectorXd predicted = chain_.initial();
    std::vector<double> scales;
    double log2_total = 0;
    bool is_plain = true;
    while (emissions.next()) {
      scales.resize(emissions.count);
      const FilterRun run{emissions.ratios,
                          emissions.largest,
                          emissions.count,
                          predicted.data(),
                          beliefs.row(emissions.first).data(),
                          scales.data()};
      for (std::int64_t row = 0; row < run.count; ++row) {
        if (is_plain) {
          const std::int64_t first = row;
          row = chain_loops().filter(tables_, run, first);
          log2_total += log2_likelihood(run, first, row);
          if (row == run.count) break;
        }
        has_faint_ = true;
        log2_total +=
            faint_.filter(emissions.messages + kernels::state_position(chain_.size(), 0, row),
                          predicted.data(), run.beliefs + row * chain_.size());
        if (log2_total == no_likelihood) return no_likelihood;
        is_plain = (predicted.array() >= floors_.array()).all();
      }
    }
    return log2_total * std::numbers::ln2;
  }

  /// Adds the expected moves to `moves`, unless that is empty.
  void smooth(Sequence& beliefs, Eigen::MatrixXd& moves) {
    Lines pairs(Eigen::MatrixXd::Zero(moves.rows(), moves.cols()));
    for (std::int64_t row = beliefs.rows() - 2; row >= 0; --row) {
      // The loops would find the same, but only after a product with the whole matrix.
      if (!has_faint_ || tables_.mixes || beliefs.row(row).minCoeff() >= 0) {
        row = chain_loops().smooth(tables_, beliefs.data(), row,
                                   moves.size() > 0 ? pairs.data() : nullptr);
      }
      if (row >= 0) faint_.smooth(beliefs.row(row).data(), beliefs.row(row + 1).data(), moves);
    }
    for (int i = 0; i < moves.rows(); ++i) {
      for (int j = 0; j < moves.cols(); ++j) {
        moves(i, j) += chain_.transitions()(i, j) * pairs.data()[i * pairs.stride() + j];
      }
    }
  }

  /// Makes faint beliefs zero.
  void finish(Sequence& beliefs) const {
    if (has_faint_) beliefs = beliefs.cwiseMax(0);
  }

 private:
  static double log2_likelihood(const FilterRun& run, std::int64_t first, std::int64_t end) {
    // Scales are multiplied until they are this small, which saves most logarithms.
    constexpr double tiny = 0x1p-600;
    double sum = 0;
    double product = 1;
    for (std::int64_t row = first; row < end; ++row) {
      sum += run.largest[row];
      product *= run.scales[row];
      if (product < tiny) sum += std::log2(std::exchange(product, 1));
    }
    return sum + std::log2(product);
  }

  const Chain& chain_;
  Lines forward_;
  Lines backward_;
  Lines work_;
  Eigen::VectorXd floors_;
  ChainTables tables_;
  FaintSteps faint_;
  bool has_faint_ = false;
};

}  // namespace

std::optional<SequenceBeliefs> chain_states(Context& context, const Chain& chain,
                                            const NetworkSmoother::Rows& rows, bool smooth,
                                            Eigen::MatrixXd& moves) {
  Emissions emissions(context, chain, rows, true);
  Sequence beliefs(rows.rows(), chain.size());
  io::prefer_huge_pages(beliefs.data(), beliefs.size());
  Recursions recursions(chain);
  const double log_likelihood = recursions.filter(emissions, beliefs);
  if (std::isinf(log_likelihood)) return std::nullopt;
  if (smooth) recursions.smooth(beliefs, moves);
  recursions.finish(beliefs);
  return SequenceBeliefs{std::move(beliefs), log_likelihood};
}

std::optional<SequenceBeliefs> chain_beliefs(Context& context, const Chain& chain,
                                             const NetworkSmoother::Rows& rows, bool smooth) {
  Eigen::MatrixXd no_moves;
  std::optional<SequenceBeliefs> states = chain_states(context, chain, rows, smooth, no_moves);
  if (!states || chain.is_watched()) return states;
  SequenceBeliefs result{Sequence(rows.rows(), chain.marginal_count()), states->log_likelihood};
  for (Eigen::Index t = 0; t < rows.rows(); ++t) {
    chain.write_marginals(states->probabilities.row(t).data(), 1,
                          result.probabilities.row(t).data());
  }
  return result;
}

std::optional<StatePath> chain_path(Context& context, const Chain& chain,
                                    const NetworkSmoother::Rows& rows,
                                    const std::vector<int>& nodes) {
  const int size = chain.size();
  const auto log2 = [](double probability) { return std::log2(probability); };
  const Eigen::MatrixXd logs = chain.transitions().unaryExpr(log2);
  const Eigen::VectorXd highest = logs.rowwise().maxCoeff();
  Eigen::VectorXd lowest = Eigen::VectorXd::Zero(size);
  for (int j = 0; j < size; ++j) {
    if (logs.col(j).maxCoeff() > no_likelihood) lowest = lowest.cwiseMin(logs.col(j));
  }
  Lines moves(logs);
  Lines predicted(chain.initial().transpose().unaryExpr(log2));
  Eigen::VectorXd scores(size);
  Eigen::Matrix<std::int16_t, Eigen::Dynamic, Eigen::Dynamic> origins(size, rows.rows());
  double total = 0;
  for (Emissions emissions(context, chain, rows, false); emissions.next();) {
    total += chain_loops().extend_paths(
        {size, moves.stride(), moves.data(), highest.data(), lowest.data(), emissions.messages,
         emissions.count, predicted.data(), scores.data(), origins.col(emissions.first).data()});
    if (total == no_likelihood) return std::nullopt;
  }
  StatePath path{nodes, Eigen::MatrixXi(rows.rows(), nodes.size()), total * std::numbers::ln2};
  // The first column holds the chain's own states, until it is the last to be filled.
  auto states = path.states.col(0);
  scores.maxCoeff(&states[rows.rows() - 1]);
  for (Eigen::Index t = rows.rows() - 2; t >= 0; --t) states[t] = origins(states[t + 1], t);
  std::vector<int> own(size);
  for (Eigen::Index i = path.states.cols() - 1; i >= 0; --i) {
    for (int state = 0; state < size; ++state) own[state] = chain.state_of(nodes[i], state);
    for (Eigen::Index t = 0; t < rows.rows(); ++t) path.states(t, i) = own[states[t]];
  }
  return path;
}

}  // namespace credent::online
