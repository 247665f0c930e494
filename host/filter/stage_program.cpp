#include "host/filter/stage_program.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "host/filter/equations/offsets.hpp"

namespace credent {

using equations::Graph;
using equations::Node;
using equations::Op;

StageProgram::StageProgram(StageEquations stage)
    : layout_(stage.values),
      tables_(std::move(stage.numbers)),
      marginals_(std::move(stage.marginals)),
      values_(layout_.end) {
  Graph& graph = stage.graph;
  std::vector<Node> origins;
  std::vector<Node> grains;
  for (int j = 0; j < layout_.grain - layout_.origin; ++j) {
    origins.push_back(graph.leaf(Op::value, layout_.origin + j));
    grains.push_back(graph.leaf(Op::value, layout_.grain + j));
  }
  std::vector<equations::LaneOutput> outputs;
  std::vector<Node> bases;
  for (const auto& result : equations::split_bases(graph, stage.results, origins, grains)) {
    if (stage.moves) {
      outputs.push_back({result.offset, {kernels::Space::states, static_cast<int>(bases.size())}});
      bases.push_back(result.base);
    } else {
      outputs.push_back({result.whole, {kernels::Space::likelihood}});
    }
  }
  for (const MarginalTable& table : marginals_) first_scalar_ += table.size();
  lanes_.emplace(graph, outputs, stage.tables, first_scalar_);

  std::vector<Node> roots = lanes_->constants();
  roots.push_back(stage.log_peak == equations::no_node ? graph.constant(NAN) : stage.log_peak);
  scalars_.resize(roots.size());
  bases_.resize(bases.size());
  roots.insert(roots.end(), bases.begin(), bases.end());
  // The origins come first in the host's state, so a state that the peak reads is its origin.
  Graph host;
  roots = host.import(graph, roots, layout_.origin);
  watch_.emplace(host, roots);
  scalar_program_.emplace(host, std::span(roots).first(scalars_.size()));
  base_program_.emplace(host, std::span(roots).last(bases_.size()));
}

void StageProgram::prepare(const StageInputs& inputs, StageOutputs& outputs) {
  const auto place = [&](std::span<const double> numbers, int first) {
    for (const double number : numbers) values_[first++] = number;
  };
  place(inputs.values, 0);
  place(inputs.origin, layout_.origin);
  place(inputs.grain, layout_.grain);
  for (int i = 0; i < layout_.end - layout_.measured; ++i) {
    const bool missing = std::isnan(inputs.measurement[i]);
    values_[layout_.present + i] = missing ? 0 : 1;
    values_[layout_.measured + i] = missing ? 0 : inputs.measurement[i];
  }

  if (watch_->changed(values_.data())) {
    scalar_program_->set_values(values_.data(), scalars_.data());
    base_program_->set_values(values_.data(), bases_.data());
  }
  scalar_program_->set_state(&values_[layout_.origin], scalars_.data());
  base_program_->set_state(&values_[layout_.origin], bases_.data());

  auto* constants = static_cast<float*>(outputs.constants);
  for (MarginalTable& table : marginals_) {
    table.write(&values_[layout_.present], constants);
    constants += table.size();
  }
  std::copy(scalars_.begin(), scalars_.end() - 1, constants);
  if (std::isfinite(scalars_.back())) outputs.log_peak = scalars_.back();
  std::ranges::copy(bases_, outputs.origin.begin());
}

}  // namespace credent
