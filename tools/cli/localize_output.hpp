#pragma once

#include <optional>
#include <string>
#include <vector>

#include "credent/localize/laser_log.hpp"
#include "credent/localize/localizer.hpp"
#include "credent/localize/map_plot.hpp"
#include "tools/cli/table_product.hpp"

namespace credent::cli {

enum class PoseFormat { automatic, tum, csv, jsonl };

/// What `localize` writes. A path is empty if that file is not wanted.
struct LocalizeFiles {
  PoseFormat format = PoseFormat::automatic;
  std::string table;
  std::string plot;
  std::string modes;

  void declare(Arguments& arguments);
};

/// Writes the answer to each scan at once, and the picture and the modes at the end.
class LocalizeOutput {
 public:
  /// Throws InvalidArgument for a file that cannot be written.
  LocalizeOutput(Session& session, Report& report, const LocalizeFiles& files);

  /// `localizer` has just taken in `record`.
  void answer(const LogRecord& record, const Localizer& localizer);
  /// From now on the poses and the table go straight to their files.
  void publish();
  void finish(const OccupancyMap& map, const Localizer& localizer, const std::string& title);

 private:
  void add_row(const Localization& estimate);

  Session& session_;
  PoseFormat format_;
  OutputFile* table_;
  OutputFile* plot_;
  OutputFile* modes_;
  /// The table as the product.
  std::optional<TableProduct> rows_;
  std::vector<Waypoint> path_;
};

/// An estimate as the fields of a JSON object.
[[nodiscard]] Json estimate_fields(const Localization& estimate);

}  // namespace credent::cli
