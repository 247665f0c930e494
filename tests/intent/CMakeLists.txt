# One test program for each part of the module.
credent_test(selection SOURCES selector_test.cpp LINK credent::intent)
credent_test(network SOURCES network_test.cpp published_test.cpp yaml_test.cpp LINK credent::intent)

credent_test(inference
  SOURCES hybrid_inference_test.cpp inference_test.cpp published_networks_test.cpp
  LINK credent::intent credent_allocation_counter nlohmann_json::nlohmann_json)
