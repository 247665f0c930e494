#pragma once

// A node with its parents: the shape that its parameters must have.

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "credent/intent/network.hpp"

namespace credent {

/// The most numbers in one table.
inline constexpr std::int64_t max_table_size = std::int64_t{1} << 27;

struct FamilyShape {
  const Domain* own = nullptr;
  /// Of the discrete parents.
  std::vector<const Domain*> given;
  /// Their combinations, but no more than `max_table_size` + 1.
  std::int64_t rows = 1;
  /// The numbers of the continuous parents.
  int inputs = 0;

  /// `domain_of(node)` gives a `Domain` that outlives this. `initial` leaves out the parents in
  /// the slice before.
  template <class Domains>
  FamilyShape(int node, std::span<const Parent> parents, bool initial, const Domains& domain_of)
      : own(&domain_of(node)) {
    for (const Parent& parent : parents) {
      if (!(initial && parent.previous)) add_parent(domain_of(parent.node));
    }
  }
  FamilyShape(const Network& network, int node, bool initial);

  /// The kind of parameters that fits, other than `action`.
  [[nodiscard]] NodeParameters::Kind kind() const;
  /// The parents' states in a row, such as `"low", "high"`, for a message.
  [[nodiscard]] std::string describe(std::int64_t row) const;
  /// Each discrete parent's state in a row.
  [[nodiscard]] std::vector<int> states_in(std::int64_t row) const;

  /// Whether the same names of states lead to the same cells in both.
  [[nodiscard]] bool reads_like(const FamilyShape& other) const;

 private:
  void add_parent(const Domain& domain);
};

}  // namespace credent
