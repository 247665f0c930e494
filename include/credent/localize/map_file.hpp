#pragma once

#include <string>

#include "credent/localize/occupancy_map.hpp"

namespace credent {

/// How the shades of a map's image stand for cells, as in ROS.
enum class MapMode { trinary, scale, raw };

/// Reads the YAML file of a ROS map and the PGM, PPM or PNG image that it names, by the rules of
/// the map server. Throws InvalidArgument, with the file and the place. `image_path`, if given,
/// receives the image's.
[[nodiscard]] OccupancyMap load_map(const std::string& path, std::string* image_path = nullptr);

struct MapFormat {
  /// `trinary` keeps only free, occupied and unknown; the others keep every per cent.
  MapMode mode = MapMode::trinary;
  /// The image is PGM otherwise. `scale` always takes PNG, since unknown cells are transparent.
  bool png = false;

  /// Where the image goes: beside the YAML file, under the same name. Throws InvalidArgument if
  /// that is the file itself.
  [[nodiscard]] std::string image_path(const std::string& path) const;
};

/// The contents of a map's two files.
struct MapFiles {
  std::string yaml;
  std::string image;
};

/// For a YAML file at `path`. Resolution and origin keep all their digits.
[[nodiscard]] MapFiles encode_map(const OccupancyMap& map, const std::string& path,
                                  const MapFormat& format = {});

/// Replaces neither file until both are written.
void save_map(const OccupancyMap& map, const std::string& path, const MapFormat& format = {});

}  // namespace credent
