// The expected cells follow the image loaders of ROS's map_server and of Nav2.

#include "credent/localize/map_file.hpp"

#include <png.h>

#include <array>
#include <numbers>
#include <numeric>
#include <string>
#include <vector>

#include "credent/localize/map_plot.hpp"
#include "tests/io/scratch.hpp"
#include "tests/support/rejection.hpp"

namespace credent::test {
namespace {

using namespace std::string_literals;
using ::testing::ElementsAre;
using ::testing::ElementsAreArray;
using ::testing::HasSubstr;

class MapFile : public InScratchFolder {
 protected:
  static std::string yaml(const std::string& more = "negate: 0\n") {
    return "image: picture\nresolution: 0.5\norigin: [1, 2, 0]\noccupied_thresh: 0.65\n"
           "free_thresh: 0.196\n" +
           more;
  }

  static std::vector<int> cells_of(const OccupancyMap& map) {
    return {map.cells().begin(), map.cells().end()};
  }

  static std::vector<int> cells(const std::string& image, const std::string& text = yaml()) {
    save("picture", image);
    return cells_of(load_map(save("map.yaml", text)));
  }

  struct PngForm {
    int colour = PNG_COLOR_TYPE_GRAY;
    int depth = 8;
    int interlace = PNG_INTERLACE_NONE;
  };

  /// A palette has the colours white, black and transparent white.
  static std::string png(int width, std::vector<std::vector<png_byte>> rows, const PngForm& form) {
    std::FILE* file = std::fopen("made.png", "wb");
    png_structp out = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
    png_infop info = png_create_info_struct(out);
    png_init_io(out, file);
    png_set_IHDR(out, info, width, rows.size(), form.depth, form.colour, form.interlace, 0, 0);
    png_set_gAMA(out, info, 1);
    if (form.colour == PNG_COLOR_TYPE_PALETTE) {
      const std::array<png_color, 3> palette{{{255, 255, 255}, {0, 0, 0}, {255, 255, 255}}};
      const std::array<png_byte, 3> opacities{255, 255, 0};
      png_set_PLTE(out, info, palette.data(), 3);
      png_set_tRNS(out, info, opacities.data(), 3, nullptr);
    }
    std::vector<png_bytep> starts(rows.size());
    std::ranges::transform(rows, starts.begin(), [](auto& row) { return row.data(); });
    png_set_rows(out, info, starts.data());
    png_write_png(out, info, PNG_TRANSFORM_IDENTITY, nullptr);
    png_destroy_write_struct(&out, &info);
    std::fclose(file);
    return load("made.png");
  }
};

TEST_F(MapFile, TheOriginIsTheLowerLeftCornerAndTurnsTheGrid) {
  std::filesystem::create_directory("maps");
  save("maps/a b.pgm", "P5\n# CREATOR: map_saver\n2 2\n255\n\xCD\x00\xFE\xFE"s);
  const OccupancyMap map = load_map(save("maps/m.yaml", R"(
image: a b.pgm
resolution: 0.500000
origin: [5000000.25, -2, 1.5707963267948966]
negate: false
occupied_thresh: 0.65
free_thresh: 0.196
made_by: somebody
)"));
  EXPECT_THAT(cells_of(map), ElementsAre(0, 0, -1, 100));
  const OccupancyMap::Cell wall = map.cell_of(5000000.25 - 0.75, -2 + 0.75).value();
  EXPECT_EQ(map.at(wall.column, wall.row), OccupancyMap::occupied);
  EXPECT_FALSE(map.cell_of(5000000.5, -1.75));
}

TEST_F(MapFile, ShadesBecomeCellsByModeThresholdsAndNegation) {
  const std::string image = "P2 8 1 255 0 89 90 100 128 205 206 255";
  EXPECT_THAT(cells(image), ElementsAre(100, 100, -1, -1, -1, -1, 0, 0));
  EXPECT_THAT(cells(image, yaml("negate: 1")), ElementsAre(0, -1, -1, -1, -1, 100, 100, 100));
  EXPECT_THAT(cells(image, yaml("negate: 0\nmode: Scale")),
              ElementsAre(100, 100, 99, 91, 67, 0, 0, 0));
  EXPECT_THAT(cells(image, yaml("negate: 0\nmode: raw")),
              ElementsAre(0, 89, 90, 100, -1, -1, -1, -1));
}

TEST_F(MapFile, EveryFormOfImageGivesTheSameCells) {
  for (const std::string& image :
       {"P5 3 1 255\n\x00\xCD\xFF"s, "P2\r\n3 1 # size\r\n15\r\n0 8 15\r\n"s,
        "P5 3 1 65535\n\x00\xFF\x80\x00\xFF\x00"s, "P3 3 1 255 200 0 0  0 255 100  255 255 200"s,
        "P6 3 1 255\n\xC8\x00\x00\x00\xFF\x64\xFF\xFF\xC8"s, png(3, {{0, 205, 254}}, {}),
        png(3, {{0b00'10'11'00}}, {.depth = 2}), png(3, {{0, 255, 128, 0, 255, 0}}, {.depth = 16}),
        png(3, {{200, 0, 0, 0, 255, 100, 255, 255, 200}}, {PNG_COLOR_TYPE_RGB}),
        png(3, {{1, 2, 0}}, {PNG_COLOR_TYPE_PALETTE})}) {
    EXPECT_THAT(cells(image), ElementsAre(100, -1, 0)) << testing::PrintToString(image);
  }
}

TEST_F(MapFile, InterlacingChangesNothing) {
  for (const int side : {1, 2, 5, 9}) {
    std::vector rows(side + 1, std::vector<png_byte>(side));
    for (int y = 0; y <= side; ++y) std::iota(rows[y].begin(), rows[y].end(), y * side);
    const std::string raw = yaml("negate: 0\nmode: raw");
    EXPECT_EQ(cells(png(side, rows, {.interlace = PNG_INTERLACE_ADAM7}), raw),
              cells(png(side, rows, {}), raw));
  }
}

TEST_F(MapFile, OpacityIsAveragedInWhenTrinaryAndMarksUnknownCellsOnAScale) {
  const std::string image = png(3, {{205, 255, 0, 0, 255, 254}}, {PNG_COLOR_TYPE_GRAY_ALPHA});
  EXPECT_THAT(cells(image), ElementsAre(0, 100, 0));
  EXPECT_THAT(cells(image, yaml("negate: 0\nmode: scale")), ElementsAre(0, -1, -1));
}

TEST_F(MapFile, ASavedMapReadsBackExactly) {
  std::vector<std::int8_t> every_value(102);
  std::iota(every_value.begin(), every_value.end(), -1);
  const Pose origin{5e6 + 0.1, -1e-5, std::numbers::pi / 7};
  const OccupancyMap graded(17, 6, 0.05, origin, every_value);
  const OccupancyMap plain(3, 2, 0.05, origin, {0, 100, -1, -1, 0, 0});
  for (const MapFormat& format : {MapFormat{}, {.png = true}, {MapMode::scale}, {MapMode::raw}}) {
    const OccupancyMap& map = format.mode == MapMode::trinary ? plain : graded;
    save_map(map, "a: \"b\" #.yaml", format);
    const OccupancyMap again = load_map("a: \"b\" #.yaml");
    EXPECT_THAT(cells_of(again), ElementsAreArray(map.cells()));
    EXPECT_EQ(again.origin(), origin);
    EXPECT_EQ(again.resolution(), 0.05);
  }
  const MapFiles files = encode_map(plain, "maps/lab.yaml");
  EXPECT_EQ(files.image, "P5\n3 2\n255\n\xCD\xFE\xFE\xFE\x00\xCD"s);
  EXPECT_THAT(files.yaml, HasSubstr("image: lab.pgm\nmode: trinary\nresolution: 0.05\n"
                                    "origin: [5000000.1, -1.0e-05, "));
}

TEST_F(MapFile, EachFaultIsNamed) {
  const std::string pixel = "P2 1 1 255 0";
  const auto changed = [](const std::string& from, const std::string& to) {
    return yaml().replace(yaml().find(from), from.size(), to);
  };
  EXPECT_REJECTED(cells(pixel, yaml("")), R"(the key "negate" is missing)");
  EXPECT_REJECTED(cells(pixel, changed("0.5", "0,5")), "map.yaml:2:13: expected a finite number");
  EXPECT_REJECTED(cells(pixel, changed("0.5", "-1")), "resolution must be positive");
  EXPECT_REJECTED(cells(pixel, changed(", 0]", "]")), "expected [x, y, yaw]");
  EXPECT_REJECTED(cells(pixel, changed("0.65", "65")), "between 0 and 1");
  EXPECT_REJECTED(cells(pixel, yaml("negate: 0\nmode: grey")), "trinary, scale or raw");
  EXPECT_REJECTED(cells(pixel, changed("picture", "gone")), "gone: cannot open");
  EXPECT_REJECTED(cells(pixel, pixel), "name the map's YAML file");
  EXPECT_REJECTED(cells("BM"), "picture: the image is not PGM, PPM or PNG");
  EXPECT_REJECTED(cells("P5 40000 1 255\n"), "outside the limits");
  EXPECT_REJECTED(cells("P5 30000 30000 255\n"), "outside the limits");
  EXPECT_REJECTED(cells("P2 1 1 15 16"), "a pixel is 16");
  for (const std::string& image : {"P5 2 2 255\nabcd"s, png(2, {{0, 255}, {255, 0}}, {})}) {
    // What follows a PNG's pixels is not read.
    for (std::size_t size = 0; size < image.size() - (image[0] == 'P' ? 0 : 16); ++size) {
      EXPECT_REJECTED(cells(image.substr(0, size)), "picture: ") << size;
    }
  }
}

TEST(MapPlot, ShowsTheMapTwiceAndKeepsTheTitleAsText) {
  const OccupancyMap map(2, 2, 0.5, {5e6, 0, 1}, {0, 100, -1, 0});
  const std::vector<Waypoint> path{{{5e6, 0.5, 0}}, {{5e6, 0.6, 0}, true}, {{1e9, 0, 0}}};
  const std::string svg = map_plot(map, path, std::vector{Pose{5e6, 0.5, 0}}, "<a&b>");
  EXPECT_THAT(svg, HasSubstr("&lt;a&amp;b&gt;"));
  EXPECT_THAT(svg, HasSubstr("3 poses, 1 lost"));
  // The signature of a PNG file.
  const std::string image = "data:image/png;base64,iVBORw0KGgo";
  EXPECT_LT(svg.find(image), svg.rfind(image));
  EXPECT_THAT(map_plot({1, 1, 1, {}, {-1}}, {}, {}), HasSubstr("0 poses"));
}

}  // namespace
}  // namespace credent::test
