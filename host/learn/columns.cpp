#include "host/learn/columns.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <span>
#include <utility>

#include "host/learn/random.hpp"
#include "kernels/device.hpp"

namespace credent {
namespace {

/// The distinct values, ascending, among the extremes and a bounded sample of the rest.
std::vector<double> distinct_values(const Eigen::Ref<const Eigen::VectorXd>& column) {
  constexpr std::int64_t most = 1 << 14;
  std::vector<double> values{column.minCoeff(), column.maxCoeff()};
  Random random(0, 0);
  for (std::int64_t i = 0; i < std::min<std::int64_t>(column.size(), most); ++i) {
    const std::int64_t row = column.size() <= most ? i : random.bits() % column.size();
    values.push_back(column[row]);
  }
  sort_numbers(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
  return values;
}

/// Flipping the sign bit, and the rest for negative numbers, orders doubles as integers.
std::uint64_t key_of(double value) {
  const auto bits = std::bit_cast<std::int64_t>(value);
  return static_cast<std::uint64_t>(bits) ^ (static_cast<std::uint64_t>(bits >> 63) | 1ULL << 63);
}

std::vector<double> differences(const std::vector<double>& values, std::size_t lag) {
  std::vector<double> result(values.size() - lag);
  for (std::size_t i = 0; i < result.size(); ++i) result[i] = values[i + lag] - values[i];
  return result;
}

}  // namespace

void sort_numbers(std::vector<double>& values) {
  if (values.size() < 1000) {
    std::ranges::sort(values);
    return;
  }
  // A radix sort on the leading bits in which the keys differ leaves only short runs unsorted.
  constexpr int digit_bits = 11;
  constexpr int digits = 3;
  std::uint64_t least = key_of(values[0]);
  std::uint64_t most = least;
  for (const double value : values) {
    least = std::min(least, key_of(value));
    most = std::max(most, key_of(value));
  }
  const int dropped = std::max(0, 64 - std::countl_zero(most - least) - digits * digit_bits);
  const auto rank = [&](double value) { return (key_of(value) - least) >> dropped; };
  static_assert(digits % 2 == 1, "the last pass must write to `values`");
  std::vector<double> spare = values;
  std::span<double> from = spare;
  std::span<double> to = values;
  for (int shift = 0; shift < digits * digit_bits; shift += digit_bits) {
    const auto digit = [&](double value) { return (rank(value) >> shift) % (1U << digit_bits); };
    std::array<std::size_t, 1U << digit_bits> places{};
    for (const double value : from) ++places[digit(value)];
    std::exclusive_scan(places.begin(), places.end(), places.begin(), std::size_t{0});
    for (const double value : from) to[places[digit(value)]++] = value;
    std::swap(from, to);
  }
  for (auto first = values.begin();
       (first = std::is_sorted_until(first, values.end())) != values.end();) {
    const auto [low, high] =
        std::equal_range(values.begin(), values.end(), *first,
                         [&](double a, double b) { return rank(a) < rank(b); });
    std::sort(low, high);
    first = high;
  }
}

ColumnScale measure_column(const Eigen::Ref<const Eigen::VectorXd>& column) {
  const std::vector<double> values = distinct_values(column);
  std::vector<double> steps = differences(values, 1);

  // The least step that recurs: a few finer values, such as imputed ones, do not hide the grid.
  // Steps of unrounded values agree by chance only among the larger ones, which are left out.
  const std::size_t quorum = std::max<std::size_t>(4, steps.size() / 20);
  const std::size_t searched = std::min(steps.size(), steps.size() / 4 + quorum);
  sort_numbers(steps);
  ColumnScale scale{.resolution = steps.front(), .middle = values[values.size() / 2]};
  for (std::size_t i = 0; i + quorum <= searched && !scale.rounded; ++i) {
    scale.rounded = steps[i + quorum - 1] <= 1.01 * steps[i];
    if (scale.rounded) scale.resolution = steps[i];
  }

  const std::size_t lag = std::min(steps.size(), 4 + values.size() / 100);
  std::vector<double> widths = differences(values, lag);
  sort_numbers(widths);
  const double median = widths[widths.size() / 2];
  constexpr double median_normal_density = 0.32;
  scale.local_deviation = median_normal_density * median * static_cast<double>(values.size()) /
                          static_cast<double>(lag);
  return scale;
}

std::vector<std::int64_t> sort_keys(Context& context, std::span<std::uint64_t> keys) {
  std::vector<std::int64_t> order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  kernels::Device& device = context.device();
  const kernels::Buffer<std::uint64_t> device_keys(device, keys);
  const kernels::Buffer<std::int64_t> device_order(device, order);
  device.sort_by_key(device_keys.data(), device_order.data(), std::ssize(keys));
  device_keys.download(keys);
  device_order.download(order);
  return order;
}

}  // namespace credent
