#include "host/track/appearance.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "credent/core/error.hpp"
#include "host/filter/linear_model.hpp"

namespace credent {
namespace {

constexpr double unobserved = std::numeric_limits<double>::quiet_NaN();
constexpr int recent_readings = 32;
constexpr int largest_attribute = 1 << 16;
/// The share of readings that say nothing of their target, such as a colour seen through a crowd.
constexpr double misleading = 0.01;
constexpr double default_label_noise = 0.1;
/// The noise is not used before it has been learned from this many readings.
constexpr double least_lessons = 5;
constexpr double most_lessons = 500;

bool is_label(const TrackAttribute& attribute) {
  return attribute.kind == TrackAttributeKind::label;
}

/// Errors in many entries are seldom independent, so they count as those of a few.
double degrees_of_freedom(const TrackAttribute& attribute) { return std::min(attribute.size, 4); }

void check_attribute(const TrackAttribute& attribute) {
  const auto require = [&](bool fact, const char* rule) {
    if (!fact) throw InvalidArgument(fmt::format("attribute \"{}\": {}", attribute.name, rule));
  };
  require(attribute.size >= 1 && attribute.size <= largest_attribute,
          "its size must lie from 1 to 65536");
  require(attribute.memory >= 1, "its memory must be at least 1");
  const double noise = attribute.noise.value_or(default_label_noise);
  require(noise > 0 && std::isfinite(noise), "its noise must be positive");
  require(noise <= 1 || !is_label(attribute), "the noise of a label is a share, at most 1");
}

}  // namespace

AppearanceModel::AppearanceModel(const std::vector<TrackAttribute>& attributes) {
  for (const TrackAttribute& attribute : attributes) {
    check_attribute(attribute);
    parts_.push_back({attribute, size_, Eigen::MatrixXd(attribute.size, recent_readings)});
    size_ += attribute.size;
  }
}

void AppearanceModel::read(const Eigen::MatrixXd& attributes, Eigen::Index count) {
  if (attributes.size() == 0) {
    scan_.setConstant(size_, count, unobserved);
    return;
  }
  check_shape("the array of attributes", attributes, count, size_);
  scan_ = attributes.transpose();
  for (Eigen::Index row = 0; row < count; ++row) {
    for (const Part& part : parts_) {
      auto values = scan_.col(row).segment(part.first, part.attribute.size);
      const bool shares = part.attribute.kind != TrackAttributeKind::number;
      if ((values.array().abs() > 1e100).any() || (shares && (values.array() < 0).any())) {
        throw InvalidArgument(fmt::format("detection {}: attribute \"{}\" is {}", row,
                                          part.attribute.name,
                                          shares ? "negative or too large" : "too large"));
      }
      if (shares) values /= values.sum();
      if (part.attribute.kind == TrackAttributeKind::histogram) values = values.cwiseSqrt();
      if (values.hasNaN()) values[0] = unobserved;
    }
  }
}

bool AppearanceModel::observed(const Part& part, int row) const {
  return !std::isnan(scan_(part.first, row));
}

AppearanceModel::Values AppearanceModel::reading(const Part& part, int row) const {
  return scan_.col(row).segment(part.first, part.attribute.size);
}

/// In the units of `Appearance::values`, where a squared Hellinger distance counts twice.
double AppearanceModel::noise_variance(const Part& part) {
  const TrackAttribute& attribute = part.attribute;
  if (!attribute.noise) return part.learned;
  const double factor = attribute.kind == TrackAttributeKind::histogram ? 2 : 1;
  return factor * *attribute.noise * *attribute.noise;
}

double AppearanceModel::affinity(const Part& part, const Values& own, const Values& reading) {
  if (!is_label(part.attribute)) return std::exp(-part.sharpness * (own - reading).squaredNorm());
  const double noise = part.attribute.noise.value_or(default_label_noise);
  return (1 - noise) * own.dot(reading) + noise / part.attribute.size;
}

void AppearanceModel::compare_with(const Appearance& track) {
  chosen_ = &track;
  for (int a = 0; a < std::ssize(parts_); ++a) {
    Part& part = parts_[a];
    const TrackAttribute& attribute = part.attribute;
    const double readings = track.readings[a];
    part.normaliser = 0;
    const bool known = is_label(attribute) || attribute.noise || part.lessons >= least_lessons;
    if (!known || readings < 0.5) continue;
    const Values own = track.values.segment(part.first, attribute.size);
    // Readings without any noise still differ by the rounding of their average.
    const double variance =
        std::max(noise_variance(part) * (1 + 1 / readings), 1e-12 * own.squaredNorm() + 1e-200);
    part.sharpness = degrees_of_freedom(attribute) / (2 * variance);
    // The sum starts with a typical reading of the target itself, which bounds the ratio.
    double sum = is_label(attribute) ? affinity(part, own, own)
                                     : std::exp(-degrees_of_freedom(attribute) / 2);
    const Eigen::Index count = std::min<Eigen::Index>(part.entered, recent_readings);
    for (Eigen::Index i = 0; i < count; ++i) sum += affinity(part, own, part.recent.col(i));
    part.normaliser = sum / static_cast<double>(count + 1);
  }
}

double AppearanceModel::log_ratio(int row) const {
  double result = 0;
  for (const Part& part : parts_) {
    if (part.normaliser == 0 || !observed(part, row)) continue;
    const double own = affinity(part, chosen_->values.segment(part.first, part.attribute.size),
                                reading(part, row));
    result += std::log((1 - misleading) * own / part.normaliser + misleading);
  }
  return result;
}

void AppearanceModel::clear(Appearance& track) const {
  track.values.setZero(size_);
  track.readings.setZero(std::ssize(parts_));
}

void AppearanceModel::update(std::span<const RowShare> rows, Appearance& track) {
  change_.setZero(size_);
  for (int a = 0; a < std::ssize(parts_); ++a) {
    const Part& part = parts_[a];
    const TrackAttribute& attribute = part.attribute;
    auto own = track.values.segment(part.first, attribute.size);
    auto change = change_.segment(part.first, attribute.size);
    double total = 0;
    for (const auto& [row, share] : rows) {
      if (!observed(part, row)) continue;
      total += share;
      change += share * (reading(part, row) - own);
    }
    if (total == 0) continue;
    track.readings[a] = std::min(track.readings[a] + total, attribute.memory);
    own += change / track.readings[a];
  }
}

void AppearanceModel::learn(int row, const Appearance& track) {
  for (int a = 0; a < std::ssize(parts_); ++a) {
    Part& part = parts_[a];
    if (is_label(part.attribute) || !observed(part, row) || track.readings[a] < 1) continue;
    const Values own = track.values.segment(part.first, part.attribute.size);
    double square = (own - reading(part, row)).squaredNorm() / (1 + 1 / track.readings[a]);
    // One wrong pair should not blunt the attribute.
    if (part.lessons >= least_lessons && part.learned > 0) {
      square = std::min(square, 16 * part.learned);
    }
    part.lessons = std::min(part.lessons + 1, most_lessons);
    part.learned += (square - part.learned) / part.lessons;
  }
}

void AppearanceModel::remember() {
  const Eigen::Index count = scan_.cols();
  const Eigen::Index stride = 1 + 2 * count / recent_readings;
  for (Part& part : parts_) {
    // Spread over the scan, and from a changing start, since detections are often sorted.
    for (Eigen::Index row = part.entered % stride; row < count; row += stride) {
      if (!observed(part, static_cast<int>(row))) continue;
      part.recent.col(part.entered++ % recent_readings) = reading(part, static_cast<int>(row));
    }
  }
}

void AppearanceModel::describe(const Appearance& track, Eigen::VectorXd& attributes) const {
  attributes = track.values;
  for (int a = 0; a < std::ssize(parts_); ++a) {
    auto values = attributes.segment(parts_[a].first, parts_[a].attribute.size);
    if (track.readings[a] == 0) {
      values.setConstant(unobserved);
    } else if (parts_[a].attribute.kind == TrackAttributeKind::histogram) {
      values = values.cwiseAbs2() / values.squaredNorm();
    }
  }
}

}  // namespace credent
