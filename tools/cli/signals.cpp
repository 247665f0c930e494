#include "tools/cli/signals.hpp"

#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <climits>
#include <csignal>

#include "credent/io/input_file.hpp"
#include "tools/cli/terminal.hpp"

namespace credent::cli {
namespace {

std::array<std::array<char, PATH_MAX>, 4> unfinished_paths{};
std::atomic<std::size_t> unfinished_count = 0;

void end_by(int signal) {
  const int interrupted_errno = errno;
  for (std::size_t i = 0; i < unfinished_count; ++i) unlink(unfinished_paths[i].data());
  erase_progress();
  std::signal(signal, SIG_DFL);
  std::raise(signal);
  errno = interrupted_errno;
}

std::atomic<InputFile*> endless_input = nullptr;
std::atomic<int> put_off_signal = 0;

void end_input(int signal) {
  // The same request often comes twice: to the process, and to its group.
  if (put_off_signal != 0) return;
  put_off_signal = signal;
  endless_input.load()->interrupt();
  constexpr unsigned grace_seconds = 3;
  std::signal(SIGALRM, [](int) { end_by(put_off_signal); });
  alarm(grace_seconds);
}

}  // namespace

void handle_signals() {
  for (const int signal : {SIGINT, SIGTERM, SIGPIPE}) std::signal(signal, end_by);
  if (std::signal(SIGHUP, end_by) == SIG_IGN) std::signal(SIGHUP, SIG_IGN);  // under nohup
  // A write past the limit on file sizes then fails like one to a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
}

void remove_on_signal(const std::string& path) {
  path.copy(unfinished_paths.at(unfinished_count).data(), PATH_MAX - 1);
  ++unfinished_count;
}

InputEndsOnSignal::InputEndsOnSignal(InputFile& input) {
  endless_input = &input;
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, end_input);
}

InputEndsOnSignal::~InputEndsOnSignal() {
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, end_by);
  if (put_off_signal != 0) end_by(put_off_signal);
}

}  // namespace credent::cli
