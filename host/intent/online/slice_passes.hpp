#pragma once

// A whole sequence through any network, slice by slice.

#include <functional>

#include "credent/intent/network_smoother.hpp"
#include "host/intent/online/slice_engine.hpp"

namespace credent::online {

/// Keeps the belief after every row.
class SlicePasses {
 public:
  /// Runs the filter. The references must last.
  SlicePasses(Context& context, SliceEngine& engine, const NetworkSmoother::Rows& rows,
              std::span<const double> slices);

  [[nodiscard]] SequenceBeliefs filtered() const;
  [[nodiscard]] SequenceBeliefs smoothed();
  /// Calls `visitor` with each row's number, from the last on, while the engine holds its
  /// posterior.
  void go_back(const std::function<void(std::int64_t)>& visitor);
  /// For an engine of `Purpose::paths`.
  [[nodiscard]] StatePath most_likely();

 private:
  /// A row, or one of the slices between two where the engine cannot jump.
  struct Stop {
    /// -1 between rows.
    std::int64_t row;
    double slices;
  };

  void add_stop(const Stop& stop);
  [[nodiscard]] std::span<const double> row_at(std::int64_t stop) const;
  /// The filter's belief before a stop, valid until the next call.
  NetworkBelief& before(std::int64_t stop);

  Context& context_;
  SliceEngine& engine_;
  const NetworkSmoother::Rows& rows_;
  std::vector<Stop> stops_;
  NetworkBelief last_;
  NetworkBelief loaded_;
  Sequence marginals_;
  /// The parts of the beliefs, for one stop after another. A faint joint is kept in logarithms.
  std::vector<double> joints_;
  std::vector<bool> faint_;
  std::vector<double> numbers_;
  std::vector<std::vector<GaussianMixture>> hidden_;
  bool has_hidden_ = false;
};

}  // namespace credent::online
