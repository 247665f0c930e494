#include "tools/cli/terminal.hpp"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>

#include "host/core/stopwatch.hpp"
#include "host/io/utf8.hpp"

namespace credent::cli {
namespace {

std::atomic<bool> bar_is_shown = false;

void write_to_standard_error(std::string_view text) {
  // There is nowhere left to report a failure.
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, text.data(), text.size());
}

void draw_bar(const Progress& progress) {
  constexpr int cells = 24;
  const auto done = static_cast<std::size_t>(progress.fraction * cells);
  const std::string line = fmt::format("[{:.<{}}] {:3.0f}% {}", std::string(done, '#'), cells,
                                       100 * progress.fraction, printable(progress.stage));
  winsize window{};
  ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
  // A line that wraps could not be drawn over.
  const int width = window.ws_col > 0 ? window.ws_col - 1 : 79;
  bar_is_shown = true;
  write_to_standard_error(fmt::format("\r{:.{}}\x1b[K", line, width));
}

}  // namespace

std::string printable(std::string_view text) {
  std::string shown;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto byte = [&] { return static_cast<unsigned char>(text[i]); };
    // UTF-8 spells the controls U+0080 to U+009F as C2 80 to C2 9F.
    const bool wide = byte() == 0xC2 && i + 1 < text.size() && (text[i + 1] & 0xE0) == 0x80;
    if (wide) ++i;
    if (wide || byte() < 0x20 || byte() == 0x7F) {
      shown += fmt::format("\\u{:04x}", byte());
    } else {
      shown += text[i];
    }
  }
  return shown;
}

void print_message(std::string_view kind, std::string_view message) {
  erase_progress();
  write_to_standard_error(fmt::format("credent: {}: {}\n", kind, printable(io::as_utf8(message))));
}

std::string align(std::string_view alignment, const std::vector<std::vector<std::string>>& lines) {
  std::vector<std::size_t> widths(alignment.size());
  const auto width_of = [](const std::string& cell) -> std::size_t {
    return std::ranges::count_if(printable(cell), [](char byte) { return (byte & 0xC0) != 0x80; });
  };
  for (const auto& line : lines) {
    for (std::size_t j = 0; j < line.size(); ++j)
      widths[j] = std::max(widths[j], width_of(line[j]));
  }
  std::string text;
  for (const auto& line : lines) {
    for (std::size_t j = 0; j < line.size(); ++j) {
      const std::string padding(widths[j] - width_of(line[j]), ' ');
      text += alignment[j] == '<' ? printable(line[j]) + padding : padding + printable(line[j]);
      text += "  ";
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

std::string count_of(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

ProgressCallback progress_bar() {
  if (isatty(STDERR_FILENO) == 0) return {};
  return [stopwatch = Stopwatch(), due_seconds = 0.25](const Progress& progress) mutable {
    if (stopwatch.seconds() >= due_seconds) {
      draw_bar(progress);
      due_seconds = stopwatch.seconds() + 0.1;
    }
    return true;
  };
}

void erase_progress() {
  if (bar_is_shown.exchange(false)) write_to_standard_error("\r\x1b[K");
}

}  // namespace credent::cli
