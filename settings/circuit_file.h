// Files of circuits: JSON that holds the settings of a direct-connect network's optical switches. docs/engineering.md
// gives the format.
#pragma once

#include <ostream>
#include <string_view>

#include "topology/engineering/switch_assignment.h"

namespace podsim {

struct CircuitFile {
  SwitchSettings settings;
  BlockDemand demand;  // that the circuits were engineered for; has no blocks if the file does not say
};

/// Throws an InputError, naming the entry but not the file, unless the switches can be set as the text says.
CircuitFile parse_circuit_file(std::string_view text);

void write_circuit_file(std::ostream& out, const CircuitFile& file);

}  // namespace podsim
