#include <numeric>

#include "core/error.h"
#include "core/limits.h"
#include "topology/builder/builder.h"
#include "topology/imported/graph_fabric.h"
#include "topology/scale_out/registry.h"
#include "topology/scale_up/registry.h"
#include "topology/scale_up/torus/slice_rules.h"

namespace podsim {
namespace {

// The chips in a domain that has no size limit, when no rank count is given.
constexpr std::uint32_t default_chips = 8;
constexpr std::uint32_t default_torus_chips = 64;

[[noreturn]] void refuse_second_domain(std::uint32_t ranks, std::uint32_t domain_chips) {
  throw InputError("{} ranks do not fit one domain of {} chips, and this system has no scale_out network to join more",
                   ranks, domain_chips);
}

void size_torus(const ScaleUp& domain, const SizeRequest& request, Blueprint& blueprint) {
  const std::uint32_t most = request.ranks_per_domain.value_or(domain.chips);
  const std::uint32_t wanted = request.ranks.value_or(most == 0 ? default_torus_chips : most);
  const std::uint32_t in_one = most == 0 ? wanted : std::min(wanted, most);
  if (request.shape && request.ranks_per_domain && most != chips_in(*request.shape)) {
    throw InputError("every chip of a torus is a rank, and {} has {}", format_shape(*request.shape),
                     chips_in(*request.shape));
  }
  const Shape shape = request.shape ? *request.shape : most_cubic_shape(domain, in_one, request.twist);
  blueprint.torus = make_slice(domain, shape, request.twist);
  blueprint.domain_chips = chips_in(shape);
  blueprint.chips = request.ranks.value_or(blueprint.domain_chips);

  const std::uint32_t whole = blueprint.chips - blueprint.chips % blueprint.domain_chips;
  if (whole == 0) {
    throw InputError("{} ranks do not fill {}, which has {} chips", blueprint.chips, format_shape(shape),
                     blueprint.domain_chips);
  }
  if (whole != blueprint.chips && blueprint.hardware.scale_out) {
    throw InputError("{} ranks are not a whole number of {} tori; try {} or {}", blueprint.chips, format_shape(shape),
                     whole, whole + blueprint.domain_chips);
  }
}

void size_domains(const SizeRequest& request, Blueprint& blueprint) {
  const auto& domain = blueprint.hardware.scale_up;
  const std::uint32_t largest = domain ? domain->chips : 1;
  if (largest != 0 && request.ranks_per_domain > largest) {
    throw InputError("a domain has only {} chip{}", largest, largest == 1 ? "" : "s");
  }
  if (domain && domain->kind == "torus") {
    size_torus(*domain, request, blueprint);
    return;
  }
  if (request.shape || request.twist) throw InputError("only a torus has a shape or a twist; give a rank count");
  if (domain) {
    const std::uint32_t most = request.ranks_per_domain.value_or(largest);
    blueprint.chips = request.ranks.value_or(most == 0 ? default_chips : most);
    blueprint.domain_chips = most == 0 ? blueprint.chips : std::min(blueprint.chips, most);
  } else if (const auto& network = blueprint.hardware.scale_out) {
    blueprint.chips = request.ranks.value_or(scale_out_generator(network->kind).default_chips(*network));
  }
}

void check_cable_count(const Blueprint& blueprint) {
  std::uint64_t cables = blueprint.scale_out ? blueprint.scale_out->cables : 0;
  if (const auto& domain = blueprint.hardware.scale_up) cables += domain_generator(domain->kind).links(blueprint);
  if (cables > limits::cables) {
    throw InputError("{} ranks need {} links, past the limit of {}", blueprint.chips, format_count(cables),
                     format_count(limits::cables));
  }
}

}  // namespace

Blueprint draw_blueprint(const Hardware& hardware, const SizeRequest& request) {
  ensure(hardware.scale_up || hardware.scale_out, "hardware needs a network");
  if (hardware.graph) return draw_graph_blueprint(hardware, request);
  Blueprint blueprint{.hardware = hardware};
  size_domains(request, blueprint);
  if (blueprint.domains() > 1) {
    if (!hardware.scale_out) refuse_second_domain(blueprint.chips, blueprint.domain_chips);
    ScaleOut network = *hardware.scale_out;
    if (request.ranks_per_domain && network.rails != 0) network.rails = std::gcd(network.rails, blueprint.domain_chips);
    blueprint.scale_out = scale_out_generator(network.kind).lay_out(network, blueprint.chips, blueprint.domain_chips);
    if (blueprint.torus && (network.relay || blueprint.scale_out->networks > 1)) {
      throw InputError("{} cannot be used with tori, since routes between domains do not cross a torus",
                       network.relay ? "scale_out.relay" : "scale_out.wiring \"rail-only\"");
    }
  }
  check_cable_count(blueprint);
  return blueprint;
}

}  // namespace podsim
