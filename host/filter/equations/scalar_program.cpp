#include "host/filter/equations/scalar_program.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "host/filter/equations/arithmetic.hpp"
#include "host/filter/vectors/vector_steps.hpp"

namespace credent::equations {

template <class T>
struct BasicScalarProgram<T>::Code {
  struct Move {
    int from;
    int to;
  };
  struct Section {
    std::vector<Move> loads;
    std::vector<vectors::Instruction> instructions;
    std::vector<Move> stores;

    void run(const double* inputs, T* registers, T* results) const {
      for (const Move& load : loads) registers[load.to] = inputs[load.from];
      for (const auto& [op, result, a, b, c] : instructions) {
        registers[result] = compute(op, registers[a], registers[b], registers[c]);
      }
      for (const Move& store : stores) results[store.to] = registers[store.from];
    }
  };

  Section hoisted;
  Section varying;
  /// The results that never change.
  std::vector<Move> constants;
  /// The registers that `varying` reads but does not write.
  std::vector<int> shared;
};

template <class T>
BasicScalarProgram<T>::BasicScalarProgram(const Graph& graph, std::span<const Node> roots) {
  Code code;
  const auto section = [&](Node node) -> auto& {
    return graph.varies(node) ? code.varying : code.hoisted;
  };
  std::vector<int> places(graph.size());
  const auto place = [&](Node node) { return node == no_node ? 0 : places[node]; };
  for (const auto& [node, operation] : schedule(graph, roots)) {
    places[node] = static_cast<int>(registers_.size());
    registers_.push_back(operation.number);
    const auto [a, b, c] = operation.operands;
    if (operation.op == Op::state || operation.op == Op::value) {
      section(node).loads.push_back({operation.index(), place(node)});
    } else if (operation.op != Op::constant) {
      section(node).instructions.push_back(
          {operation.op, place(node), place(a), place(b), place(c)});
      for (const Node operand : operation.operands) {
        if (operand == no_node || !graph.varies(node) || graph.varies(operand)) continue;
        code.shared.push_back(place(operand));
      }
    }
  }
  for (int i = 0; i < std::ssize(roots); ++i) {
    (graph.constant_of(roots[i]) ? code.constants : section(roots[i]).stores)
        .push_back({place(roots[i]), i});
  }
  std::sort(code.shared.begin(), code.shared.end());
  code.shared.erase(std::unique(code.shared.begin(), code.shared.end()), code.shared.end());
  code_ = std::make_shared<const Code>(std::move(code));
}

template <class T>
void BasicScalarProgram<T>::set_values(const double* values, T* results) {
  for (const auto& [from, to] : code_->constants) results[to] = registers_[from];
  change_values(values, results);
}

template <class T>
void BasicScalarProgram<T>::change_values(const double* values, T* results) {
  code_->hoisted.run(values, registers_.data(), results);
  lanes_current_ = false;
}

template <class T>
void BasicScalarProgram<T>::set_state(const double* state, T* results) {
  code_->varying.run(state, registers_.data(), results);
}

template <class T>
void BasicScalarProgram<T>::reserve_points(int points) {
  // Twice the width halves the cost of decoding, while the registers stay in the cache.
  const bool wide = points > vectors::most_lanes && registers_.size() < 4096;
  width_ = vectors::most_lanes * (wide ? 2 : 1);
  lanes_.assign(registers_.size() * width_, 0);
  lanes_current_ = false;
}

template <class T>
void BasicScalarProgram<T>::set_states(const double* states, int points, double* results) {
  const auto lanes = [&](int place) { return lanes_.data() + place * width_; };
  if (!std::exchange(lanes_current_, true)) {
    for (const int place : code_->shared) std::fill_n(lanes(place), width_, registers_[place]);
  }
  for (const auto* fixed : {&code_->constants, &code_->hoisted.stores}) {
    for (const auto& [from, to] : *fixed)
      std::fill_n(results + to * points, points, registers_[from]);
  }
  const auto& [loads, instructions, stores] = code_->varying;
  const vectors::Instruction* end = instructions.data() + instructions.size();
  for (int first = 0; first < points; first += width_) {
    const int count = std::min(width_, points - first);
    const auto copy = [&](const double* from, double* to) {
      using Block = double[vectors::most_lanes];
      for (int i = 0; i < count; i += vectors::most_lanes)
        std::memcpy(to + i, from + i, sizeof(Block));
    };
    for (const auto& [from, to] : loads) copy(states + from * points + first, lanes(to));
    for (const auto* next = instructions.data();; ++next) {
      next = vectors::steps().interpret(next, end, width_, lanes_.data());
      if (next == end) break;
      for (int i = 0; i < count; ++i) {
        lanes(next->result)[i] =
            compute(next->op, lanes(next->a)[i], lanes(next->b)[i], lanes(next->c)[i]);
      }
    }
    for (const auto& [from, to] : stores) copy(lanes(from), results + to * points + first);
  }
}

template class BasicScalarProgram<double>;
template class BasicScalarProgram<long double>;

}  // namespace credent::equations
