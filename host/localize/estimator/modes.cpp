#include "host/localize/estimator/modes.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numbers>

namespace credent {
namespace {

constexpr int slot_bits = 12;
constexpr double whole_turn = 2 * std::numbers::pi;

}  // namespace

PoseBins::PoseBins() : slots_(1 << slot_bits), bin_of_(sample_size) {
  bins_.reserve(sample_size);
  queue_.reserve(most_modes);
}

void PoseBins::fill(const PoseSample& sample, double side, int sectors) {
  bins_.clear();
  std::fill(slots_.begin(), slots_.end(), -1);
  const double per_cell = 1 / side;
  const double per_radian = sectors / whole_turn;
  const auto rounded_down = [](double value) {
    constexpr double bound = 1 << 24;
    return static_cast<int>(std::min(std::max(0.0, value + bound), 2 * bound));
  };
  for (int i = 0; i < sample_size; ++i) {
    const auto sector = static_cast<int>((sample(i, 2) + std::numbers::pi) * per_radian);
    const std::array<int, 3> place = {rounded_down(sample(i, 0) * per_cell),
                                      rounded_down(sample(i, 1) * per_cell),
                                      std::clamp(sector, 0, sectors - 1)};
    std::size_t slot = (place[0] * 0x9e3779b1U + place[1] * 0x85ebca77U + place[2] * 0xc2b2ae3dU) >>
                       (32 - slot_bits);
    const auto holds_another = [&] {
      const std::array<int, 3>& other = bins_[slots_[slot]].place;
      return other[0] != place[0] || other[1] != place[1] || other[2] != place[2];
    };
    while (slots_[slot] >= 0 && holds_another()) slot = (slot + 1) & ((1 << slot_bits) - 1);
    if (slots_[slot] < 0) {
      slots_[slot] = static_cast<std::int16_t>(bins_.size());
      bins_.push_back({place, 0, -1});
    }
    bin_of_[i] = slots_[slot];
    ++bins_[bin_of_[i]].count;
  }
}

double PoseBins::occupied(const PoseSample& sample, double side, double angle) {
  fill(sample, side, static_cast<int>(std::clamp(whole_turn / angle, 4.0, 4096.0)));
  const auto hit = [&](int times) {
    return static_cast<double>(std::count_if(bins_.begin(), bins_.end(),
                                             [=](const Bin& bin) { return bin.count == times; }));
  };
  const double once = hit(1);
  return static_cast<double>(bins_.size()) + once * (once - 1) / (2 * (hit(2) + 1));
}

int PoseBins::join_neighbours(int sectors) {
  const auto touch = [=](const Bin& a, const Bin& b) {
    const int turn = std::abs(a.place[2] - b.place[2]);
    return std::abs(a.place[0] - b.place[0]) <= 1 && std::abs(a.place[1] - b.place[1]) <= 1 &&
           (turn <= 1 || turn == sectors - 1);
  };
  int groups = 0;
  for (int seed = 0; seed < std::ssize(bins_); ++seed) {
    if (bins_[seed].group >= 0) continue;
    bins_[seed].group = groups;
    queue_.assign(1, seed);
    while (!queue_.empty()) {
      const Bin& bin = bins_[queue_.back()];
      queue_.pop_back();
      for (int other = seed + 1; other < std::ssize(bins_); ++other) {
        if (bins_[other].group >= 0 || !touch(bin, bins_[other])) continue;
        bins_[other].group = groups;
        queue_.push_back(other);
      }
    }
    ++groups;
  }
  return groups;
}

void PoseBins::find_modes(const PoseSample& sample, double side, std::vector<Mode>& modes) {
  int sectors = 32;
  for (fill(sample, side, sectors); bins_.size() > most_modes; fill(sample, side, sectors)) {
    side *= 1.5;
    sectors = std::max(sectors * 2 / 3, 4);
  }
  const int groups = join_neighbours(sectors);

  // Sums are taken about each group's first particle, which its mean holds meanwhile.
  modes.assign(groups, {0, {}, Eigen::Matrix3d::Zero()});
  std::array<Eigen::Vector3d, most_modes> sums;
  for (int i = 0; i < sample_size; ++i) {
    const int group = bins_[bin_of_[i]].group;
    Mode& mode = modes[group];
    if (mode.weight == 0) {
      mode.mean = {sample(i, 0), sample(i, 1), sample(i, 2)};
      sums[group].setZero();
    }
    double turn = sample(i, 2) - mode.mean.heading;
    if (std::abs(turn) > std::numbers::pi) turn -= std::copysign(whole_turn, turn);
    const Eigen::Vector3d gap(sample(i, 0) - mode.mean.x, sample(i, 1) - mode.mean.y, turn);
    mode.weight += 1;
    sums[group] += gap;
    mode.covariance.noalias() += gap * gap.transpose();
  }
  for (int group = 0; group < groups; ++group) {
    Mode& mode = modes[group];
    const Eigen::Vector3d lead = sums[group] / mode.weight;
    mode = {mode.weight / sample_size,
            {mode.mean.x + lead[0], mode.mean.y + lead[1], mode.mean.heading + lead[2]},
            mode.covariance / mode.weight - lead * lead.transpose()};
  }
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
