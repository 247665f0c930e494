#pragma once

#include <span>
#include <string>
#include <vector>

#include "credent/intent/recognize.hpp"

namespace credent::online {

/// The layout of the table that `TableRecognizer` writes.
class BeliefRows {
 public:
  /// What a line has besides beliefs.
  struct Line {
    double time = 0;
    int sequence = 0;
    double label = 0;
    double log_likelihood = 0;
    Arrival arrival = Arrival::in_order;
  };

  /// `sequence` names that column, or is empty. Throws InvalidArgument if two names are the same.
  BeliefRows(const Network& network, std::span<const int> watched, RecognitionMethod method,
             const std::string& time, const std::string& sequence, int labelled_node);

  [[nodiscard]] const std::vector<std::string>& columns() const { return columns_; }
  /// Names the values of the columns that hold states.
  void label_states(EstimateSink& sink) const;

  /// Each returns the state that it gave the first watched discrete node.
  int write(const Line& line, std::span<const double> marginals,
            std::span<const std::optional<GaussianMixture>> densities, double* cells) const;
  /// From the state of each watched node.
  int write_states(const Line& line, std::span<const int> states, double* cells) const;

 private:
  /// Of a watched node.
  struct Shape {
    int size;
    bool discrete;
  };

  double* write_start(const Line& line, double* cells) const;
  void write_end(const Line& line, double* cells) const;

  Network network_;
  std::vector<Shape> shapes_;
  bool online_;
  bool has_sequence_;
  bool has_label_;
  std::vector<std::string> columns_;
  /// Columns of states, and their nodes.
  std::vector<std::pair<int, int>> state_columns_;
};

}  // namespace credent::online
