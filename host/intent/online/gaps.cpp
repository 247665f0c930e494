#include "host/intent/online/gaps.hpp"

#include <algorithm>
#include <cmath>

namespace credent::online {
namespace {

void move_once(const Eigen::MatrixXd& matrix, Direction direction,
               const Eigen::Ref<const Eigen::VectorXd>& values, Eigen::VectorXd& result) {
  if (direction == Direction::forward) {
    result = matrix.transpose().lazyProduct(values);
  } else {
    result = matrix.lazyProduct(values);
  }
}

}  // namespace

MatrixPowers::MatrixPowers(int size) : squares_(gap_bits), product_(size) {
  for (Eigen::MatrixXd& square : squares_) square.resize(size, size);
}

void MatrixPowers::apply(std::uint64_t count, Direction direction,
                         Eigen::Ref<Eigen::VectorXd> values) {
  for (int bit = 0; count >> bit != 0; ++bit) {
    Eigen::MatrixXd& square = squares_[bit];
    if (bit == known_) {
      square = squares_[bit - 1].lazyProduct(squares_[bit - 1]);
      // Each squaring would double the rounding error of a row's sum.
      product_ = square.rowwise().sum();
      square.array().colwise() /= product_.array();
      ++known_;
    }
    if ((count >> bit & 1) == 0) continue;
    move_once(square, direction, values, product_);
    values = product_;
  }
}

RateFlow::RateFlow(std::span<const double> rates, int size)
    : jump_(Eigen::Map<const Eigen::MatrixXd>(rates.data(), size, size).transpose()),
      powers_(size),
      line_(size),
      term_(size),
      product_(size) {
  rate_ = -jump_.diagonal().minCoeff();
  if (rate_ > 0) jump_ /= rate_;
  jump_.diagonal().array() += 1;
  powers_.base().setIdentity();
  for (int j = 0; j < size; ++j) apply_series(1, Direction::backward, powers_.base().col(j));
}

void RateFlow::apply(double seconds, Direction direction, std::span<double> joint,
                     std::int64_t stride) {
  const double events = std::min(rate_ * seconds, std::ldexp(1.0, gap_bits - 1));
  const double whole = std::floor(events);
  const std::int64_t size = line_.size();
  for (std::int64_t block = 0; block < std::ssize(joint); block += size * stride) {
    for (std::int64_t first = block; first < block + stride; ++first) {
      for (std::int64_t s = 0; s < size; ++s) line_[s] = joint[first + s * stride];
      powers_.apply(static_cast<std::uint64_t>(whole), direction, line_);
      apply_series(events - whole, direction, line_);
      for (std::int64_t s = 0; s < size; ++s) joint[first + s * stride] = line_[s];
    }
  }
}

void RateFlow::apply_series(double events, Direction direction,
                            Eigen::Ref<Eigen::VectorXd> values) {
  // So far below rounding that states which are several jumps away also get their share.
  constexpr double negligible = 1e-40;
  term_ = values;
  double weight = events;
  for (int jumps = 2; weight > negligible; weight *= events / jumps++) {
    move_once(jump_, direction, term_, product_);
    term_.swap(product_);
    values += weight * term_;
  }
  values *= std::exp(-events);
}

}  // namespace credent::online
