credent_module(localize
  SOURCES
    occupancy_map.cpp
    scan.cpp
  PUBLIC credent::mixture
  PRIVATE credent::io fmt::fmt)
