#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <string>

#include "credent/core/error.hpp"

namespace credent::bench {

/// A file with a path that is on no disk, and that no ending of the program leaves behind.
class MemoryFile {
 public:
  explicit MemoryFile(const std::string& text) : descriptor_(memfd_create("bench", MFD_CLOEXEC)) {
    if (write(descriptor_, text.data(), text.size()) == std::ssize(text)) return;
    close(descriptor_);
    throw Error("cannot make a file in memory");
  }
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile() { close(descriptor_); }

  [[nodiscard]] std::string path() const { return "/dev/fd/" + std::to_string(descriptor_); }

 private:
  int descriptor_;
};

}  // namespace credent::bench
