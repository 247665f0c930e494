credent_test(cli SOURCES commands_test.cpp fit_test.cpp process_test.cpp program.cpp usage_test.cpp
                         prior_test.cpp
                         large_fit_test.cpp
             LINK nlohmann_json::nlohmann_json credent::kernels)
add_dependencies(cli_test credent credent_emulated)
credent_test(weak_cli SOURCES program.cpp weak_test.cpp
             LINK nlohmann_json::nlohmann_json credent::kernels)
add_dependencies(weak_cli_test credent)
