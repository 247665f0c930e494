#pragma once

#include <functional>
#include <span>
#include <unordered_map>

#include "host/learn/stream/census.hpp"

namespace credent {

/// Draws short runs of neighbouring rows from all over a data set of unknown length. A run is
/// taken by a hash of its place, so the sample does not depend on chunks or processes. It is
/// halved until it fits, and so holds every row, or from about half its capacity to all of it.
class RowSampler {
 public:
  RowSampler(int dimension, std::int64_t capacity, std::uint64_t seed);

  void add(const RowChunk& chunk, const UsableRows& usable);
  /// In place of any chunk: `count` complete rows of weight 1. `fetch` is asked once, for the
  /// values at the ascending positions that were drawn.
  void draw(std::int64_t count,
            const std::function<Eigen::MatrixXd(std::span<const std::int64_t>)>& fetch);

  /// The sample of every process's rows in recording order, with weights that stand for the rows
  /// left out too, and with labels or else parts as the groups. Leaves the sampler empty.
  [[nodiscard]] RowChunk gather(Cluster& cluster);

 private:
  struct Row {
    std::int64_t part;
    std::int64_t position;
    std::int64_t group;
    double weight;
    /// The last level at which the row is kept: its run's luck, and one for each doubling of
    /// weight.
    std::int64_t level;
  };

  void halve_to_fit();
  void raise_level(std::int64_t level);
  void agree_on_level(Cluster& cluster);
  void reweigh();

  std::size_t dimension_;
  std::int64_t capacity_;
  std::uint64_t seed_;
  std::int64_t level_ = 0;
  std::vector<Row> rows_;
  /// Row by row.
  std::vector<double> values_;
  /// By part, the position after its last chunk.
  std::unordered_map<std::int64_t, std::int64_t> ends_;
};

}  // namespace credent
