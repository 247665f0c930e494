credent_test(learn
  SOURCES automatic_test.cpp columns_test.cpp conditional_test.cpp degenerate_test.cpp em_test.cpp
          every_method_test.cpp
          conditional_lcd_test.cpp conditional_losses_test.cpp
          foreign_fit_test.cpp incomplete_rows_test.cpp
          kernel_methods_test.cpp real_data_test.cpp validation_test.cpp
          stream_parts_test.cpp stream_test.cpp
  LINK credent::learn credent::io ${CMAKE_DL_LIBS})
