credent_test(intent
  SOURCES
    chain_test.cpp
    hybrid_inference_test.cpp
    inference_test.cpp
    network_batch_test.cpp
    network_filter_test.cpp
    network_stream_test.cpp
    network_test.cpp
    online_baselines_test.cpp
    published_networks_test.cpp
    published_test.cpp
    random_dynamic.cpp
    selection_test.cpp
    selector_test.cpp
    train_test.cpp
    yaml_test.cpp
  LINK credent::intent credent::io credent_allocation_counter nlohmann_json::nlohmann_json)
add_dependencies(intent_test credent_emulated)
