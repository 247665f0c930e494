#include "tools/cli/table_product.hpp"

#include <fmt/core.h>

#include <cmath>

#include "credent/core/error.hpp"
#include "credent/io/csv_writer.hpp"

namespace credent::cli {

/// In one piece, and in a report.
constexpr std::int64_t most_values = 1'000'000;

TableProduct::TableProduct(Session& session, Report& report, std::vector<std::string> columns,
                           std::vector<std::vector<std::string>> labels)
    : session_(session), report_(report), columns_(std::move(columns)), labels_(std::move(labels)) {
  report.fields["columns"] = columns_;
}

void TableProduct::add_label(int column, const std::string& label) {
  labels_.resize(columns_.size());
  labels_.at(column).push_back(label);
}

std::int64_t TableProduct::piece_rows() const { return most_values / std::ssize(columns_); }

bool TableProduct::has_room(std::int64_t more_rows) const {
  return !session_.embeds_product() || rows_ + more_rows <= piece_rows();
}

void TableProduct::append(const Eigen::MatrixXd& piece) {
  if (!session_.embeds_product()) {
    if (rows_ == 0 && has_header_) write_csv_header(session_.product(), columns_);
    write(piece);
  } else if (has_room(piece.rows())) {
    Json& list = report_.fields["values"];
    if (list.is_null()) list = Json::array();
    for (const auto& row : piece.rowwise()) {
      Json& cells = list.emplace_back(std::vector(row.begin(), row.end()));
      for (int j = 0; j < std::ssize(labels_); ++j) {
        if (labels_[j].empty() || std::isnan(row[j])) continue;
        cells[j] = labels_[j].at(static_cast<std::size_t>(row[j]));
      }
    }
  } else {
    throw InvalidArgument(fmt::format(
        "the JSON object holds at most {} values; write the table with -o FILE", most_values));
  }
  rows_ += piece.rows();
}

void TableProduct::write(const Eigen::MatrixXd& piece) {
  Context& context = session_.context();
  std::int64_t labels = 0;
  for (const std::vector<std::string>& some : labels_) labels += std::ssize(some);
  // An estimator keeps only one thread busy. The piece must be worth a thread and the copies.
  const bool overlaps = context.threads() > 1 && session_.writes_file() && rows_ > 0 &&
                        piece.size() > 20'000 + 10 * labels;
  if (!overlaps) return write_csv_rows(context, session_.product(), piece, labels_);
  session_.write_meanwhile([&context, piece, words = labels_](OutputFile& file) {
    write_csv_rows(context, file, piece, words);
  });
}

void TableProduct::append_while_room(const Eigen::MatrixXd& piece) {
  if (given_up_) return;
  if (has_room(piece.rows())) return append(piece);
  given_up_ = true;
  report_.fields.erase("values");
  session_.note("the estimates are too many for the JSON object; write them with -o FILE");
}

}  // namespace credent::cli
