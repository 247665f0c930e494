# One test program for each part of the module.

find_package(BZip2 REQUIRED)
find_package(PNG REQUIRED)
find_package(ZLIB REQUIRED)

credent_test(maps SOURCES build_map_test.cpp geometry_test.cpp laser_log_test.cpp map_file_test.cpp
             LINK credent::localize credent::io BZip2::BZip2 fmt::fmt PNG::PNG ZLIB::ZLIB)

credent_test(localizer SOURCES estimator_test.cpp localizer_devices_test.cpp
                               localizer_logs_test.cpp localizer_test.cpp
             LINK credent::localize credent::filter credent_allocation_counter)
add_dependencies(localizer_test credent_emulated)
