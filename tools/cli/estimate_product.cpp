#include "tools/cli/estimate_product.hpp"

namespace credent::cli {

InputFile& EstimateProduct::open(const std::string& path) {
  live_.reset();
  return input_.emplace(path);
}

void EstimateProduct::start(const std::vector<std::string>& columns) {
  table_.emplace(session_, report_, columns);
}

void EstimateProduct::append(const Eigen::MatrixXd& rows) {
  // A pipe may never end and cannot be read again, so whatever was made of it stays.
  const bool goes_live = input_->size() == 0 && !live_;
  if (goes_live) live_.emplace(*input_);
  table_->append_while_room(rows);
  if (goes_live && session_.writes_file()) session_.product().publish();
}

}  // namespace credent::cli
