#include "host/filter/equations/scalar_program.hpp"

#include <utility>

#include "host/filter/equations/arithmetic.hpp"

namespace credent::equations {

template <class T>
struct BasicScalarProgram<T>::Code {
  struct Move {
    int from;
    int to;
  };
  struct Instruction {
    Op op;
    int result;
    int a;
    int b;
    int c;
  };
  struct Section {
    std::vector<Move> loads;
    std::vector<Instruction> instructions;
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
    }
  }
  for (int i = 0; i < std::ssize(roots); ++i) {
    section(roots[i]).stores.push_back({place(roots[i]), i});
  }
  code_ = std::make_shared<const Code>(std::move(code));
}

template <class T>
void BasicScalarProgram<T>::set_values(const double* values, T* results) {
  code_->hoisted.run(values, registers_.data(), results);
}

template <class T>
void BasicScalarProgram<T>::set_state(const double* state, T* results) {
  code_->varying.run(state, registers_.data(), results);
}

template class BasicScalarProgram<double>;
template class BasicScalarProgram<long double>;

}  // namespace credent::equations
