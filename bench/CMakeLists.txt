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

credent_benchmark(eigen_runnalls peers/eigen_runnalls.cpp Eigen3::Eigen)
target_compile_options(eigen_runnalls PRIVATE ${for_this_processor})

credent_benchmark(scenario scenarios/main.cpp credent::filter credent::intent credent::io
                  credent::localize credent::mixture credent::reduce credent::solve credent::track
                  credent::world constant_velocity_model growth_model)
target_sources(scenario PRIVATE
  scenarios/assignment.cpp
  scenarios/concepts.cpp
  scenarios/inference.cpp
  scenarios/kalman.cpp
  scenarios/localize.cpp
  scenarios/log_density.cpp
  scenarios/maps.cpp
  scenarios/mixture_filter.cpp
  scenarios/particles.cpp
  scenarios/product.cpp
  scenarios/qp.cpp
  scenarios/recognition.cpp
  scenarios/reduce_auto.cpp
  scenarios/reduce_greedy.cpp
  scenarios/selection.cpp
  scenarios/tables.cpp
  scenarios/tracker.cpp
  scenarios/world.cpp
)

credent_benchmark(service_load peers/service_load.cpp)

credent_benchmark(plain_localizer peers/plain_localizer.cpp)
target_compile_options(plain_localizer PRIVATE ${for_this_processor})

if(ARMADILLO_FOUND)
  credent_benchmark(armadillo_peer peers/armadillo.cpp ${ARMADILLO_LIBRARIES})
  target_include_directories(armadillo_peer SYSTEM PRIVATE ${ARMADILLO_INCLUDE_DIRS})
  target_compile_definitions(armadillo_peer PRIVATE ARMA_NO_DEBUG)
  target_compile_options(armadillo_peer PRIVATE ${for_this_processor})
endif()
