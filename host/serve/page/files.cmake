# The files that the server hands out, each as /NAME whatever its folder; index.html is also /.
file(GLOB page_files CONFIGURE_DEPENDS "${CMAKE_CURRENT_LIST_DIR}/*.html"
     "${CMAKE_CURRENT_LIST_DIR}/*.css" "${CMAKE_CURRENT_LIST_DIR}/*.js"
     "${CMAKE_CURRENT_LIST_DIR}/*.svg")
list(APPEND page_files "${PROJECT_SOURCE_DIR}/host/serve/openapi.json")

# From revision 172 on, three.js keeps most of itself in a second file.
cmake_path(REPLACE_FILENAME three_FILE three.core.js OUTPUT_VARIABLE three_core)
file(GLOB three_files "${three_FILE}" "${three_core}")
list(APPEND page_files ${three_files})
list(GET three_files 0 three_main)
file(STRINGS "${three_main}" three_revision REGEX "^(var|const) REVISION = " LIMIT_COUNT 1)
string(REGEX MATCH "[0-9]+" three_revision "${three_revision}")
if(NOT three_revision GREATER_EQUAL 111)
  message(FATAL_ERROR "The monitor page needs three.js 111 or newer, which ${three_FILE} is not. "
                      "Set three_FILE to the three.module.js of such a release.")
endif()
