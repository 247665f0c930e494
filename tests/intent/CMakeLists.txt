# One test program for each part of the module.
credent_test(selection SOURCES selection_test.cpp selector_test.cpp LINK credent::intent)
credent_test(network SOURCES network_test.cpp published_test.cpp yaml_test.cpp LINK credent::intent)

credent_test(inference
  SOURCES hybrid_inference_test.cpp inference_test.cpp published_networks_test.cpp
  LINK credent::intent credent_allocation_counter nlohmann_json::nlohmann_json)
credent_test(online
  SOURCES network_batch_test.cpp network_filter_test.cpp network_stream_test.cpp
          online_baselines_test.cpp random_dynamic.cpp
  LINK credent::intent credent::io credent_allocation_counter nlohmann_json::nlohmann_json)
add_dependencies(online_test credent_emulated)
credent_test(train SOURCES train_test.cpp LINK credent::intent)
