# embed_headers(<header> <file>) writes the definition of `program_headers()`: the text of the header
# and of all the project's headers that it includes, for NVRTC.
function(embed_headers first output)
  set(waiting ${first})
  set(done)
  set(entries "")
  while(waiting)
    list(POP_FRONT waiting header)
    if(header IN_LIST done)
      continue()
    endif()
    list(APPEND done ${header})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/${header}")
    file(READ "${PROJECT_SOURCE_DIR}/${header}" text)
    string(APPEND entries "      {\"${header}\", R\"header(${text})header\"},\n")
    string(REGEX MATCHALL "#include \"[^\"]+" included "${text}")
    list(TRANSFORM included REPLACE "#include \"" "")
    list(APPEND waiting ${included})
  endwhile()
  file(CONFIGURE OUTPUT "${output}" @ONLY CONTENT [[
#include "kernels/cuda/program_compiler.hpp"

std::span<const credent::kernels::gpu::EmbeddedHeader> credent::kernels::gpu::program_headers() {
  static constexpr EmbeddedHeader headers[] = {
@entries@  };
  return headers;
}
]])
endfunction()
