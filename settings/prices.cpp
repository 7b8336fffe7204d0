#include "settings/prices.h"

namespace podsim {

Catalogue read_catalogue(const Point& point) {
  const auto price = [&](std::string_view key) {
    return point.has(key) ? std::optional(point.number(key)) : std::nullopt;
  };
  Catalogue catalogue{price("scale_out.switch_port_usd"), price("scale_out.switch_port_watts"),
                      price("scale_out.transceiver_usd"), price("scale_out.transceiver_watts"),
                      price("scale_out.ocs_port_usd"),    price("scale_out.ocs_port_watts")};
  if (point.has("graph") || !point.has("scale_out.bandwidth")) return catalogue;
  catalogue.switch_ports = point.small_count("scale_out.ports");
  catalogue.port_rate = point.bandwidth("scale_out.bandwidth");
  return catalogue;
}

}  // namespace podsim
