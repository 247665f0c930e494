#include "host/serve/body.hpp"

#include <fmt/core.h>
#include <zlib.h>

#include <array>
#include <memory>
#include <new>
#include <utility>

namespace credent {
namespace {

constexpr std::string_view gzip_magic = "\x1f\x8b";

[[noreturn]] void refuse_large_body(std::int64_t max_bytes) {
  throw HttpRefusal(413, fmt::format("the body takes more than {} bytes once unpacked; send it in "
                                     "parts, or raise --max-body",
                                     max_bytes));
}

}  // namespace

RequestBody::RequestBody(const HttpRequest& request, BodyLimits& limits) : share_{&limits} {
  const std::string coding = ascii_lower_case(request.header("content-encoding"));
  const bool packed = coding == "gzip" || coding == "x-gzip";
  if (!packed && !coding.empty() && coding != "identity") {
    throw HttpRefusal(415, "the only Content-Encoding is gzip");
  }
  if (ascii_lower_case(request.header("content-type")).starts_with("multipart/")) {
    throw HttpRefusal(415, "send the lines themselves, as with curl --data-binary, not a form");
  }
  if (request.length > limits.max_bytes) refuse_large_body(limits.max_bytes);
  if (request.length > 0) text_.reserve(std::min<std::int64_t>(request.length, 1 << 20));
  request.read_body([this](std::string_view bytes) { append(bytes); });
  // No JSON starts like gzip, so the header may be left out.
  if (packed || text_.starts_with(gzip_magic)) unpack();
  if (text_.starts_with("\xEF\xBB\xBF")) text_.erase(0, 3);
  if (text_.starts_with("\xFF\xFE") || text_.starts_with("\xFE\xFF")) {
    throw HttpRefusal(415, "the body is UTF-16; send it as UTF-8");
  }
}

void RequestBody::append(std::string_view bytes) {
  BodyLimits& limits = *share_.limits;
  if (std::ssize(text_) + std::ssize(bytes) > limits.max_bytes) refuse_large_body(limits.max_bytes);
  share_.bytes += std::ssize(bytes);
  if ((limits.room -= std::ssize(bytes)) < 0) {
    throw HttpRefusal(503, "the server holds too many bodies at once; try again shortly");
  }
  text_ += bytes;
}

void RequestBody::unpack() {
  std::string packed = std::exchange(text_, {});
  z_stream stream{};
  if (inflateInit2(&stream, 16 + MAX_WBITS) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> cleanup(&stream, &inflateEnd);
  stream.next_in = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_in = static_cast<uInt>(packed.size());
  std::array<char, 65536> piece;
  for (int code = Z_OK; code != Z_STREAM_END || stream.avail_in > 0;) {
    // Packed files may have been joined.
    if (code == Z_STREAM_END) inflateReset(&stream);
    stream.next_out = reinterpret_cast<Bytef*>(piece.data());
    stream.avail_out = piece.size();
    code = inflate(&stream, Z_NO_FLUSH);
    if (code == Z_BUF_ERROR) throw HttpRefusal(400, "the gzip data is cut short");
    if (code != Z_OK && code != Z_STREAM_END) throw HttpRefusal(400, "the body is not sound gzip");
    append({piece.data(), piece.size() - stream.avail_out});
  }
}

std::string body_digest(std::string_view text) {
  const auto* bytes = reinterpret_cast<const Bytef*>(text.data());
  return fmt::format("{:x}-{:x}", text.size(), crc32_z(0, bytes, text.size()));
}

}  // namespace credent
