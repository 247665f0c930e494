credent_module(track
  SOURCES
    appearance.cpp
    association.cpp
    box_tree.cpp
    boxes/box_tracker.cpp
    boxes/camera.cpp
    boxes/credibility.cpp
    clutter.cpp
    gating.cpp
    hypotheses.cpp
    kinematics.cpp
    life_cycle.cpp
    marginals.cpp
    paths_plot.cpp
    scan_pairs.cpp
    score.cpp
    tables/attribute_columns.cpp
    tables/box_rows.cpp
    tables/columns.cpp
    tables/objects.cpp
    tables/point_rows.cpp
    tables/point_scale.cpp
    tables/point_tracker.cpp
    tables/scans.cpp
    tables/track_table.cpp
    track_model.cpp
    tracker.cpp
  PUBLIC credent::filter credent::reduce
  PRIVATE credent::plot credent::solve fmt::fmt)

# Tables and pictures take little of the time, so their code is built for a short compile.
file(GLOB table_sources paths_plot.cpp tables/*.cpp)
set_source_files_properties(${table_sources} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
