#include "credent/core/error.hpp"
#include "host/intent/files/formats.hpp"

namespace credent::network_file {

Network read_yaml(const Source& source) { throw InvalidArgument(source.path + ": not a network"); }
std::string write_yaml(const Network&) { throw InvalidArgument("YAML cannot be written"); }

}  // namespace credent::network_file
