#pragma once

// The nodes of a YAML network file, with every fragment instantiated.

#include <map>
#include <memory_resource>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "host/intent/files/formats.hpp"
#include "host/intent/network/name_table.hpp"

namespace credent::network_file {

/// The entry that `key` names in a section of the file.
[[nodiscard]] const Entry& section_entry(const Entry& root, std::string_view section,
                                         const Entry& key);

class Outline {
 public:
  struct Node {
    std::string_view name;
    const Entry* key;
    const Entry* definition;
    /// The innermost of `fragments` that holds it, or -1.
    int fragment;
  };

  explicit Outline(const Entry& root);

  [[nodiscard]] const std::vector<Node>& nodes() const { return nodes_; }
  [[nodiscard]] const std::vector<Fragment>& fragments() const { return fragments_; }

  /// `name` with that of the fragment in front.
  [[nodiscard]] std::string within(int fragment, std::string_view name) const;
  /// `text` with each `$variable` of the fragment, and of those around it, replaced.
  [[nodiscard]] std::string substituted(std::string text, int fragment) const;
  /// The parent that `entry` names, as seen from inside a fragment.
  [[nodiscard]] Parent parent(const Entry& entry, int child);

 private:
  struct Instance {
    int outer;
    const Entry* use;
    /// A mapping of `for`, or null, and the value of each of its variables.
    const Entry* variables;
    std::vector<const Entry*> values;
  };

  [[nodiscard]] const Entry& body_of(const Entry& use) const;
  [[nodiscard]] std::span<const Entry> members_of(const Entry& set) const;
  double count_nodes(const Entry& body, int depth);
  void expand(const Entry& body, int fragment);
  void instantiate(const std::string& name, Instance instance);
  [[nodiscard]] int find(std::string name, int fragment) const;
  [[nodiscard]] Parent find_parent(const Entry& entry, const Node& child) const;

  const Entry& root_;
  std::map<const Entry*, double> counts_;
  std::vector<Node> nodes_;
  std::vector<Fragment> fragments_;
  std::vector<Instance> instances_;
  std::pmr::monotonic_buffer_resource names_;
  NameTable positions_;
  /// Parents within their child's own instance, as counted from it. That holds in every instance.
  std::unordered_map<const Entry*, int> neighbours_;
};

}  // namespace credent::network_file
