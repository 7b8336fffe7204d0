#include "workloads/training/model_file.h"

#include <nlohmann/json.hpp>

#include "core/error.h"
#include "core/files/foreign_formats.h"
#include "core/files/json.h"
#include "core/files/text_file.h"
#include "core/names.h"
#include "settings/presets.h"
#include "workloads/training/model_keys.h"

namespace podsim::training {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

constexpr double most_parameters = 1e15;
constexpr const char* name_key = "_name_or_path";

/// Returns the keys of a multimodal model's text tower, or all of them for any other model.
json text_tower_of(const json& whole) {
  for (const char* key : {"text_config", "llm_config", "language_config", "thinker_config"}) {
    const auto inner = whole.find(key);
    if (inner == whole.end() || !inner->is_object()) continue;
    json tower = text_tower_of(*inner);
    for (const char* inherited : {"model_type", "tie_word_embeddings"}) {
      if (!tower.contains(inherited) && whole.contains(inherited)) tower[inherited] = whole[inherited];
    }
    return tower;
  }
  return whole;
}

/// Returns the family that model_type names, or else the one that `architectures` names, or else null.
const ModelFamily* family_of(const json& keys) {
  json names = keys.value("architectures", json());
  if (!names.is_array()) names = json::array();
  names.insert(names.begin(), keys.value("model_type", json()));
  for (const json& name : names) {
    if (const ModelFamily* family = name.is_string() ? find_model_family(name.get<std::string>()) : nullptr)
      return family;
  }
  return nullptr;
}

/// A model, and the keys that give it again.
struct ReadModel {
  Model model;
  json kept;
};

ReadModel model_of(const json& whole, bool with_defaults) {
  const json keys = text_tower_of(whole);
  const ModelFamily* family = family_of(keys);
  ModelConfig config(keys, family != nullptr && with_defaults ? defaults_of(*family) : json::object());
  const json* type = config.find({"model_type"});
  if (family != nullptr &&
      (type == nullptr || !type->is_string() || find_model_family(type->get<std::string>()) == nullptr))
    config.find({"architectures"});
  Model model = model_from_keys(config, family);
  if (parameters(model) > most_parameters)
    throw InputError("its {:.3g} parameters are past the limit of {:g}", parameters(model), most_parameters);
  if (keys != whole || whole.contains("vision_config"))
    model.warnings.emplace_back("only its text tower is modelled, without the parts for images or sound");
  return {std::move(model), config.used()};
}

json parse_config(const std::string& text) {
  json config = parse_json(text);
  if (!config.is_object()) throw InputError("is not a config.json, which is one JSON object");
  return config;
}

json built_in(std::string_view name) {
  std::vector<Names> rows;
  Names names;
  for (const std::string_view line : split(model_table(), "\n")) {
    if (!line.empty() && !line.starts_with('#')) names.push_back(rows.emplace_back(split(line, ",")).front());
  }
  names.erase(names.begin());
  const auto index = find_name(name, names);
  if (!index) {
    throw InputError("there is no file or built-in model {}; give a config.json, or {}", quote(name),
                     list_choices({names.begin(), names.end()}));
  }
  const Names& row = rows[*index + 1];
  json config{{name_key, row[0]}, {"model_type", row[1]}};
  for (std::size_t column = 2; column < row.size(); ++column) {
    if (!row[column].empty()) config[std::string(rows[0][column])] = json::parse(row[column]);
  }
  return config;
}

/// A config.json is named after its folder.
std::string name_of_file(const fs::path& path) {
  return (path.filename() == "config.json" ? fs::absolute(path).lexically_normal().parent_path().filename()
                                           : path.stem())
      .string();
}

struct ModelFile : SettingContents {
  explicit ModelFile(Model read) : model(std::move(read)) {}

  Model model;
};

}  // namespace

const Model& model_in(const Point& point) { return point.contents<ModelFile>("model")->model; }

void read_model_file(InputFiles& files) {
  const InputFile* file = files.unread("model");
  if (file == nullptr) return;
  Setting& setting = file->setting();
  const fs::path& folder = file->folder();
  std::string& value = setting.values.front();
  const bool is_inline = trim(value).starts_with('{');
  std::error_code ignored;
  const fs::path path = fs::is_directory(folder / value, ignored) ? folder / value / "config.json" : folder / value;
  const bool is_file = !is_inline && (is_present(path) || lower_case(value).ends_with(".json"));
  const std::string text = is_file ? at_place(setting.origin, [&] { return read_text_file(path); }) : value;
  const std::string place = is_file ? printable(path.string()) : setting.origin;
  if (is_file && text.find('{') == std::string::npos)
    refuse_foreign_format(text, place, "a model is a Hugging Face config.json, which is JSON");
  at_place(place, [&] {
    const json whole = is_file || is_inline ? parse_config(text) : built_in(value);
    // A stored scenario's JSON has the model's name, and lacks a key only if that had no value.
    ReadModel read = model_of(whole, !is_inline || !whole.contains(name_key));
    Model& model = read.model;
    const json name = whole.value(name_key, json());
    model.name = is_file ? name_of_file(path) : name.is_string() ? name.get<std::string>() : "";
    if (model.name.empty() || !is_plain_text(model.name)) model.name = "model";
    for (std::string& warning : model.warnings) warning = fmt::format("{}: {}", model.name, warning);
    read.kept[name_key] = model.name;
    value = read.kept.dump();
    setting.contents = std::make_shared<const ModelFile>(std::move(model));
  });
}

}  // namespace podsim::training
