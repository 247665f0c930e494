#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "credent/core/error.hpp"

namespace credent {

/// Packed data ends early. `InputFile::read_arrived` throws it only after all that came before.
class CutShort : public InvalidArgument {
 public:
  using InvalidArgument::InvalidArgument;
};

/// The bytes of a file, a pipe or standard input ("-"), unpacked if they are gzip or bzip2 and
/// without a UTF-8 byte-order mark. Members throw InvalidArgument for what cannot be opened, read
/// or unpacked.
class InputFile {
 public:
  explicit InputFile(const std::string& path);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  /// For messages: the path, or "standard input".
  [[nodiscard]] const std::string& name() const { return name_; }
  /// Bytes on disk, before unpacking; 0 for a pipe.
  [[nodiscard]] std::int64_t size() const { return size_; }
  /// The share of the file that has been read; 0 for a pipe.
  [[nodiscard]] double fraction() const;

  /// The next `count` bytes, or all that remain, without consuming them.
  [[nodiscard]] std::string_view peek(std::size_t count);
  /// Whether a JSON object comes next, as in a model file and in no table. Consumes nothing.
  [[nodiscard]] bool starts_like_json();
  /// Appends the next `count` bytes to `bytes`. Returns false if the file ended before that.
  bool read(std::size_t count, std::string& bytes);
  /// Appends up to `count` bytes, and waits only if none has arrived. Returns false at the end.
  bool read_arrived(std::size_t count, std::string& bytes);

  /// Makes reading throw Cancelled once it needs more bytes. Safe in a signal handler, which also
  /// ends the wait of the thread that it runs on.
  void interrupt();
  [[nodiscard]] bool interrupted() const;

 private:
  /// Appends at least `fewest` bytes, unless the file ends, and up to `most` if they have arrived.
  void unpack(std::size_t fewest, std::size_t most, std::string& bytes);

  class Source;
  std::string name_;
  std::unique_ptr<Source> source_;
  std::int64_t size_ = 0;
  bool started_ = false;
  std::string ahead_;
};

}  // namespace credent
