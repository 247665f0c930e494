credent_module(io
  SOURCES block_reader.cpp cell.cpp column_names.cpp csv_writer.cpp date.cpp delimited.cpp
          header.cpp input_file.cpp layout.cpp npy.cpp number_text.cpp numeric_names.cpp
          output_file.cpp piece.cpp plain_rows.cpp records.cpp spill_file.cpp table.cpp
          table_builder.cpp table_feed.cpp table_reader.cpp utf8.cpp
  PUBLIC credent::core
  PRIVATE BZip2::BZip2 FastFloat::fast_float fmt::fmt nlohmann_json::nlohmann_json TBB::tbb
          ZLIB::ZLIB)
