credent_module(serve
  SOURCES
    api.cpp
    batch.cpp
    body.cpp
    event_feed.cpp
    guard.cpp
    history.cpp
    hub.cpp
    json_lines.cpp
    plugin.cpp
    queries.cpp
    service.cpp
  PUBLIC credent::world
  PRIVATE fmt::fmt simdjson::simdjson ZLIB::ZLIB ${CMAKE_DL_LIBS})
set_source_files_properties(plugin.cpp PROPERTIES
                            COMPILE_DEFINITIONS CREDENT_VERSION="${PROJECT_VERSION}")

add_subdirectory(plugin)
add_dependencies(credent_serve credent_service)
