#pragma once

// What the bindings of networks, recognition and training share.

#include <span>

#include "credent/intent/network_filter.hpp"
#include "tools/python/bindings/options.hpp"

namespace credent::python {

/// The nodes of one name or several.
[[nodiscard]] std::vector<int> nodes_named(const Network& network, const char* option,
                                           nb::handle names);

/// Reads the last of the `keywords`. Without `selecting`, those of selection are unknown.
[[nodiscard]] NetworkFilterOptions read_recognition(Options& keywords, const Network& network,
                                                    bool selecting);
[[nodiscard]] nb::dict selection_fields(const SelectionPlan& plan, const SelectionRecord& record);

[[nodiscard]] nb::object from_span(std::span<const double> values);
/// As a model whose columns are named like the node's, if it has all of them.
[[nodiscard]] nb::object from_density(const Network& network, int node, GaussianMixture density);

}  // namespace credent::python
