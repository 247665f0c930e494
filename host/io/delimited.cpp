#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "credent/core/error.hpp"
#include "credent/io/column_names.hpp"
#include "host/io/date.hpp"
#include "host/io/layout.hpp"
#include "host/io/memory.hpp"
#include "host/io/sheet.hpp"

namespace credent::io {
namespace {

constexpr std::size_t block_bytes = std::size_t{1} << 18;
/// What a pipe holds.
constexpr std::size_t live_bytes = std::size_t{1} << 16;
constexpr std::size_t max_record_bytes = std::size_t{1} << 24;

/// Whole records, and the line that they start on.
struct Block {
  std::string text;
  std::int64_t line = 1;
  std::int64_t lines = 0;
};

/// Hands out a file in blocks that can be parsed independently, with '\n' for every line end.
class BlockReader {
 public:
  /// If `live`, it waits for no more than the next record.
  BlockReader(InputFile& file, bool live) : file_(file), live_(live) {}

  /// Judges the layout by the first lines of the file, and passes over what stands above the data.
  Layout start(const TableOptions& options) {
    std::optional<Layout> layout;
    while (!layout && !ended_ && lacks_lines()) {
      fill();
      if (live_) layout = find_early_layout(whole_lines(), options, file_.name());
    }
    if (!layout) layout = find_layout(whole_lines(), options, file_.name());
    text_.erase(0, layout->data.offset);
    line_ = layout->data.line;
    return std::move(*layout);
  }

  [[nodiscard]] bool done() const { return ended_ && text_.empty(); }
  /// Whether so little is left that it may hold no row, and the last row must wait for it.
  [[nodiscard]] bool nearly_done() { return file_.peek(4096).size() < 4096; }

  void next(const Layout& layout, Block& block) {
    std::size_t size = live_ ? whole_rows(layout) : 0;
    while (!done() && size == 0) {
      if (!ended_) fill();
      size = whole_rows(layout);
      if (ended_) text_.resize(size);
    }
    std::swap(block.text, text_);
    text_.assign(block.text, size);
    block.text.resize(size);
    block.line = line_;
    block.lines = count_lines(block.text);
    line_ += block.lines;
  }

  /// Cuts the block that `next` gave last before one of its lines, and gives the rest again.
  void take_back(Block& block, std::int64_t line) {
    std::size_t size = 0;
    for (std::int64_t i = block.line; i < line; ++i) size = block.text.find('\n', size) + 1;
    text_.insert(0, block.text, size);
    block.text.resize(size);
    block.lines = line - block.line;
    line_ = line;
  }

 private:
  /// The names of a wide table can fill the usual head alone.
  [[nodiscard]] bool lacks_lines() const {
    return text_.size() < 4 * block_bytes || whole_lines().empty() ||
           (text_.size() <= max_record_bytes / 2 && count_lines(whole_lines()) < 4);
  }

  void fill() {
    if (text_.size() > max_record_bytes) {
      throw InvalidArgument(fmt::format(
          "{}:{}: a row is longer than the limit of {} MiB; look for a quote that is not closed",
          file_.name(), line_, max_record_bytes >> 20));
    }
    const std::size_t start = text_.size();
    ended_ = live_ ? !file_.read_arrived(live_bytes, text_)
                   : !file_.read(std::max(block_bytes, start), text_);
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

  void unify_line_ends(std::size_t start) {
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

  [[nodiscard]] std::string_view whole_lines() const {
    return std::string_view(text_).substr(0, ended_ ? npos : text_.rfind('\n') + 1);
  }

  /// The bytes up to a record whose quote may close in what is still to be read.
  [[nodiscard]] std::size_t whole_records(char separator) const {
    const std::string_view lines = whole_lines();
    if (ended_ || !may_end_in_quotes(lines, separator)) return lines.size();
    RecordScanner scanner(lines, separator);
    for (Record record; scanner.next(record);) {
      if (record.kind == RecordKind::open_quote) return record.start.offset;
    }
    return lines.size();
  }

  /// Blank lines count as rows only once another follows them.
  [[nodiscard]] std::size_t whole_rows(const Layout& layout) const {
    const std::size_t size = whole_records(layout.separator);
    if (!layout.blank_rows || size == 0) return size;
    const std::size_t last = text_.find_last_not_of(" \t\n", size - 1);
    return last == npos ? 0 : std::min(text_.find('\n', last), size - 1) + 1;
  }

  InputFile& file_;
  bool live_;
  bool after_return_ = false;
  std::string text_;
  std::int64_t line_ = 1;
  bool ended_ = false;
};

enum class Use { none, numbers, times, labels };

std::vector<Use> column_uses(const Header& header, const TableOptions& options,
                             const std::string& source) {
  const auto find = [&](const std::string& name) {
    return name.empty() ? std::nullopt : find_column(header.names, name, source);
  };
  const bool all_named =
      !options.columns.empty() && std::ranges::all_of(options.columns, [&](const auto& name) {
        return find(name).has_value();
      });
  std::vector<Use> uses(header.names.size(), all_named ? Use::none : Use::numbers);
  if (header.row_numbers) uses[0] = Use::none;
  const auto use = [&](const std::string& name, Use how) {
    if (const auto column = find(name)) uses[*column] = how;
  };
  for (const std::string& name : options.columns) use(name, Use::numbers);
  use(options.weight, Use::numbers);
  use(options.group, Use::labels);
  return uses;
}

/// The rows of one block.
struct Piece {
  std::vector<Column> columns;
  Labels labels;
  std::int64_t rows = 0;
  std::int64_t comments = 0;
  std::int64_t blank_rows = 0;
  bool has_dates = false;
  /// Why and where parsing stopped. Thrown in file order, whichever thread is first.
  std::string error;
  std::int64_t error_line = 0;

  /// The first line that cannot be read, or else `otherwise`.
  [[nodiscard]] std::int64_t faulty_line(std::int64_t otherwise) const {
    std::int64_t line = error.empty() ? otherwise : error_line;
    for (const Column& column : columns) {
      if (column.first_flaw) line = std::min(line, column.first_flaw->line);
    }
    return line;
  }
};

std::string shape_error(const Record& record, const Header& header) {
  const std::size_t width = header.names.size();
  const auto column = [&](std::size_t j) {
    return j < width && !header.names[j].empty() ? quote(header.names[j]) : std::to_string(j + 1);
  };
  const std::vector<std::string_view>& cells = record.cells;
  if (record.kind != RecordKind::cells) {
    return fmt::format("column {}: a quote is not closed", column(cells.size() - 1));
  }
  if (cells.size() < width) {
    if (cells.size() + 1 == width && header.names.back().empty()) return {};
    return fmt::format(
        "column {}: the row ends after {} of {} cells; start it with # to leave it out",
        column(cells.size()), cells.size(), width);
  }
  for (std::size_t j = width; j < cells.size(); ++j) {
    if (cells[j].empty()) continue;
    return fmt::format(
        "column {}: the row has {} cells, not {}; quote a cell that holds the separator", column(j),
        cells.size(), width);
  }
  return {};
}

/// `value` is that of the cell if it is known already.
void add_cell(Column& column, std::string_view text, double value, NumberFormat format,
              std::int64_t line) {
  const CellKind kind = std::isfinite(value) ? CellKind::number : read_cell(text, format, value);
  column.values.push_back(kind == CellKind::number ? value : missing_value);
  if (kind == CellKind::missing) return;
  ++(kind == CellKind::word ? column.words : column.numbers);
  if (kind != CellKind::number) {
    if (!column.first_flaw) column.first_flaw = {line, std::string(text), kind};
  } else if (!column.first_negative && value < 0) {
    column.first_negative = {line, std::string(text), kind};
  }
}

/// Takes rows for as long as they hold nothing but bare numbers. A column's first negative number
/// is left to `add_cell`, which keeps its place and spelling.
void take_bare_rows(RecordScanner& scanner, std::span<double> row, Piece& piece) {
  for (RecordScanner ahead = scanner; ahead.next_numbers(row); scanner = ahead) {
    for (std::size_t j = 0; j < row.size(); ++j) {
      if (!piece.columns[j].first_negative && row[j] < 0) return;
    }
    for (std::size_t j = 0; j < row.size(); ++j) {
      piece.columns[j].values.push_back(row[j]);
      ++piece.columns[j].numbers;
    }
    ++piece.rows;
  }
}

Piece parse(const Block& block, const Layout& layout, const std::vector<Use>& uses) {
  Piece piece{.columns = std::vector<Column>(uses.size())};
  RecordScanner scanner(block.text, layout.separator, {0, block.line});
  scanner.convert_numbers(layout.numbers.decimal);
  if (layout.empty_rows) scanner.keep_empty_rows();
  if (layout.blank_rows) scanner.keep_blank_lines();
  // Empty lines count as lines, so the bytes bound the rows too.
  const auto rows = std::min<std::size_t>(block.lines, block.text.size() / uses.size()) + 1;
  for (Column& column : piece.columns) column.values.reserve(rows);
  const auto is_numeric = [](Use use) { return use == Use::numbers || use == Use::times; };
  const bool all_numbers = std::ranges::all_of(uses, is_numeric);
  for (Record record; scanner.next(record);) {
    if (record.kind == RecordKind::comment) {
      ++piece.comments;
      continue;
    }
    if (record.kind != RecordKind::cells || record.cells.size() != uses.size()) {
      piece.error = shape_error(record, layout.header);
      piece.error_line = record.start.line;
      if (!piece.error.empty()) break;
      record.cells.resize(uses.size());
      record.numbers.resize(uses.size(), missing_value);
    }
    for (std::size_t j = 0; j < uses.size(); ++j) {
      const std::string_view cell = record.cells[j];
      if (is_numeric(uses[j])) {
        const std::optional<double> date =
            uses[j] == Use::times && std::isnan(record.numbers[j]) ? read_date(cell) : std::nullopt;
        piece.has_dates = piece.has_dates || date.has_value();
        add_cell(piece.columns[j], cell, date.value_or(record.numbers[j]), layout.numbers,
                 record.start.line);
      } else if (uses[j] == Use::labels) {
        piece.columns[j].values.push_back(cell.empty() ? missing_value
                                                       : piece.labels.number(std::string(cell)));
      }
    }
    ++piece.rows;
    if (layout.blank_rows && block.text[record.start.offset] == '\n') ++piece.blank_rows;
    const auto is_bare = [](double number) { return std::isfinite(number); };
    if (all_numbers && std::ranges::all_of(record.numbers, is_bare)) {
      take_bare_rows(scanner, record.numbers, piece);
    }
  }
  return piece;
}

void append(Sheet& sheet, Piece& piece, const std::vector<Use>& uses) {
  if (!piece.error.empty()) {
    throw InvalidArgument(fmt::format("{}:{}: {}", sheet.source, piece.error_line, piece.error));
  }
  for (std::size_t j = 0; j < uses.size(); ++j) {
    Column& column = sheet.columns[j];
    Column& more = piece.columns[j];
    if (uses[j] == Use::labels) {
      for (double& label : more.values) {
        if (!std::isnan(label)) label = sheet.labels.number(piece.labels.name(label));
      }
    }
    if (uses[j] == Use::labels || more.numbers > 0) {
      column.values.resize(sheet.rows, missing_value);
      column.values.insert(column.values.end(), more.values.begin(), more.values.end());
    }
    column.numbers += more.numbers;
    column.words += more.words;
    if (!column.first_flaw) column.first_flaw = std::move(more.first_flaw);
    if (!column.first_negative) column.first_negative = std::move(more.first_negative);
  }
  sheet.rows += piece.rows;
}

class DelimitedReader final : public SheetReader {
 public:
  DelimitedReader(Executor& executor, InputFile& file, const TableOptions& options, Portion portion)
      : executor_(executor),
        file_(file),
        portion_(portion),
        reader_(file, portion == Portion::arrival),
        layout_(reader_.start(options)),
        uses_(column_uses(layout_.header, options, file.name())),
        blocks_(std::min(4 * executor.threads(), portion == Portion::file ? 64 : chunk_blocks)) {
    if (portion == Portion::arrival) blocks_.resize(1);
  }

  [[nodiscard]] std::vector<std::string> names() const override { return layout_.header.names; }

  void select(const FeedSelection& selection) override {
    std::ranges::fill(uses_, Use::none);
    for (const FeedColumn& column : selection.columns) {
      uses_[column.position] = column.dates ? Use::times : Use::numbers;
      if (column.code) uses_[column.position] = Use::labels;
    }
    layout_.empty_rows = selection.empty_rows;
    layout_.blank_rows = selection.empty_rows && uses_.size() == 1;
  }

  Sheet next() override {
    Header& header = layout_.header;
    Sheet sheet{.source = file_.name(),
                .names = header.names,
                .columns = std::vector<Column>(uses_.size()),
                .row_numbers = header.row_numbers,
                .doubtful_line = header.named ? 0 : layout_.data.line,
                .notes = std::exchange(header.notes, {})};
    room_ = portion_ == Portion::file ? std::numeric_limits<std::int64_t>::max() : chunk_cells;
    const auto takes_more = [&] {
      return portion_ != Portion::arrival && (room_ > 0 || reader_.nearly_done());
    };
    while (!reader_.done() && (sheet.rows == 0 || takes_more())) add_blocks(sheet);
    sheet.last = reader_.done();
    if (sheet.last && comments_ > 0) {
      sheet.notes.push_back(
          fmt::format("{}: comment lines among the rows: {}", sheet.source, comments_));
    }
    if (sheet.last && blank_rows_ > 0) {
      sheet.notes.push_back(
          fmt::format("{}: empty lines taken as missing values: {}", sheet.source, blank_rows_));
    }
    return sheet;
  }

 private:
  static constexpr int chunk_blocks = 16;
  static constexpr std::int64_t chunk_cells = 1 << 19;

  /// Parses some blocks side by side. A chunk ends at the same row at any thread count.
  void add_blocks(Sheet& sheet) {
    executor_.report("reading", file_.fraction());
    const std::int64_t width = std::ssize(uses_) - std::ranges::count(uses_, Use::none);
    std::int64_t count = 0;
    do {
      reader_.next(layout_, blocks_[count]);
      room_ -= std::max(blocks_[count].lines * width, chunk_cells / chunk_blocks);
    } while (++count < std::ssize(blocks_) && room_ > 0 && !reader_.done());
    double share = portion_ == Portion::file ? file_.fraction() : 1;
    if (portion_ == Portion::chunk) share = std::min(1.0, 1 - 1.0 * room_ / chunk_cells);
    pieces_.resize(count);
    executor_.for_each(count, 1, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t i = begin; i < end; ++i) pieces_[i] = parse(blocks_[i], layout_, uses_);
    });
    if (portion_ == Portion::arrival) put_off_fault(blocks_[0], pieces_[0]);
    std::int64_t rows = sheet.rows;
    for (const Piece& piece : pieces_) rows += piece.rows;
    for (std::size_t j = 0; j < uses_.size(); ++j) {
      if (pieces_[0].columns[j].numbers == 0) continue;
      make_room(sheet.columns[j].values, rows, share);
    }
    for (Piece& piece : pieces_) {
      append(sheet, piece, uses_);
      comments_ += piece.comments;
      blank_rows_ += piece.blank_rows;
      if (piece.has_dates && !std::exchange(has_dates_, true)) {
        sheet.notes.push_back(sheet.source + ": dates are read as seconds since 1970");
      }
    }
  }

  /// A pipe cannot be read again, so the rows before a faulty one must get through.
  void put_off_fault(Block& block, Piece& piece) {
    const std::int64_t end = block.line + block.lines + 1;
    const std::int64_t line = piece.faulty_line(end);
    if (line == block.line || line == end) return;
    reader_.take_back(block, line);
    piece = parse(block, layout_, uses_);
  }

  Executor& executor_;
  InputFile& file_;
  Portion portion_;
  BlockReader reader_;
  Layout layout_;
  std::vector<Use> uses_;
  std::vector<Block> blocks_;
  std::vector<Piece> pieces_;
  std::int64_t comments_ = 0;
  std::int64_t blank_rows_ = 0;
  bool has_dates_ = false;
  /// The cells that the sheet may still take.
  std::int64_t room_ = 0;
};

}  // namespace

std::unique_ptr<SheetReader> open_delimited(Executor& executor, InputFile& file,
                                            const TableOptions& options, Portion portion) {
  return std::make_unique<DelimitedReader>(executor, file, options, portion);
}

}  // namespace credent::io
