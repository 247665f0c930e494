#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace credent {

/// Puts each record of `text` on a line of its own, if they are indented, in an array, or run
/// together as by `curl -d`. Nothing for other text, which is then read line by line. Only brackets
/// are checked, so that a bad record can be rejected alone. Throws InvalidArgument for an array of
/// records whose brackets do not match.
[[nodiscard]] std::optional<std::string> as_json_lines(std::string_view text);

}  // namespace credent
