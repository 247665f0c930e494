#include "host/intent/online/chain_passes.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <utility>

#include "credent/kernels/context.hpp"
#include "host/io/memory.hpp"

namespace credent::online {
namespace {

using kernels::state_position;

/// The results of `kernels::RowMessages` on the host, for one piece of a sequence after another.
class Emissions {
 public:
  Emissions(Context& context, const Chain& chain, const NetworkSmoother::Rows& rows)
      : context_(context),
        chain_(chain),
        rows_(rows),
        width_(chain.cells().classifiers.back()),
        room_(std::min(chain.rows_per_launch(), kernels::padded(rows.rows()))),
        input_(chain.device(), room_ * width_),
        messages_(chain.device(), room_ * chain.size()),
        ratios_(chain.device(), room_ * chain.size()),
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
                messages_.data(), ratios_.data(), largest_.data());
    const std::int64_t size = kernels::padded(count) * chain_.size();
    messages = messages_.fetch(size);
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
  std::int64_t width_;
  std::int64_t room_;
  Sequence whole_;
  Passage input_;
  Passage messages_;
  Passage ratios_;
  Passage largest_;
};

/// The scaled forward and backward recursions; few states stay in registers.
template <int Size>
class Recursions {
 public:
  explicit Recursions(const Chain& chain)
      : size_(chain.size()),
        backward_(chain.transitions()),
        forward_(backward_.transpose()),
        initial_(chain.initial()) {}

  /// Returns the logarithm of the likelihood.
  double filter(Emissions& emissions, Sequence& beliefs) const {
    // Scales are multiplied until they are this small, which saves most logarithms.
    constexpr double tiny = 0x1p-300;
    Vector predicted = initial_;
    Vector shares(size_);
    double log2_total = 0;
    while (emissions.next()) {
      double log2_piece = 0;
      double product = 1;
      for (std::int64_t i = 0; i < emissions.count; ++i) {
        const std::int64_t at = state_position(size_, 0, i);
        shares = predicted.cwiseProduct(Strided(emissions.ratios + at, size_));
        double top = emissions.largest[i];
        double sum = shares.sum();
        if (sum < tiny) {
          top = weigh_reachable(predicted, Strided(emissions.messages + at, size_), shares);
          if (top <= kernels::impossible_message) return -std::numeric_limits<double>::infinity();
          sum = shares.sum();
        }
        log2_piece += top;
        product *= sum;
        if (product < tiny) log2_piece += std::log2(std::exchange(product, 1));
        // The division runs beside the product.
        predicted.noalias() = forward_ * shares;
        const double scale = 1 / sum;
        predicted *= scale;
        Row(beliefs.row(emissions.first + i).data(), size_) = shares * scale;
      }
      log2_total += log2_piece + std::log2(product);
    }
    return log2_total * std::numbers::ln2;
  }

  void smooth(Sequence& beliefs) const {
    Vector predicted(size_);
    Vector ratios(size_);
    Vector gain(size_);
    for (Eigen::Index t = beliefs.rows() - 2; t >= 0; --t) {
      Row belief(beliefs.row(t).data(), size_);
      predicted.noalias() = forward_ * belief;
      predicted = predicted.cwiseMax(kernels::least_prediction).cwiseInverse();
      ratios = Row(beliefs.row(t + 1).data(), size_).cwiseProduct(predicted);
      gain.noalias() = backward_ * ratios;
      belief.array() *= gain.array();
    }
  }

 private:
  using Vector = Eigen::Matrix<double, Size, 1>;
  using Row = Eigen::Map<Vector>;
  using Strided = Eigen::Map<const Vector, 0, Eigen::InnerStride<kernels::row_padding>>;

  /// For a row whose likeliest state can hardly be reached. Returns log₂ of the shares' scale.
  double weigh_reachable(const Vector& predicted, const Strided& messages, Vector& shares) const {
    for (int j = 0; j < size_; ++j) shares[j] = std::log2(predicted[j]) + messages[j];
    const double top = shares.maxCoeff();
    for (int j = 0; j < size_; ++j) shares[j] = std::exp2(shares[j] - top);
    return top;
  }

  int size_;
  Eigen::Matrix<double, Size, Size> backward_;
  Eigen::Matrix<double, Size, Size> forward_;
  Vector initial_;
};

template <int Size>
double run_recursions(const Chain& chain, Emissions& emissions, bool smooth, Sequence& beliefs) {
  const Recursions<Size> recursions(chain);
  const double log_likelihood = recursions.filter(emissions, beliefs);
  if (smooth && !std::isinf(log_likelihood)) recursions.smooth(beliefs);
  return log_likelihood;
}

}  // namespace

std::optional<SequenceBeliefs> chain_beliefs(Context& context, const Chain& chain,
                                             const NetworkSmoother::Rows& rows, bool smooth) {
  Emissions emissions(context, chain, rows);
  Sequence beliefs(rows.rows(), chain.size());
  io::prefer_huge_pages(beliefs.data(), beliefs.size());
  const auto run = chain.size() == 2   ? run_recursions<2>
                   : chain.size() == 3 ? run_recursions<3>
                   : chain.size() == 4 ? run_recursions<4>
                                       : run_recursions<Eigen::Dynamic>;
  const double log_likelihood = run(chain, emissions, smooth, beliefs);
  if (std::isinf(log_likelihood)) return std::nullopt;
  if (chain.is_watched()) return SequenceBeliefs{std::move(beliefs), log_likelihood};
  SequenceBeliefs result{Sequence(rows.rows(), chain.marginal_count()), log_likelihood};
  for (Eigen::Index t = 0; t < rows.rows(); ++t) {
    chain.write_marginals(beliefs.row(t).data(), 1, result.probabilities.row(t).data());
  }
  return result;
}

std::optional<StatePath> chain_path(Context& context, const Chain& chain,
                                    const NetworkSmoother::Rows& rows,
                                    const std::vector<int>& nodes) {
  const int size = chain.size();
  const auto log2 = [](double probability) { return std::log2(probability); };
  const Eigen::MatrixXd moves = chain.transitions().unaryExpr(log2);
  // The best score of each state less that of the best state, which `total` sums.
  Eigen::VectorXd scores = chain.initial().unaryExpr(log2);
  Eigen::VectorXd next(size);
  double total = 0;
  Eigen::Matrix<std::int16_t, Eigen::Dynamic, Eigen::Dynamic> origins(size, rows.rows());
  for (Emissions emissions(context, chain, rows); emissions.next();) {
    for (std::int64_t i = 0, t = emissions.first; i < emissions.count; ++i, ++t) {
      for (int j = 0; j < size; ++j) {
        int origin = 0;
        next[j] = t == 0 ? scores[j] : (scores + moves.col(j)).maxCoeff(&origin);
        next[j] += emissions.messages[state_position(size, j, i)];
        origins(j, t) = static_cast<std::int16_t>(origin);
      }
      const double top = next.maxCoeff();
      if (top <= kernels::impossible_message) return std::nullopt;
      scores = next.array() - top;
      total += top;
    }
  }
  StatePath path{nodes, Eigen::MatrixXi(rows.rows(), nodes.size()), total * std::numbers::ln2};
  int state = 0;
  scores.maxCoeff(&state);
  for (Eigen::Index t = rows.rows() - 1; t >= 0; state = origins(state, t--)) {
    for (int i = 0; i < std::ssize(nodes); ++i) path.states(t, i) = chain.state_of(nodes[i], state);
  }
  return path;
}

}  // namespace credent::online
