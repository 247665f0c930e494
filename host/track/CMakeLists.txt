credent_module(track
  SOURCES
    association.cpp
    marginals.cpp
  PUBLIC credent::filter credent::reduce
  PRIVATE credent::solve fmt::fmt)
