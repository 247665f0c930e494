credent_module(track
  SOURCES
    appearance.cpp
    association.cpp
    box_tree.cpp
    clutter.cpp
    gating.cpp
    hypotheses.cpp
    kinematics.cpp
    life_cycle.cpp
    marginals.cpp
    scan_pairs.cpp
    track_model.cpp
    tracker.cpp
    boxes/box_tracker.cpp
    boxes/camera.cpp
    boxes/credibility.cpp
    marginals.cpp
    paths_plot.cpp
    score.cpp
    tables/attribute_columns.cpp
    tables/box_rows.cpp
    tables/columns.cpp
    tables/objects.cpp
    tables/point_rows.cpp
    tables/scans.cpp
    tables/track_table.cpp
  PUBLIC credent::filter credent::reduce
  PRIVATE credent::solve fmt::fmt)

target_link_libraries(credent_track PRIVATE credent::plot)
# Tables and pictures take little of the time, so their code is built for a short compile.
file(GLOB table_sources paths_plot.cpp tables/*.cpp)
set_source_files_properties(${table_sources} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
