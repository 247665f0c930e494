#pragma once

// The images of ROS maps. Their rows run from the top down, and a map's from the bottom up.

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "credent/io/input_file.hpp"
#include "credent/localize/occupancy_map.hpp"

namespace credent::map_image {

struct Pixel {
  /// Red, green and blue together; grey counts three times.
  int colour = 0;
  /// The opacity, or `no_alpha` in an image without any.
  int alpha = 0;
  /// The largest value of one channel.
  int full = 0;

  friend bool operator==(const Pixel&, const Pixel&) = default;
};
inline constexpr int no_alpha = -1;

using Interpretation = std::function<std::int8_t(const Pixel&)>;

struct Cells {
  /// Throws InvalidArgument past the limits of a map.
  Cells(double columns, double rows);

  /// Most pixels of a map are like the one before, and are not interpreted again.
  void set(std::size_t x, std::size_t y, const Pixel& pixel, const Interpretation& interpret) {
    if (pixel != last_pixel) last_value = interpret(last_pixel = pixel);
    values[(height - 1 - y) * width + x] = last_value;
  }

  int width = 0;
  int height = 0;
  std::vector<std::int8_t> values;
  Pixel last_pixel;
  std::int8_t last_value = 0;
};

/// Each throws InvalidArgument, without the file's name.
[[nodiscard]] Cells read_netpbm(InputFile& file, const Interpretation& interpret);
[[nodiscard]] Cells read_png(InputFile& file, const Interpretation& interpret);

/// The grey and the opacity of a cell.
using Shading = std::function<std::array<std::uint8_t, 2>(std::int8_t)>;

/// One byte a pixel, or two with `alpha`.
[[nodiscard]] std::string pixels_of(const OccupancyMap& map, const Shading& shade, bool alpha);
[[nodiscard]] std::string write_pgm(const OccupancyMap& map, const Shading& shade);
[[nodiscard]] std::string write_png(const OccupancyMap& map, const Shading& shade, bool alpha);

}  // namespace credent::map_image
