#include "credent/io/csv_writer.hpp"

#include <tbb/parallel_pipeline.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "host/io/cell.hpp"
#include "host/io/number_text.hpp"

namespace credent {
namespace {

std::string header_cell(const std::string& name) {
  // The apostrophe also keeps a name such as 2020 from being read as data.
  const bool guarded = io::needs_apostrophe(name);
  if (!guarded && name.find_first_of(",;|\"#%/` \t\r\n") == std::string::npos) return name;
  std::string cell = guarded ? "\"'" : "\"";
  for (const char letter : name) cell.append(letter == '"' ? 2 : 1, letter);
  return cell + '"';
}

/// Turns rows into lines, and keeps its memory from one call to the next.
class RowPrinter {
 public:
  void print(const Eigen::Ref<const Eigen::MatrixXd>& rows,
             std::span<const std::vector<std::string>> labels) {
    // The texts of a tile stay in the first cache.
    constexpr Eigen::Index tile_cells = 512;
    const Eigen::Index tile_rows = tile_cells / rows.cols() + 1;
    size_ = 0;
    for (Eigen::Index first = 0; first < rows.rows(); first += tile_rows) {
      const auto tile = rows.middleRows(first, std::min(tile_rows, rows.rows() - first));
      spell(tile);
      labels.empty() ? add_numbers(tile.cols()) : add_labelled(tile, labels);
    }
  }

  [[nodiscard]] std::string_view text() const { return {text_.data(), size_}; }

 private:
  /// A number that repeats the one above, as flags and settled deviations do, is spelled once.
  void spell(const Eigen::Ref<const Eigen::MatrixXd>& tile) {
    distinct_.resize(tile.size());
    places_.resize(tile.size());
    std::size_t count = 0;
    for (Eigen::Index column = 0; column < tile.cols(); ++column) {
      const double* values = tile.col(column).data();
      std::uint64_t above = ~std::bit_cast<std::uint64_t>(values[0]);
      for (Eigen::Index row = 0; row < tile.rows(); ++row) {
        const auto bits = std::bit_cast<std::uint64_t>(values[row]);
        distinct_[count] = values[row];
        count += static_cast<std::size_t>(std::exchange(above, bits) != bits);
        places_[row * tile.cols() + column] = static_cast<std::uint32_t>(count - 1);
      }
    }
    if (numbers_.size() < count) numbers_.resize(count);
    io::spell_numbers(std::span(distinct_).first(count), numbers_.data());
  }

  char* make_room(std::size_t bytes) {
    if (text_.size() < size_ + bytes) text_.resize(size_ + bytes);
    return text_.data() + size_;
  }

  void add_numbers(Eigen::Index width) {
    char* end = make_room(places_.size() * (io::NumberText::longest + 1) + io::NumberText::room);
    const io::NumberText* const numbers = numbers_.data();
    for (std::span<const std::uint32_t> rest = places_; !rest.empty(); rest = rest.subspan(width)) {
      for (const std::uint32_t place : rest.first(width)) {
        end = numbers[place].write(end);
        *end++ = ',';
      }
      end[-1] = '\n';
    }
    size_ = end - text_.data();
  }

  void add_labelled(const Eigen::Ref<const Eigen::MatrixXd>& tile,
                    std::span<const std::vector<std::string>> labels) {
    const std::uint32_t* place = places_.data();
    for (Eigen::Index row = 0; row < tile.rows(); ++row) {
      for (Eigen::Index column = 0; column < tile.cols(); ++column, ++place) {
        const double value = distinct_[*place];
        char* end = nullptr;
        if (column >= std::ssize(labels) || labels[column].empty() || std::isnan(value)) {
          end = numbers_[*place].write(make_room(io::NumberText::room));
        } else {
          const std::string& cell = cell_for(labels[column].at(static_cast<std::size_t>(value)));
          end = std::ranges::copy(cell, make_room(cell.size() + 1)).out;
        }
        *end++ = column + 1 < tile.cols() ? ',' : '\n';
        size_ = end - text_.data();
      }
    }
  }

  const std::string& cell_for(const std::string& label) {
    const auto [entry, is_new] = cells_.try_emplace(&label);
    if (is_new) entry->second = io::is_number(label, {}) ? label : header_cell(label);
    return entry->second;
  }

  std::vector<double> distinct_;
  std::vector<io::NumberText> numbers_;
  /// For each cell of a tile, row by row, its position in those two.
  std::vector<std::uint32_t> places_;
  std::unordered_map<const std::string*, std::string> cells_;
  /// Its first `size_` bytes are the lines.
  std::string text_;
  std::size_t size_ = 0;
};

}  // namespace

void write_csv_header(OutputFile& file, std::span<const std::string> columns) {
  std::string line;
  for (const std::string& name : columns) line += (line.empty() ? "" : ",") + header_cell(name);
  file.write(line + '\n');
}

void write_csv_rows(Executor& executor, OutputFile& file,
                    const Eigen::Ref<const Eigen::MatrixXd>& rows,
                    std::span<const std::vector<std::string>> labels) {
  if (rows.size() == 0) return;
  if (std::ranges::all_of(labels, &std::vector<std::string>::empty)) labels = {};
  // The text of a piece stays in the cache until the system has copied it.
  constexpr Eigen::Index piece_cells = 8192;
  const Eigen::Index piece_rows = piece_cells / rows.cols() + 1;
  const Eigen::Index pieces = (rows.rows() - 1) / piece_rows + 1;
  std::vector<RowPrinter> printers(std::min<Eigen::Index>(2 * executor.threads() - 1, pieces));
  const auto print = [&](Eigen::Index piece) {
    const Eigen::Index first = piece * piece_rows;
    RowPrinter& printer = printers[piece % printers.size()];
    printer.print(rows.middleRows(first, std::min(piece_rows, rows.rows() - first)), labels);
    return &printer;
  };
  const auto write = [&](const RowPrinter* printer) {
    executor.poll();
    file.write(printer->text());
  };
  if (printers.size() == 1) {
    for (Eigen::Index piece = 0; piece < pieces; ++piece) write(print(piece));
    return;
  }
  Eigen::Index next = 0;
  const auto take = [&](tbb::flow_control& flow) {
    if (next == pieces) flow.stop();
    return next++;
  };
  executor.execute([&] {
    using tbb::filter_mode;
    tbb::parallel_pipeline(
        printers.size(),
        tbb::make_filter<void, Eigen::Index>(filter_mode::serial_in_order, take) &
            tbb::make_filter<Eigen::Index, RowPrinter*>(filter_mode::parallel, print) &
            tbb::make_filter<RowPrinter*, void>(filter_mode::serial_in_order, write));
  });
}

}  // namespace credent
