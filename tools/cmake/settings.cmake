# Compiler settings shared by every target, and the function that declares a module.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
# Libraries from outside the system's folders are still found after installing.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

find_program(CREDENT_CCACHE ccache)
if(CREDENT_CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER "${CREDENT_CCACHE}")
endif()

# Fused multiply-adds are written out, so that every back end rounds alike.
set(cxx_options -Wall -Wextra -Wshadow -Wno-missing-field-initializers -ffp-contract=off
                -fno-math-errno)
if(CREDENT_WERROR)
  list(APPEND cxx_options -Werror)
endif()
if(CREDENT_SANITIZE)
  list(APPEND cxx_options -fsanitize=${CREDENT_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${CREDENT_SANITIZE})
  add_compile_definitions(CREDENT_SANITIZED)
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${cxx_options}>")

# For sources that call `with_widest`. GCC 11 vectorises plain loops only from -O3.
function(credent_vectorise)
  set_source_files_properties(${ARGN} PROPERTIES COMPILE_OPTIONS "-O3;-ffp-contract=fast")
endfunction()

# credent_module(<name> SOURCES ... [PUBLIC <dependency>...] [PRIVATE <dependency>...])
# declares the library credent::<name>. Public headers are included as "credent/<module>/x.hpp",
# internal ones by their path from the repository root.
function(credent_module name)
  cmake_parse_arguments(ARG "" "" "SOURCES;PUBLIC;PRIVATE" ${ARGN})
  add_library(credent_${name} STATIC ${ARG_SOURCES})
  add_library(credent::${name} ALIAS credent_${name})
  set_target_properties(credent_${name} PROPERTIES EXPORT_NAME ${name})
  set_property(GLOBAL APPEND PROPERTY CREDENT_MODULES credent_${name})
  target_include_directories(credent_${name}
                             PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>"
                             PRIVATE "${PROJECT_SOURCE_DIR}")
  target_link_libraries(credent_${name} PUBLIC ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
endfunction()
