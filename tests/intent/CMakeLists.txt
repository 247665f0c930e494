# One test program for each part of the module.
credent_test(selection SOURCES selector_test.cpp LINK credent::intent)
credent_test(network SOURCES network_test.cpp published_test.cpp yaml_test.cpp LINK credent::intent)
