#include "core/files/json.h"

#include <set>
#include <string>
#include <vector>

#include "core/error.h"
#include "core/limits.h"
#include "core/names.h"

namespace podsim {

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
    return Json::parse(text, check, true, true);
  } catch (const Json::exception& error) {
    const std::string_view reason = error.what();
    throw InputError("is not valid JSON: {}", printable(reason.substr(reason.find("] ") + 2, 300)));
  }
}

}  // namespace podsim
