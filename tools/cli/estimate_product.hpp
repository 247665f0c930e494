#pragma once

#include <optional>
#include <string>
#include <vector>

#include "credent/filter/filter_table.hpp"
#include "tools/cli/signals.hpp"
#include "tools/cli/table_product.hpp"

namespace credent::cli {

/// Makes the results of an online estimator the product of the session, as they come.
class EstimateProduct : public EstimateSink {
 public:
  EstimateProduct(Session& session, Report& report) : session_(session), report_(report) {}

  /// Opens the next table, and closes the last.
  [[nodiscard]] InputFile& open(const std::string& path);

  void start(const std::vector<std::string>& columns) override;
  void label(int column, const std::string& word) override { table_->add_label(column, word); }
  void append(const Eigen::MatrixXd& rows) override;
  void note(const std::string& message) override { session_.note(message); }

 protected:
  /// Once it has started.
  [[nodiscard]] TableProduct& table() { return *table_; }

 private:
  Session& session_;
  Report& report_;
  std::optional<InputFile> input_;
  std::optional<TableProduct> table_;
  std::optional<InputEndsOnSignal> live_;
};

}  // namespace credent::cli
