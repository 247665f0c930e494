credent_test(cli SOURCES commands_test.cpp fit_test.cpp process_test.cpp program.cpp usage_test.cpp
                         multiply_test.cpp prior_test.cpp reduce_test.cpp weak_test.cpp
                         bench_test.cpp device_choice_test.cpp large_fit_test.cpp
             LINK nlohmann_json::nlohmann_json credent::mixture credent_common)
credent_test(filter_command SOURCES filter_examples_test.cpp filter_methods_test.cpp
                                    filter_particles_test.cpp filter_test.cpp localize_test.cpp
                                    program.cpp simulate_test.cpp
             LINK nlohmann_json::nlohmann_json credent::localize fmt::fmt)
add_dependencies(filter_command_test credent)
target_compile_definitions(filter_command_test
                           PRIVATE CREDENT_EXAMPLES="${PROJECT_SOURCE_DIR}/tools/examples")
add_dependencies(cli_test credent credent_emulated)
credent_test(ontology_command SOURCES ontology_test.cpp program.cpp
             LINK nlohmann_json::nlohmann_json credent::world)
add_dependencies(ontology_command_test credent)
target_compile_definitions(ontology_command_test
                           PRIVATE CREDENT_EXAMPLES="${PROJECT_SOURCE_DIR}/tools/examples")
credent_test(network_command SOURCES infer_test.cpp network_test.cpp program.cpp recognize_test.cpp
                                     selection_test.cpp world_simulate_test.cpp
             LINK nlohmann_json::nlohmann_json credent::kernels)
add_dependencies(network_command_test credent)
target_compile_definitions(network_command_test
                           PRIVATE CREDENT_EXAMPLES="${PROJECT_SOURCE_DIR}/tools/examples")
credent_test(world_replay SOURCES program.cpp world_replay_test.cpp
             LINK nlohmann_json::nlohmann_json credent::kernels)
add_dependencies(world_replay_test credent)
target_compile_definitions(world_replay_test
                           PRIVATE CREDENT_EXAMPLES="${PROJECT_SOURCE_DIR}/tools/examples")
