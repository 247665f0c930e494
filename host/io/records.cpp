#include "host/io/records.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "host/io/bare_number.hpp"
#include "host/io/cell.hpp"

namespace credent::io {

std::size_t comment_mark(std::string_view text) {
  // A spreadsheet's error in the first column is a cell.
  constexpr std::array<std::string_view, 7> errors = {"#N/A",  "#DIV/0!", "#NAME?", "#NULL!",
                                                      "#NUM!", "#REF!",   "#VALUE!"};
  if (text.empty() || (text[0] >= '0' && text[0] <= '9') || text[0] == '-' || text[0] == '"')
    return 0;
  if (text.starts_with('#')) {
    return std::ranges::none_of(errors, [&](auto error) { return text.starts_with(error); }) ? 1
                                                                                             : 0;
  }
  if (text.starts_with('%')) return 1;
  // A Markdown fence, and Excel's line that names the separator.
  if (text.starts_with("```")) return 3;
  if (text.starts_with("sep=") && text.find('\n') == 5) return 4;
  return text.starts_with("//") ? 2 : 0;
}

[[gnu::flatten]] bool RecordScanner::next(Record& record) {
  while (position_.offset < text_.size()) {
    scan(record);
    const auto filled = [](std::string_view cell) { return !cell.empty(); };
    if (record.kind != RecordKind::cells || std::ranges::any_of(record.cells, filled)) return true;
    if (keeps_blank_lines_) return true;
    if (keeps_empty_rows_ && skip_blanks(record.start.offset) + 1 < position_.offset) return true;
  }
  return false;
}

std::size_t RecordScanner::skip_blanks(std::size_t offset) const {
  while (offset < text_.size() && is_blank(text_[offset])) ++offset;
  return offset;
}

std::size_t RecordScanner::cell_end(std::size_t offset) const {
  const char separator = separator_;
  const char alternative = separator == ' ' ? '\t' : separator;
  for (; offset < text_.size(); ++offset) {
    const char letter = text_[offset];
    if (letter == separator || letter == '\n' || letter == alternative) break;
  }
  return offset;
}

void RecordScanner::scan(Record& record) {
  std::size_t& offset = position_.offset;
  record.start = position_;
  record.cells.clear();
  record.numbers.clear();
  offset = skip_blanks(offset);
  const std::size_t mark = comment_mark(text_.substr(offset));
  record.kind = mark > 0 ? RecordKind::comment : RecordKind::cells;
  offset = skip_blanks(offset + mark);
  while (true) {
    const bool in_quotes = mark == 0 && offset < text_.size() && text_[offset] == '"';
    double value = 0;
    const std::size_t digits = leading_number(value);
    const std::string_view cell =
        in_quotes ? quoted_cell(record.kind) : plain_cell(offset + digits);
    const bool is_number = digits > 0 && digits == cell.size();
    record.cells.emplace_back(cell.data(), cell.size());
    record.numbers.push_back(is_number ? value : std::numeric_limits<double>::quiet_NaN());
    if (separator_ == ' ') offset = skip_blanks(offset);
    if (offset == text_.size() || text_[offset] == '\n') break;
    if (separator_ != ' ') offset = skip_blanks(offset + 1);
  }
  ++offset;
  ++position_.line;
}

std::size_t RecordScanner::leading_number(double& value) const {
  if (decimal_ == 0 || position_.offset == text_.size()) return 0;
  const char* begin = text_.data() + position_.offset;
  return read_bare_number(begin, text_.data() + text_.size(), decimal_, value) - begin;
}

std::string_view RecordScanner::plain_cell(std::size_t search_from) {
  const std::size_t begin = position_.offset;
  std::size_t end = position_.offset = cell_end(search_from);
  while (end > begin && is_blank(text_[end - 1])) --end;
  return {text_.data() + begin, end - begin};
}

std::string_view RecordScanner::quoted_cell(RecordKind& kind) {
  const std::size_t begin = position_.offset + 1;
  std::size_t close = text_.find('"', begin);
  while (close != npos && text_.substr(close + 1).starts_with('"')) {
    close = text_.find('"', close + 2);
  }
  std::string_view cell = text_.substr(begin, close == npos ? npos : close - begin);
  const std::int64_t lines = count_lines(cell);
  const std::size_t end = close == npos ? npos : cell_end(close + 1);
  if (close != npos && skip_blanks(close + 1) >= end) {
    position_ = {end, position_.line + lines};
    while (cell.starts_with(' ')) cell.remove_prefix(1);
    while (cell.ends_with(' ')) cell.remove_suffix(1);
    return cell;
  }
  // Within one line, as in "Big" Joe, the quotes are part of the text.
  if (close != npos && lines == 0) return plain_cell(close);

  kind = close == npos ? RecordKind::open_quote : RecordKind::stray_quote;
  position_.offset = std::min(text_.find('\n', begin), text_.size());
  return text_.substr(begin - 1, position_.offset - begin + 1);
}

bool may_end_in_quotes(std::string_view text, char separator) {
  if (text.find('"') == npos) return false;
  const std::size_t last = text.rfind('"');
  return last == 0 || text[last - 1] == separator ||
         std::string_view("\" \t\n").find(text[last - 1]) != npos;
}

std::int64_t count_lines(std::string_view text) {
  std::int64_t lines = 0;
  // A fixed length and a sum of one byte let the compiler vectorise the inner loop.
  constexpr std::size_t stride = 128;
  for (; text.size() >= stride; text.remove_prefix(stride)) {
    std::uint8_t some = 0;
    for (std::size_t i = 0; i < stride; ++i) some += static_cast<std::uint8_t>(text[i] == '\n');
    lines += some;
  }
  return lines + std::ranges::count(text, '\n');
}

}  // namespace credent::io
