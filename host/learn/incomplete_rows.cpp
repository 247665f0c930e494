#include "host/learn/incomplete_rows.hpp"

#include <algorithm>
#include <cmath>

#include "host/core/dense.hpp"
#include "host/mixture/marginal_terms.hpp"

namespace credent {

/// Sums in standardised columns.
struct IncompleteRows::Totals {
  /// For each term, Σ r (Δ, 1)(Δ, 1)ᵀ; side by side.
  Eigen::MatrixXd moments;
  double log_likelihood = 0;
};

IncompleteRows::IncompleteRows(Context& context, const Eigen::VectorXd& centre,
                               const Eigen::MatrixXd& factor, bool diagonal,
                               const Eigen::Ref<const Eigen::MatrixXd>& rows,
                               const Eigen::Ref<const Eigen::VectorXd>& weights)
    : context_(&context), diagonal_(diagonal) {
  const Eigen::VectorXd scale = factor.rowwise().norm().cwiseInverse();
  factor_ = scale.asDiagonal() * factor;
  const auto weights_of = [&](const std::vector<Eigen::Index>& some) -> Eigen::VectorXd {
    if (weights.size() > 0) return weights(some);
    return Eigen::VectorXd::Ones(std::ssize(some));
  };
  std::vector<Eigen::Index> rare;
  for (Pattern& pattern : group_by_pattern(rows)) {
    if (is_rare(pattern, rows.cols())) {
      rare.insert(rare.end(), pattern.rows.begin(), pattern.rows.end());
      continue;
    }
    const Eigen::VectorXd own = weights_of(pattern.rows);
    Group& group = groups_.emplace_back(Group{{pattern.observed, {}}, own.sum(), {}});
    if (pattern.observed.empty()) continue;
    Eigen::MatrixXd points = cells_of(rows, pattern.rows, pattern.observed);
    for (Eigen::Index c = 0; c < points.cols(); ++c) {
      const int j = pattern.observed[c];
      points.col(c) = (points.col(c).array() - centre[j]) * scale[j];
    }
    group.rows.emplace(context, points, own, Precision::float64);
  }
  singles_.resize(rows.cols() + 1, std::ssize(rare));
  for (Eigen::Index j = 0; j < rows.cols(); ++j) {
    singles_.row(j) = (rows.col(j)(rare).array() - centre[j]) * scale[j];
  }
  singles_.row(rows.cols()) = weights_of(rare);
}

void IncompleteRows::add_singles(Eigen::Index begin, Eigen::Index end, const TermBlocks& terms,
                                 Totals& totals) const {
  const Eigen::Index d = totals.moments.rows() - 1;
  const Eigen::VectorXd log_scales = factor_.diagonal().head(d).array().log();
  SingleRow row(terms, /*with_expectations=*/true);
  Eigen::VectorXd offset = Eigen::VectorXd::Ones(d + 1);
  Eigen::MatrixXd covariance;
  for (Eigen::Index i = begin; i < end; ++i) {
    if (i % 64 == 0) context_->poll();
    const double weight = singles_(Eigen::last, i);
    // Standardised columns are dependent, so the frame's volume differs from theirs.
    double likelihood = row.visit(singles_.col(i).transpose()) + log_scales.sum();
    const std::vector<int>& missing = row.missing();
    for (const int j : missing) likelihood -= log_scales[j];
    totals.log_likelihood += weight * likelihood;
    for (int k = 0; k < row.shares().size(); ++k) {
      if (!(row.shares()[k] > 0)) continue;
      const double mass = weight * row.shares()[k];
      row.expect(k, offset.head(d), covariance);
      auto own = totals.moments.middleCols(k * (d + 1), d + 1);
      for (Eigen::Index j = 0; j <= d; ++j) own.col(j) += (mass * offset[j]) * offset;
      for (Eigen::Index a = 0; a < covariance.cols(); ++a) {
        for (Eigen::Index b = 0; b < covariance.rows(); ++b) {
          own(missing[b], missing[a]) += mass * covariance(b, a);
        }
      }
    }
  }
}

void IncompleteRows::add(const Group& group, const TermSet& terms, Totals& totals) const {
  const int d = terms.dimension();
  const std::vector<int> observed = group.pattern.observed_before(d);
  const MarginalTerms marginal(terms, observed);
  std::optional<MomentSums> seen;
  if (!observed.empty()) {
    seen = group.rows.value().responsibilities(marginal.terms());
    totals.log_likelihood += seen->log_likelihood() +
                             group.total_weight * factor_.diagonal()(observed).array().log().sum();
  }

  Eigen::MatrixXd second(observed.size(), observed.size());
  Eigen::MatrixXd own(d + 1, d + 1);
  Eigen::VectorXd cross(d + 1);
  for (int k = 0; k < terms.size(); ++k) {
    const double mass =
        seen ? seen->mass(k) : group.total_weight * std::exp2(marginal.terms().records()(0, k));
    if (mass == 0) continue;
    own.setZero();
    own(d, d) = mass;
    if (seen) {
      seen->second(k, second);
      for (Eigen::Index a = 0; a < second.cols(); ++a) {
        own(observed[a], d) = own(d, observed[a]) = seen->first(k)[a];
        for (Eigen::Index b = 0; b < second.rows(); ++b)
          own(observed[b], observed[a]) = second(b, a);
      }
    }
    // A missing cell is linear in those known so far, and so are its moments.
    for (int m = 0; m < std::ssize(marginal.dropped()); ++m) {
      const int j = marginal.dropped()[m];
      cross.noalias() = own.leftCols(d) * marginal.slopes(k, m);
      cross[j] =
          cross.head(d).dot(marginal.slopes(k, m)) + mass * std::pow(marginal.deviation(k, m), 2);
      own.col(j) = cross;
      own.row(j) = cross;
    }
    totals.moments.middleCols(k * own.cols(), own.cols()) += own;
  }
}

MomentSums IncompleteRows::responsibilities(const GaussianMixture& mixture) const {
  const int d = mixture.dimension();
  const Eigen::MatrixXd factor = factor_.topLeftCorner(d, d);
  const TermSet terms = full_terms(mixture.transformed(factor, Eigen::VectorXd::Zero(d)));

  // The shares do not depend on the threads, so neither does the order of additions.
  const Eigen::Index width = d + 1;
  const auto shares =
      std::clamp<std::int64_t>(std::ssize(groups_) / 8 + singles_.cols() / 128, 1, 16);
  const TermBlocks blocks(terms);
  std::vector<Totals> parts(shares, {Eigen::MatrixXd::Zero(width, width * mixture.size())});
  context_->for_each(shares, 1, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t share = begin; share < end; ++share) {
      for (std::int64_t g = share; g < std::ssize(groups_); g += shares) {
        context_->poll();
        add(groups_[g], terms, parts[share]);
      }
      add_singles(singles_.cols() * share / shares, singles_.cols() * (share + 1) / shares, blocks,
                  parts[share]);
    }
  });
  Totals& totals = parts[0];
  for (std::int64_t share = 1; share < shares; ++share) {
    totals.moments += parts[share].moments;
    totals.log_likelihood += parts[share].log_likelihood;
  }

  Eigen::MatrixXd to_frame = Eigen::MatrixXd::Identity(width, width);
  factor.triangularView<Eigen::Lower>().solveInPlace(to_frame.topLeftCorner(d, d));
  std::vector<double> entries;
  for (int k = 0; k < mixture.size(); ++k) {
    const Eigen::MatrixXd half =
        dense::product(to_frame, totals.moments.middleCols(k * width, width));
    const Eigen::MatrixXd own = dense::product(half, to_frame.transpose());
    entries.push_back(own(d, d));
    for (int i = 0; i < d; ++i) entries.push_back(own(i, d));
    for (int i = 0; i < d; ++i) {
      for (int j = diagonal_ ? i : 0; j <= i; ++j) entries.push_back(own(i, j));
    }
  }
  entries.push_back(totals.log_likelihood);
  return {std::move(entries), mixture.size(), 1, d, diagonal_};
}

}  // namespace credent
