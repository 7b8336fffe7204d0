#include "workloads/training/model_file.h"

#include <algorithm>
#include <array>
#include <cmath>

#include <nlohmann/json.hpp>

#include "core/error.h"
#include "core/files/json.h"
#include "core/files/text_file.h"
#include "core/limits.h"
#include "core/names.h"
#include "settings/presets.h"

namespace podsim::training {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

constexpr std::uint32_t most_layers = 4096;
constexpr std::uint32_t most_width = 1U << 24;
constexpr double most_parameters = 1e15;
constexpr const char* name_key = "_name_or_path";

std::string shown(const json& value) { return quote(value.is_string() ? value.get<std::string>() : value.dump()); }

/// A file's keys, of which it notes those that were asked for. Null is the same as absent.
class Config {
 public:
  explicit Config(const json& keys) : keys_(keys) {}

  const json* find(const char* key) {
    const auto found = keys_.find(key);
    return found == keys_.end() || found->is_null() ? nullptr : &(used_[key] = *found);
  }

  std::uint32_t count(const char* key, std::uint32_t most = most_width) {
    if (find(key) == nullptr) throw InputError("{} is missing; this model_type needs it", key);
    return count_or(key, 1, most);
  }

  /// It may be 0 only if that is the fallback.
  std::uint32_t count_or(const char* key, std::uint32_t fallback, std::uint32_t most = most_width) {
    const json* value = find(key);
    if (value == nullptr) return fallback;
    const double number = value->is_number() ? value->get<double>() : -1;
    const std::uint32_t least = fallback == 0 ? 0 : 1;
    if (number < least || number > most || number != std::floor(number))
      throw InputError("{} is {}; write a whole number from {} to {}, without quotes", key, shown(*value), least, most);
    return static_cast<std::uint32_t>(number);
  }

  bool flag_or(const char* key, bool fallback) {
    const json* value = find(key);
    if (value != nullptr && !value->is_boolean()) throw InputError("{} is {}; write true or false", key, shown(*value));
    return value == nullptr ? fallback : value->get<bool>();
  }

  json list(const char* key) {
    const json* value = find(key);
    if (value != nullptr && !value->is_array()) throw InputError("{} is {}; write a list", key, shown(*value));
    return value == nullptr ? json::array() : *value;
  }

  const json& used() const { return used_; }

 private:
  const json& keys_;
  json used_ = json::object();
};

void read_gpt2(Config& config, Model& model) {
  model.hidden = config.count("n_embd");
  model.layers.resize(config.count("n_layer", most_layers));
  model.heads = model.key_heads = config.count("n_head");
  if (model.hidden % model.heads != 0)
    throw InputError("n_head is {}, which does not divide n_embd, {}", model.heads, model.hidden);
  model.key_size = model.value_size = model.hidden / model.heads;
  model.mlp_width = config.count_or("n_inner", 4 * model.hidden);
  model.gated = false;
  model.tied = config.flag_or("tie_word_embeddings", true);
}

void read_llama(Config& config, Model& model) {
  model.hidden = config.count("hidden_size");
  model.layers.resize(config.count("num_hidden_layers", most_layers));
  model.heads = config.count("num_attention_heads");
  model.key_heads = config.count_or("num_key_value_heads", model.heads, model.heads);
  model.key_size = model.value_size = config.count_or("head_dim", std::max(1U, model.hidden / model.heads));
  model.mlp_width = config.count("intermediate_size");
  model.tied = config.flag_or("tie_word_embeddings", false);
}

/// In the layers that layer_types names, or else in all from that one on.
void read_windows(Config& config, Model& model, std::uint32_t first) {
  const std::uint32_t window = config.count_or("sliding_window", 0);
  const json types = config.list("layer_types");
  if (!types.empty() && types.size() != model.layers.size())
    throw InputError("layer_types has {} entries, but there are {} layers", types.size(), model.layers.size());
  for (std::size_t index = 0; index < model.layers.size(); ++index) {
    const bool slides = types.empty() ? index >= first : types[index] == "sliding_attention";
    if (!types.empty() && !slides && types[index] != "full_attention")
      throw InputError("layer_types has {}; only full_attention and sliding_attention are modelled",
                       shown(types[index]));
    model.layers[index].window = slides ? window : 0;
  }
}

template <typename Where>
void read_experts(Config& config, Model& model, const char* count_key, const char* width_key, const Where& where) {
  model.experts = config.count(count_key);
  model.active_experts = config.count("num_experts_per_tok", model.experts);
  model.expert_width = config.count(width_key);
  for (std::uint32_t index = 0; index < model.layers.size(); ++index) model.layers[index].has_experts = where(index);
}

void read_mistral(Config& config, Model& model) {
  read_llama(config, model);
  read_windows(config, model, 0);
}

void read_mixtral(Config& config, Model& model) {
  read_mistral(config, model);
  read_experts(config, model, "num_local_experts", "intermediate_size", [](std::uint32_t) { return true; });
}

void read_qwen2(Config& config, Model& model) {
  read_llama(config, model);
  if (config.flag_or("use_sliding_window", false)) read_windows(config, model, config.count_or("max_window_layers", 0));
}

void read_qwen3(Config& config, Model& model) {
  read_qwen2(config, model);
  model.head_norms = true;
}

void read_qwen3_moe(Config& config, Model& model) {
  read_qwen3(config, model);
  const std::uint32_t step = config.count_or("decoder_sparse_step", 1);
  const json dense = config.list("mlp_only_layers");
  read_experts(config, model, "num_experts", "moe_intermediate_size", [&](std::uint32_t index) {
    return (index + 1) % step == 0 && std::count(dense.begin(), dense.end(), index) == 0;
  });
}

void read_deepseek(Config& config, Model& model) {
  read_llama(config, model);
  model.latent = {config.count_or("q_lora_rank", 0), config.count("kv_lora_rank"), config.count("qk_rope_head_dim")};
  model.key_heads = model.heads;
  model.key_size = config.count("qk_nope_head_dim") + model.latent->rotary_size;
  model.value_size = config.count("v_head_dim");
  model.shared_experts = config.count_or("n_shared_experts", 0);
  const std::uint32_t first = config.count_or("first_k_dense_replace", 0);
  const std::uint32_t step = config.count_or("moe_layer_freq", 1);
  read_experts(config, model, "n_routed_experts", "moe_intermediate_size",
               [&](std::uint32_t index) { return index >= first && index % step == 0; });
  const std::uint32_t groups = config.count_or("n_group", 1, model.experts);
  if (const std::uint32_t top = config.count_or("topk_group", groups, groups); top < groups) {
    model.expert_groups = groups;
    model.top_domains = top;
  }
}

void read_llama4(Config& config, Model& model) {
  read_llama(config, model);
  model.mlp_width = config.count("intermediate_size_mlp");
  model.shared_experts = 1;  // the file does not say so
  const std::uint32_t step = config.count_or("interleave_moe_layer_step", 1);
  read_experts(config, model, "num_local_experts", "intermediate_size",
               [&](std::uint32_t index) { return (index + 1) % step == 0; });
  // Every fourth layer sees the whole sequence.
  const std::uint32_t chunk = config.count_or("attention_chunk_size", 0);
  for (std::size_t index = 0; index < model.layers.size(); ++index)
    model.layers[index].window = index % 4 == 3 ? 0 : chunk;
}

struct Family {
  std::string_view name;
  void (*read)(Config&, Model&);
};

constexpr std::array families{Family{"gpt2", read_gpt2},           Family{"llama", read_llama},
                              Family{"llama4_text", read_llama4},  Family{"mistral", read_mistral},
                              Family{"mixtral", read_mixtral},     Family{"gpt_oss", read_mixtral},
                              Family{"qwen2", read_qwen2},         Family{"qwen3", read_qwen3},
                              Family{"qwen3_moe", read_qwen3_moe}, Family{"deepseek_v3", read_deepseek}};

Model model_of(Config& config) {
  const json* type = config.find("model_type");
  const Names known = names_of(families);
  const auto index = type != nullptr && type->is_string() ? find_name(type->get<std::string>(), known) : std::nullopt;
  if (!index) {
    throw InputError("{}; the architectures that podsim models are {}",
                     type == nullptr ? "model_type is missing" : "unknown model_type " + shown(*type),
                     list_choices({known.begin(), known.end()}));
  }
  Model model;
  families.at(*index).read(config, model);
  model.vocabulary = config.count("vocab_size");
  if (parameters(model) > most_parameters)
    throw InputError("its {:.3g} parameters are past the limit of {:g}", parameters(model), most_parameters);
  return model;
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
  at_place(is_file ? printable(path.string()) : setting.origin, [&] {
    const json whole = is_file || is_inline ? parse_config(text) : built_in(value);
    const auto inner = whole.find("text_config");
    Config config(inner != whole.end() && inner->is_object() ? *inner : whole);
    Model model = model_of(config);
    const json name = whole.value(name_key, json());
    model.name = is_file ? name_of_file(path) : name.is_string() ? name.get<std::string>() : "";
    if (model.name.empty() || !is_plain_text(model.name)) model.name = "model";
    json kept = config.used();
    kept[name_key] = model.name;
    value = kept.dump();
    setting.contents = std::make_shared<const ModelFile>(std::move(model));
  });
}

}  // namespace podsim::training
