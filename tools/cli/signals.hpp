#pragma once

#include <string>

namespace credent {
class InputFile;
}

namespace credent::cli {

/// Makes Ctrl-C, a closed pipe and the other requests to end take effect at once, wherever the
/// work stands. The program clears up and dies by the signal, so that a shell loop stops too.
void handle_signals();

/// Names a file that a signal must not leave behind. Call it at most four times.
void remove_on_signal(const std::string& path);

/// While one lives, Ctrl-C and SIGTERM interrupt `input`, so that a command on an endless pipe can
/// still report. The program then dies by the signal when this is destroyed, or after three
/// seconds.
class InputEndsOnSignal {
 public:
  explicit InputEndsOnSignal(InputFile& input);
  InputEndsOnSignal(const InputEndsOnSignal&) = delete;
  InputEndsOnSignal& operator=(const InputEndsOnSignal&) = delete;
  ~InputEndsOnSignal();
};

}  // namespace credent::cli
