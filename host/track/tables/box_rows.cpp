#include <algorithm>
#include <cmath>

#include "host/track/tables/table_tracker.hpp"

namespace credent::tracking {
namespace {

class BoxRows final : public TableTracker {
 public:
  BoxRows(const TableTrackerParts& parts, const BoxTrackerOptions& options)
      : tracker_(parts.context, options), score_(parts.score) {
    parts.sink.start(mot_columns());
  }

  [[nodiscard]] std::optional<double> period() const override { return 1; }
  [[nodiscard]] const Tracker& tracker() const override { return tracker_.tracker(); }

  Eigen::MatrixXd step(double time, const Eigen::MatrixXd& cells) override {
    const std::vector<TrackedBox>& boxes =
        tracker_.step(cells.middleCols(1, 4),
                      score_ < 0 ? Eigen::VectorXd() : Eigen::VectorXd(cells.col(score_)));
    Eigen::MatrixXd rows(boxes.size(), 10);
    for (Eigen::Index i = 0; i < rows.rows(); ++i) {
      const TrackedBox& own = boxes[i];
      // The height keeps five digits, and the others as many decimals. Adding 0 turns -0 into 0.
      const double scale = std::pow(10, std::max(0.0, 4 - std::floor(std::log10(own.box[3]))));
      const Eigen::Array4d box = (own.box.array() * scale).round() / scale + 0.0;
      rows.row(i) << time, static_cast<double>(own.id), box[0], box[1], box[2], box[3],
          std::round(1000 * own.existence) / 1000, -1, -1, -1;
    }
    return rows;
  }

 private:
  BoxTracker tracker_;
  int score_;
};

}  // namespace

std::unique_ptr<TableTracker> box_table_tracker(const TableTrackerParts& parts,
                                                const BoxTrackerOptions& options) {
  return std::make_unique<BoxRows>(parts, options);
}

}  // namespace credent::tracking
