credent_module(filter
  SOURCES
    choose_method.cpp
    diagnostics.cpp
    feed_run.cpp
    filter.cpp
    filter_stream.cpp
    filter_table.cpp
    gate.cpp
    gaussian_filter.cpp
    gaussian_steps.cpp
    kalman.cpp
    kalman_batch.cpp
    linear_model.cpp
    linearise.cpp
    mixture/curvature.cpp
    mixture/gate_shares.cpp
    mixture/gaussian_sum.cpp
    mixture/mixed_relation.cpp
    mixture/mixture_filter.cpp
    mixture/mixture_step.cpp
    mixture/pairing.cpp
    past_steps.cpp
    steady_steps.cpp
    step_checks.cpp
    particles/bootstrap.cpp
    particles/cells.cpp
    particles/compiled.cpp
    particles/conversion.cpp
    particles/from_system.cpp
    particles/innovations.cpp
    particles/particle_set.cpp
    particles/store.cpp
    particles/summary.cpp
    particles/tempering.cpp
    equations/expression.cpp
    equations/lane_program.cpp
    equations/offsets.cpp
    equations/parser.cpp
    equations/scalar_program.cpp
    gated_model.cpp
    program.cpp
    program_model.cpp
    relation.cpp
    row_layout.cpp
    simulate.cpp
    stage_builder.cpp
    stage_densities.cpp
    stage_draws.cpp
    stage_program.cpp
    system.cpp
    system_file/document.cpp
    system_file/load.cpp
    system_file/noise_terms.cpp
    system_file/relation_reader.cpp
    system_file/scope.cpp
    system_file/tables.cpp
    vectors/choose_steps.cpp
  PUBLIC credent::mixture
  PRIVATE credent::io credent::reduce PkgConfig::sleef fmt::fmt ${yaml_library})

# Steps of fixed size unroll into scalar code, which vector instructions would only slow down.
set(unrolled -O3 -fno-tree-vectorize)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  list(APPEND unrolled -Wno-maybe-uninitialized -fno-tree-loop-distribute-patterns
       -fno-unswitch-loops -fno-split-loops --param=max-completely-peeled-insns=2000)
endif()
set_source_files_properties(gaussian_steps.cpp PROPERTIES COMPILE_OPTIONS "${unrolled}")

get_property(instruction_sets GLOBAL PROPERTY CREDENT_INSTRUCTION_SETS)
foreach(set ${instruction_sets})
  add_library(credent_filter_${set} OBJECT vectors/vector_steps.cpp)
  target_link_libraries(credent_filter_${set} PRIVATE credent::${set})
  target_sources(credent_filter PRIVATE $<TARGET_OBJECTS:credent_filter_${set}>)
endforeach()
