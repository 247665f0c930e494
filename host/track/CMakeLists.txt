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
  PUBLIC credent::filter credent::reduce
  PRIVATE credent::solve fmt::fmt)
