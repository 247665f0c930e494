#include "host/localize/estimator/trust.hpp"

#include <algorithm>
#include <cmath>

namespace credent {

void Trust::restart(bool given) {
  *this = Trust(lost_fit_);
  trend_ = given ? 1 : good_fit();
  probation_ = given ? 0 : 5;
}

void Trust::observe(const ScanFit& scan, bool sparse) {
  const double fit = scan.share();
  // A handful of returns says little.
  const double say = std::min(1.0, scan.beams() / 20.0);
  const bool sudden = scans_ > 0 && say * (trend_ - fit) > 0.15;
  last_ = scan;
  trend_ = std::lerp(trend_, fit, 0.25 * say);
  scans_ = std::min(scans_ + 1, 50);
  usual_ = std::lerp(usual_, fit, 1.0 / scans_);
  fits_badly_ = trend_ < (fits_badly_ ? std::lerp(lost_fit_, 1.0, 0.1) : lost_fit_);
  // A robot that is carried from one corridor to another still fits well, but less so than before.
  in_doubt_ = sudden || trend_ < std::max(good_fit(), usual_ - 0.08);
  // Far from any wall, a person or a crate is all that there is to see, and some wall looks like
  // it.
  in_the_open_ = probation_ == 0 && sparse && 10 * scan.through <= scan.beams();
  if (probation_ > 0 && fit >= lost_fit_ && lead_ == 0) --probation_;
  if (!in_doubt_) pause_ = 0;
  wait_ = sudden ? 0 : std::max(wait_ - 1, 0);
}

bool Trust::wants_search() const {
  return wait_ == 0 && !in_the_open_ && (probation_ > 0 || in_doubt_);
}

// A cumulative sum test (Page, 1954) on how much of each scan is left unexplained. Some wrong place
// fits any one scan, so a trusted pose gives way only to a rival that keeps fitting clearly better,
// and well in itself.
Trust::Verdict Trust::compare(const ScanFit& rival, bool same_place) {
  const bool trusted = probation_ == 0;
  const auto advantage = [](double own, double other) {
    return std::log((1.05 - own) / (1.05 - other));
  };
  // It must also win when people are excused, or it could merely take a crowd for a wall.
  constexpr double excused = 0.1;
  const double plain = advantage(std::max(last_.share(), trusted ? lost_fit_ : 0), rival.share());
  const double lenient = advantage(last_.share(excused), rival.share(excused));
  const double gain = trusted ? (std::min(plain, lenient) - 0.25) / 6 : (plain - 0.1) / 1.5;
  // The search chose the rival for its first scan.
  lead_ += rival_scans_++ == 0 && trusted ? std::min(gain, 0.1) : gain;
  const bool contends = !same_place && !in_the_open_;
  if (lead_ >= 1 && contends) return Verdict::adopt_rival;
  if (lead_ > 0 && contends && rival_scans_ < 40) return Verdict::keep_watching;
  lead_ = 0;
  rival_scans_ = 0;
  // Searches that find nothing better come ever more rarely.
  pause_ = std::min(2 * pause_ + 1, fits_badly_ ? 3 : 31);
  wait_ = trusted ? pause_ : 0;
  return Verdict::drop_rival;
}

bool Trust::lost() const { return fits_badly_ || probation_ > 0 || lead_ >= 0.4; }

}  // namespace credent
