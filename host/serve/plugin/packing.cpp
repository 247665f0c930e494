// A log shrinks to a fraction, which spares the disk: SQLite writes every byte twice.

#include <zstd.h>

#include <new>

#include "host/serve/plugin/parts.hpp"

namespace credent {

std::string pack_bytes(std::string_view bytes) {
  thread_local const std::unique_ptr<ZSTD_CCtx, std::size_t (*)(ZSTD_CCtx*)> context(
      ZSTD_createCCtx(), &ZSTD_freeCCtx);
  if (!context) throw std::bad_alloc();
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, 1);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  const std::size_t room = ZSTD_compressBound(bytes.size());
  // Most of it is never touched, and so takes no memory.
  const auto packed = std::make_unique_for_overwrite<char[]>(room);
  const std::size_t size =
      ZSTD_compress2(context.get(), packed.get(), room, bytes.data(), bytes.size());
  if (ZSTD_isError(size) != 0) throw std::bad_alloc();
  return {packed.get(), size};
}

std::optional<std::string> unpack_bytes(std::string_view packed) {
  const auto size = ZSTD_getFrameContentSize(packed.data(), packed.size());
  // Also for the two codes of error. No block of the format shrinks further than this.
  if (size / 65536 > packed.size()) return std::nullopt;
  std::string bytes(size, '\0');
  if (ZSTD_decompress(bytes.data(), size, packed.data(), packed.size()) != size)
    return std::nullopt;
  return bytes;
}

}  // namespace credent
