# One test program for each part of the module.

credent_test(maps SOURCES geometry_test.cpp LINK credent::localize credent::io fmt::fmt)
