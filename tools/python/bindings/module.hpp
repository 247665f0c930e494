#pragma once

// The parts of credent._core, which credent/_core.pyi describes.

#include <nanobind/nanobind.h>

namespace credent::python {

void bind_mixture(nanobind::module_& module);
void bind_evaluate(nanobind::module_& module);
void bind_beliefs(nanobind::module_& module);
void bind_concepts(nanobind::module_& module);
void bind_world(nanobind::module_& module);
void bind_learn(nanobind::module_& module);
void bind_network(nanobind::module_& module);
void bind_network_tables(nanobind::module_& module);
void bind_recognizers(nanobind::module_& module);
void bind_plot(nanobind::module_& module);
void bind_kalman(nanobind::module_& module);
void bind_filter(nanobind::module_& module);
void bind_filter_table(nanobind::module_& module);
void bind_localize(nanobind::module_& module);
void bind_track(nanobind::module_& module);

}  // namespace credent::python
