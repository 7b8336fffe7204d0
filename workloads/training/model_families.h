// What a config.json leaves unsaid because its model_type implies it: the shape of a layer, and each key's default.
#pragma once

#include <cstdint>
#include <string_view>

#include <nlohmann/json.hpp>

namespace podsim::training {

/// When a family heeds the key sliding_window.
enum class Windows : std::uint8_t {
  unless_switched_off,  // by use_sliding_window
  on_request,           // only if use_sliding_window is true
  never,
};

struct ModelFamily {
  std::string_view name;  // its model_type, without the "_text" of a multimodal model's text tower
  bool gated = true;
  bool tied = false;  // unless tie_word_embeddings says otherwise
  bool head_norms = false;
  Windows windows = Windows::unless_switched_off;
  std::uint32_t full_attention_period = 0;  // the last of each run of this many layers has no window; 0 if all have one
  std::uint32_t shared_experts = 0;         // where no key counts them
  std::string_view defaults;                // "key=value", with spaces between
};

/// Returns the family that a model_type or a class such as "DeepseekV3ForCausalLM" names, or null if it is not known.
const ModelFamily* find_model_family(std::string_view name);

/// Returns the family's defaults as a JSON object.
nlohmann::json defaults_of(const ModelFamily& family);

}  // namespace podsim::training
