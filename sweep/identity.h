// What makes two studies the same study, so that rows of one may stand for rows of the other.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "settings/settings.h"

namespace podsim {

/// A line "KEY = VALUES" for everything that decides the rows, with a checksum in place of a table or a long list.
/// Files store this text, so a change to its form stops them from being resumed.
std::string identity_of(const std::vector<Settings>& systems);

/// In words, for a message.
std::optional<std::string> difference_between(const std::string& stored, const std::string& wanted);

}  // namespace podsim
