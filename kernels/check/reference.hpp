#pragma once

// What the kernels should compute, as plain float64 loops that share nothing with kernels/body.

#include <array>
#include <cstdint>
#include <vector>

namespace credent::kernels::check {

using Vector = std::vector<double>;
/// Square, indexed by row and then by column.
using Matrix = std::vector<Vector>;

/// A result, and the size of what went into it: rounding errors are small relative to `scale`.
struct Expected {
  double value = 0;
  double scale = 0;

  /// Adds a contribution whose own relative error is about `condition` roundings.
  void add(double contribution, double condition = 1);
};

/// A scalar, a vector and a matrix: a term (s, μ, A), a Gaussian or a component to draw from.
struct Record {
  double scalar;
  Vector mean;
  Matrix matrix;
  bool diagonal;

  /// In the order in which kernels store them.
  [[nodiscard]] Vector fields() const;
};

struct Row {
  Vector x;
  double weight;
};

struct WidthNode {
  /// 1 / 2b².
  double scale;
  double weight;
};

[[nodiscard]] double squared_distance(const Vector& a, const Vector& b);
[[nodiscard]] Expected log2_term(const Record& term, const Vector& x);
[[nodiscard]] Expected log_density(const std::vector<Record>& terms, const Vector& x);
/// One batch of `Moments`, for a kernel whose rounding error is `epsilon`.
[[nodiscard]] std::vector<Expected> moments(const std::vector<Record>& terms,
                                            const std::vector<Row>& rows, bool normalise,
                                            double epsilon);
[[nodiscard]] Expected row_gap(const Record& term, const std::vector<Row>& rows);
[[nodiscard]] Expected point_gap(const Vector& centre, const std::vector<Row>& rows);

[[nodiscard]] Expected pair_gap(const Record& a, const Record& b,
                                const std::vector<WidthNode>& widths);
[[nodiscard]] Expected pair_overlap(const Record& a, const Record& b, double log_scale);
/// That overlap, and its derivatives by the mean and the covariance of `a`.
[[nodiscard]] std::vector<Expected> overlap_gradient(const Record& a, const Record& b,
                                                     double log_scale);
[[nodiscard]] std::vector<Expected> pair_gradient(const Record& own, const std::vector<Record>& all,
                                                  const std::vector<WidthNode>& widths);
/// Every field of `Overlaps` for one left component.
[[nodiscard]] std::vector<Expected> overlap_sums(const Record& left,
                                                 const std::vector<Record>& right);

/// Philox4x32-10, with one 32-bit word in each entry.
[[nodiscard]] std::array<std::uint64_t, 4> philox(std::uint64_t seed,
                                                  std::array<std::uint64_t, 4> counter);

/// Draw `number` of `Sample`, from uniform numbers of `bits` bits.
[[nodiscard]] std::vector<Expected> draw(const std::vector<Record>& components, std::uint64_t seed,
                                         std::uint64_t number, int bits);

}  // namespace credent::kernels::check
