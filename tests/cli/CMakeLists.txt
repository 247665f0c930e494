add_compile_definitions(CREDENT_EXAMPLES="${PROJECT_SOURCE_DIR}/tools/examples")

# command_test(<name> SOURCES ... LINK <library>...) is a credent_test that runs the program.
function(command_test name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LINK" ${ARGN})
  credent_test(${name} SOURCES ${ARG_SOURCES} program.cpp
               LINK nlohmann_json::nlohmann_json ${ARG_LINK})
  add_dependencies(${name}_test credent)
endfunction()

command_test(cli
  SOURCES bench_test.cpp commands_test.cpp device_choice_test.cpp fit_test.cpp large_fit_test.cpp
          multiply_test.cpp prior_test.cpp process_test.cpp reduce_test.cpp usage_test.cpp
          weak_test.cpp
  LINK credent::mixture credent_common)
add_dependencies(cli_test credent_emulated)

command_test(filter_command
  SOURCES filter_examples_test.cpp filter_methods_test.cpp filter_particles_test.cpp
          filter_test.cpp localize_test.cpp simulate_test.cpp
  LINK credent::localize fmt::fmt)

command_test(network_command
  SOURCES infer_test.cpp network_test.cpp recognize_test.cpp selection_test.cpp
  LINK credent::kernels)

command_test(world_command
  SOURCES ontology_test.cpp world_replay_test.cpp world_simulate_test.cpp
  LINK credent::world)
