#include "host/io/date.hpp"

#include <chrono>
#include <ctime>
#include <string>

#include "host/io/bare_number.hpp"

namespace credent::io {

std::optional<double> read_date(std::string_view text) {
  // strptime alone would take 01-02-03 for a date of the year 1.
  if (text.find_first_not_of("0123456789") != 4) return std::nullopt;
  const std::string cell(text);
  const char* next = cell.c_str();
  std::tm parts{};
  const auto take = [&](const char* format) {
    const char* end = strptime(next, format, &parts);
    if (end != nullptr) next = end;
    return end != nullptr;
  };
  if (!take("%Y-%m-%d")) return std::nullopt;
  double fraction = 0;
  if (take("T%H:%M") || take(" %H:%M")) {
    if (take(":%S") && (*next == '.' || *next == ',')) {
      next = read_bare_number(next, cell.c_str() + cell.size(), *next, fraction);
    }
    if (!take(" %z")) take(" UTC");
  }
  const std::chrono::year_month_day date =
      std::chrono::year(parts.tm_year + 1900) / (parts.tm_mon + 1) / parts.tm_mday;
  if (*next != '\0' || !date.ok() || fraction > 1) return std::nullopt;
  const auto east = parts.tm_gmtoff;
  return static_cast<double>(timegm(&parts) - east) + fraction;
}

}  // namespace credent::io
