#pragma once

// The sum over a product of tables, as a tree of steps that each multiply two tables and sum out
// the variables that no other has. No clique is ever stored. The pass back finds the derivative of
// the sum by every table, and a table times its derivative is the posterior over its variables
// (Darwiche, 2003), so nothing is divided and zeros need no care.

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "host/intent/exact/elimination.hpp"
#include "host/intent/exact/slice.hpp"

namespace credent::exact {

/// All tables, and their derivatives at the same offsets. Entry 0 is a table that holds a one.
struct Arena {
  std::vector<double> values;
  std::vector<double> derivatives;
  std::vector<double> scratch;
  /// What each step's result was multiplied by, if they were `scaled`.
  std::vector<double> scales;
  bool scaled = false;
  /// Whether values and derivatives are logarithms.
  bool logs = false;
};

struct TreeTable {
  Scope scope;
  /// In the arena. Numbers of entries are floating-point until they are known to fit in memory.
  double offset = 0;
  double entries = 1;
  /// Whether its posterior is, or that of a table that it was made from.
  bool wanted = false;
};

class JunctionTree {
 public:
  /// Plans the steps, whose results lie in the arena from `start` on. Allocates no table.
  JunctionTree(std::vector<TreeTable> inputs, const Elimination& elimination,
               const std::vector<int>& states, double start);

  [[nodiscard]] double end() const { return end_; }
  [[nodiscard]] double largest_clique() const { return largest_clique_; }
  [[nodiscard]] double largest_table() const { return largest_table_; }
  [[nodiscard]] double multiplications() const { return multiplications_; }

  /// Chooses the loops of each step. Call it once, when the tables are known to fit.
  void compile(const std::vector<int>& states);
  /// Makes room for this tree, besides any others.
  void reserve(Arena& arena) const;

  /// The logarithm of the sum. Without a value, the tables span more than float64 does, and have to
  /// be given again as logarithms.
  [[nodiscard]] std::optional<double> collect(Arena& arena) const;
  /// The pass back: the derivative of the sum's logarithm by each wanted input.
  void differentiate(Arena& arena) const;
  /// Then leaves the posterior of each in place of that.
  void write_posteriors(Arena& arena) const;

 private:
  struct Step {
    int a;
    int b;
    int out;
  };

  /// One contraction, with offsets in the arena.
  struct Loop {
    Contraction shape;
    std::int64_t a;
    std::int64_t b;
    std::int64_t out;
    /// On the way back, a factor is the derivative of a step's result: 0 for a, 1 for b.
    int derivative;
    int step;
    /// A position in `tiled_`, if that is the faster way.
    int tiled = -1;
  };

  struct Tiled {
    TiledContraction shape;
    /// Whether its a is the loop's b.
    bool swapped;
  };

  using OffsetLists = std::map<std::vector<std::int32_t>, std::int64_t>;

  int add_step(int a, int b, const std::vector<int>& states, const std::vector<int>& ranks,
               std::vector<int>& uses);
  [[nodiscard]] std::int64_t add_offsets(std::vector<std::int32_t> list, OffsetLists& known);
  /// Gives a contraction with those axes and no blocks yet.
  [[nodiscard]] Contraction add_axes(const std::vector<OuterAxis>& outer, int first);
  /// Returns its position, or -1 if tiles would cost more than that.
  [[nodiscard]] int add_tiled(std::vector<OuterAxis> axes, double cost, OffsetLists& known);
  [[nodiscard]] Loop make_loop(int a, int b, int out, const std::vector<int>& states,
                               OffsetLists& known);
  void run(const Loop& loop, const double* a, const double* b, double* out, Arena& arena) const;
  [[nodiscard]] std::optional<double> collect_scaled(Arena& arena) const;

  const VectorLoops* loops_ = &vector_loops();
  /// The inputs, the table that holds a one, and then the results of the steps.
  std::vector<TreeTable> tables_;
  int inputs_;
  std::vector<Step> steps_;
  /// The tables without variables, one for each connected part.
  std::vector<int> roots_;
  double end_;
  double largest_clique_ = 0;
  double largest_table_ = 0;
  double multiplications_ = 0;

  std::vector<Loop> forward_;
  std::vector<Loop> backward_;
  std::vector<Tiled> tiled_;
  std::vector<OuterAxis> axes_;
  std::vector<std::int32_t> offsets_;
  std::size_t scratch_size_ = 0;
};

}  // namespace credent::exact
