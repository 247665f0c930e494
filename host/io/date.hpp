#pragma once

#include <optional>
#include <string_view>

namespace credent::io {

/// The seconds from the start of 1970 to an ISO 8601 date: 2024-05-01, or that followed by "T" or a
/// space and 12:30, 12:30:05 or 12:30:05.25, and perhaps a zone. Without a zone it is UTC.
[[nodiscard]] std::optional<double> read_date(std::string_view text);

}  // namespace credent::io
