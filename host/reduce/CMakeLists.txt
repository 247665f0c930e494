credent_module(reduce
  SOURCES
    automatic.cpp
    limits.cpp
    optimal_sample.cpp
    optimiser.cpp
    parametrisation.cpp
    sampler.cpp
    strata.cpp
    weak_fit.cpp
  PUBLIC credent::mixture
  PRIVATE credent::solve fmt::fmt)
