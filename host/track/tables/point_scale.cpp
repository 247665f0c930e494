#include "host/track/tables/point_scale.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

namespace credent::tracking {
namespace {

constexpr int forecasts_in_a_scan = 256;
constexpr std::size_t kept_forecasts = 4096;
/// In nats: what a first estimate needs, and what ends the search.
constexpr double least_evidence = 8;
constexpr double ample_evidence = 1000;

struct NearestRow {
  Eigen::Index row = 0;
  double distance = HUGE_VAL;
  double second_distance = HUGE_VAL;
};

NearestRow nearest_row(const Eigen::MatrixXd& rows, const Eigen::RowVectorXd& point) {
  NearestRow found;
  Eigen::ArrayXd squares = (rows.col(0).array() - point[0]).square();
  for (Eigen::Index k = 1; k < rows.cols(); ++k)
    squares += (rows.col(k).array() - point[k]).square();
  const double least = squares.minCoeff();
  while (found.row + 1 < squares.size() && squares[found.row] != least) ++found.row;
  found.distance = std::sqrt(least);
  squares[found.row] = HUGE_VAL;
  found.second_distance = std::sqrt(squares.minCoeff());
  return found;
}

}  // namespace

void PointScale::see(double time, const Eigen::MatrixXd& positions) {
  if (positions.rows() == 0 || evidence_ > ample_evidence) return;
  if (seen_++ == 0) lowest_ = highest_ = positions.row(0);
  lowest_ = lowest_.cwiseMin(positions.colwise().minCoeff());
  highest_ = highest_.cwiseMax(positions.colwise().maxCoeff());
  if (is_alone_ && positions.rows() > 1) {
    is_alone_ = false;
    forecasts_.clear();
    evidence_ = 0;
  }
  scans_.push_back({time, positions});
  if (scans_.size() < 3) return;
  foretell(scans_[0], scans_[1], scans_[2]);
  scans_.pop_front();
  while (forecasts_.size() > kept_forecasts) forecasts_.pop_front();
  if (8 * fresh_ > forecasts_.size()) fit(static_cast<double>(positions.cols()));
}

bool PointScale::is_exhausted() const { return seen_ >= 20 || (repeats_ && forecasts_.empty()); }

void PointScale::foretell(const Scan& first, const Scan& second, const Scan& third) {
  const auto d = static_cast<double>(second.positions.cols());
  const double log_ball = d / 2 * std::log(std::numbers::pi) - std::log(std::tgamma(d / 2 + 1));
  const double elapsed = second.time - first.time;
  const double ahead = (third.time - second.time) / elapsed;
  const double gain = std::sqrt(1 + (1 + ahead) * (1 + ahead) + ahead * ahead);
  const Eigen::Index stride = 1 + (second.positions.rows() - 1) / forecasts_in_a_scan;
  for (Eigen::Index i = 0; i < second.positions.rows(); i += stride) {
    const Eigen::RowVectorXd own = second.positions.row(i);
    const NearestRow before = nearest_row(first.positions, own);
    const NearestRow after =
        nearest_row(third.positions, own + ahead * (own - first.positions.row(before.row)));
    const double miss = std::max(after.distance / gain, before.distance / 10);
    repeats_ = repeats_ || miss == 0;
    // One detection in every scan is a target. Otherwise it has the room of the whole scene.
    const double reach = std::min(after.second_distance, 0.4 * (highest_ - lowest_).norm());
    const double room = is_alone_ ? 30 * miss : reach / gain;
    if (!(miss > 0 && std::isfinite(miss + room))) continue;
    forecasts_.push_back({miss, log_ball + d * std::log(std::max(room, miss)),
                          before.distance / std::sqrt(d) / elapsed});
    ++fresh_;
  }
}

void PointScale::fit(double dimension) {
  fresh_ = 0;
  std::vector<double> misses;
  for (const Forecast& forecast : forecasts_) misses.push_back(forecast.miss);
  std::ranges::sort(misses);

  // The best of a grid of deviations and of shares of targets, then one step of EM.
  std::vector<double> ratios(forecasts_.size());
  double best = least_evidence;
  double tried = 0;
  for (std::size_t rank = 0; rank < misses.size(); rank += 1 + rank / 4) {
    const double deviation = misses[rank] / std::sqrt(dimension);
    if (deviation < 1.2 * tried) continue;
    tried = deviation;
    const double log_peak = -dimension * std::log(std::sqrt(2 * std::numbers::pi) * deviation);
    for (std::size_t i = 0; i < ratios.size(); ++i) {
      const double z = forecasts_[i].miss / deviation;
      const double exponent = forecasts_[i].log_volume + log_peak - z * z / 2;
      ratios[i] = exponent < -40 ? 0 : std::exp(std::min(exponent, 30.0));
    }
    for (const double share : {0.02, 0.1, 0.4, 0.9}) {
      // Sixteen factors stay in range.
      double evidence = 0;
      for (std::size_t first = 0; first < ratios.size(); first += 16) {
        double product = 1;
        for (std::size_t i = first; i < std::min(first + 16, ratios.size()); ++i) {
          product *= 1 - share + share * ratios[i];
        }
        evidence += std::log(product);
      }
      if (evidence <= best) continue;
      double weights = 0;
      double squared_misses = 0;
      double squared_speeds = 0;
      for (std::size_t i = 0; i < ratios.size(); ++i) {
        const double weight = share * ratios[i] / (1 - share + share * ratios[i]);
        weights += weight;
        squared_misses += weight * forecasts_[i].miss * forecasts_[i].miss;
        squared_speeds += weight * forecasts_[i].speed * forecasts_[i].speed;
      }
      evidence_ = best = evidence;
      noise_ = std::sqrt(squared_misses / weights / dimension);
      speed_ = std::sqrt(squared_speeds / weights);
    }
  }
}

}  // namespace credent::tracking
