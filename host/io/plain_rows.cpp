#include "host/io/plain_rows.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

namespace credent::io {
namespace {

using Letters = char __attribute__((vector_size(16)));

constexpr std::size_t mask_bytes = 64;

/// A bit for each of 64 bytes that may end a cell.
std::uint64_t find_marks(const char* text, char separator, char alternative) {
  std::uint64_t mask = 0;
#pragma GCC unroll 4
  for (std::size_t i = 0; i < mask_bytes; i += sizeof(Letters)) {
    Letters some;
    std::memcpy(&some, text + i, sizeof some);
    const auto found = (some == separator) | (some == '\n') | (some == '"') | (some == alternative);
#ifdef __SSE2__
    const std::uint64_t bits = __builtin_ia32_pmovmskb128(std::bit_cast<Letters>(found));
#else
    const auto halves = std::bit_cast<std::array<std::uint64_t, 2>>(found);
    const auto gather = [](std::uint64_t half) {
      return (half & 0x8040201008040201) * 0x0101010101010101 >> 56;
    };
    const std::uint64_t bits = gather(halves[0]) | gather(halves[1]) << 8;
#endif
    mask |= bits << i;
  }
  return mask;
}

}  // namespace

void PlainRowScanner::start(std::string_view text, char separator) {
  text_ = text.substr(0, text.rfind('\n') + 1);
  separator_ = separator;
  next_mark_ = 0;
  // Only the part that is used gets memory.
  marks_.reserve(text_.size() / 2);
  const char alternative = separator == ' ' ? '\t' : separator;
  std::array<char, mask_bytes> last{};
  std::size_t count = 0;
  for (std::size_t offset = 0; offset < text_.size(); offset += mask_bytes) {
    const char* bytes = text_.data() + offset;
    if (text_.size() - offset < mask_bytes) {
      text_.copy(last.data(), mask_bytes, offset);
      bytes = last.data();
    }
    if (marks_.size() <= count + mask_bytes) marks_.resize(count + 16 * mask_bytes);
    std::uint32_t* const marks = marks_.data();
    // Four at a time, whether there are so many or not, leave the processor less to guess.
    for (std::uint64_t mask = find_marks(bytes, separator, alternative); mask != 0;) {
#pragma GCC unroll 4
      for (int i = 0; i < 4; ++i) {
        marks[count] = offset + std::countr_zero(mask | std::uint64_t{1} << 63);
        count += static_cast<std::size_t>(mask != 0);
        mask &= mask - 1;
      }
    }
  }
}

[[gnu::flatten]] std::int64_t PlainRowScanner::next(Position& position, std::size_t width,
                                                    std::span<CellRange> cells) {
  std::size_t offset = position.offset;
  if (offset >= text_.size()) return 0;
  const std::uint32_t* mark = &marks_[next_mark_];
  while (*mark < offset) ++mark;
  std::int64_t rows = 0;
  for (; cells.size() >= width && offset < text_.size(); cells = cells.subspan(width), ++rows) {
    const std::span<CellRange> row = cells.first(width);
    const std::uint32_t* after = mark;
    if (!cut_row(offset, after, row)) break;
    const char first = text_[row[0].begin];
    const bool starts_with_number = first >= '-' && first <= '9' && first != '/';
    if (!starts_with_number) {
      const auto is_filled = [&](CellRange cell) {
        return cell.begin<cell.end&& static_cast<unsigned char>(text_[cell.end - 1])> ' ';
      };
      const std::string_view line = text_.substr(text_.find_first_not_of(" \t", offset));
      if (comment_mark(line) > 0 || std::ranges::none_of(row, is_filled)) break;
    }
    mark = after;
    offset = mark[-1] + 1;
  }
  next_mark_ = mark - marks_.data();
  position = {offset, position.line + rows};
  return rows;
}

bool PlainRowScanner::cut_row(std::uint32_t begin, const std::uint32_t*& mark,
                              std::span<CellRange> cells) const {
  const char* const text = text_.data();
  const char separator = separator_;
  const auto cut = [&](CellRange& cell, char follower) {
    cell = {begin, *mark};
    if (text[*mark] != follower) [[unlikely]] {
      if (text[*mark] != '"' || !cut_quoted(mark, cell) || text[*mark] != follower) return false;
    }
    begin = *mark++ + 1;
    return true;
  };
  for (CellRange& cell : cells.first(cells.size() - 1)) {
    if (!cut(cell, separator)) return false;
  }
  if (!cut(cells.back(), '\n')) return false;
  // A run of spaces is one separator.
  const auto is_empty = [](CellRange cell) { return cell.begin == cell.end; };
  return separator != ' ' || std::ranges::none_of(cells, is_empty);
}

bool PlainRowScanner::cut_quoted(const std::uint32_t*& mark, CellRange& cell) const {
  if (*mark != cell.begin) return false;
  for (++mark; text_[*mark] != '"'; ++mark) {
    if (text_[*mark] == '\n') return false;
  }
  cell = {cell.begin + 1, *mark++};
  // Tabs are blanks only outside quotes.
  const auto is_blank = [&](std::uint32_t at) { return text_[at] == ' ' || text_[at] == '\t'; };
  return *mark == cell.end + 1 && !is_blank(cell.begin) && !is_blank(cell.end - 1);
}

}  // namespace credent::io
