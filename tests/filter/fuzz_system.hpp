#pragma once

#include <string>

namespace credent::test {

/// Loads `text`, simulates it and compiles it for particles. Tells whether it loaded, and throws
/// only for a fault of the library.
bool exercise_system(const std::string& text);

}  // namespace credent::test
