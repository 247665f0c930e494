#include "host/io/date.hpp"

#include <chrono>
#include <ctime>
#include <string>

#include "host/io/bare_number.hpp"

namespace credent::io {

namespace {

/// The usual spelling of a date and a time without a zone, for which strptime is far too slow.
std::optional<double> read_usual_date(std::string_view text) {
  constexpr std::string_view form = "0000-00-00 00:00:00";
  if (text.size() < form.size()) return std::nullopt;
  for (std::size_t i = 0; i < form.size(); ++i) {
    const bool fits = form[i] == '0' ? text[i] >= '0' && text[i] <= '9'
                                     : text[i] == form[i] || (form[i] == ' ' && text[i] == 'T');
    if (!fits) return std::nullopt;
  }
  const auto pair = [&](int at) { return 10 * (text[at] - '0') + text[at + 1] - '0'; };
  const std::chrono::year_month_day date =
      std::chrono::year(100 * pair(0) + pair(2)) / pair(5) / pair(8);
  if (!date.ok() || pair(11) > 23 || pair(14) > 59 || pair(17) > 59) return std::nullopt;
  text.remove_suffix(text.ends_with('Z') ? 1 : 0);
  const std::string_view rest = text.substr(form.size());
  const char* const end = rest.data() + rest.size();
  double fraction = 0;
  if (!rest.empty() && (rest[0] != '.' ||
                        read_bare_number(rest.data(), end, '.', fraction) != end || fraction > 1)) {
    return std::nullopt;
  }
  const std::int64_t days = std::chrono::sys_days(date).time_since_epoch().count();
  return static_cast<double>(((days * 24 + pair(11)) * 60 + pair(14)) * 60 + pair(17)) + fraction;
}

}  // namespace

std::optional<double> read_date(std::string_view text) {
  if (const std::optional<double> usual = read_usual_date(text)) return usual;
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
