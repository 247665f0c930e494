#include "host/io/block_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "credent/core/error.hpp"

namespace credent::io {
namespace {

constexpr std::size_t head_bytes = std::size_t{1} << 20;
/// What a pipe holds.
constexpr std::size_t live_bytes = std::size_t{1} << 16;
constexpr std::size_t max_record_bytes = std::size_t{1} << 24;

/// Whether it has several times the rows that the layout is judged by.
bool has_ample_lines(std::string_view lines) {
  int missing = 2000;
  for (; missing > 0 && !lines.empty();
       lines.remove_prefix(std::min(lines.find('\n'), lines.size() - 1) + 1)) {
    if (lines[0] != '\n' && comment_mark(lines) == 0) --missing;
  }
  return missing == 0;
}

}  // namespace

Layout BlockReader::start(const TableOptions& options) {
  std::optional<Layout> layout;
  while (!layout && !ended_ && lacks_lines()) {
    fill();
    if (live_) layout = find_early_layout(whole_lines(), options, file_.name());
  }
  if (!layout) layout = find_layout(whole_lines(), options, file_.name());
  text_.erase(0, layout->data.offset);
  line_ = layout->data.line;
  // Each column of a block has a cost of its own, which enough rows must share.
  block_bytes_ = std::clamp(256 * layout->header.names.size(), block_bytes_, max_record_bytes / 4);
  return std::move(*layout);
}

void BlockReader::next(const Layout& layout, Block& block) {
  const bool has_enough = live_ || (!ended_ && text_.size() >= block_bytes_ / 2);
  std::size_t size = has_enough ? whole_rows(layout) : 0;
  while (!done() && size == 0) {
    if (!ended_) fill();
    size = whole_rows(layout);
    if (ended_) text_.resize(size);
  }
  std::swap(block.text, text_);
  // With room for the start of a row, later blocks need not move to fresh memory.
  if (!live_ && !ended_) text_.reserve(block_bytes_ + block_bytes_ / 4);
  text_.assign(block.text, size);
  block.text.resize(size);
  block.line = line_;
  block.lines = count_lines(block.text);
  line_ += block.lines;
}

void BlockReader::take_back(Block& block, std::int64_t line) {
  std::size_t size = 0;
  for (std::int64_t i = block.line; i < line; ++i) size = block.text.find('\n', size) + 1;
  text_.insert(0, block.text, size);
  block.text.resize(size);
  block.lines = line - block.line;
  line_ = line;
}

bool BlockReader::lacks_lines() const {
  if (text_.size() < head_bytes) return live_ || !has_ample_lines(whole_lines());
  return whole_lines().empty() ||
         (text_.size() <= max_record_bytes / 2 && count_lines(whole_lines()) < 4);
}

void BlockReader::fill() {
  if (text_.size() > max_record_bytes) {
    throw InvalidArgument(fmt::format(
        "{}:{}: a row is longer than the limit of {} MiB; look for a quote that is not closed",
        file_.name(), line_, max_record_bytes >> 20));
  }
  const std::size_t start = text_.size();
  ended_ = live_ ? !file_.read_arrived(live_bytes, text_)
                 : !file_.read(std::max(block_bytes_, start), text_);
  const bool completes_line_end = after_return_ && text_[start] == '\n';
  after_return_ = text_.ends_with('\r');
  if (completes_line_end) text_.erase(start, 1);
  unify_line_ends(start);
  if (const std::size_t zero = text_.find('\0', start); zero != npos) {
    throw InvalidArgument(fmt::format(
        "{}:{}: not UTF-8 text, but UTF-16 or a binary format; save the table as CSV (UTF-8)",
        file_.name(), line_ + count_lines(std::string_view(text_).substr(0, zero))));
  }
}

void BlockReader::unify_line_ends(std::size_t start) {
  std::size_t from = text_.find('\r', start);
  std::size_t to = from;
  while (from != npos) {
    text_[to++] = '\n';
    from += text_[from + 1] == '\n' ? 2 : 1;
    const std::size_t next = text_.find('\r', from);
    const std::size_t length = std::min(next, text_.size()) - from;
    std::string::traits_type::move(&text_[to], &text_[from], length);
    to += length;
    from = next;
  }
  if (to != npos) text_.resize(to);
}

std::string_view BlockReader::whole_lines() const {
  return std::string_view(text_).substr(0, ended_ ? npos : text_.rfind('\n') + 1);
}

std::size_t BlockReader::whole_records(char separator) const {
  const std::string_view lines = whole_lines();
  if (ended_ || !may_end_in_quotes(lines, separator)) return lines.size();
  RecordScanner scanner(lines, separator);
  for (Record record; scanner.next(record);) {
    if (record.kind == RecordKind::open_quote) return record.start.offset;
  }
  return lines.size();
}

std::size_t BlockReader::whole_rows(const Layout& layout) const {
  const std::size_t size = whole_records(layout.separator);
  if (!layout.blank_rows || size == 0) return size;
  const std::size_t last = text_.find_last_not_of(" \t\n", size - 1);
  return last == npos ? 0 : std::min(text_.find('\n', last), size - 1) + 1;
}

}  // namespace credent::io
