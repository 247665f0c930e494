#include "credent/io/table_feed.hpp"

#include <limits>
#include <utility>

#include "host/io/cell.hpp"
#include "host/io/table_builder.hpp"

namespace credent {

double FeedColumn::value_of(const std::string& text) const {
  const bool is_gap =
      text.empty() || (io::classify(text) == io::CellKind::missing && !(knows && knows(text)));
  return is_gap ? std::numeric_limits<double>::quiet_NaN() : code(text);
}

TableFeed::TableFeed(Executor& executor, InputFile& file, const TextFormat& format,
                     std::vector<std::string> expected)
    : builder_(std::make_unique<io::TableBuilder>(
          executor,
          TableOptions{.columns = std::move(expected),
                       .format = format,
                       .keep_missing = true,
                       .every_record = true},
          file.size() > 0 ? io::Portion::chunk : io::Portion::arrival)) {
  builder_->open(file);
  names_ = builder_->names();
}

TableFeed::~TableFeed() = default;

void TableFeed::select(FeedSelection selection) { builder_->select(std::move(selection)); }

std::optional<Eigen::MatrixXd> TableFeed::next() {
  while (has_more_) {
    has_more_ = builder_->read();
    Table table = builder_->take();
    notes_.insert(notes_.end(), table.notes.begin(), table.notes.end());
    if (table.values.rows() > 0) return std::move(table.values);
  }
  return std::nullopt;
}

std::vector<std::string> TableFeed::take_notes() { return std::exchange(notes_, {}); }

}  // namespace credent
