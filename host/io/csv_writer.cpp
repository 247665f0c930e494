#include "credent/io/csv_writer.hpp"

#include <fmt/compile.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

#include "host/io/cell.hpp"

namespace credent {
namespace {

constexpr std::size_t longest_cell = sizeof("-1.2345678901234567e-308");

std::string header_cell(const std::string& name) {
  // The apostrophe also keeps a name such as 2020 from being read as data.
  const bool guarded = io::needs_apostrophe(name);
  if (!guarded && name.find_first_of(",;|\"#%/` \t\r\n") == std::string::npos) return name;
  std::string cell = guarded ? "\"'" : "\"";
  for (const char letter : name) cell.append(letter == '"' ? 2 : 1, letter);
  return cell + '"';
}

/// Flags and counts are whole, and an integer is written several times faster.
char* format_cell(char* end, double value) {
  constexpr double exact = 1e15;
  const auto whole = static_cast<std::int64_t>(std::abs(value) < exact ? value : 0);
  const bool is_whole = static_cast<double>(whole) == value && !(whole == 0 && std::signbit(value));
  return is_whole ? fmt::format_to(end, FMT_COMPILE("{}"), whole)
                  : fmt::format_to(end, FMT_COMPILE("{}"), value);
}

std::string format_rows(const Eigen::Ref<const Eigen::MatrixXd>& rows) {
  std::string text(rows.size() * longest_cell, '\0');
  char* end = text.data();
  // The text of each column's last number, which often repeats: a flag, or a settled deviation.
  std::vector<std::string_view> above(rows.cols());
  const auto bits = [&](Eigen::Index row, Eigen::Index column) {
    return std::bit_cast<std::uint64_t>(rows(row, column));
  };
  for (Eigen::Index row = 0; row < rows.rows(); ++row) {
    for (Eigen::Index column = 0; column < rows.cols(); ++column) {
      std::string_view& cell = above[column];
      if (row > 0 && bits(row, column) == bits(row - 1, column)) {
        std::memmove(end, cell.data(), longest_cell - 1);
      } else {
        cell = {end, format_cell(end, rows(row, column))};
      }
      end += cell.size();
      *end++ = column + 1 < rows.cols() ? ',' : '\n';
    }
  }
  text.resize(end - text.data());
  return text;
}

std::string format_labelled_rows(const Eigen::Ref<const Eigen::MatrixXd>& rows,
                                 std::span<const std::vector<std::string>> labels) {
  std::string text;
  char number[longest_cell];
  // Each column's last label and its cell, as states and ids come in runs.
  std::vector<std::pair<const std::string*, std::string>> above(labels.size());
  for (Eigen::Index row = 0; row < rows.rows(); ++row) {
    for (Eigen::Index column = 0; column < rows.cols(); ++column) {
      const double value = rows(row, column);
      if (column >= std::ssize(labels) || labels[column].empty() || std::isnan(value)) {
        text.append(number, format_cell(number, value) - number);
      } else {
        const std::string& label = labels[column].at(static_cast<std::size_t>(value));
        auto& [last, cell] = above[column];
        if (last != &label) cell = io::is_number(label, {}) ? label : header_cell(label);
        last = &label;
        text += cell;
      }
      text += column + 1 < rows.cols() ? ',' : '\n';
    }
  }
  return text;
}

}  // namespace

void write_csv_header(OutputFile& file, std::span<const std::string> columns) {
  std::string line;
  for (const std::string& name : columns) line += (line.empty() ? "" : ",") + header_cell(name);
  file.write(line + '\n');
}

void write_csv_rows(Executor& executor, OutputFile& file,
                    const Eigen::Ref<const Eigen::MatrixXd>& rows,
                    std::span<const std::vector<std::string>> labels) {
  // The text of a piece stays in the cache, and its memory is not handed back to the system.
  constexpr Eigen::Index piece_cells = 4096;
  const Eigen::Index piece_rows = piece_cells / std::max<Eigen::Index>(rows.cols(), 1) + 1;
  const bool plain = std::ranges::all_of(labels, &std::vector<std::string>::empty);
  std::vector<std::string> pieces(4 * static_cast<std::size_t>(executor.threads()));
  for (Eigen::Index first = 0; first < rows.rows(); first += std::ssize(pieces) * piece_rows) {
    executor.poll();
    executor.for_each(std::ssize(pieces), 1, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t piece = begin; piece < end; ++piece) {
        const Eigen::Index start = std::min(first + piece * piece_rows, rows.rows());
        const auto some = rows.middleRows(start, std::min(piece_rows, rows.rows() - start));
        pieces[piece] = plain ? format_rows(some) : format_labelled_rows(some, labels);
      }
    });
    for (const std::string& piece : pieces) file.write(piece);
  }
}

}  // namespace credent
