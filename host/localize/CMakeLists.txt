credent_module(localize
  SOURCES
    build_map.cpp
    estimator/checks.cpp
    estimator/cloud.cpp
    estimator/error_model.cpp
    estimator/grid.cpp
    estimator/modes.cpp
    estimator/motion.cpp
    estimator/particle_count.cpp
    estimator/pose_stages.cpp
    estimator/returns.cpp
    estimator/search.cpp
    estimator/trust.cpp
    files/carmen_lines.cpp
    files/json_lines.cpp
    files/laser_log.cpp
    files/map_file.cpp
    files/netpbm.cpp
    files/png.cpp
    localize_log.cpp
    localizer.cpp
    map_plot.cpp
    occupancy_map.cpp
    range_errors.cpp
    scan.cpp
    traced_beams.cpp
  PUBLIC credent::mixture
  PRIVATE credent::filter credent::io credent::plot FastFloat::fast_float fmt::fmt
          nlohmann_json::nlohmann_json PNG::PNG)

# Their loops over a map's cells need the vectoriser.
set_source_files_properties(occupancy_map.cpp estimator/grid.cpp
                            PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
