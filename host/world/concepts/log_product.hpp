#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>

namespace credent {

/// By how much `least_log` may fall short.
inline constexpr double least_log_slack = 0.06;

/// At most the logarithm of a positive normal number, and far quicker: its bits as an integer join
/// the logarithms of the powers of two by straight lines.
[[nodiscard]] inline double least_log(double value) {
  const auto bits = static_cast<double>(std::bit_cast<std::int64_t>(value));
  return (bits * 0x1p-52 - 1023) * std::numbers::ln2;
}

/// A sum of logarithms that takes few of them.
class LogProduct {
 public:
  void multiply(double factor) {
    product_ *= factor;
    if (product_ > 1e-150 && product_ < 1e150) return;
    sum_ += std::log(product_);
    product_ = 1;
  }
  [[nodiscard]] double log() const { return product_ == 1 ? sum_ : sum_ + std::log(product_); }
  [[nodiscard]] double least_log() const { return sum_ + credent::least_log(product_); }

 private:
  double product_ = 1;
  double sum_ = 0;
};

}  // namespace credent
