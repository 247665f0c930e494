#include "credent/io/input_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <new>
#include <optional>

#include "credent/core/error.hpp"

namespace credent {

/// Reads a descriptor, and inflates it if it is gzip. zlib's gzread does both, but on a pipe it
/// waits until its buffer is full.
class InputFile::Source {
 public:
  Source(int descriptor, const std::string& name) : descriptor_(descriptor), name_(name) {}
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  ~Source() {
    inflateEnd(&stream_);
    close(descriptor_);
  }

  [[nodiscard]] std::int64_t consumed() const { return fetched_ - stream_.avail_in; }

  /// Gives some bytes; none at the end, or if it may not `wait` for them, as the first call may.
  std::size_t read(char* bytes, std::size_t count, bool wait) {
    waits_ = wait;
    count = std::min<std::size_t>(count, 1U << 30);
    if (!packed_) {
      packed_ = starts_member();
      constexpr int gzip_window = 16 + MAX_WBITS;
      if (*packed_ && inflateInit2(&stream_, gzip_window) != Z_OK) throw std::bad_alloc();
    }
    if (*packed_) return unzip(bytes, count);
    if (stream_.avail_in == 0 && count >= buffer_.size()) return fetch(bytes, count);
    hold(1);
    count = std::min<std::size_t>(count, stream_.avail_in);
    std::copy_n(stream_.next_in, count, bytes);
    stream_.next_in += count;
    stream_.avail_in -= count;
    return count;
  }

 private:
  std::size_t fetch(void* bytes, std::size_t count) {
    pollfd request{.fd = descriptor_, .events = POLLIN};
    while (!ended_ && (waits_ || poll(&request, 1, 0) > 0)) {
      const ssize_t got = ::read(descriptor_, bytes, count);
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

  bool starts_member() {
    return hold(2) && stream_.next_in[0] == 0x1F && stream_.next_in[1] == 0x8B;
  }

  std::size_t unzip(char* bytes, std::size_t count) {
    stream_.next_out = reinterpret_cast<Bytef*>(bytes);
    stream_.avail_out = count;
    while (stream_.avail_out == count) {
      if (status_ == Z_STREAM_END) {
        // Files may be joined, and padded after the last.
        if (!starts_member()) break;
        inflateReset(&stream_);
      }
      status_ = inflate(&stream_, Z_NO_FLUSH);
      if (status_ == Z_MEM_ERROR) throw std::bad_alloc();
      if (status_ == Z_OK || status_ == Z_STREAM_END) continue;
      if (status_ == Z_BUF_ERROR && hold(1)) continue;
      if (status_ == Z_BUF_ERROR && !ended_) break;
      throw InvalidArgument(fmt::format("{}: the gzip data is {}; copy or pack the file again",
                                        name_, status_ == Z_BUF_ERROR ? "cut short" : "damaged"));
    }
    return count - stream_.avail_out;
  }

  int descriptor_;
  const std::string& name_;
  std::array<Bytef, 1U << 16> buffer_{};
  /// Its input is what the buffer holds, also of a file that is not packed.
  z_stream stream_{};
  int status_ = Z_OK;
  std::optional<bool> packed_;
  std::int64_t fetched_ = 0;
  bool waits_ = true;
  bool ended_ = false;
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
  bytes += held;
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

void InputFile::unpack(std::size_t fewest, std::size_t most, std::string& bytes) {
  const std::size_t start = bytes.size();
  bytes.resize(start + most);
  std::size_t count = 0;
  while (count < most) {
    const std::size_t got = source_->read(&bytes[start + count], most - count, count < fewest);
    if (got == 0) break;
    count += got;
  }
  bytes.resize(start + count);
}

}  // namespace credent
