#include "host/learn/stream/row_sampler.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>

#include "host/learn/random.hpp"
#include "host/learn/stream/message.hpp"

namespace credent {
namespace {

/// Long enough to show that neighbours are dependent. Longer runs of a log would mostly repeat
/// themselves.
constexpr std::int64_t run_rows = 8;

/// The binary exponent of a positive weight, counted from that of the least.
int doublings(double weight) {
  return static_cast<int>(std::bit_cast<std::uint64_t>(weight) >> 52);
}

int level_of(std::uint64_t part_hash, std::int64_t position, double weight) {
  return doublings(weight) + std::countl_zero(scramble(part_hash + position / run_rows));
}

/// One process's rows at each level or above.
struct Levels {
  std::int64_t lowest;
  std::int64_t capacity;
  std::array<std::int64_t, 2048 + 65> rows;
};

}  // namespace

RowSampler::RowSampler(int dimension, std::int64_t capacity, std::uint64_t seed)
    : dimension_(dimension), capacity_(capacity), seed_(Random(seed, 11).bits()) {}

void RowSampler::add(const RowChunk& chunk, const UsableRows& usable) {
  std::int64_t& end = ends_[chunk.part];
  const std::int64_t first = chunk.first_row.value_or(end);
  end = first + chunk.values.rows();
  const std::uint64_t part_hash = scramble(seed_ + chunk.part);
  for (const auto* list : {&usable.complete, &usable.incomplete}) {
    for (const std::int64_t i : *list) {
      const double weight = chunk.weights.size() > 0 ? chunk.weights[i] : 1;
      const int level = level_of(part_hash, first + i, weight);
      if (level < level_) continue;
      rows_.push_back({chunk.part, first + i, chunk.groups.empty() ? chunk.part : chunk.groups[i],
                       weight, level});
      for (const double value : chunk.values.row(i)) values_.push_back(value);
      halve_to_fit();
    }
  }
}

void RowSampler::draw(std::int64_t count,
                      const std::function<Eigen::MatrixXd(std::span<const std::int64_t>)>& fetch) {
  const std::uint64_t part_hash = scramble(seed_);
  for (std::int64_t first = 0; first < count; first += run_rows) {
    const int level = level_of(part_hash, first, 1);
    if (level < level_) continue;
    for (std::int64_t i = first; i < std::min(first + run_rows, count); ++i) {
      rows_.push_back({0, i, 0, 1, level});
    }
    values_.resize(rows_.size() * dimension_);
    halve_to_fit();
  }
  std::vector<std::int64_t> positions(rows_.size());
  std::ranges::transform(rows_, positions.begin(), &Row::position);
  const Eigen::MatrixXd values = fetch(positions);
  Eigen::MatrixXd::Map(values_.data(), values.cols(), values.rows()) = values.transpose();
}

void RowSampler::halve_to_fit() {
  while (std::ssize(rows_) > capacity_) {
    raise_level(std::ranges::min(rows_, {}, &Row::level).level + 1);
  }
}

void RowSampler::raise_level(std::int64_t level) {
  level_ = level;
  std::size_t kept = 0;
  for (std::size_t i = 0; i < rows_.size(); ++i) {
    if (rows_[i].level < level) continue;
    for (std::size_t j = 0; j < dimension_; ++j) {
      values_[kept * dimension_ + j] = values_[i * dimension_ + j];
    }
    rows_[kept++] = rows_[i];
  }
  rows_.resize(kept);
  values_.resize(kept * dimension_);
}

void RowSampler::agree_on_level(Cluster& cluster) {
  Levels own{level_, capacity_, {}};
  for (const Row& row : rows_) ++own.rows[row.level];
  std::partial_sum(own.rows.rbegin(), own.rows.rend(), own.rows.rbegin());
  Levels all{level_, capacity_, {}};
  for (const std::string& message : cluster.exchange(MessageWriter().put(own).take())) {
    const auto one = MessageReader(message).get<Levels>();
    all.lowest = std::max(all.lowest, one.lowest);
    all.capacity = std::min(all.capacity, one.capacity);
    std::ranges::transform(all.rows, one.rows, all.rows.begin(), std::plus());
  }
  while (all.rows[all.lowest] > all.capacity) ++all.lowest;
  raise_level(all.lowest);
}

void RowSampler::reweigh() {
  if (level_ == 0 || rows_.empty()) return;
  // Each level beyond a row's doublings halved its chance. The common scale prevents overflow.
  const auto level = static_cast<int>(level_);
  const int top = std::max(level, doublings(std::ranges::max(rows_, {}, &Row::weight).weight));
  for (Row& row : rows_) {
    const int exponent = std::max(0, level - doublings(row.weight)) + 1023 - top;
    row.weight = std::max(std::ldexp(row.weight, exponent), std::numeric_limits<double>::min());
  }
}

RowChunk RowSampler::gather(Cluster& cluster) {
  if (cluster.size() > 1) {
    agree_on_level(cluster);
    const std::string own = MessageWriter().put_list(rows_).put_list(values_).take();
    rows_.clear();
    values_.clear();
    for (const std::string& message : cluster.exchange(own)) {
      MessageReader reader(message);
      std::ranges::copy(reader.get_list<Row>(), std::back_inserter(rows_));
      std::ranges::copy(reader.get_list<double>(), std::back_inserter(values_));
    }
  }
  reweigh();
  const std::vector<Row> rows = std::move(rows_);
  const std::vector<double> values = std::move(values_);
  const Eigen::Index size = std::ssize(rows);
  std::vector<std::int64_t> order(size);
  std::iota(order.begin(), order.end(), 0);
  const auto place = [&](std::int64_t i) { return std::pair(rows[i].part, rows[i].position); };
  if (!std::ranges::is_sorted(order, {}, place)) std::ranges::stable_sort(order, {}, place);

  RowChunk sample{Eigen::MatrixXd(size, dimension_), Eigen::VectorXd(size),
                  std::vector<std::int64_t>(size)};
  for (Eigen::Index i = 0; i < size; ++i) {
    sample.values.row(i) =
        Eigen::RowVectorXd::Map(&values[order[i] * dimension_], sample.values.cols());
    sample.weights[i] = rows[order[i]].weight;
    sample.groups[i] = rows[order[i]].group;
  }
  return sample;
}

}  // namespace credent
