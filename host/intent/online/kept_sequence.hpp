#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <span>
#include <vector>

#include "credent/intent/network_smoother.hpp"
#include "host/intent/online/belief_rows.hpp"

namespace credent::online {

/// One sequence of a table for the methods that use later rows: its rows, and then their results.
class KeptSequence {
 public:
  struct Totals {
    double log_likelihood = 0;
    bool approximate = false;
    std::int64_t replaced = 0;
  };

  [[nodiscard]] std::int64_t size() const { return std::ssize(times_); }

  /// Makes room for a whole table, of which a `fraction` has so many rows; 0 is unknown.
  void expect(std::size_t rows, std::size_t width, double fraction);
  /// `label` is NaN if there is none.
  void add(double time, double label, std::span<const double> row,
           std::span<const double> window_starts);

  /// Call it once, after the last row. Throws as the smoother does.
  Totals solve(const Network& network, NetworkSmoother& smoother, RecognitionMethod method);

  [[nodiscard]] double label(std::int64_t row) const;
  /// Writes the result of a row, and returns as `BeliefRows::write`.
  int write(std::int64_t row, int sequence, const BeliefRows& layout, double* cells) const;

 private:
  Totals solve_slices(NetworkSmoother& smoother, RecognitionMethod method,
                      const NetworkSmoother::Rows& rows, std::span<const double> slices);

  std::vector<double> times_;
  /// Up to the last row that has one.
  std::vector<double> labels_;
  std::vector<double> cells_;
  std::vector<double> window_starts_;
  /// Each row's result; empty if they are in the same order.
  std::vector<std::int64_t> places_;
  Sequence probabilities_;
  Eigen::Matrix<int, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor> states_;
};

}  // namespace credent::online
