add_executable(credent
  fit_tables.cpp job.cpp
  arguments.cpp devices.cpp distance.cpp fit.cpp fit_report.cpp inputs.cpp main.cpp plot.cpp
  given.cpp predict.cpp
  sample.cpp score.cpp session.cpp signals.cpp table_product.cpp terminal.cpp)
target_sources(credent PRIVATE lcd_arguments.cpp prior_arguments.cpp probe_arguments.cpp weak_arguments.cpp)
target_sources(credent PRIVATE optimal_sampling.cpp particle_arguments.cpp)
target_sources(credent PRIVATE filter.cpp filter_arguments.cpp filter_report.cpp
                               system_arguments.cpp)
target_sources(credent PRIVATE model_product.cpp reduce.cpp)
target_sources(credent PRIVATE log_report.cpp map.cpp pose_arguments.cpp)
target_sources(credent PRIVATE multiply.cpp simulate.cpp)
target_sources(credent PRIVATE localize.cpp localize_advice.cpp localize_arguments.cpp
                               localize_output.cpp)
target_link_libraries(credent PRIVATE credent::localize)
target_include_directories(credent PRIVATE "${PROJECT_SOURCE_DIR}")
target_compile_definitions(credent PRIVATE CREDENT_VERSION="${PROJECT_VERSION}")
# The work is done in the library, so this layer is built for a short compile.
target_compile_options(credent PRIVATE $<$<CONFIG:Release>:-O1>)
target_link_libraries(credent PRIVATE credent::filter credent::io credent::learn credent::plot credent::reduce
                      credent_common CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
