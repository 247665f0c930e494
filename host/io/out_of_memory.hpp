#pragma once

#include <new>
#include <stdexcept>
#include <string>

namespace credent::io {

/// A file did not fit in memory.
class OutOfMemory : public std::bad_alloc {
 public:
  explicit OutOfMemory(const std::string& file)
      // NOLINTNEXTLINE(bugprone-throw-keyword-missing)
      : message_(file + ": out of memory while reading it") {}
  [[nodiscard]] const char* what() const noexcept override { return message_.what(); }

 private:
  /// Unlike a string, it is copied without throwing.
  std::runtime_error message_;
};

/// Runs `read`, and names `file` if memory runs out.
template <class Read>
decltype(auto) reading(const std::string& file, const Read& read) {
  try {
    return read();
  } catch (const std::bad_alloc&) {
    throw OutOfMemory(file);
  }
}

}  // namespace credent::io
