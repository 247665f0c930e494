#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <string_view>

#include "credent/core/error.hpp"
#include "host/localize/files/image.hpp"

namespace credent::map_image {
namespace {

class NetpbmBytes {
 public:
  explicit NetpbmBytes(InputFile& file) : file_(file) {}

  /// Negative at the end.
  int peek() {
    if (next_ == piece_.size()) {
      piece_.clear();
      next_ = 0;
      if (!file_.read(1 << 16, piece_) && piece_.empty()) return -1;
    }
    return static_cast<unsigned char>(piece_[next_]);
  }

  int take() {
    const int byte = peek();
    if (byte < 0) throw InvalidArgument("the image is cut short");
    ++next_;
    return byte;
  }

  /// At least one byte, and at most `count`.
  std::string_view take_run(std::size_t count) {
    take();
    const std::string_view run = std::string_view(piece_).substr(next_ - 1, count);
    next_ += run.size() - 1;
    return run;
  }

  void skip_comment() {
    if (peek() != '#') return;
    while (peek() != '\n' && peek() != '\r') take();
  }

  /// A decimal number after white space and comments.
  int number() {
    const auto is_digit = [](int byte) { return byte >= '0' && byte <= '9'; };
    for (skip_comment(); !is_digit(peek()); skip_comment()) take_blank();
    int value = 0;
    while (is_digit(peek())) {
      if (value >= 100'000'000) throw InvalidArgument("a number in the image is too large");
      value = 10 * value + (take() - '0');
    }
    return value;
  }

  int take_blank() {
    const int byte = take();
    if (byte != ' ' && (byte < '\t' || byte > '\r')) {
      throw InvalidArgument("the image has something else where a whole number belongs");
    }
    return byte;
  }

 private:
  InputFile& file_;
  std::string piece_;
  std::size_t next_ = 0;
};

/// The usual image, of one byte for each grey.
void read_greys(NetpbmBytes& bytes, const Interpretation& interpret, Cells& cells) {
  std::array<std::int8_t, 256> values{};
  for (int grey = 0; grey < 256; ++grey) values[grey] = interpret({3 * grey, no_alpha, 255});
  for (std::int64_t y = cells.height - 1; y >= 0; --y) {
    std::int8_t* cell = &cells.values[y * cells.width];
    for (const std::int8_t* end = cell + cells.width; cell < end;) {
      const std::string_view run = bytes.take_run(end - cell);
      const char* next = run.data();
      // Most of a map is long stretches of one grey.
      for (const char* last = next + run.size(); next < last;) {
        constexpr std::ptrdiff_t block = 32;
        const std::ptrdiff_t count = std::min(block, last - next);
        if (count == block && std::memcmp(next, next + 1, block - 1) == 0) {
          std::memset(cell, values[static_cast<unsigned char>(*next)], block);
        } else {
          for (int i = 0; i < count; ++i) cell[i] = values[static_cast<unsigned char>(next[i])];
        }
        cell += count;
        next += count;
      }
    }
  }
}

}  // namespace

Cells::Cells(double columns, double rows) {
  OccupancyMap::check_size(columns, rows);
  width = static_cast<int>(columns);
  height = static_cast<int>(rows);
  values.resize(static_cast<std::size_t>(width) * height);
}

Cells read_netpbm(InputFile& file, const Interpretation& interpret) {
  NetpbmBytes bytes(file);
  bytes.take();
  const int kind = bytes.take();
  const bool binary = kind == '5' || kind == '6';
  const bool grey = kind == '2' || kind == '5';
  const int width = bytes.number();
  const int height = bytes.number();
  const int full = bytes.number();
  if (full < 1 || full > 65535) {
    throw InvalidArgument(fmt::format("the image's white must be 1 to 65535, not {}", full));
  }
  bytes.skip_comment();
  if (bytes.take_blank() == '\r' && bytes.peek() == '\n') bytes.take();

  const auto sample = [&] {
    int value = binary ? bytes.take() : bytes.number();
    if (binary && full > 255) value = 256 * value + bytes.take();
    if (value > full) {
      throw InvalidArgument(fmt::format("a pixel is {}, but the image's white {}", value, full));
    }
    return value;
  };
  Cells cells(width, height);
  if (kind == '5' && full == 255) {
    read_greys(bytes, interpret, cells);
    return cells;
  }
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      const int first = sample();
      const int colour = grey ? 3 * first : first + sample() + sample();
      cells.set(x, y, {colour, no_alpha, full}, interpret);
    }
  }
  return cells;
}

std::string pixels_of(const OccupancyMap& map, const Shading& shade, bool alpha) {
  std::string pixels;
  pixels.reserve(map.cells().size() * (alpha ? 2 : 1));
  for (int row = map.height() - 1; row >= 0; --row) {
    for (int column = 0; column < map.width(); ++column) {
      const auto [grey, opacity] = shade(map.at(column, row));
      pixels += static_cast<char>(grey);
      if (alpha) pixels += static_cast<char>(opacity);
    }
  }
  return pixels;
}

std::string write_pgm(const OccupancyMap& map, const Shading& shade) {
  return fmt::format("P5\n{} {}\n255\n", map.width(), map.height()) + pixels_of(map, shade, false);
}

}  // namespace credent::map_image
