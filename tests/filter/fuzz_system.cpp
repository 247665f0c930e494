// Whatever a system file holds, it loads and runs or is refused with InvalidArgument. libFuzzer can
// call this too; see docs/development.md.

#include "tests/filter/fuzz_system.hpp"

#include <stdexcept>
#include <string>

#include "credent/core/error.hpp"
#include "credent/filter/simulate.hpp"
#include "tests/filter/example_systems.hpp"

namespace credent::test {
namespace {

/// Keeps the files that it names within the current folder, as long as a slash divides.
bool names_other_folders(const std::string& text) {
  for (std::size_t i = text.find('/'); i != std::string::npos; i = text.find('/', i + 1)) {
    if (i == 0 || text.compare(i - 1, 3, " / ") != 0) return true;
  }
  return text.find_first_of('\\') != std::string::npos;
}

}  // namespace

bool exercise_system(const std::string& text) {
  if (names_other_folders(text)) return false;
  bool loaded = false;
  try {
    const System system = parse_system(text, "fuzz");
    loaded = true;
    if (system.steps(system.dt()).count < 100) static_cast<void>(Simulator(system).next(2));
    static_cast<void>(programs_of(system));
  } catch (const InvalidArgument& error) {
    const std::string message = error.what();
    const bool placed = message.starts_with("fuzz:") && message[5] >= '1' && message[5] <= '9';
    if (!loaded && !placed) throw std::logic_error("no line and column in: " + message);
  }
  return loaded;
}

}  // namespace credent::test
