#include <png.h>

#include <algorithm>
#include <csetjmp>
#include <cstdio>
#include <new>

#include "credent/core/error.hpp"
#include "host/localize/files/image.hpp"

namespace credent::map_image {
namespace {

/// libpng leaves a failed call by longjmp, which must skip no destructor. So each call goes through
/// `guarded`, and callbacks hold no object while they report.
class PngDecoder {
 public:
  explicit PngDecoder(InputFile& file)
      : file_(file),
        png_(png_create_read_struct(PNG_LIBPNG_VER_STRING, this, fail, ignore)),
        info_(png_create_info_struct(png_)) {
    if (info_ == nullptr) {
      png_destroy_read_struct(&png_, nullptr, nullptr);
      throw std::bad_alloc();
    }
    png_set_read_fn(png_, this, supply);
  }
  PngDecoder(const PngDecoder&) = delete;
  PngDecoder& operator=(const PngDecoder&) = delete;
  ~PngDecoder() { png_destroy_read_struct(&png_, &info_, nullptr); }

  Cells decode(const Interpretation& interpret) {
    guarded([&] {
      // Gamma, colour profiles and texts play no part.
      png_set_keep_unknown_chunks(png_, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);
      png_read_info(png_, info_);
    });
    Cells cells(png_get_image_width(png_, info_), png_get_image_height(png_, info_));
    guarded([&] {
      png_set_expand_16(png_);
      png_set_gray_to_rgb(png_);
      png_read_update_info(png_, info_);
    });
    row_.resize(png_get_rowbytes(png_, info_));
    if (png_get_interlace_type(png_, info_) == PNG_INTERLACE_NONE) {
      read_pass({0, 0, 1, 1}, interpret, cells);
      return cells;
    }
    for (int pass = 0; pass < PNG_INTERLACE_ADAM7_PASSES; ++pass) {
      read_pass({PNG_PASS_START_COL(pass), PNG_PASS_START_ROW(pass), PNG_PASS_COL_OFFSET(pass),
                 PNG_PASS_ROW_OFFSET(pass)},
                interpret, cells);
    }
    return cells;
  }

 private:
  struct Pass {
    int x;
    int y;
    int x_step;
    int y_step;
  };

  void read_pass(const Pass& pass, const Interpretation& interpret, Cells& cells) {
    if (pass.x >= cells.width) return;
    const bool has_alpha = png_get_channels(png_, info_) == 4;
    for (int y = pass.y; y < cells.height; y += pass.y_step) {
      guarded([&] { png_read_row(png_, row_.data(), nullptr); });
      const png_byte* next = row_.data();
      const auto sample = [&next] {
        next += 2;
        return 256 * next[-2] + next[-1];
      };
      for (int x = pass.x; x < cells.width; x += pass.x_step) {
        const int colour = sample() + sample() + sample();
        cells.set(x, y, {colour, has_alpha ? sample() : no_alpha, 65535}, interpret);
      }
    }
  }

  template <class Calls>
  void guarded(const Calls& calls) {
    if (setjmp(png_jmpbuf(png_)) != 0) {
      throw InvalidArgument(std::string("the PNG image is damaged: ") + problem_.data());
    }
    calls();
  }

  static void fail(png_structp png, png_const_charp message) {
    auto& problem = static_cast<PngDecoder*>(png_get_error_ptr(png))->problem_;
    std::snprintf(problem.data(), problem.size(), "%s", message);
    png_longjmp(png, 1);
  }

  static void ignore(png_structp /*png*/, png_const_charp /*message*/) {}

  static void supply(png_structp png, png_bytep bytes, std::size_t count) {
    if (!static_cast<PngDecoder*>(png_get_io_ptr(png))->copy(bytes, count)) {
      png_error(png, "it is cut short");
    }
  }

  bool copy(png_bytep bytes, std::size_t count) noexcept {
    try {
      std::string piece;
      if (!file_.read(count, piece)) return false;
      std::ranges::copy(piece, bytes);
      return true;
    } catch (const std::exception&) {
      return false;
    }
  }

  InputFile& file_;
  std::array<char, 200> problem_{};
  png_structp png_;
  png_infop info_;
  std::vector<png_byte> row_;
};

}  // namespace

Cells read_png(InputFile& file, const Interpretation& interpret) {
  return PngDecoder(file).decode(interpret);
}

std::string write_png(const OccupancyMap& map, const Shading& shade, bool alpha) {
  const std::string pixels = pixels_of(map, shade, alpha);
  png_image image{.version = PNG_IMAGE_VERSION,
                  .width = static_cast<png_uint_32>(map.width()),
                  .height = static_cast<png_uint_32>(map.height()),
                  .format = alpha ? PNG_FORMAT_GA : PNG_FORMAT_GRAY};
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string bytes(size, '\0');
  if (png_image_write_to_memory(&image, bytes.data(), &size, 0, pixels.data(), 0, nullptr) == 0) {
    throw Error(std::string("cannot encode the map as PNG: ") + image.message);
  }
  bytes.resize(size);
  return bytes;
}

}  // namespace credent::map_image
