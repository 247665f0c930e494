#include "credent/io/output_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <random>
#include <utility>

#include "credent/core/error.hpp"

namespace credent {
namespace {

bool is_open_as(const struct stat& file, int descriptor) {
  struct stat other {};
  return fstat(descriptor, &other) == 0 && other.st_dev == file.st_dev &&
         other.st_ino == file.st_ino;
}

/// The file that `path` leads to, which need not exist. The links must not form a loop.
std::filesystem::path follow_links(std::filesystem::path path) {
  std::error_code absent;
  while (std::filesystem::is_symlink(path, absent)) {
    path = path.parent_path() / std::filesystem::read_symlink(path);
  }
  return path;
}

/// Puts off the signals to this thread.
class HeldSignals {
 public:
  HeldSignals() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before_);
  }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

}  // namespace

OutputFile::OutputFile(const std::string& path)
    : name_(path == "-" ? "standard output" : path), target_(path) {
  if (path.empty()) throw InvalidArgument("the name of the output file is empty");
  struct stat status {};
  const bool exists = path == "-" || stat(path.c_str(), &status) == 0;
  if (!exists && errno != ENOENT) throw InvalidArgument(failure());

  standard_output_ = path == "-" || (exists && is_open_as(status, STDOUT_FILENO));
  if (standard_output_) return;
  if (S_ISDIR(status.st_mode)) {
    throw InvalidArgument(fmt::format("{}: is a folder; name a file to write", name_));
  }
  if (exists && access(path.c_str(), W_OK) != 0) throw InvalidArgument(failure());
  if (exists && !S_ISREG(status.st_mode)) return;

  const std::filesystem::path target = follow_links(path);
  target_ = target;
  std::random_device random;
  temporary_ = target.parent_path() / fmt::format(".credent-{:08x}{:08x}", random(), random());
  // No handler knows this name yet, so a signal would leave the trial file behind.
  const HeldSignals held;
  if (!open()) throw InvalidArgument(failure());
  discard();
}

OutputFile::~OutputFile() { discard(); }

void OutputFile::write(std::string_view bytes) {
  if (!open()) throw Error(failure());
  const auto size = static_cast<off_t>(bytes.size());
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) throw Error(failure());
    if (written > 0) bytes.remove_prefix(written);
  }
  // The disk starts on every few megabytes at once, so that `commit` has little left to wait for.
  constexpr int step_bits = 23;
  const off_t end = temporary_.empty() ? 0 : lseek(descriptor_, 0, SEEK_CUR);
  if (end > 0 && end >> step_bits != (end - size) >> step_bits) {
    sync_file_range(descriptor_, 0, end >> step_bits << step_bits, SYNC_FILE_RANGE_WRITE);
  }
}

void OutputFile::publish() {
  if (temporary_.empty()) return;
  if (!open() || std::rename(temporary_.c_str(), target_.c_str()) != 0) throw Error(failure());
  temporary_.clear();
}

void OutputFile::commit() {
  const bool replaces = !temporary_.empty();
  if (!open() || (replaces && fsync(descriptor_) != 0) ||
      close(std::exchange(descriptor_, -1)) != 0 ||
      (replaces && std::rename(temporary_.c_str(), target_.c_str()) != 0)) {
    throw Error(failure());
  }
}

bool OutputFile::open() {
  if (descriptor_ >= 0) return true;
  if (standard_output_) {
    descriptor_ = dup(STDOUT_FILENO);
  } else if (temporary_.empty()) {
    descriptor_ = ::open(target_.c_str(), O_WRONLY | O_CLOEXEC);
  } else {
    descriptor_ = ::open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    // A file system without permissions refuses fchmod, and loses nothing by that.
    struct stat old {};
    if (descriptor_ >= 0 && stat(target_.c_str(), &old) == 0) {
      fchmod(descriptor_, old.st_mode & 0777);
    }
  }
  return descriptor_ >= 0;
}

void OutputFile::discard() {
  if (descriptor_ >= 0) close(std::exchange(descriptor_, -1));
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

std::string OutputFile::failure() const {
  return fmt::format("{}: cannot write: {}", name_, std::strerror(errno));
}

}  // namespace credent
