#include "tests/intent/random_dynamic.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>
#include <string>

#include "credent/intent/network_filter.hpp"

namespace credent::test {
namespace {

class DynamicMaker {
 public:
  explicit DynamicMaker(std::uint64_t seed) : engine_(seed) {}

  Network make(DynamicForm form, double step_seconds) {
    const int a = discrete("a", sizes_[0], {{0, true}, {1, true}});
    const int b = discrete("b", 3, {{1, true}, {a}});
    const int c = discrete("c", 2, {{2, true}, {pick(2), pick(2) == 0}}, true);
    if (pick(2) == 0) density("seen change", 1, {{discrete("change", 2, {{b, true}, {b}})}});
    density("seen both", 3, {{a}, {c}});
    discrete("seen symbol", 4, {{b}}, true);
    density("seen alone", 1, {});
    const int combination = discrete("combination", 5, {{b}}, pick(2) == 0);
    const int tied = builder_.add_parameters(
        {NodeParameters::Kind::density, {}, {{mixture(1, 2)}, {mixture(1, 1)}}});
    int classified = 0;
    for (int i = 0; i < 18; ++i) {
      const std::string name = std::to_string(i);
      const int parent = i % 3 == 0 ? b : combination;
      const std::vector<double> rows =
          i == 1 ? std::vector<double>{1, 0, 0, 1} : table(2, 2, false);
      classified = builder_.add_node({"action " + name,
                                      builder_.add_domain({{"no", "yes"}, {}}),
                                      {{parent}},
                                      builder_.add_parameters({NodeParameters::Kind::action, rows}),
                                      -1,
                                      {pick(2), 2}});
      sizes_.push_back(2);
      const int near = i % 2 == 0 ? classified : discrete("near " + name, 2, {{classified}});
      builder_.add_node({"seen " + name, builder_.add_domain({}), {{near}}, tied});
      sizes_.push_back(1);
    }
    if (form == DynamicForm::hybrid) {
      const int speed = density("speed", 1, {{a}});
      linear("seen speed", {{speed}}, 1);
      const int input = density("always input", 1, {{c}});
      builder_.add_node({"seen gate",
                         builder_.add_domain({{"low", "high"}, {}}),
                         {{input}},
                         builder_.add_parameters({NodeParameters::Kind::gate,
                                                  table(1, 2, false),
                                                  {{mixture(1, 1)}, {mixture(1, 2)}}})});
    }
    if (form == DynamicForm::autoregressive)
      linear("always level", {{c}, {builder_.size(), true}}, 2);
    return builder_.build({.target = b,
                           .step_seconds = step_seconds,
                           .classifiers = {{b, {"p0", "p1", "p2"}, {0.2, 0.3, 0.5}},
                                           {classified, {"q0", "q1"}, {0.9, 0.1}}}});
  }

 private:
  int pick(int count) { return static_cast<int>(engine_() % count); }
  double uniform() { return static_cast<double>(engine_() >> 11) * 0x1p-53; }

  std::vector<double> table(int rows, int states, bool zeros) {
    std::vector<double> entries(rows * states);
    for (int row = 0; row < rows; ++row) {
      Eigen::Map<Eigen::ArrayXd> own(&entries[row * states], states);
      for (double& entry : own) entry = 0.05 + uniform();
      if (zeros && pick(2) == 0) own[pick(states)] = 0;
      own /= own.sum();
    }
    return entries;
  }

  GaussianMixture mixture(int dimension, int components) {
    const auto draw = [&](int rows, int columns) {
      Eigen::MatrixXd matrix(rows, columns);
      for (double& entry : matrix.reshaped()) entry = 2 * uniform() - 1;
      return matrix;
    };
    std::vector<Eigen::MatrixXd> covariances;
    for (int k = 0; k < components; ++k) {
      const Eigen::MatrixXd root = draw(dimension, dimension);
      covariances.emplace_back(root * root.transpose());
      covariances.back().diagonal().array() += 0.3;
    }
    const Eigen::VectorXd weights = draw(components, 1).array() + 1.5;
    return {weights, draw(components, dimension), covariances};
  }

  [[nodiscard]] int rows_of(const std::vector<Parent>& parents, bool first) const {
    int rows = 1;
    for (const Parent& parent : parents) rows *= first && parent.previous ? 1 : sizes_[parent.node];
    return rows;
  }

  int discrete(const std::string& name, int states, const std::vector<Parent>& parents,
               bool zeros = false) {
    if (std::ssize(sizes_) == builder_.size()) sizes_.push_back(states);
    std::vector<std::string> names;
    names.reserve(states);
    for (int s = 0; s < states; ++s) names.push_back("s" + std::to_string(s));
    const std::vector<double> later = table(rows_of(parents, false), states, zeros);
    const bool dynamic = std::ranges::any_of(parents, &Parent::previous);
    return builder_.add_discrete(
        name, names, parents, later,
        dynamic ? table(rows_of(parents, true), states, zeros) : std::vector<double>());
  }

  int density(const std::string& name, int dimension, const std::vector<Parent>& parents) {
    std::vector<NodeDensity> densities;
    densities.reserve(rows_of(parents, false));
    for (int row = 0; row < rows_of(parents, false); ++row) {
      densities.push_back({mixture(dimension, 1 + pick(2))});
    }
    sizes_.push_back(1);
    return builder_.add_continuous(name, dimension, parents, densities);
  }

  void linear(const std::string& name, const std::vector<Parent>& parents, int rows) {
    std::vector<NodeDensity> densities;
    std::vector<NodeDensity> initial;
    for (int row = 0; row < rows; ++row) {
      densities.push_back({mixture(1, 1), Eigen::MatrixXd::Constant(1, 1, uniform())});
      if (parents.back().previous) initial.push_back({mixture(1, 1)});
    }
    sizes_.push_back(1);
    builder_.add_continuous(name, 1, parents, densities, initial);
  }

  std::mt19937_64 engine_;
  NetworkBuilder builder_;
  /// The states of each node; those of the chains are known before they are added.
  std::vector<int> sizes_ = {2 + pick(2), 3, 2};
};

}  // namespace

Network random_dynamic(std::uint64_t seed, DynamicForm form, double step_seconds) {
  return DynamicMaker(seed).make(form, step_seconds);
}

Sequence random_rows(const Network& network, int slices, std::uint64_t seed) {
  constexpr double missing = std::numeric_limits<double>::quiet_NaN();
  std::mt19937_64 engine(seed);
  const std::vector<int> offsets = value_offsets(network);
  Sequence rows = Sequence::Constant(slices, row_width(network), missing);
  rows.leftCols(offsets.back()) = sample_sequence(network, slices, seed);
  for (int t = 0; t < slices; ++t) {
    for (int node = 0; node < network.size(); ++node) {
      if (network.name(node).starts_with("always")) continue;
      const unsigned kept = network.name(node).starts_with("seen") ? 75 : 10;
      for (int cell = offsets[node]; cell < offsets[node + 1]; ++cell) {
        if (engine() % 100 >= kept) rows(t, cell) = missing;
      }
    }
    if (engine() % 2 == 0) continue;
    for (int cell = offsets.back(); cell < rows.cols(); ++cell) {
      rows(t, cell) = static_cast<double>(1 + engine() % 9) / 10;
    }
  }
  return rows;
}

Inference unrolled(const Network& network, const Sequence& rows, int seen) {
  const std::vector<int> offsets = value_offsets(network);
  InferenceOptions options;
  for (int node = 0; node < seen * network.size(); ++node) {
    const int own = node % network.size();
    const bool measured = !std::isnan(rows(node / network.size(), offsets[own]));
    if (measured && network.name(own).starts_with("always")) options.observed.push_back(node);
  }
  Inference whole(unroll(network, static_cast<int>(rows.rows())), options);
  for (int t = 0; t < seen; ++t) {
    const std::span<const double> row = row_of(rows, t);
    for (int node = 0; node < network.size(); ++node) {
      const auto cells = row.subspan(offsets[node], offsets[node + 1] - offsets[node]);
      if (!network.discrete(node)) {
        whole.observe(t * network.size() + node, cells);
      } else if (!std::isnan(cells[0])) {
        whole.observe(t * network.size() + node, static_cast<int>(cells[0]));
      }
    }
    int cell = offsets.back();
    for (const Classifier& classifier : network.settings().classifiers) {
      std::vector<double> likelihoods;
      for (const double prior : classifier.prior) likelihoods.push_back(row[cell++] / prior);
      if (!std::isnan(likelihoods[0]))
        whole.weigh(t * network.size() + classifier.node, likelihoods);
    }
  }
  return whole;
}

std::span<const double> row_of(const Sequence& rows, Eigen::Index row) {
  return {rows.row(row).data(), static_cast<std::size_t>(rows.cols())};
}

double distance(std::span<const double> a, std::span<const double> b) {
  double largest = 0;
  for (std::size_t i = 0; i < std::max(a.size(), b.size()); ++i) {
    if (a.size() != b.size() || std::isnan(a[i] - b[i])) {
      return std::numeric_limits<double>::infinity();
    }
    largest = std::max(largest, std::abs(a[i] - b[i]));
  }
  return largest;
}

}  // namespace credent::test
