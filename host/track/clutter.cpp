#include "host/track/clutter.hpp"

#include <algorithm>
#include <cmath>

namespace credent {
namespace {

/// In scans.
constexpr double volume_memory = 200;
constexpr double rate_memory = 30;
/// A clean past does not prove that the next detection is no clutter.
constexpr double least_rate = 0.1;
/// A lone target at rest says nothing of the volume, so a side is at least this many deviations.
constexpr double least_side = 20;
/// The same after one detection. The first few say even less, and a narrow volume would make their
/// target pass for clutter.
constexpr double first_side = 100;

}  // namespace

ClutterEstimate::ClutterEstimate(int dimension)
    : centre_(Eigen::VectorXd::Zero(dimension)), spread_(centre_), noise_(centre_) {}

void ClutterEstimate::see(const FactoredScan& scan) {
  const int size = scan.size();
  if (size == 0) return;
  // Before any association, every detection is without a track.
  if (scans_ == 0) rate_ = size;
  const double before = seen_;
  seen_ = before * (1 - 1 / volume_memory) + size;
  for (Eigen::Index k = 0; k < centre_.size(); ++k) {
    // A wild value then widens the volume only a little, while a real move is followed.
    const double reach = before < 10 ? HUGE_VAL : 3 * side(k);
    const double old_centre = centre_[k];
    const auto offset = [&](int row) {
      return std::clamp(scan.positions(k, row) - old_centre, -reach, reach);
    };
    double shift = 0;
    for (int row = 0; row < size; ++row) shift += offset(row) / seen_;
    double spread = 0;
    double noise = 0;
    for (int row = 0; row < size; ++row) {
      spread += std::abs(offset(row) - shift);
      noise += scan.noise(row).row(k).norm();
    }
    centre_[k] += shift;
    spread_[k] += (spread - size * spread_[k]) / seen_;
    noise_[k] += (noise - size * noise_[k]) / seen_;
  }
}

void ClutterEstimate::count(double unexplained) {
  if (seen_ == 0) return;
  // Later scans weigh more, since the first ones count the targets that have no track yet.
  scans_ = std::min(scans_ + 1, 2 * rate_memory);
  rate_ += (unexplained - rate_) * 2 / (scans_ + 1);
}

double ClutterEstimate::rate() const { return std::max(rate_, least_rate); }

// That of a uniform distribution is four mean absolute deviations.
double ClutterEstimate::side(Eigen::Index axis) const {
  const double deviations = std::max(least_side, first_side / std::sqrt(seen_));
  return std::max(4 * spread_[axis], deviations * noise_[axis]);
}

double ClutterEstimate::log_density() const {
  double result = std::log(rate());
  for (Eigen::Index k = 0; k < centre_.size() && seen_ > 0; ++k) result -= std::log(side(k));
  return result;
}

}  // namespace credent
