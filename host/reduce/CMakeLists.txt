credent_module(reduce
  SOURCES
    automatic.cpp
    greedy.cpp
    limits.cpp
    optimal_sample.cpp
    optimiser.cpp
    parametrisation.cpp
    reduce.cpp
    reducer.cpp
    sampler.cpp
    strata.cpp
    weak_continuous.cpp
    weak_discrete.cpp
    weak_fit.cpp
  PUBLIC credent::mixture
  PRIVATE credent::solve fmt::fmt)
