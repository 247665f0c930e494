credent_module(reduce
  SOURCES
    automatic.cpp
    greedy.cpp
    limits.cpp
    optimal_sample.cpp
    parametrisation.cpp
    reduce.cpp
    reducer.cpp
    refinement.cpp
    sampler.cpp
    strata.cpp
    weak_continuous.cpp
    weak_discrete.cpp
    weak_fit.cpp
  PUBLIC credent::mixture
  PRIVATE credent::solve fmt::fmt)

# GCC unrolls the loops of small_matrix.hpp only from -O3.
set_source_files_properties(parametrisation.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
