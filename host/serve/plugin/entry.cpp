#include "host/serve/plugin/parts.hpp"

const credent::ServicePlugin* credent_service_plugin() {
  using namespace credent;
  static const ServicePlugin plugin{CREDENT_VERSION, open_sqlite_store, listen_on_socket,
                                    embedded_files};
  return &plugin;
}
