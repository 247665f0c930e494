#pragma once

#include "host/learn/problem.hpp"

namespace credent {

/// The method `lcd` for a problem with inputs. It takes known means into account.
[[nodiscard]] Fitted estimate_conditional_lcd(const Problem& problem);

}  // namespace credent
