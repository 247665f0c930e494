#pragma once

// What a system file says, checked and compiled.

#include <Eigen/Core>
#include <array>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "credent/filter/system.hpp"
#include "host/filter/relation.hpp"

namespace credent {

/// Weights on a grid over two expressions, and zero outside it.
struct Raster {
  std::array<equations::Node, 2> coordinates{};
  /// The corner of cell (0, 0) with the lowest coordinates, and the sides of a cell.
  std::array<double, 2> origin{};
  std::array<double, 2> resolution{};
  /// Rows run along the first coordinate.
  Eigen::MatrixXd cells;
};

struct SystemDefinition {
  std::shared_ptr<const equations::Graph> graph;
  std::vector<std::string> states;
  std::vector<bool> angles;
  std::vector<std::string> truth_columns;

  std::string time_column = "t";
  double dt = 1;
  double max_dt = std::numeric_limits<double>::infinity();
  /// Whether the transition, as written, mentions dt or is empty.
  bool continuous = false;

  std::vector<InputColumn> inputs;
  /// For each input, what a simulation gives it.
  std::vector<equations::Node> simulated_inputs;
  std::vector<Landmarks> landmarks;
  Eigen::VectorXd initial_values;

  /// It reads neither state nor values.
  std::shared_ptr<const Relation> prior;
  Eigen::VectorXd prior_mean;
  Eigen::MatrixXd prior_factor;
  std::optional<GaussianMixture> prior_mixture;
  std::shared_ptr<const Relation> transition;
  std::vector<Sensor> sensors;

  /// The map is an expression, a raster or absent.
  std::optional<equations::Node> map;
  std::optional<Raster> raster;
};

}  // namespace credent
