#include "workloads/training/exchange_programs.h"

#include <algorithm>

#include "core/error.h"
#include "core/limits.h"

namespace podsim::training {
namespace {

/// Returns the name that timelines show for an exchange. It is a literal, because Stage::name is only a view.
std::string_view title_of(const Exchange& exchange) {
  const auto by_collective = [&](const char* reduce, const char* gather, const char* scatter) {
    return exchange.collective == Collective::all_reduce   ? reduce
           : exchange.collective == Collective::all_gather ? gather
                                                           : scatter;
  };
  switch (exchange.group) {
    case Group::tensor:
      return by_collective("tensor all-reduce", "tensor all-gather", "tensor reduce-scatter");
    case Group::expert_tensor:
      return by_collective("expert tensor all-reduce", "expert tensor all-gather", "expert tensor reduce-scatter");
    case Group::context:
      return by_collective("context all-reduce", "context all-gather", "context reduce-scatter");
    case Group::expert:
      return exchange.collective == Collective::dispatch  ? "expert dispatch"
             : exchange.collective == Collective::combine ? "expert combine"
                                                          : "expert all-to-all";
    case Group::next_stage:
      return "pipeline activations";
    case Group::previous_stage:
      return "pipeline gradients";
    case Group::ends:
      return "embedding all-reduce";
    default:
      return by_collective("gradient all-reduce", "weight all-gather", "gradient reduce-scatter");
  }
}

}  // namespace

ExchangePrograms::ExchangePrograms(const Plan& plan, std::vector<Chip> chips, LowerCollective lower)
    : plan_(plan), chips_(std::move(chips)), lower_(std::move(lower)), classes_(plan.pp) {
  for (std::uint32_t stage = 0; stage < plan.pp; ++stage)
    delays_.push_back(with_shared_members(delay_stage(chips_of(Group::tensor, stage), {})));
}

std::vector<Chip> ExchangePrograms::chips_of(Group group, std::uint32_t stage) const {
  std::vector<Chip> members = ranks_of(group, plan_, stage);
  for (Chip& member : members) member = chips_.empty() ? member : chips_[member];
  return members;
}

const ExchangePrograms::Entry& ExchangePrograms::of(const Exchange& exchange, std::uint32_t stage) {
  if (const auto found = entries_.find({exchange, stage}); found != entries_.end()) return found->second;
  const double bytes = exchange.bytes * std::max(1.0, exchange.tokens);
  if (bytes > static_cast<double>(limits::buffer_bytes)) {
    throw InputError("the {} of {:.3g} bytes is past the limit of 1 PiB; use a smaller --micro-batch or --sequence",
                     title_of(exchange), bytes);
  }
  LoweredExchange lowered = lower_(exchange, chips_of(exchange.group, stage), size_of(exchange.group, plan_));
  for (Stage& part : lowered.program.stages) {
    part = with_shared_members(std::move(part));
    part.name = title_of(exchange);
    // The library's send-recv goes both ways between two ranks.
    if (exchange.collective == Collective::send_recv) part.pattern = Pattern::transfer;
  }
  const std::uint32_t first_class = classes_;
  classes_ += static_cast<std::uint32_t>(lowered.program.stages.size());
  std::vector<StageId> last_stages = Program().append(lowered.program, {});
  return entries_[{exchange, stage}] = {std::move(lowered), first_class, std::move(last_stages)};
}

}  // namespace podsim::training
