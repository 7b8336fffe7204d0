#include "core/files/json.h"

#include <set>
#include <string>
#include <vector>

#include "core/error.h"
#include "core/limits.h"
#include "core/names.h"

namespace podsim {

std::string without_python_constants(std::string_view text) {
  std::string plain;
  plain.reserve(text.size());
  bool in_string = false;
  while (!text.empty()) {
    std::size_t length = in_string && text.front() == '\\' ? 2 : 1;
    if (!in_string && text.starts_with("//")) length = text.find('\n');
    if (text.front() == '"') in_string = !in_string;
    std::string_view piece = text.substr(0, length);
    length = piece.size();
    for (const std::string_view constant : {"NaN", "Infinity", "-Infinity"}) {
      if (in_string || !text.starts_with(constant)) continue;
      piece = "null";
      length = constant.size();
    }
    plain += piece;
    text.remove_prefix(length);
  }
  return plain;
}

nlohmann::json parse_json(std::string_view text) {
  using Json = nlohmann::json;
  // The parser would silently keep the last of two equal keys.
  std::vector<std::set<std::string>> open_objects;
  const auto check = [&](int depth, Json::parse_event_t event, const Json& value) {
    if (depth > limits::nesting) throw InputError("is nested past the limit of {} levels", limits::nesting);
    if (event == Json::parse_event_t::object_start) open_objects.emplace_back();
    if (event == Json::parse_event_t::object_end) open_objects.pop_back();
    if (event == Json::parse_event_t::key && !open_objects.back().insert(value.get<std::string>()).second)
      throw InputError("the key {} is given twice; keep one", quote(value.get<std::string>()));
    return true;
  };
  try {
    return Json::parse(without_python_constants(text), check, true, true);
  } catch (const Json::exception& error) {
    const std::string_view reason = error.what();
    throw InputError("is not valid JSON: {}", printable(reason.substr(reason.find("] ") + 2, 300)));
  }
}

}  // namespace podsim
