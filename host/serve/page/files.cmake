# The files that the server hands out, each as /NAME whatever its folder; index.html is also /.
file(GLOB page_files CONFIGURE_DEPENDS "${CMAKE_CURRENT_LIST_DIR}/*.html"
     "${CMAKE_CURRENT_LIST_DIR}/*.css" "${CMAKE_CURRENT_LIST_DIR}/*.js"
     "${CMAKE_CURRENT_LIST_DIR}/*.svg")
list(APPEND page_files "${PROJECT_SOURCE_DIR}/host/serve/openapi.json")
