# embed_headers(<header> <file>) writes the definition of `program_headers()`: the text of the header
# and of all the project's headers that it includes, for NVRTC.
function(embed_headers first output)
  included_files(headers ${first})
  set(entries "")
  foreach(header ${headers})
    file(READ "${PROJECT_SOURCE_DIR}/${header}" text)
    string(APPEND entries "      {\"${header}\", R\"header(${text})header\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT "${output}" @ONLY CONTENT [[
#include "kernels/cuda/program_compiler.hpp"

std::span<const credent::kernels::gpu::EmbeddedHeader> credent::kernels::gpu::program_headers() {
  static constexpr EmbeddedHeader headers[] = {
@entries@  };
  return headers;
}
]])
endfunction()
