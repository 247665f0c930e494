#include "host/learn/lcd_generator.hpp"

#include <algorithm>
#include <array>

#include "host/learn/kmeans.hpp"
#include "host/learn/split_ladder.hpp"
#include "host/learn/thinning.hpp"

namespace credent {
namespace {

/// Descending, so that each search for a radius narrows the one before.
constexpr std::array neighbourhood_shares{0.2, 0.04, 0.01};

/// Around each centre and for each share, a round window that holds about that share of the rows.
GaussianMixture windows(const Sample& sample, const Eigen::MatrixXd& centres, Random& random) {
  const Eigen::Index d = sample.dimension();
  const Eigen::MatrixXd probes = sample.gather(Thinning(sample.weights(), 1024, random).rows).first;
  const Eigen::Index count = centres.rows() * std::ssize(neighbourhood_shares);
  Eigen::MatrixXd means(count, d);
  Eigen::MatrixXd factors(d, d * count);
  Eigen::VectorXd squares(probes.rows());
  for (Eigen::Index c = 0, k = 0; c < centres.rows(); ++c) {
    squares.setZero();
    for (Eigen::Index j = 0; j < d; ++j)
      squares.array() += (probes.col(j).array() - centres(c, j)).square();
    auto end = squares.end();
    for (const double share : neighbourhood_shares) {
      const auto rank = std::max<Eigen::Index>(d + 1, share * probes.rows());
      const auto farthest = std::min(squares.begin() + std::min(rank, probes.rows() - 1), end - 1);
      std::nth_element(squares.begin(), farthest, end);
      end = farthest + 1;
      // A Gaussian window with this deviation weighs as much as the ball of that radius.
      const double deviation = std::sqrt(*farthest / std::min<double>(d + 1, 4)) + 1e-6;
      means.row(k) = centres.row(c);
      factors.middleCols(k++ * d, d) = deviation * Eigen::MatrixXd::Identity(d, d);
    }
  }
  return GaussianMixture::from_factors(Eigen::VectorXd::Zero(count), means, factors);
}

}  // namespace

LcdWeights pose_neighbourhoods(const Sample& sample, int centres, std::uint64_t seed) {
  Random random(seed, 4);
  const Sample rows = sample.thinned(8192, random);
  const GaussianMixture around =
      windows(rows, kmeans_centres(rows, centres, random).points(), random);
  TermSet terms(around.size(), around.dimension(), rows.frame().diagonal());
  for (int k = 0; k < around.size(); ++k) {
    terms.set_peak(k, 0, around.means().row(k).transpose(), around.covariance_factor(k));
  }
  const GaussianMixture local = maximise(rows.context(), rows.frame(), around,
                                         rows.rows().term_moments(terms), {.shrinkage = 0.1});
  const GaussianMixture wider = GaussianMixture::from_factors(
      local.log_weights(), local.means(), std::sqrt(2.5) * local.covariance_factors());
  SampleRows seen(rows);
  return {seen, blend({local, wider, single_gaussian(rows)}, Eigen::Vector3d::Ones()),
          fitting_widths(rows.dimension(), 0.05, std::nullopt), std::nullopt};
}

}  // namespace credent
