#include "credent/io/input_file.hpp"

#include <bzlib.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstring>
#include <new>
#include <optional>

#include "credent/core/error.hpp"
#include "host/io/out_of_memory.hpp"

namespace credent {

/// Reads a descriptor, and unpacks it if it is gzip or bzip2. Their libraries can do both, but on a
/// pipe they wait until a buffer is full.
class InputFile::Source {
 public:
  Source(int descriptor, const std::string& name) : descriptor_(descriptor), name_(name) {}
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  ~Source() {
    inflateEnd(&stream_);
    BZ2_bzDecompressEnd(&bzip2_);
    close(descriptor_);
  }

  [[nodiscard]] std::int64_t consumed() const { return fetched_ - stream_.avail_in; }

  void interrupt() {
    interrupted_ = true;
    // A read that restarts, or is just about to begin, then finds the end instead of waiting.
    const int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    dup2(nothing, descriptor_);
    close(nothing);
  }
  [[nodiscard]] bool interrupted() const { return interrupted_; }

  /// Gives some bytes; none at the end, or if it may not `wait` for them, as the first call may.
  std::size_t read(char* bytes, std::size_t count, bool wait) {
    waits_ = wait;
    count = std::min<std::size_t>(count, 1U << 30);
    if (!packing_) {
      packing_ = next_packing();
      constexpr int gzip_window = 16 + MAX_WBITS;
      if (packing_ == Packing::gzip && inflateInit2(&stream_, gzip_window) != Z_OK) {
        throw std::bad_alloc();
      }
    }
    if (packing_ != Packing::none) return unzip(bytes, count);
    if (stream_.avail_in == 0 && count >= buffer_.size()) return fetch(bytes, count);
    hold(1);
    count = std::min<std::size_t>(count, stream_.avail_in);
    if (count > 0) std::memcpy(bytes, stream_.next_in, count);
    stream_.next_in += count;
    stream_.avail_in -= count;
    return count;
  }

 private:
  enum class Packing { none, gzip, bzip2 };

  std::size_t fetch(void* bytes, std::size_t count) {
    pollfd request{.fd = descriptor_, .events = POLLIN};
    while (!ended_ && (waits_ || poll(&request, 1, 0) > 0)) {
      const ssize_t got = ::read(descriptor_, bytes, count);
      if (interrupted_) throw Cancelled();
      if (got < 0 && errno == EINTR) continue;
      if (got < 0) {
        throw InvalidArgument(fmt::format("{}: cannot read: {}", name_, std::strerror(errno)));
      }
      ended_ = got == 0;
      fetched_ += got;
      return got;
    }
    return 0;
  }

  /// Whether the buffer can be filled with `count` bytes.
  bool hold(std::size_t count) {
    while (stream_.avail_in < count) {
      if (stream_.avail_in > 0) std::memmove(buffer_.data(), stream_.next_in, stream_.avail_in);
      stream_.next_in = buffer_.data();
      const std::size_t got = fetch(&buffer_[stream_.avail_in], buffer_.size() - stream_.avail_in);
      if (got == 0) return false;
      stream_.avail_in += got;
    }
    return true;
  }

  /// Waits for no more bytes than tell it apart from `start`.
  bool comes_next(std::string_view start, std::size_t offset = 0) {
    return std::ranges::all_of(start, [&](char byte) {
      return hold(++offset) && stream_.next_in[offset - 1] == static_cast<Bytef>(byte);
    });
  }

  Packing next_packing() {
    if (comes_next("\x1F\x8B")) return Packing::gzip;
    // After the block size comes the mark of a block, or of the end.
    if (comes_next("BZh") && (comes_next("1AY&SY", 4) || comes_next("\x17rE8P\x90", 4))) {
      return Packing::bzip2;
    }
    return Packing::none;
  }

  /// Does for bzip2 what `inflate` does, with its stream and its results.
  int expand_bzip2() {
    if (bzip2_.state == nullptr && BZ2_bzDecompressInit(&bzip2_, 0, 0) != BZ_OK) return Z_MEM_ERROR;
    bzip2_.next_in = reinterpret_cast<char*>(stream_.next_in);
    bzip2_.avail_in = stream_.avail_in;
    bzip2_.next_out = reinterpret_cast<char*>(stream_.next_out);
    bzip2_.avail_out = stream_.avail_out;
    const int status = BZ2_bzDecompress(&bzip2_);
    const bool starved = bzip2_.avail_out == stream_.avail_out;
    stream_.next_in = reinterpret_cast<Bytef*>(bzip2_.next_in);
    stream_.avail_in = bzip2_.avail_in;
    stream_.avail_out = bzip2_.avail_out;
    switch (status) {
      case BZ_OK:
        return starved ? Z_BUF_ERROR : Z_OK;
      case BZ_STREAM_END:
        BZ2_bzDecompressEnd(&bzip2_);
        return Z_STREAM_END;
      case BZ_MEM_ERROR:
        return Z_MEM_ERROR;
      default:
        return Z_DATA_ERROR;
    }
  }

  std::size_t unzip(char* bytes, std::size_t count) {
    const bool gzip = packing_ == Packing::gzip;
    stream_.next_out = reinterpret_cast<Bytef*>(bytes);
    stream_.avail_out = count;
    while (stream_.avail_out == count) {
      if (status_ == Z_STREAM_END) {
        // Files may be joined, and padded after the last.
        if (next_packing() != packing_) break;
        if (gzip) inflateReset(&stream_);
      }
      status_ = gzip ? inflate(&stream_, Z_NO_FLUSH) : expand_bzip2();
      if (status_ == Z_MEM_ERROR) throw std::bad_alloc();
      if (status_ == Z_OK || status_ == Z_STREAM_END) continue;
      if (status_ == Z_BUF_ERROR && hold(1)) continue;
      if (status_ == Z_BUF_ERROR && !waits_) break;
      const std::string message =
          fmt::format("{}: the {} data is {}; copy or pack the file again", name_,
                      gzip ? "gzip" : "bzip2", status_ == Z_BUF_ERROR ? "cut short" : "damaged");
      if (status_ == Z_BUF_ERROR) throw CutShort(message);
      throw InvalidArgument(message);
    }
    return count - stream_.avail_out;
  }

  int descriptor_;
  const std::string& name_;
  std::array<Bytef, 1U << 16> buffer_{};
  /// Its input is what the buffer holds, also of a file that is not packed.
  z_stream stream_{};
  int status_ = Z_OK;
  bz_stream bzip2_{};
  std::optional<Packing> packing_;
  std::int64_t fetched_ = 0;
  bool waits_ = true;
  bool ended_ = false;
  std::atomic<bool> interrupted_ = false;
};

InputFile::InputFile(const std::string& path) : name_(path == "-" ? "standard input" : path) {
  const int descriptor = path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) {
    throw InvalidArgument(fmt::format("{}: cannot open: {}", name_, std::strerror(errno)));
  }
  struct stat status {};
  if (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode)) size_ = status.st_size;
  source_ = std::make_unique<Source>(descriptor, name_);
}

InputFile::~InputFile() = default;

double InputFile::fraction() const {
  return size_ > 0 ? static_cast<double>(source_->consumed()) / static_cast<double>(size_) : 0;
}

std::string_view InputFile::peek(std::size_t count) {
  if (!started_) {
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    started_ = true;
    unpack(1, 1, ahead_);
    if (ahead_.starts_with(byte_order_mark[0])) unpack(2, 2, ahead_);
    if (ahead_ == byte_order_mark) ahead_.clear();
  }
  if (ahead_.size() < count) unpack(count - ahead_.size(), count - ahead_.size(), ahead_);
  return std::string_view(ahead_).substr(0, count);
}

bool InputFile::starts_like_json() {
  // A byte at a time, so as not to wait for more of a pipe than is needed.
  for (std::size_t count = 1; count <= 4096; ++count) {
    const std::string_view start = peek(count);
    if (start.find_first_not_of(" \t\r\n", count - 1) != start.npos) return start.back() == '{';
  }
  return false;
}

bool InputFile::read(std::size_t count, std::string& bytes) {
  const std::size_t goal = bytes.size() + count;
  const std::string_view held = peek(started_ ? std::min(count, ahead_.size()) : count);
  io::reading(name_, [&] { bytes += held; });
  ahead_.erase(0, held.size());
  unpack(goal - bytes.size(), goal - bytes.size(), bytes);
  return bytes.size() == goal;
}

bool InputFile::read_arrived(std::size_t count, std::string& bytes) {
  if (peek(1).empty()) return false;
  const std::size_t held = std::min(count, ahead_.size());
  read(held, bytes);
  unpack(0, count - held, bytes);
  return true;
}

void InputFile::interrupt() { source_->interrupt(); }

bool InputFile::interrupted() const { return source_->interrupted(); }

void InputFile::unpack(std::size_t fewest, std::size_t most, std::string& bytes) {
  // `most` may be a generous limit, so room is made only as it is needed.
  const std::size_t step = size_ > 0 && size_ < 1 << 16 ? 1 << 16 : 4 << 20;
  const std::size_t start = bytes.size();
  std::size_t room = 0;
  std::size_t count = 0;
  while (count < most) {
    if (count == room) {
      room = std::min(room + step, most);
      io::reading(name_, [&] { bytes.resize(start + room); });
    }
    const std::size_t got = source_->read(&bytes[start + count], room - count, count < fewest);
    if (got == 0) break;
    count += got;
  }
  bytes.resize(start + count);
}

}  // namespace credent
