#pragma once

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "host/filter/stage_program.hpp"

namespace credent::test {

/// The system files in tools/examples and its folders, by their paths from there.
inline std::vector<std::string> example_systems() {
  std::vector<std::string> paths;
  std::error_code absent;
  for (const auto& entry :
       std::filesystem::recursive_directory_iterator(CREDENT_EXAMPLES, absent)) {
    if (entry.path().extension() != ".yaml") continue;
    // Networks, concepts and worlds are YAML too.
    std::ifstream file(entry.path());
    std::string line;
    while (std::getline(file, line) && !line.starts_with("states:")) {
    }
    if (!file) continue;
    paths.push_back(entry.path().lexically_relative(CREDENT_EXAMPLES));
  }
  std::sort(paths.begin(), paths.end());
  return paths;
}

/// Those of the prior, the transition, the sensors and the map.
inline std::vector<StageProgram> programs_of(const System& system) {
  const SystemDefinition& definition = system.definition();
  std::vector<StageProgram> programs;
  programs.emplace_back(draw_equations(definition, *definition.prior));
  programs.emplace_back(draw_equations(definition, *definition.transition));
  for (const Sensor& sensor : system.sensors()) {
    programs.emplace_back(sensor_equations(definition, sensor));
  }
  if (system.has_map()) programs.emplace_back(map_equations(definition));
  return programs;
}

/// Every function, family of noise and kind of table. It reads lines.json and map.csv.
inline constexpr const char* everything = R"yaml(states: [x, y, u]
angles: [y, bearing]
parameters: {k: 2, half: 1 / k}
controls: {c: 1}
columns: [gain]
time: when
dt: 0.5
max_dt: 0.3
landmarks: {post: {1: {x: 0, y: 5}, north: {x: 4, y: 1}}}
define:
  trig: sin(x) + cos(y) * tan(u) - asin(tanh(x)) + acos(erf(y)) * atan(u)
  rest: sinh(y) - cosh(y) * exp(-abs(x)) + log(1 + u^2) + pow(abs(x), y) + floor(u) + wrap(x)
  choice: if(x < y or not y <= u, min(x, u), max(y, u)) + (x == u) + clamp(mod(x, k), 0, 1)
prior:
  - {on: [x, y], mean: [1, 2], covariance: [[4, 3], [3, 3.25]]}
  - &two {mixture: [{weight: 3, deviation: 1}, {mean: 4, variance: half}]}
transition:
  equations: {x: x + c * dt * trig, y: rest + choice * t}
  noise: [{on: x, factor: [[1, y]], degrees: 4}, {on: y, lower: -1, upper: 1}]
sensors:
  camera:
    equations:
      range: hypot(post.x - x, post.y - y)
      bearing: atan2(post.y - y, post.x - x)
      flat: x
      mixed: u
    noise:
      - {on: [range, bearing], covariance: [[1 + x^2, 0.6], [0.6, 0.5]], degrees: 3}
      - {on: flat, lower: -9, upper: 9}
      - *two
    bias: {deviation: 0.1, time: 30, per: post, on: range}
  radio:
    equations: {v: x, w: y}
    noise: {model: lines.json, inputs: {u: gain * u}, scale: k}
map: {table: map.csv, over: [x, y], origin: [-100, -100], resolution: 100}
simulate: {c: sin(t), gain: 1}
)yaml";

}  // namespace credent::test
