# One test program for each part of the module.
credent_test(selection SOURCES selector_test.cpp LINK credent::intent)
