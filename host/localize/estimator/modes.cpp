#include "host/localize/estimator/modes.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <numbers>
#include <numeric>

#include "kernels/body/qualifiers.hpp"

namespace credent {
namespace {

constexpr int slot_bits = 12;
constexpr double whole_turn = 2 * std::numbers::pi;
/// Of each coordinate in a bin's key.
constexpr int key_bits = 21;

int key_part(std::uint64_t key, int axis) {
  return static_cast<int>(key >> (axis * key_bits) & ((1 << key_bits) - 1));
}

}  // namespace

inline void PoseBins::Sums::add(double x, double y, double heading) {
  if (count == 0) first = {x, y, heading};
  x -= first.x;
  y -= first.y;
  double turn = heading - first.heading;
  if (std::abs(turn) > std::numbers::pi) turn -= std::copysign(whole_turn, turn);
  const double terms[] = {x, y, turn, x * x, x * y, x * turn, y * y, y * turn, turn * turn};
  CREDENT_UNROLL
  for (int n = 0; n < 9; ++n) of[n] += terms[n];
  ++count;
}

Mode PoseBins::Sums::mode() const {
  const Eigen::Vector3d lead = Eigen::Vector3d(of[0], of[1], of[2]) / count;
  Eigen::Matrix3d squares;
  squares << of[3], of[4], of[5], of[4], of[6], of[7], of[5], of[7], of[8];
  return {static_cast<double>(count) / sample_size,
          {first.x + lead[0], first.y + lead[1], first.heading + lead[2]},
          squares / count - lead * lead.transpose()};
}

PoseBins::PoseBins() : slots_(1 << slot_bits), bin_of_(sample_size) {
  bins_.reserve(sample_size);
  order_.reserve(most_modes);
  sums_.reserve(most_modes);
}

bool PoseBins::fill(const PoseSample& sample, double side, int sectors, int most) {
  // Coordinates in bins, from 0 on, which Eigen works out a register at a time.
  using Column = Eigen::Array<float, sample_size, 1>;
  const auto whole = [&](int axis, double scale, double shift, int count) {
    const Column scaled =
        sample.col(axis).array() * static_cast<float>(scale) + static_cast<float>(shift);
    return scaled.max(0.0F).min(static_cast<float>(count - 1)).cast<int>().eval();
  };
  const auto column = whole(0, 1 / side, 1 << 16, 1 << key_bits);
  const auto row = whole(1, 1 / side, 1 << 16, 1 << key_bits);
  const auto sector = whole(2, sectors / whole_turn, sectors / 2.0, sectors);

  bins_.clear();
  std::fill(slots_.begin(), slots_.end(), -1);
  for (int i = 0; i < sample_size; ++i) {
    const std::uint64_t key =
        (static_cast<std::uint64_t>(sector[i]) << key_bits | row[i]) << key_bits | column[i];
    std::size_t slot = key * 0x9e3779b97f4a7c15 >> (64 - slot_bits);
    while (slots_[slot] >= 0 && bins_[slots_[slot]].key != key)
      slot = (slot + 1) % (1 << slot_bits);
    if (slots_[slot] < 0) {
      if (std::ssize(bins_) == most) return false;
      slots_[slot] = static_cast<std::int16_t>(bins_.size());
      bins_.emplace_back().key = key;
    }
    bin_of_[i] = slots_[slot];
    ++bins_[slots_[slot]].count;
  }
  return true;
}

double PoseBins::occupied(const PoseSample& sample, double side, double angle) {
  fill(sample, side, static_cast<int>(std::clamp(whole_turn / angle, 4.0, 4096.0)), sample_size);
  const auto hit = [&](int times) {
    return static_cast<double>(std::count_if(bins_.begin(), bins_.end(),
                                             [=](const Bin& bin) { return bin.count == times; }));
  };
  const double once = hit(1);
  return static_cast<double>(bins_.size()) + once * (once - 1) / (2 * (hit(2) + 1));
}

// A flood fill. In `order_`, the bins that have a group come before those that are still to get
// one.
int PoseBins::join_neighbours(int sectors) {
  const auto touch = [=](std::uint64_t a, std::uint64_t b) {
    const auto gap = [=](int axis) { return std::abs(key_part(a, axis) - key_part(b, axis)); };
    return (gap(0) | gap(1)) <= 1 && (gap(2) <= 1 || gap(2) == sectors - 1);
  };
  order_.resize(bins_.size());
  std::iota(order_.begin(), order_.end(), 0);
  int groups = 0;
  for (std::size_t next = 0, reached = 0; next < order_.size(); ++next) {
    if (next == reached) {
      ++groups;
      ++reached;
    }
    Bin& bin = bins_[order_[next]];
    bin.group = groups - 1;
    for (std::size_t other = reached; other < order_.size(); ++other) {
      if (touch(bin.key, bins_[order_[other]].key)) std::swap(order_[other], order_[reached++]);
    }
  }
  return groups;
}

void PoseBins::find_modes(const PoseSample& sample, double side, std::vector<Mode>& modes) {
  int sectors = 32;
  while (!fill(sample, side, sectors, most_modes)) {
    side *= 1.5;
    sectors = std::max(sectors * 2 / 3, 4);
  }
  sums_.assign(join_neighbours(sectors), {});
  for (int i = 0; i < sample_size; ++i) {
    sums_[bins_[bin_of_[i]].group].add(sample(i, 0), sample(i, 1), sample(i, 2));
  }
  modes.clear();
  for (const Sums& sums : sums_) modes.push_back(sums.mode());
  std::sort(modes.begin(), modes.end(),
            [](const Mode& a, const Mode& b) { return a.weight > b.weight; });
}

void PoseBins::level(const PoseSample& sample, Eigen::MatrixXf& levelled) const {
  constexpr int full_size = 8;
  std::array<int, most_modes> sizes{};
  for (const Bin& bin : bins_) sizes[bin.group] += bin.count;
  double total = 0;
  for (const int size : sizes) total += std::min(size, full_size);
  double reached = 0.5;
  for (int i = 0, filled = 0; i < sample_size; ++i) {
    const int size = sizes[bins_[bin_of_[i]].group];
    reached += sample_size / total * std::min(size, full_size) / size;
    for (; filled + 1 <= reached; ++filled) levelled.row(filled).head<3>() = sample.row(i);
  }
}

}  // namespace credent
