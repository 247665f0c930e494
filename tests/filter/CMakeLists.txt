add_library(credent_allocation_counter OBJECT allocations.cpp)
target_include_directories(credent_allocation_counter PRIVATE "${PROJECT_SOURCE_DIR}")
target_link_options(credent_allocation_counter INTERFACE
                    LINKER:--wrap=malloc,--wrap=calloc,--wrap=_Znwm)

credent_test(filter
  SOURCES
    gaussian_filter_test.cpp
    grid_filter.cpp
    kalman_batch_test.cpp
    kalman_test.cpp
    linear_examples.cpp
    mixture_filter_test.cpp
    mixture_learned_test.cpp
    replay_test.cpp
    steady_test.cpp
    stream_test.cpp
    vector_steps_test.cpp
  LINK credent::filter credent::io credent::learn credent_allocation_counter fmt::fmt)
add_dependencies(filter_test credent_emulated)

credent_test(system
  SOURCES
    equations_test.cpp
    every_filter_test.cpp
    fuzz_system.cpp
    fuzz_test.cpp
    program_test.cpp
    simulate_test.cpp
    system_file_test.cpp
    "${PROJECT_SOURCE_DIR}/kernels/cuda/program_source.cpp"
  LINK credent::filter credent::io fmt::fmt)
add_dependencies(system_test credent_emulated)
target_compile_definitions(system_test PRIVATE CREDENT_EXAMPLES="${PROJECT_SOURCE_DIR}/tools/examples")

# The real NVRTC, which needs neither a GPU nor its driver.
find_package(CUDAToolkit 12.6 QUIET)
if(TARGET CUDA::nvrtc AND NOT CREDENT_SANITIZE)
  get_property(compiler GLOBAL PROPERTY CREDENT_CUDA_SOURCES)
  list(FILTER compiler INCLUDE REGEX "/program_(compiler|headers|source)\\.cpp$")
  credent_test(nvrtc SOURCES nvrtc_test.cpp ${compiler} LINK credent::filter ${CMAKE_DL_LIBS})
  target_include_directories(nvrtc_test SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_compile_definitions(nvrtc_test PRIVATE CREDENT_EXAMPLES="${PROJECT_SOURCE_DIR}/tools/examples")
  set_target_properties(nvrtc_test PROPERTIES BUILD_RPATH "${CUDAToolkit_LIBRARY_DIR}")
else()
  message(STATUS "No NVRTC 12.6 or later: the example systems are not compiled for a GPU")
endif()

credent_add_model(rover_model HEADER rover.hpp TYPE Rover)
credent_test(particle
  SOURCES particle_filter_test.cpp particle_set_test.cpp particle_system_test.cpp
  LINK credent::filter credent::io credent_allocation_counter ${CMAKE_DL_LIBS}
       constant_velocity_model growth_model rover_model)
add_dependencies(particle_test credent_emulated)
target_compile_definitions(particle_test
                           PRIVATE CREDENT_EXAMPLES="${PROJECT_SOURCE_DIR}/tools/examples")
