include(../page/files.cmake)

# The assembler takes in each file as it is, which compiles far faster than a list of numbers.
set(blocks "")
set(entries "")
set(count 0)
foreach(file ${page_files})
  cmake_path(GET file FILENAME name)
  string(APPEND blocks "CREDENT_EMBED(page_${count}, \"${file}\")\n")
  string(APPEND entries "      {\"${name}\", {page_${count}, page_${count}_end}},\n")
  math(EXPR count "${count} + 1")
endforeach()
configure_file(files.cpp.in files.cpp @ONLY)
set(table "${CMAKE_CURRENT_BINARY_DIR}/files.cpp")
set_source_files_properties("${table}" PROPERTIES OBJECT_DEPENDS "${page_files}")

add_library(credent_service MODULE connection.cpp database.cpp entry.cpp listener.cpp
                                   packing.cpp sqlite_store.cpp timed_socket.cpp "${table}")
target_include_directories(credent_service PRIVATE "${PROJECT_SOURCE_DIR}"
                           "${PROJECT_SOURCE_DIR}/include")
target_compile_definitions(credent_service PRIVATE CREDENT_VERSION="${PROJECT_VERSION}")
target_link_libraries(credent_service PRIVATE PkgConfig::httplib PkgConfig::zstd SQLite::SQLite3)
