credent_module(reduce
  SOURCES
    limits.cpp
  PUBLIC credent::mixture
  PRIVATE credent::solve fmt::fmt)
