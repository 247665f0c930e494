#pragma once

// Each times one library call on one thread, for a section in peers/.

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

namespace credent::bench {

/// Of a model at the rows of a table, from rows on the host to results on the host.
[[nodiscard]] nlohmann::json time_log_density(const std::vector<std::string>& paths);

/// One Kalman filter over the rows of a table, from matrices in JSON and from a system file.
[[nodiscard]] nlohmann::json time_kalman(const std::vector<std::string>& paths);

/// One for each row, from priors on the host to results on the host.
[[nodiscard]] nlohmann::json time_kalman_batch(const std::vector<std::string>& paths);

/// A prediction, an update and an estimate of the mixture filter for each row of a table.
[[nodiscard]] nlohmann::json time_mixture_filter(const std::vector<std::string>& paths);
/// The NLL of three filters after one step, for rows of the parameter `start`, a state and a
/// reading.
[[nodiscard]] nlohmann::json score_single_steps(const std::vector<std::string>& paths);
/// The mixture filter's log density at some points, after each of several predictions.
[[nodiscard]] nlohmann::json predict_densities(const std::vector<std::string>& arguments);

/// Of two models, each cut into equal mixtures that are multiplied piece by piece.
[[nodiscard]] nlohmann::json time_product(const std::vector<std::string>& arguments);
/// One step of a bootstrap filter that always resamples, over a table of measurements. The model is
/// "growth", "constant-velocity" or a system file; the device "cpu", "cuda" or an instruction set.
[[nodiscard]] nlohmann::json time_particles(const std::vector<std::string>& arguments);

/// The first scans of a drive and its map, for the localizer's peers. The place is "office", or the
/// folder of the laser logs followed by "/intel", "/csail" or "/fr079".
[[nodiscard]] nlohmann::json describe_drive(const std::vector<std::string>& words);
/// A whole update on that drive, with the particles converged and spread over the map.
[[nodiscard]] nlohmann::json time_localizer(const std::vector<std::string>& words);
/// Error and latency over a whole log. The setting is "default", "rays", "budget" for 2 ms,
/// or a fixed count.
[[nodiscard]] nlohmann::json time_localizer_on_log(const std::vector<std::string>& words);
/// Global starts and kidnappings.
[[nodiscard]] nlohmann::json run_localizer_trials(const std::vector<std::string>& words);

/// All marginals of a network, compiled for any evidence and for the nodes that have some.
[[nodiscard]] nlohmann::json time_inference(const std::vector<std::string>& paths);
/// One slice of the kitchen with independent actions, all its leaves observed.
[[nodiscard]] nlohmann::json time_forest(const std::vector<std::string>& words);
/// A filter step on drawn rows in which the leaves are measured, and the same for many people. The
/// network is a file, or "kitchen" and a number of nodes.
[[nodiscard]] nlohmann::json time_network_step(const std::vector<std::string>& words);
/// Smoothing and the most likely path of a Gaussian hidden Markov model in JSON, over a table.
[[nodiscard]] nlohmann::json time_long_sequence(const std::vector<std::string>& paths);

/// Filters a synthetic kitchen in full, with submodel selection and skipping frames. The flags may
/// hold "unstructured", "combinations" and "variants", which adds other options of selection.
[[nodiscard]] nlohmann::json time_selection(const std::vector<std::string>& words);

/// The scans and true positions of a simulated crowd in clutter, for the tracker's peers.
[[nodiscard]] nlohmann::json describe_crowd(const std::vector<std::string>& words);
/// A scan of that crowd, and the estimates. The start is "known", as is the clutter, or "unknown".
[[nodiscard]] nlohmann::json time_tracker(const std::vector<std::string>& words);
/// Of two people who meet again and again, with each attribute and with none.
[[nodiscard]] nlohmann::json count_identity_switches(const std::vector<std::string>& words);
/// Table 4.3 of Belkin (2015) for one reduction, whose blur and window are "given" or "open".
[[nodiscard]] nlohmann::json track_with_reduction(const std::vector<std::string>& words);
/// From an OWL file to its concepts.
[[nodiscard]] nlohmann::json time_ontology(const std::vector<std::string>& paths);

/// A square matrix as one column, or rows of row, column and cost.
[[nodiscard]] nlohmann::json time_assignment(const std::vector<std::string>& words);
/// One thing at a time, each a line with the belief about its size.
[[nodiscard]] nlohmann::json time_matching(const std::vector<std::string>& words);

/// min αᵀGα on the simplex, for a square matrix G of raw float64 values.
[[nodiscard]] nlohmann::json time_qp(const std::vector<std::string>& paths);

/// An observation of one of so many things, from its line to its events' JSON, as "singles" or in
/// "scans"; and saving and loading that world.
[[nodiscard]] nlohmann::json time_world(const std::vector<std::string>& words);
/// The resident memory after each tenth of a log of 1,000 things and clutter.
[[nodiscard]] nlohmann::json measure_world_memory(const std::vector<std::string>& words);

[[nodiscard]] nlohmann::json time_read_table(const std::vector<std::string>& words);
/// Writes one copy as CSV, and times more that go nowhere.
[[nodiscard]] nlohmann::json time_write_table(const std::vector<std::string>& words);

/// All scans of a laser log, and the map of them once they are read.
[[nodiscard]] nlohmann::json time_read_log(const std::vector<std::string>& paths);
[[nodiscard]] nlohmann::json time_build_map(const std::vector<std::string>& paths);

/// The default reduction of a model, to a count, under a blur and a window.
[[nodiscard]] nlohmann::json time_reduce_auto(const std::vector<std::string>& words);
/// From a mixture on the host to one on the host, with the peak memory of the process.
[[nodiscard]] nlohmann::json time_reduce_greedy(const std::vector<std::string>& words);

}  // namespace credent::bench
