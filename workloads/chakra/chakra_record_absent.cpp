// Takes the place of chakra_record.cpp in a build that has no protozero.
#include "core/error.h"
#include "workloads/chakra/chakra_record.h"

namespace podsim::chakra {

void require_chakra_reader() {
  throw InputError("this podsim was built without protozero, which Chakra traces need; see docs/install.md");
}

bool is_chakra_metadata(std::string_view) { return false; }
ChakraRecord parse_chakra_node(std::string_view) { return {}; }

}  // namespace podsim::chakra
