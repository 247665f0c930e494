#include "host/filter/particles/cells.hpp"

#include <algorithm>

namespace credent {

std::vector<ParticleCell> cut_into_cells(PointSet points, const Eigen::VectorXd& variances,
                                         int count) {
  const Eigen::VectorXd scales = (variances.array() > 0).select(variances.cwiseInverse(), 0);
  std::vector<ParticleCell> cells;
  cells.emplace_back(std::move(points), 1, scales);
  for (int cut = 1; cut < count && cells.front().scatter > 0; ++cut) {
    std::pop_heap(cells.begin(), cells.end());
    const ParticleCell whole = std::move(cells.back());
    cells.pop_back();
    const Eigen::MatrixXd& members = whole.points.points();
    std::vector<Eigen::Index> sides[2];
    for (Eigen::Index n = 0; n < members.rows(); ++n) {
      if (whole.points.weights()[n] == 0) continue;
      sides[members(n, whole.axis) < whole.mean[whole.axis] ? 0 : 1].push_back(n);
    }
    for (const std::vector<Eigen::Index>& rows : sides) {
      if (rows.empty()) continue;
      PointSet part(members(rows, Eigen::all), whole.points.weights()(rows));
      const double weight = whole.weight * part.total_weight();
      cells.emplace_back(std::move(part), weight, scales);
      std::push_heap(cells.begin(), cells.end());
    }
  }
  return cells;
}

}  // namespace credent
