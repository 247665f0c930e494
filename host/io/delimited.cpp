#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "host/io/block_reader.hpp"
#include "host/io/column_index.hpp"
#include "host/io/memory.hpp"
#include "host/io/piece.hpp"
#include "host/io/sheet.hpp"

namespace credent::io {
namespace {

std::vector<Use> column_uses(const Header& header, const TableOptions& options,
                             const std::string& source) {
  ColumnIndex index(header.names, source);
  const auto find = [&](const std::string& name) {
    return name.empty() ? std::nullopt : index.find(name);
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

std::vector<UsedColumn> used_columns(const std::vector<Use>& uses) {
  std::vector<UsedColumn> used;
  for (int j = 0; j < std::ssize(uses); ++j) {
    if (uses[j] != Use::none) used.push_back({j, uses[j]});
  }
  return used;
}

class DelimitedReader final : public SheetReader {
 public:
  DelimitedReader(Executor& executor, InputFile& file, const TableOptions& options, Portion portion)
      : executor_(executor),
        file_(file),
        portion_(portion),
        reader_(file, portion == Portion::arrival),
        layout_(reader_.start(options)),
        used_(used_columns(column_uses(layout_.header, options, file.name()))),
        blocks_(std::min(4 * executor.threads(), portion == Portion::file ? 64 : chunk_blocks)) {
    if (portion == Portion::arrival || executor.threads() == 1) blocks_.resize(1);
  }

  [[nodiscard]] std::vector<std::string> names() const override { return layout_.header.names; }

  void select(const FeedSelection& selection) override {
    std::vector<Use> uses(layout_.header.names.size(), Use::none);
    for (const FeedColumn& column : selection.columns) {
      uses[column.position] = column.dates ? Use::times : Use::numbers;
      if (column.code) uses[column.position] = Use::labels;
    }
    used_ = used_columns(uses);
    layout_.empty_rows = selection.empty_rows;
    layout_.blank_rows = selection.empty_rows && uses.size() == 1;
  }

  Sheet next() override {
    Header& header = layout_.header;
    Sheet sheet{.source = file_.name(),
                .names = header.names,
                .columns = std::vector<Column>(header.names.size()),
                .row_numbers = header.row_numbers,
                .doubtful_line = header.named ? 0 : layout_.data.line,
                .notes = std::exchange(header.notes, {})};
    room_ = portion_ == Portion::file ? std::numeric_limits<std::int64_t>::max() : chunk_cells();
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

  /// Each column of a chunk has a cost of its own, which enough rows must share.
  [[nodiscard]] std::int64_t chunk_cells() const {
    return std::clamp<std::int64_t>(64 * std::ssize(used_), 1 << 19, 1 << 21);
  }

  /// Parses some blocks side by side. A chunk ends at the same row at any thread count.
  void add_blocks(Sheet& sheet) {
    executor_.report("reading", file_.fraction());
    const std::int64_t width = std::ssize(used_);
    std::int64_t count = 0;
    do {
      reader_.next(layout_, blocks_[count]);
      room_ -= std::max(blocks_[count].lines * width, chunk_cells() / chunk_blocks);
    } while (++count < std::ssize(blocks_) && room_ > 0 && !reader_.done());
    double share = portion_ == Portion::file ? file_.fraction() : 1;
    if (portion_ == Portion::chunk) share = std::min(1.0, 1 - 1.0 * room_ / chunk_cells());
    if (std::ssize(pieces_) < count) pieces_.resize(count);
    const std::span<Piece> pieces = std::span(pieces_).first(count);
    executor_.for_each(count, 1, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t i = begin; i < end; ++i) pieces[i].parse(blocks_[i], layout_, used_);
    });
    if (portion_ == Portion::arrival) put_off_fault(blocks_[0], pieces[0]);
    std::int64_t rows = sheet.rows;
    for (const Piece& piece : pieces) rows += piece.counts().rows;
    for (std::size_t j = 0; j < used_.size(); ++j) {
      if (pieces[0].has_numbers(j)) make_room(sheet.columns[used_[j].position].values, rows, share);
    }
    for (Piece& piece : pieces) {
      piece.append_to(sheet, used_);
      comments_ += piece.counts().comments;
      blank_rows_ += piece.counts().blank_rows;
      if (piece.counts().has_dates && !std::exchange(has_dates_, true)) {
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
    piece.parse(block, layout_, used_);
  }

  Executor& executor_;
  InputFile& file_;
  Portion portion_;
  BlockReader reader_;
  Layout layout_;
  std::vector<UsedColumn> used_;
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
