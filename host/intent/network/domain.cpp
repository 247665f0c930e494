#include <algorithm>

#include "credent/intent/network.hpp"

namespace credent {

int Domain::find(std::string_view state) const {
  const auto found = std::find(states.begin(), states.end(), state);
  return found == states.end() ? -1 : static_cast<int>(found - states.begin());
}

}  // namespace credent
