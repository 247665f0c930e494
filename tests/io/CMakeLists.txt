find_package(ZLIB REQUIRED)

credent_test(io SOURCES model_test.cpp npy_test.cpp numbers_test.cpp output_test.cpp table_test.cpp
                        table_feed_test.cpp table_reader_test.cpp text_forms_test.cpp
             LINK credent::io credent::mixture fmt::fmt ZLIB::ZLIB)
