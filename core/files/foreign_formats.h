// Recognises other tools' file formats that podsim does not read, so that a refusal can name the cause.
#pragma once

#include <string_view>

#include "core/error.h"

namespace podsim {

/// Throws an InputError if `text` is in a known format of another tool. The message has the file's `name`, its format,
/// and `expected`, which says what is read instead.
void refuse_foreign_format(std::string_view text, std::string_view name, std::string_view expected);

/// Returns what `parse` returns. If that refuses a text in another tool's format, the message names the format instead.
template <typename Parse>
auto naming_foreign_format(std::string_view text, std::string_view name, std::string_view expected,
                           const Parse& parse) {
  try {
    return parse();
  } catch (const InputError&) {
    refuse_foreign_format(text, name, expected);
    throw;
  }
}

}  // namespace podsim
