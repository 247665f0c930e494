credent_test(track
  SOURCES
    association_test.cpp
    boxes_test.cpp
    gating_test.cpp
    point_tracker_test.cpp
    tracker_test.cpp
  LINK credent::track credent_allocation_counter)
add_dependencies(track_test credent_emulated)
