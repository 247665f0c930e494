credent_module(track
  SOURCES
    appearance.cpp
    association.cpp
    box_grid.cpp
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
    position_steps.cpp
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

# GCC unrolls steps of a fixed size only from -O3.
set(unrolled -O3 -fno-tree-vectorize)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  list(APPEND unrolled -Wno-maybe-uninitialized -fno-math-errno -fno-tree-loop-distribute-patterns
       --param=max-completely-peeled-insns=2000)
endif()
set_source_files_properties(position_steps.cpp PROPERTIES COMPILE_OPTIONS "${unrolled}")

# Pictures and column names take little of the time, so their code is built for a short compile.
set(table_sources paths_plot.cpp tables/attribute_columns.cpp tables/columns.cpp)
set_source_files_properties(${table_sources} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)
