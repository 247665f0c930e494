#pragma once

#include <cmath>

namespace credent {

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

 private:
  double product_ = 1;
  double sum_ = 0;
};

}  // namespace credent
