# Reads packages.txt, for credent's own build and for find_package(credent).

# credent_packages(<result> <needed by>...) lists the Debian packages, and sets <package>_search to
# the words that find each.
function(credent_packages result)
  list(JOIN ARGN "|" users)
  file(STRINGS "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/packages.txt" lines
       REGEX "^[^# ]+ +(${users})( |$)")
  set(packages)
  foreach(line ${lines})
    separate_arguments(words UNIX_COMMAND "${line}")
    list(POP_FRONT words package user)
    list(APPEND packages ${package})
    set(${package}_search "${words}" PARENT_SCOPE)
  endforeach()
  set(${result} ${packages} PARENT_SCOPE)
endfunction()

function(credent_advice result)
  list(JOIN ARGN " " packages)
  # CMake wraps the lines of a message unless they are indented.
  string(CONCAT advice
    "credent needs system packages that are missing or too old. On Debian or Ubuntu, run\n"
    "  sudo apt-get install ${packages}\n"
    "Elsewhere, install what corresponds to them.")
  set(${result} "${advice}" PARENT_SCOPE)
endfunction()

# credent_find_packages(<problem> <needed by>...) imports their targets. <problem> is empty, or says
# how to install all that are missing.
function(credent_find_packages problem)
  credent_packages(packages ${ARGN})
  set(missing)
  foreach(package ${packages})
    list(POP_FRONT ${package}_search name)
    if(name STREQUAL "pkg-config")
      list(POP_FRONT ${package}_search name module)
      if(PKG_CONFIG_FOUND)
        pkg_check_modules(${name} QUIET IMPORTED_TARGET ${module})
      endif()
    elseif(name STREQUAL "file")
      list(POP_FRONT ${package}_search name path)
      find_file(${name}_FILE "${path}" PATHS ${CMAKE_PREFIX_PATH} ${CMAKE_SYSTEM_PREFIX_PATH})
      set(${name}_FOUND "${${name}_FILE}")
    else()
      find_package(${name} ${${package}_search} QUIET)
    endif()
    if(NOT ${name}_FOUND)
      list(APPEND missing ${package})
    endif()
  endforeach()
  set(advice "")
  if(missing)
    credent_advice(advice ${missing})
  endif()
  set(${problem} "${advice}" PARENT_SCOPE)
endfunction()

# Comes before project(). Without a compiler nothing else can be looked for, so all is named.
function(credent_require_compiler)
  if(CMAKE_CXX_COMPILER OR CMAKE_TOOLCHAIN_FILE OR DEFINED ENV{CMAKE_TOOLCHAIN_FILE})
    return()
  endif()
  set(names c++ g++ clang++)
  if(NOT "$ENV{CXX}" STREQUAL "")
    separate_arguments(names UNIX_COMMAND "$ENV{CXX}")
  endif()
  find_program(compiler NAMES ${names} NO_CACHE)
  if(NOT compiler)
    credent_packages(packages compiler ${ARGN})
    credent_advice(advice ${packages})
    list(GET names 0 name)
    message(FATAL_ERROR "There is no C++ compiler \"${name}\".\n${advice}")
  endif()
endfunction()
