#pragma once

#include <string>
#include <string_view>

namespace credent {

/// A file that takes the place of its target in one step, and only on `commit`. It follows symbolic
/// links and keeps the target's permissions. Standard output ("-"), pipes and devices cannot be
/// replaced, and are written directly.
class OutputFile {
 public:
  /// Throws InvalidArgument when `path` cannot be written. Leaves nothing on disk yet, so it may be
  /// constructed before long work.
  explicit OutputFile(const std::string& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  /// Discards what was not committed.
  ~OutputFile();

  /// Unbuffered. Throws Error when the system refuses, as on a full disk.
  void write(std::string_view bytes);
  /// Replaces the target with the bytes so far. Later ones go straight there and are never
  /// discarded, which suits a log that cannot be made again. Throws as `commit` does.
  void publish();
  /// Flushes to disk and replaces the target. Throws Error, leaving the target as it was.
  void commit();

  /// Whether the bytes go where standard output goes.
  [[nodiscard]] bool is_standard_output() const { return standard_output_; }
  /// Where the bytes wait for `commit`, for a signal handler to remove; empty if written directly.
  [[nodiscard]] const std::string& temporary_path() const { return temporary_; }

 private:
  [[nodiscard]] bool open();
  void discard();
  [[nodiscard]] std::string failure() const;

  std::string name_;
  std::string target_;
  std::string temporary_;
  int descriptor_ = -1;
  bool standard_output_ = false;
};

}  // namespace credent
