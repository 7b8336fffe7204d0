#include "workloads/training/exchange_estimate.h"

#include <algorithm>
#include <cmath>

#include "core/arithmetic.h"

namespace podsim::training {
namespace {

/// What a group's members in one domain can do together.
struct DomainCosts {
  double gather_s_per_byte = 0;      // of an all-gather's result
  double all_to_all_s_per_byte = 0;  // of what each member sends to all of them, itself included
  double latency_s = 0;
};

double usable_rate(const Cable& cable) { return cable.bandwidth.gigabytes_per_second() * 1e9 * cable.efficiency; }

DomainCosts switched_costs(const ScaleUp& domain, bool is_full_mesh, double members) {
  const double rate = usable_rate(domain.cable) * domain.links * (is_full_mesh ? members - 1 : 1);
  const double s_per_byte = (members - 1) / members / rate;
  return {s_per_byte, s_per_byte, domain.cable.latency.seconds()};
}

/// The group is a box of the torus. Where its members are `stride` apart along an axis, that many groups share the
/// links. A gather uses all the box's axes at once, and an all-to-all is limited by its narrowest cut.
DomainCosts torus_costs(const ScaleUp& domain, const Lattice& torus, const AxisOrder& order, std::uint32_t members,
                        std::uint32_t stride) {
  const bool is_whole = members == torus.chips();
  const double link_rate = usable_rate(domain.cable) * domain.links;
  DomainCosts costs;
  double rate = 0;
  bool is_box = true;
  std::uint32_t left = members;
  for (int index = 0; index < torus.axes() && left > 1; ++index) {
    const int axis = order.empty() ? index : order[index];
    const std::uint32_t side = torus.side(axis);
    if (stride >= side) {
      is_box = is_box && stride % side == 0;
      stride /= side;
      continue;
    }
    const std::uint32_t along = std::min(left, ceil_div(side, stride));
    is_box = is_box && side % (along * stride) == 0 && left % along == 0;
    const double ways = along * stride == side && (is_whole ? torus.wraps(axis) : is_ring(torus, axis)) ? 2 : 1;
    const double share = axis < std::ssize(domain.axis_rates) ? domain.axis_rates[axis] : 1;
    const double axis_rate = ways * share * link_rate / stride;
    rate += axis_rate * along / (along - 1);  // a short axis carries less than the whole of its part
    costs.all_to_all_s_per_byte = std::max(costs.all_to_all_s_per_byte, along / (4 * axis_rate));
    costs.latency_s += (along - 1) * stride / ways * domain.cable.latency.seconds();
    left = ceil_div(left, along);
    stride = 1;
  }
  // A group that is no box is left with a plain ring.
  if (rate > 0) costs.gather_s_per_byte = 1 / (is_box ? rate : std::min(rate, 2 * link_rate));
  if (is_whole && torus.twisted()) costs.all_to_all_s_per_byte /= 2;
  return costs;
}

/// Returns the expected number of different places among `draws` random choices of `places`.
double distinct_places(double places, double draws) { return places * (1 - std::pow(1 - 1 / places, draws)); }

/// Returns the mean time of a send to the next pipeline stage.
double estimated_send_s(double bytes, const Plan& plan, const Blueprint& blueprint, const AxisOrder& order) {
  const Hardware& hardware = blueprint.hardware;
  const double crossing = std::min(1.0, (blueprint.domains() - 1.0) / (plan.pp - 1));
  const double seconds =
      crossing > 0 && hardware.scale_out ? crossing * bytes / usable_rate(hardware.scale_out->cable) : 0;
  if (crossing == 1 || !hardware.scale_up) return seconds;
  // On a torus, a link carries as many sends as each send makes hops.
  std::uint32_t hops = blueprint.torus ? plan.stage_ranks() : 1;
  for (int index = 0; blueprint.torus && index < blueprint.torus->axes(); ++index) {
    const std::uint32_t side = blueprint.torus->side(order.empty() ? index : order[index]);
    if (hops < side) break;
    hops /= side;
  }
  return seconds + (1 - crossing) * hops * bytes / (usable_rate(hardware.scale_up->cable) * hardware.scale_up->links);
}

}  // namespace

double estimated_exchange_s(const Exchange& exchange, const TrainingJob& job, const Blueprint& blueprint,
                            const AxisOrder& order) {
  const Hardware& hardware = blueprint.hardware;
  const std::uint32_t size = size_of(exchange.group, job.plan);
  if (size == 1 || exchange.bytes == 0 || hardware.graph) return 0;
  if (exchange.collective == Collective::send_recv) return estimated_send_s(exchange.bytes, job.plan, blueprint, order);

  const std::uint32_t stride = stride_of(exchange.group, job.plan);
  const std::uint32_t members = std::min(size, ceil_div(blueprint.domain_chips, stride));
  const double domains = ceil_div(size, members);
  DomainCosts inside;
  if (members > 1 && hardware.scale_up) {
    inside = blueprint.torus ? torus_costs(*hardware.scale_up, *blueprint.torus, order, members, stride)
                             : switched_costs(*hardware.scale_up, blueprint.is_full_mesh(), members);
  }
  const double outside_s_per_byte =
      domains > 1 && hardware.scale_out ? (domains - 1) / domains / usable_rate(hardware.scale_out->cable) : 0;

  if (exchange.group == Group::expert) {
    const double bytes = exchange.bytes * std::max(1.0, exchange.tokens);
    double copies = exchange.tokens == 0 ? 1 : job.model.active_experts;
    double copies_outside = copies;
    if (job.plan.dispatch.starts_with("per-")) {
      const double most_domains = job.model.top_domains == 0 ? domains : job.model.top_domains;
      copies_outside = job.plan.dispatch == "per-rank" ? distinct_places(size, copies)
                                                       : distinct_places(std::min(domains, most_domains), copies);
      copies = distinct_places(size, copies);
    }
    return inside.latency_s +
           bytes * std::max(copies / domains * inside.all_to_all_s_per_byte, copies_outside * outside_s_per_byte);
  }
  const double passes = exchange.collective == Collective::all_reduce ? 2 : 1;
  const double passes_inside = hardware.scale_up && hardware.scale_up->switches_reduce ? 1 : passes;
  const double inside_s = passes_inside * (inside.latency_s + exchange.bytes * inside.gather_s_per_byte);
  const double outside_s = passes * exchange.bytes * outside_s_per_byte / members;
  return std::max(inside_s, outside_s);
}

}  // namespace podsim::training
