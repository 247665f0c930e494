// plain_localizer PROBLEM COUNT: Monte Carlo localisation in plain scalar C++, on the problem that
// localizer.py writes. It works in float32 and in cells, and allocates nothing in an update.

#include <algorithm>
#include <cmath>
#include <fstream>
#include <nlohmann/json.hpp>
#include <numbers>
#include <random>
#include <string>
#include <vector>

#include "bench/scenarios/timing.hpp"

namespace {

using Numbers = std::vector<float>;

struct Particle {
  float x;
  float y;
  float heading;
};

class PlainFilter {
 public:
  PlainFilter(const nlohmann::json& problem, int count)
      : field_(problem["field"].get<Numbers>()),
        free_(problem["free"].get<std::vector<int>>()),
        width_(problem["width"]),
        height_(static_cast<int>(field_.size()) / width_),
        particles_(count),
        copies_(count),
        weights_(count) {}

  void place(const Numbers& mean, const Numbers& deviations) {
    for (Particle& p : particles_) {
      p = {mean[0] + deviations[0] * normal(), mean[1] + deviations[1] * normal(),
           mean[2] + deviations[2] * normal()};
    }
  }

  void scatter() {
    for (Particle& p : particles_) {
      const std::div_t cell = std::div(free_[random_() % free_.size()], width_);
      p = {cell.rem + uniform(), cell.quot + uniform(), 2 * std::numbers::pi_v<float> * uniform()};
    }
  }

  /// `step` has x, y, the turn, and the deviations of position and heading.
  void update(const Numbers& step, const Numbers& ahead, const Numbers& left) {
    float peak = -1e30F;
    for (std::size_t i = 0; i < particles_.size(); ++i) {
      Particle& p = particles_[i];
      const float dx = step[0] + step[3] * normal();
      const float dy = step[1] + step[3] * normal();
      const float sine = std::sin(p.heading);
      const float cosine = std::cos(p.heading);
      p = {p.x + cosine * dx - sine * dy, p.y + sine * dx + cosine * dy,
           p.heading + step[2] + step[4] * normal()};
      weights_[i] = log_likelihood(p, ahead, left);
      peak = std::max(peak, weights_[i]);
    }
    double total = 0;
    for (float& weight : weights_) total += weight = std::exp(std::max(weight - peak, -60.0F));
    estimate(total);
    resample(total);
  }

  /// The means of x, y and the heading, then of their products.
  [[nodiscard]] const std::vector<double>& moments() const { return moments_; }

 private:
  float normal() { return normal_(random_); }
  float uniform() { return std::uniform_real_distribution<float>()(random_); }

  [[nodiscard]] float log_likelihood(Particle p, const Numbers& ahead, const Numbers& left) const {
    const float sine = std::sin(p.heading);
    const float cosine = std::cos(p.heading);
    float sum = 0;
    for (std::size_t b = 0; b < ahead.size(); ++b) {
      const auto column = static_cast<int>(p.x + cosine * ahead[b] - sine * left[b]);
      const auto row = static_cast<int>(p.y + sine * ahead[b] + cosine * left[b]);
      const bool inside = column >= 0 && column < width_ && row >= 0 && row < height_;
      sum += inside ? field_[row * width_ + column] : 0;
    }
    return sum;
  }

  void estimate(double total) {
    double sums[9] = {};
    for (std::size_t i = 0; i < particles_.size(); ++i) {
      const double state[3] = {particles_[i].x, particles_[i].y, particles_[i].heading};
      for (int j = 0, n = 3; j < 3; ++j) {
        sums[j] += weights_[i] * state[j];
        for (int k = 0; k <= j; ++k) sums[n++] += weights_[i] * state[j] * state[k];
      }
    }
    for (int n = 0; n < 9; ++n) moments_[n] = sums[n] / total;
  }

  void resample(double total) {
    const double spacing = total / static_cast<double>(particles_.size());
    double position = spacing * uniform();
    std::size_t source = 0;
    double reached = weights_[0];
    for (Particle& copy : copies_) {
      while (reached < position && source + 1 < weights_.size()) reached += weights_[++source];
      copy = particles_[source];
      position += spacing;
    }
    particles_.swap(copies_);
  }

  Numbers field_;
  std::vector<int> free_;
  int width_;
  int height_;
  std::vector<Particle> particles_;
  std::vector<Particle> copies_;
  Numbers weights_;
  std::vector<double> moments_ = std::vector<double>(9);
  std::mt19937 random_;
  std::normal_distribution<float> normal_;
};

nlohmann::json measure(const std::vector<std::string>& words) {
  const auto problem = nlohmann::json::parse(std::ifstream(words[0]));
  PlainFilter filter(problem, std::stoi(words[1]));
  filter.place(problem["start"], problem["start_deviations"]);
  nlohmann::json result;
  for (const std::string cloud : {"converged", "spread"}) {
    for (std::size_t n = 0; n < problem["steps"].size(); ++n) {
      const Numbers step = problem["steps"][n];
      const Numbers ahead = problem["ahead"][n];
      const Numbers left = problem["left"][n];
      if (cloud == "spread") filter.scatter();
      const credent::Stopwatch stopwatch;
      filter.update(step, ahead, left);
      const double seconds = stopwatch.seconds();
      result[cloud].push_back(seconds);
    }
    if (cloud == "converged") result["moments"] = filter.moments();
  }
  return result;
}

}  // namespace

int main(int argc, char** argv) {
  return credent::bench::run_scenario(argc, argv, {"PROBLEM", "COUNT"}, measure);
}
