#pragma once

#include <string>
#include <string_view>

namespace credent::io {

/// `bytes` with U+FFFD for whatever is not UTF-8.
[[nodiscard]] std::string as_utf8(std::string_view bytes);

}  // namespace credent::io
