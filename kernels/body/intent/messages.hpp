#pragma once

// Runs message programs, with a tree or a row in each lane.

#include "kernels/body/intent/densities.hpp"

namespace credent::kernels::CREDENT_TARGET {

template <class V, class Inputs>
struct MessageRun {
  using T = typename V::Scalar;
  Inputs in;
  const int* indices;
  Slots<V> slots;

  CREDENT_FN void take(const MessageStep& step) const {
    using Kind = MessageStep::Kind;
    const Slots<V> target = slots.from(step.target);
    switch (step.kind) {
      case Kind::clear:
        for (int r = 0; r < step.size; ++r) target.set(r, T(0));
        return;
      case Kind::observe:
        return observe(step, target);
      case Kind::weigh:
        return weigh(step, target);
      case Kind::look_up:
        return look_up(step, target);
      case Kind::density:
        return add_densities(step, in, slots);
      case Kind::dense_sum:
        return dense_sum(step, target);
      case Kind::sparse_sum:
        return sparse_sum(step, target);
      case Kind::activate:
        return activate(step, target);
      case Kind::settle:
        return settle(step, target);
    }
  }

  /// A missing x is every state.
  CREDENT_FN static V if_state(const V& x, int state, const V& then, const V& otherwise) {
    const V gap = x - T(state);
    return if_less(T(0), gap * gap, otherwise, then);
  }

  CREDENT_FN void observe(const MessageStep& step, const Slots<V>& target) const {
    const V x = in.cell(step.column, 0);
    for (int r = 0; r < step.size; ++r) target.set(r, if_state(x, r, target[r], Format<T>::lowest));
  }

  CREDENT_FN void weigh(const MessageStep& step, const Slots<V>& target) const {
    constexpr T least = T(0x1p-1022);
    V known = T(0);
    V valid = T(0);
    for (int r = 0; r < step.size; ++r) {
      const V x = in.cell(step.column, r);
      const V weight = log2(max(x, least)) + in.parameter(step.parameters + r);
      target.add(r, if_known(x, if_less(T(0), x, weight, Format<T>::lowest), V(T(0))));
      known = known + if_known(x, V(T(1)), V(T(0)));
      valid = valid + if_less(x, T(0), V(T(0)), if_less(x, -Format<T>::lowest, V(T(1)), T(0)));
    }
    const V fault =
        if_less(T(0), known, if_less(valid, T(step.size), V(Format<T>::lowest), T(0)), T(0));
    for (int r = 0; r < step.size; ++r) target.add(r, fault);
  }

  CREDENT_FN void look_up(const MessageStep& step, const Slots<V>& target) const {
    const V x = in.cell(step.column, 0);
    for (int r = 0, entry = step.parameters; r < step.size; ++r) {
      V message = Format<T>::lowest;
      for (int s = 0; s < step.count; ++s) message = if_state(x, s, in.parameter(entry++), message);
      target.add(r, if_known(x, message, V(T(0))));
    }
  }

  CREDENT_FN void dense_sum(const MessageStep& step, const Slots<V>& target) const {
    const Slots<V> source = slots.from(step.source);
    const V top = source.largest(step.count);
    for (int s = 0; s < step.count; ++s) source.set(s, exp2(source[s] - top));
    for (int r = 0, entry = step.parameters; r < step.size; ++r) {
      V sum = T(0);
      for (int s = 0; s < step.count; ++s) sum = fma(source[s], in.parameter(entry++), sum);
      target.add(r, top + log2(sum));
    }
  }

  CREDENT_FN void sparse_sum(const MessageStep& step, const Slots<V>& target) const {
    const int* starts = indices + step.indices;
    const int* states = starts + step.size + 1;
    const auto term = [&](int k) {
      return slots[step.source + states[k]] + in.parameter(step.parameters + k);
    };
    for (int r = 0; r < step.size; ++r) {
      V top = Format<T>::lowest;
      for (int k = starts[r]; k < starts[r + 1]; ++k) top = max(term(k), top);
      if (starts[r + 1] - starts[r] > 1) {
        V sum = T(0);
        for (int k = starts[r]; k < starts[r + 1]; ++k) sum = sum + exp2(term(k) - top);
        top = top + log2(max(sum, T(1)));
      }
      target.add(r, top);
    }
  }

  // All states get the message of the inactive action, and the active ones the difference. Zeros
  // cannot be divided out again, so they are counted instead. The notes are the zeros divided out
  // for each state, the common message and its zeros.
  CREDENT_FN void activate(const MessageStep& step, const Slots<V>& target) const {
    const Slots<V> notes = target.from(step.size);
    const V inactive = slots[step.source];
    const V zero = if_less(T(impossible_message), inactive, V(T(0)), T(1));
    const V common = if_less(T(impossible_message), inactive, inactive, T(0));
    const V difference = slots[step.source + 1] - common;
    notes.add(step.size, common);
    notes.add(step.size + 1, zero);
    for (int k = 0; k < step.count; ++k) {
      const int state = indices[step.indices + k];
      target.add(state, difference);
      notes.add(state, zero);
    }
  }

  CREDENT_FN void settle(const MessageStep& step, const Slots<V>& target) const {
    const Slots<V> notes = target.from(step.size);
    for (int r = 0; r < step.size; ++r) {
      target.add(r, if_less(notes[r], notes[step.size + 1], Format<T>::lowest, notes[step.size]));
    }
  }
};

template <class V>
struct TreeInputs {
  using T = typename V::Scalar;
  const T* parameters;
  const int* columns;
  const T* row;

  CREDENT_FN V parameter(int position) const {
    return V::load(parameters + std::int64_t{position} * trees_per_task);
  }
  CREDENT_FN V cell(int column, int offset) const {
    const int* own = columns + column * trees_per_task;
    if constexpr (V::size == V::parts) {
      return V::generate([&](int lane) { return row[own[lane] + offset]; });
    } else {
      // In registers: a wide load would wait for the narrow stores of `generate`.
      V cells = T(0);
      CREDENT_UNROLL
      for (int lane = 0; lane < V::size; ++lane) {
        cells.part[lane / V::Part::size][lane % V::Part::size] = row[own[lane] + offset];
      }
      return cells;
    }
  }
};

/// The trees of one task from `lane` on.
template <class V, class T>
CREDENT_FN void send_tree_messages(const TreeMessages<T>& args, std::int64_t number, int lane,
                                   const Slots<V>& slots) {
  const MessageProgram<T>& program = args.program;
  const TreeTask task = args.tasks[number];
  const MessageRun<V, TreeInputs<V>> run{{program.parameters + task.parameters + lane,
                                          program.columns + task.columns + lane, args.row},
                                         program.indices + task.indices,
                                         slots};
  for (int i = 0; i < task.steps; ++i) {
    const MessageStep step = program.steps[task.first_step + i];
    run.take(step);
  }
  const Slots<V> out{args.out + task.out + lane, trees_per_task};
  for (int r = 0; r < task.results; ++r) out.set(r, slots[r]);
}

template <class V>
struct RowInputs {
  using T = typename V::Scalar;
  const T* parameters;
  const int* columns;
  const T* first_row;
  std::int64_t width;
  /// The lane of the last row, which may lie beyond these.
  std::int64_t last;

  CREDENT_FN V parameter(int position) const { return parameters[position]; }
  CREDENT_FN V cell(int column, int offset) const {
    const T* own = first_row + columns[column] + offset;
    if (last >= V::size) return V::generate([&](int lane) { return own[lane * width]; });
    return V::generate([&](int lane) { return own[(lane < last ? lane : last) * width]; });
  }
};

/// The rows from `row` on.
template <class V, class T>
CREDENT_FN void send_row_messages(const RowMessages<T>& args, std::int64_t row,
                                  const Slots<V>& slots) {
  const MessageProgram<T>& program = args.program;
  const std::int64_t first = row < args.count ? row : args.count - 1;
  const MessageRun<V, RowInputs<V>> run{
      {program.parameters, program.columns, args.rows + first * args.width, args.width,
       args.count - 1 - first},
      program.indices,
      slots};
  for (int i = 0; i < args.steps; ++i) {
    const MessageStep step = program.steps[i];
    run.take(step);
  }
  const Slots<V> out = states_at<V>(args.out, args.states, row);
  for (int r = 0; r < args.states; ++r) out.set(r, slots[r]);
  if (args.ratios == nullptr) return;
  const Slots<V> ratios = states_at<V>(args.ratios, args.states, row);
  const V top = slots.largest(args.states);
  for (int r = 0; r < args.states; ++r) ratios.set(r, message_ratio(slots[r], top));
  top.store(args.largest + row);
}

}  // namespace credent::kernels::CREDENT_TARGET
