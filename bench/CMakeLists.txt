find_package(benchmark REQUIRED)
find_package(CLI11 REQUIRED)
# Only `tools/run bench` needs it; the GPU bundle does not.
find_package(Armadillo QUIET)

# credent_benchmark(<program> <source> <library>...)
function(credent_benchmark program source)
  add_executable(${program} ${source})
  target_include_directories(${program} PRIVATE "${PROJECT_SOURCE_DIR}")
  target_link_libraries(${program} PRIVATE ${ARGN} fmt::fmt nlohmann_json::nlohmann_json)
endfunction()

set(for_this_processor -O3 -march=native -ffp-contract=fast)

credent_benchmark(kernel_bench kernels/kernel_bench.cpp
                  credent::io credent_bench benchmark::benchmark CLI11::CLI11)

credent_benchmark(eigen_product peers/eigen_product.cpp Eigen3::Eigen)
target_compile_options(eigen_product PRIVATE ${for_this_processor})

credent_benchmark(scenario scenarios/main.cpp credent::io credent::mixture credent::solve)
target_sources(scenario PRIVATE scenarios/log_density.cpp scenarios/qp.cpp scenarios/read_table.cpp)
target_sources(scenario PRIVATE scenarios/product.cpp)
target_sources(scenario PRIVATE scenarios/inference.cpp)
target_link_libraries(scenario PRIVATE credent::intent)
target_sources(scenario PRIVATE scenarios/kalman.cpp scenarios/mixture_filter.cpp)
target_link_libraries(scenario PRIVATE credent::filter)
target_sources(scenario PRIVATE scenarios/selection.cpp)
target_sources(scenario PRIVATE scenarios/maps.cpp)
target_link_libraries(scenario PRIVATE credent::localize)
target_sources(scenario PRIVATE scenarios/reduce_auto.cpp)
target_link_libraries(scenario PRIVATE credent::reduce)
target_sources(scenario PRIVATE scenarios/reduce_greedy.cpp)
target_link_libraries(scenario PRIVATE credent::reduce)

credent_benchmark(eigen_runnalls peers/eigen_runnalls.cpp Eigen3::Eigen)
target_compile_options(eigen_runnalls PRIVATE ${for_this_processor})
target_sources(scenario PRIVATE scenarios/particles.cpp)
target_link_libraries(scenario PRIVATE growth_model constant_velocity_model)
target_sources(scenario PRIVATE scenarios/localize.cpp)
target_link_libraries(scenario PRIVATE credent::localize)
target_sources(scenario PRIVATE scenarios/recognition.cpp)
target_sources(scenario PRIVATE scenarios/tracker.cpp)
target_link_libraries(scenario PRIVATE credent::track)

credent_benchmark(plain_localizer peers/plain_localizer.cpp)
target_compile_options(plain_localizer PRIVATE ${for_this_processor})

if(ARMADILLO_FOUND)
  credent_benchmark(armadillo_peer peers/armadillo.cpp ${ARMADILLO_LIBRARIES})
  target_include_directories(armadillo_peer SYSTEM PRIVATE ${ARMADILLO_INCLUDE_DIRS})
  target_compile_definitions(armadillo_peer PRIVATE ARMA_NO_DEBUG)
  target_compile_options(armadillo_peer PRIVATE ${for_this_processor})
endif()
