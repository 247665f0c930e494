#include "host/intent/network/rates.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "host/mixture/small_matrix.hpp"

namespace credent {

// Uniformisation, then squaring. Unlike a Padé approximant it adds only non-negative terms, so
// impossible changes stay exactly zero and unlikely ones keep their digits.
std::vector<double> transitions_after(std::span<const double> rates, int states, double seconds) {
  constexpr int terms = 18;
  // Columns here are the caller's rows.
  Eigen::MatrixXd jumps = Eigen::Map<const Eigen::MatrixXd>(rates.data(), states, states) * seconds;
  const double fastest = -jumps.diagonal().minCoeff();
  const int squarings = fastest > 0.5 ? std::min(std::ilogb(fastest), 1024) + 2 : 0;
  jumps.diagonal().array() += fastest;
  jumps *= std::ldexp(1.0, -squarings);

  Eigen::MatrixXd term = Eigen::MatrixXd::Identity(states, states);
  Eigen::MatrixXd sum = term;
  for (int order = 1; order <= terms; ++order) {
    term = small::times(term, jumps) / order;
    sum += term;
  }
  for (int squaring = 0; squaring <= squarings; ++squaring) {
    if (squaring > 0) sum = small::times(sum, sum);
    for (int state = 0; state < states; ++state) sum.col(state) /= sum.col(state).sum();
  }
  return {sum.data(), sum.data() + sum.size()};
}

}  // namespace credent
