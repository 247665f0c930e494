#include "credent/localize/map_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <filesystem>
#include <utility>

#include "credent/core/error.hpp"
#include "credent/io/output_file.hpp"
#include "host/filter/system_file/document.hpp"
#include "host/io/cell.hpp"
#include "host/localize/files/image.hpp"

namespace credent {
namespace {

using system_file::Entry;

constexpr std::array<std::string_view, 3> map_mode_names{"trinary", "scale", "raw"};

/// What the YAML file says.
struct MapDescription {
  std::string image;
  double resolution = 0;
  Pose origin;
  MapMode mode = MapMode::trinary;
  bool negate = false;
  double occupied_threshold = 0;
  double free_threshold = 0;

  [[nodiscard]] std::int8_t cell_for(const map_image::Pixel& pixel) const {
    const bool has_alpha = pixel.alpha != map_image::no_alpha;
    const bool averages_alpha = has_alpha && mode == MapMode::trinary;
    const double white = (averages_alpha ? 4 : 3) * pixel.full;
    const double shade = pixel.colour + (averages_alpha ? pixel.alpha : 0);
    if (mode == MapMode::raw) {
      const double percent = std::round(255 * shade / white);
      return percent <= 100 ? static_cast<std::int8_t>(percent) : OccupancyMap::unknown;
    }
    if (mode == MapMode::scale && has_alpha && pixel.alpha < pixel.full) {
      return OccupancyMap::unknown;
    }
    const double occupancy = (negate ? shade : white - shade) / white;
    if (occupancy > occupied_threshold) return OccupancyMap::occupied;
    if (occupancy < free_threshold) return OccupancyMap::free;
    if (mode == MapMode::trinary || occupied_threshold == free_threshold) {
      return OccupancyMap::unknown;
    }
    return static_cast<std::int8_t>(
        std::rint((occupancy - free_threshold) / (occupied_threshold - free_threshold) * 100));
  }
};

double finite_number(const Entry& entry) {
  double value = 0;
  if (io::read_cell(entry.scalar("a number"), {}, value) != io::CellKind::number) {
    entry.fail("expected a finite number, not " + io::quote(entry.text));
  }
  return value;
}

double threshold_in(const Entry& entry) {
  const double value = finite_number(entry);
  if (value < 0 || value > 1) entry.fail("a threshold lies between 0 and 1");
  return value;
}

std::string lower_case_word(const Entry& entry) {
  std::string word = entry.scalar("a word");
  for (char& letter : word) {
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  }
  return word;
}

bool flag_in(const Entry& entry) {
  const std::string word = lower_case_word(entry);
  if (word == "true" || word == "yes" || word == "on" || word == "y") return true;
  if (word == "false" || word == "no" || word == "off" || word == "n") return false;
  return finite_number(entry) != 0;
}

bool starts_like_netpbm(InputFile& file) {
  const std::string_view start = file.peek(2);
  return start == "P2" || start == "P3" || start == "P5" || start == "P6";
}

bool starts_like_png(InputFile& file) { return file.peek(4) == "\x89PNG"; }

MapDescription read_map_description(const std::string& path) {
  InputFile file(path);
  system_file::Source source{file.name(), {}};
  if (starts_like_netpbm(file) || starts_like_png(file)) {
    throw InvalidArgument(file.name() + ": is an image; name the map's YAML file instead");
  }
  if (file.read(system_file::max_file_bytes, source.text) ||
      source.text.find('\0') != std::string::npos) {
    throw InvalidArgument(file.name() + ": is not a map's YAML file, which is text under 1 MiB");
  }
  const Entry root = system_file::read_document(source);
  root.expect_mapping("with a map's image, resolution, origin, negate and thresholds");

  MapDescription map;
  const Entry& image = root.at("image");
  if (image.scalar("the name of an image").empty()) image.fail("the image has no name");
  const std::filesystem::path folder = std::filesystem::path(path).parent_path();
  map.image = image.text == "-" && folder.empty() ? "./-" : (folder / image.text).string();
  map.resolution = finite_number(root.at("resolution"));
  if (map.resolution <= 0) root.at("resolution").fail("the resolution must be positive");
  const Entry& origin = root.at("origin");
  if (!origin.is(Entry::Kind::list) || origin.size() != 3) origin.fail("expected [x, y, yaw]");
  map.origin = {finite_number(origin.items[0]), finite_number(origin.items[1]),
                finite_number(origin.items[2])};
  map.negate = flag_in(root.at("negate"));
  map.occupied_threshold = threshold_in(root.at("occupied_thresh"));
  map.free_threshold = threshold_in(root.at("free_thresh"));
  if (const Entry* mode = root.find("mode")) {
    const auto* name = std::ranges::find(map_mode_names, lower_case_word(*mode));
    if (name == map_mode_names.end()) mode->fail("the mode is trinary, scale or raw");
    map.mode = static_cast<MapMode>(name - map_mode_names.begin());
  }
  return map;
}

/// The shades are those of the map saver.
std::array<std::uint8_t, 2> shade_of_cell(MapMode mode, std::int8_t cell) {
  const bool known = cell != OccupancyMap::unknown;
  int grey = 205;
  if (mode == MapMode::raw) {
    grey = known ? cell : 255;
  } else if (known && mode == MapMode::scale) {
    grey = (255 * (100 - cell) + 50) / 100;
  } else if (known && cell < 20) {
    grey = 254;
  } else if (cell >= 65) {
    grey = 0;
  }
  return {static_cast<std::uint8_t>(grey), static_cast<std::uint8_t>(known ? 255 : 0)};
}

/// With a point, without which YAML 1.1 takes 1e-05 for text.
std::string yaml_number(double value) {
  std::string text = fmt::format("{}", value);
  if (text.find('.') == std::string::npos) text.insert(std::min(text.find('e'), text.size()), ".0");
  return text;
}

/// In quotes only if needed, for readers that know little YAML.
std::string yaml_file_name(const std::string& name) {
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '.' || c == '_' || c == '-';
  };
  if (std::ranges::all_of(name, plain)) return name;
  std::string text = "\"";
  for (const unsigned char byte : name) {
    const bool escaped = byte < ' ' || byte == '"' || byte == '\\' || byte == 0x7F;
    text += escaped ? fmt::format("\\x{:02x}", byte) : std::string(1, static_cast<char>(byte));
  }
  return text + '"';
}

bool takes_png(const MapFormat& format) { return format.png || format.mode == MapMode::scale; }

}  // namespace

OccupancyMap load_map(const std::string& path, std::string* image_path) {
  const MapDescription map = read_map_description(path);
  if (image_path != nullptr) *image_path = map.image;
  try {
    InputFile file(map.image);
    const bool png = starts_like_png(file);
    if (!png && !starts_like_netpbm(file)) {
      throw InvalidArgument("the image is not PGM, PPM or PNG; convert it to one of them");
    }
    const auto read = png ? map_image::read_png : map_image::read_netpbm;
    map_image::Cells cells = read(file, [&](const auto& pixel) { return map.cell_for(pixel); });
    return {cells.width, cells.height, map.resolution, map.origin, std::move(cells.values)};
  } catch (const InvalidArgument& error) {
    const std::string_view cause = error.what();
    throw InvalidArgument(fmt::format("{}{} (named in {})",
                                      cause.starts_with(map.image + ':') ? "" : map.image + ": ",
                                      cause, path));
  }
}

std::string MapFormat::image_path(const std::string& path) const {
  const std::filesystem::path yaml(path);
  if (path == "-" || yaml.extension() == ".pgm" || yaml.extension() == ".png") {
    throw InvalidArgument("a map is a YAML file with an image beside it; name it like map.yaml");
  }
  return std::filesystem::path(yaml).replace_extension(takes_png(*this) ? ".png" : ".pgm");
}

MapFiles encode_map(const OccupancyMap& map, const std::string& path, const MapFormat& format) {
  const bool scale = format.mode == MapMode::scale;
  const map_image::Shading shade = [&](std::int8_t cell) {
    return shade_of_cell(format.mode, cell);
  };
  const Pose& origin = map.origin();
  return {fmt::format("image: {}\nmode: {}\nresolution: {}\norigin: [{}, {}, {}]\nnegate: 0\n"
                      "occupied_thresh: {}\nfree_thresh: {}\n",
                      yaml_file_name(std::filesystem::path(format.image_path(path)).filename()),
                      map_mode_names.at(static_cast<std::size_t>(format.mode)),
                      yaml_number(map.resolution()), yaml_number(origin.x), yaml_number(origin.y),
                      yaml_number(origin.heading), scale ? 0.999 : 0.65, scale ? 0.001 : 0.196),
          takes_png(format) ? map_image::write_png(map, shade, scale)
                            : map_image::write_pgm(map, shade)};
}

void save_map(const OccupancyMap& map, const std::string& path, const MapFormat& format) {
  const MapFiles files = encode_map(map, path, format);
  OutputFile yaml(path);
  OutputFile image(format.image_path(path));
  yaml.write(files.yaml);
  image.write(files.image);
  image.commit();
  yaml.commit();
}

}  // namespace credent
