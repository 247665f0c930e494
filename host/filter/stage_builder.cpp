#include "host/filter/stage_builder.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <numbers>
#include <utility>

#include "kernels/body/grain.hpp"

namespace credent {
namespace {

Eigen::VectorXd narrowest_of(const GaussianMixture& joint) {
  Eigen::VectorXd least = joint.covariance_factor(0).diagonal();
  for (int k = 1; k < joint.size(); ++k)
    least = least.cwiseMin(joint.covariance_factor(k).diagonal());
  return least;
}

GaussianMixture centred(const GaussianMixture& joint, const Eigen::VectorXd& centre,
                        const Eigen::VectorXd& grain) {
  Eigen::MatrixXd means = joint.means();
  for (int k = 0; k < joint.size(); ++k) {
    for (int j = 0; j < joint.dimension(); ++j) {
      means(k, j) = kernels::snapped(means(k, j) - centre[j], grain[j]);
    }
  }
  return GaussianMixture::from_factors(joint.log_weights(), means, joint.covariance_factors());
}

}  // namespace

using equations::Graph;
using equations::Op;

StageValues::StageValues(const SystemDefinition& system, int outputs)
    : present(static_cast<int>(system.initial_values.size())),
      origin(present + outputs),
      grain(origin + static_cast<int>(system.states.size())),
      measured(grain + static_cast<int>(system.states.size())),
      end(measured + outputs) {}

CentredModel::CentredModel(const GaussianMixture& joint)
    : centre(joint.mean()),
      narrowest(narrowest_of(joint)),
      grain(0x1p-14 * narrowest),
      mixture(centred(joint, centre, grain)) {}

MarginalTable::MarginalTable(const GaussianMixture& joint, std::vector<int> outputs)
    : joint_(joint),
      outputs_(std::move(outputs)),
      present_(outputs_.size(), 1),
      terms_(full_terms(joint)),
      mean_(joint.dimension()),
      covariance_(joint.dimension(), joint.dimension()),
      records_(terms_.records().reshaped().cast<float>()) {}

void MarginalTable::write(const double* present, float* target) {
  const int count = static_cast<int>(outputs_.size());
  bool changed = false;
  for (int i = 0; i < count; ++i) {
    changed |= std::exchange(present_[i], present[outputs_[i]]) != present[outputs_[i]];
  }
  for (int k = 0; changed && k < joint_.size(); ++k) {
    mean_ = joint_.means().row(k);
    covariance_ = joint_.covariance_factor(k).lazyProduct(joint_.covariance_factor(k).transpose());
    for (int i = 0; i < count; ++i) {
      if (present_[i] != 0) continue;
      // An independent normal whose density at 0 is 1.
      const int j = joint_.dimension() - count + i;
      mean_[j] = 0;
      covariance_.row(j).setZero();
      covariance_.col(j).setZero();
      covariance_(j, j) = 0.5 * std::numbers::inv_pi;
    }
    const Eigen::LLT<Eigen::Ref<Eigen::MatrixXd>> in_place(covariance_);
    terms_.set(k, joint_.log_weights()[k], mean_, covariance_);
  }
  if (changed) records_ = terms_.records().reshaped().cast<float>();
  std::copy_n(records_.data(), records_.size(), target);
}

StageBuilder::StageBuilder(StageEquations& stage, const Relation* relation)
    : stage_(stage), zero_{&stage.graph, Graph::zero} {
  if (relation == nullptr) return;
  const Relation::Parts& parts = relation->parts();
  equations_ = stage.graph.import(*parts.graph, parts.equations);
  inputs_ = stage.graph.import(*parts.graph, parts.inputs);
  scale_ = stage.graph.import(*parts.graph, parts.scale);
}

equations::Expression StageBuilder::value(int index) const {
  return zero_.at(stage_.graph.leaf(Op::value, index));
}

equations::Expression StageBuilder::scale(const NoiseTerm& term, int i, int j) const {
  return zero_.at(scale_[term.outputs[i] + term.outputs[j] * equations_.size()]);
}

StageBuilder::Expressions StageBuilder::inputs(const NoiseTerm& term,
                                               const CentredModel& model) const {
  Expressions inputs;
  for (int j = 0; j < term.model->inputs(); ++j) {
    inputs.push_back(apply(Op::snap, zero_.at(inputs_[term.first_input + j]) - model.centre[j],
                           constant(model.grain[j])));
  }
  return inputs;
}

int StageBuilder::add_numbers(const Eigen::Ref<const Eigen::VectorXd>& numbers, int count) {
  std::vector<float>& all = stage_.numbers;
  stage_.tables.push_back({{kernels::Space::tables, static_cast<int>(all.size())}, count});
  all.insert(all.end(), numbers.data(), numbers.data() + numbers.size());
  all.resize(kernels::padded(std::ssize(all), 4));
  return static_cast<int>(stage_.tables.size()) - 1;
}

equations::Expression StageBuilder::lookup(const Eigen::Ref<const Eigen::VectorXd>& numbers,
                                           Expression position) {
  if (numbers.minCoeff() == numbers.maxCoeff()) return constant(numbers[0]);
  const double table = add_numbers(numbers, static_cast<int>(numbers.size()));
  return zero_.at(stage_.graph.insert(
      {Op::lookup, {position.node, equations::no_node, equations::no_node}, table}));
}

int StageBuilder::add_terms(const TermSet& terms) {
  return add_numbers(terms.records().reshaped(), terms.size());
}

int StageBuilder::add_marginal(const GaussianMixture& joint, const std::vector<int>& outputs) {
  int start = 0;
  for (const MarginalTable& earlier : stage_.marginals) start += earlier.size();
  stage_.marginals.emplace_back(joint, outputs);
  stage_.tables.push_back({{kernels::Space::constants, start}, joint.size()});
  return static_cast<int>(stage_.tables.size()) - 1;
}

equations::Expression StageBuilder::call(Op op, int table, std::span<const Expression> point,
                                         Expression b, Expression c) {
  equations::Node list = equations::no_node;
  for (const Expression& x : point) {
    list = stage_.graph.insert({Op::list, {list, x.node, equations::no_node}});
  }
  return zero_.at(stage_.graph.insert({op, {list, b.node, c.node}, static_cast<double>(table)}));
}

}  // namespace credent
