// What makes two studies the same study, so that `--resume` may take the rows of one for the other.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "settings/settings.h"

namespace podsim {

/// Returns a line "KEY = VALUES" for everything that decides the rows, with a checksum in place of a file or a long
/// list. Results files store this text, so a change to its form stops them from being resumed.
std::string identity_of(const std::vector<Settings>& systems);

/// Returns how two identities differ, in words for a message, or nothing if they do not.
std::optional<std::string> difference_between(const std::string& stored, const std::string& wanted);

}  // namespace podsim
