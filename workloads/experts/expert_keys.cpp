#include "workloads/experts/expert_keys.h"

#include <algorithm>
#include <array>
#include <string>

#include "collectives/expert_exchange.h"
#include "collectives/expert_layout.h"
#include "core/error.h"
#include "core/limits.h"
#include "library/candidates.h"
#include "workloads/collective/call_keys.h"
#include "workloads/training/model_file.h"

namespace podsim {
namespace {

using training::Model;

const Model* model_if_named(const Point& point) { return point.has("model") ? &training::model_in(point) : nullptr; }

/// Where the value of a key that a model can supply came from.
std::string origin_or_model(const Point& point, std::string_view key) {
  return point.origin(point.has(key) || !point.has("model") ? key : "model");
}

std::uint32_t count_or_model(const Point& point, std::string_view key, std::uint32_t Model::* field) {
  if (point.has(key)) return point.small_count(key);
  std::string flag = fmt::format("--{}", key);
  std::ranges::replace(flag, '_', '-');
  const Model* model = model_if_named(point);
  if (model == nullptr) {
    throw InputError("{}: {} needs {}; give it, or a --model with experts, such as deepseek-v3",
                     point.origin("collective"), point.text("collective"), flag);
  }
  if (model->*field == 0) {
    throw InputError("{}: {} has no experts; give {}, or a model such as deepseek-v3", point.origin("model"),
                     model->name, flag);
  }
  return model->*field;
}

ExpertRouting read_routing(const Point& point, std::uint32_t domains) {
  const double bytes = token_bytes(read_hidden(point), point.text("precision") == "fp8");
  ExpertRouting routing{.tokens = point.number("rank_tokens"),
                        .experts = count_or_model(point, "experts", &Model::experts),
                        .top_k = count_or_model(point, "top_k", &Model::active_experts),
                        .top_domains = point.small_count("top_domains"),
                        .token_bytes = bytes,
                        .skew = point.has("skew") ? point.number("skew") : 0};
  if (const Model* model = model_if_named(point); model != nullptr && !point.has("top_domains"))
    routing.top_domains = training::top_domains_among(*model, domains);
  if (routing.top_k > routing.experts) {
    throw InputError("{}: a token cannot visit {} of {} experts; --top-k must be at most --experts",
                     point.origin(point.has("top_k") ? "top_k" : "experts"), routing.top_k, routing.experts);
  }
  if (routing.tokens * routing.top_k * bytes > static_cast<double>(limits::buffer_bytes)) {
    throw InputError("{}: {} tokens of {} bytes, for {} experts each, are past the limit of {} on a rank",
                     point.origin("rank_tokens"), point.count("rank_tokens"), bytes, routing.top_k,
                     format_bytes({limits::buffer_bytes}));
  }
  return routing;
}

void check_experts_fit_groups(const Point& point, const CollectiveCall& call, std::uint32_t domain_chips) {
  const ExpertRouting& routing = call.routing;
  const Grouping& grouping = call.groups.grouping();
  if (routing.experts < grouping.size) {
    throw InputError("{}: {} experts leave some of a group's {} ranks without one; use a --group-size of at most {}",
                     origin_or_model(point, "experts"), routing.experts, grouping.size, routing.experts);
  }
  if (routing.top_domains == 0) return;
  std::uint32_t least = 1;
  for (const GroupsOfExpertLayout& like : lay_out_experts(grouping, domain_chips))
    least = std::max(least, least_top_domains(routing, like.layout.domain_of_rank()));
  if (routing.top_domains < least) {
    throw InputError(
        "{}: a limit of {} on domains may leave a token fewer than its {} experts; set --top-domains to {} or more, "
        "or to 0 for no limit",
        origin_or_model(point, "top_domains"), routing.top_domains, routing.top_k, least);
  }
}

void check_listed_pairs(const Point& point, const CollectiveCall& call, const LibraryParameters& library) {
  const Grouping& grouping = call.groups.grouping();
  const std::uint64_t pairs = std::uint64_t{grouping.ranks} * grouping.size;
  if (pairs <= limits::uneven_pairs) return;
  for (const Choice& choice : candidates_for(call, library)) {
    if (!lists_pairs(*choice.algorithm, call.routing, call.groups.for_algorithm(*choice.algorithm, library))) continue;
    throw InputError(
        "{}: with skew, or with unequal ranks or domains, {} pairs of ranks are past the limit of {}; use a smaller "
        "--group-size",
        point.origin(call.routing.skew > 0 ? "skew" : "ranks"), format_count(pairs),
        format_count(limits::uneven_pairs));
  }
}

}  // namespace

std::span<const Key> expert_keys() {
  using enum ValueType;
  // clang-format off
  static constexpr std::array keys{
    Key{.name = "experts", .type = count, .least = "1", .most = "16777216",
        .value_name = "N", .help = "Dispatch and combine: the experts that a group's ranks share out"},
    Key{.name = "top_k", .type = count, .least = "1", .most = "1024",
        .value_name = "N", .help = "The experts that each token visits"},
    Key{.name = "top_domains", .type = count, .least = "0", .most = "2097152",
        .value_name = "N", .help = "The most domains that a token may reach. Default: the model's, or 0 for no limit"},
    Key{.name = "hidden", .type = count, .least = "1", .most = "16777216",
        .value_name = "N", .help = "The values in a token"},
    Key{.name = "rank_tokens", .type = count, .fallback = "4096", .least = "1", .most = "1e9",
        .value_name = "N", .help = "The tokens on each rank"},
  };
  // clang-format on
  return keys;
}

std::uint32_t read_hidden(const Point& point) { return count_or_model(point, "hidden", &Model::hidden); }

CollectiveCall read_expert_call(const Point& point, const std::vector<Chip>& chips, const System& system,
                                const Blueprint& blueprint) {
  CollectiveCall call = read_call_without_size(point, chips, blueprint);
  call.routing = read_routing(point, call.groups.most_domains());
  call.size = call.routing.buffer();
  check_experts_fit_groups(point, call, blueprint.domain_chips);
  require_candidate(point, system, call);
  check_listed_pairs(point, call, system.library);
  return call;
}

}  // namespace podsim
