#pragma once

#include "host/localize/estimator/scan_fit.hpp"

namespace credent {

/// Judges by the fit of each scan whether the pose can be trusted, when to search the map, and
/// whether the rival that a search found should take over.
class Trust {
 public:
  enum class Verdict { keep_watching, drop_rival, adopt_rival };

  explicit Trust(double lost_fit) : lost_fit_(lost_fit) {}

  /// A pose that the user gave is trusted at once. One from a search must first prove itself.
  void restart(bool given);
  /// `sparse` if most of the scan's beams have no return.
  void observe(const ScanFit& scan, bool sparse);

  /// After `observe`, while there is no rival.
  [[nodiscard]] bool wants_search() const;
  /// After `observe`, for each scan since a search and that one too.
  [[nodiscard]] Verdict compare(const ScanFit& rival, bool same_place);

  [[nodiscard]] bool lost() const;

 private:
  /// Half way from lost to perfect.
  [[nodiscard]] double good_fit() const { return (1 + lost_fit_) / 2; }

  double lost_fit_;
  ScanFit last_;
  /// Running means of the fit, over a few scans and over about fifty.
  double trend_ = 1;
  double usual_ = 1;
  int scans_ = 0;
  bool in_doubt_ = false;
  bool fits_badly_ = false;
  /// Whether the last scan is no reason to look elsewhere, however it fits.
  bool in_the_open_ = false;
  /// Scans that must still fit before a pose from a search is trusted.
  int probation_ = 0;
  /// The rival's advantage so far, as a share of what it needs.
  double lead_ = 0;
  int rival_scans_ = 0;
  /// Scans until the next search, and how many that was last time.
  int wait_ = 0;
  int pause_ = 0;
};

}  // namespace credent
