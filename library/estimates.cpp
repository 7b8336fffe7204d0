#include "library/estimates.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace podsim {
namespace {

/// The indices of Estimates::ByProtocol.
enum EstimatedProtocol : std::uint8_t { ll, ll128, simple };
static_assert(protocol_kinds[ll].name == "ll" && protocol_kinds[ll128].name == "ll128");

/// Every protocol but LL and LL128 is a form of Simple.
EstimatedProtocol estimated_as(ProtocolId protocol) {
  return protocol && *protocol < simple ? static_cast<EstimatedProtocol>(*protocol) : simple;
}

/// Returns `rate`, but no more than `limit` unless that is zero.
double capped(double rate, Bandwidth limit) {
  return limit.bytes_per_second > 0 ? std::min(rate, limit.bytes_per_second) : rate;
}

/// The formulas for one call and one protocol. Times are in seconds, and rates in bytes a second.
class Estimator {
 public:
  Estimator(const Estimates& estimates, const EstimatedCall& call, EstimatedProtocol protocol)
      : table_(estimates),
        call_(call),
        protocol_(protocol),
        ranks_(call.ranks),
        local_ranks_(ranks_ / call.domains),
        levels_(std::floor(std::log2(call.domains))),
        by_domains_(std::min(call.domains, 3U) - 1),
        paths_(estimates.paths),
        paths_rate_(paths_ * estimates.path_rate.bytes_per_second),
        tree_paths_rate_(paths_rate_) {
    if (!crosses_domains()) return;
    // Each path leaves the domain through a NIC of its own, but a lone NIC carries two.
    paths_ = std::min(paths_, std::max(local_ranks_, 2.0));
    const double inside = paths_rate_ * estimates.network_headroom;
    paths_rate_ = capped(inside, estimates.nic_rate * local_ranks_);
    // Between two domains a tree sends half as much through a NIC as it does inside.
    tree_paths_rate_ = capped(inside, estimates.nic_rate * (local_ranks_ * (call.domains == 2 ? 2 : 1)));
  }

  double ring_s() const {
    const double base_s = table_.ring.base.at(protocol_).seconds();
    const double network_s = network_hop_s((has_one_rank_a_domain() ? table_.tree : table_.ring).network.at(protocol_));
    double hop_s = table_.ring.hop.at(protocol_).seconds();
    if (call_.collective == Collective::broadcast) {
      return base_s + (crosses_domains() ? network_s : hop_s) + call_.size.real() / ring_rate();
    }
    if (crosses_domains()) hop_s = std::max(hop_s, table_.host_latency.seconds() * (protocol_ == simple ? 3 : 1));
    const double network_steps = laps() * (call_.domains - 1);
    const double latency_s = base_s + (ring_steps() - network_steps) * hop_s + network_steps * network_s;
    return latency_s * ring_plateau() + call_.size.real() * ring_steps() / ranks_ / ring_rate();
  }

  std::optional<double> tree_s() const {
    if (!is_all_reduce()) return std::nullopt;
    const double one_way_s = (local_ranks_ - 1) * table_.tree.hop.at(protocol_).seconds() +
                             levels_ * network_hop_s(table_.tree.network.at(protocol_));
    const double rate = tree_rate() * (crosses_domains() ? table_.tree_network_share : 1) * tree_factor();
    return table_.tree.base.at(protocol_).seconds() + 2 * (one_way_s + call_.size.real() / rate);
  }

  std::optional<double> in_switch_s() const {
    constexpr std::uint32_t most_gathering_ranks = 32;
    const Estimates::InSwitch& nvls = table_.in_switch;
    if (protocol_ != simple || nvls.rate.bytes_per_second == 0 || has_one_rank_a_domain()) return std::nullopt;
    const double others = (local_ranks_ - 1) / local_ranks_;
    double rate = nvls.rate.bytes_per_second * nvls.efficiency * others;
    if (gathers_or_scatters() && !crosses_domains() && call_.ranks <= most_gathering_ranks) {
      return nvls.base_latency.seconds() + call_.size.real() / (rate * others);
    }
    if (!is_all_reduce()) return std::nullopt;
    rate *= 2;
    if (crosses_domains()) {
      rate = capped(rate, table_.nic_rate * (local_ranks_ * (call_.domains == 2 ? 2 : 1)));
      rate = capped(rate, nvls.path_rate.at(by_domains_ - 1) * local_ranks_);
      if (nvls.uses_tree_factors) rate *= tree_factor();
    }
    return nvls.base_latency.seconds() + 2 * levels_ * network_hop_s(nvls.network_latency) +
           call_.size.real() * ring_steps() / ranks_ / rate;
  }

  std::optional<double> pat_s() const {
    constexpr double pat_share = 0.75;
    if (protocol_ != simple || !gathers_or_scatters() || !has_one_rank_a_domain()) return std::nullopt;
    return table_.pat.base_latency.seconds() + levels_ * table_.pat.network_latency.seconds() +
           ranks_ * table_.pat.rank_latency.seconds() + call_.size.real() / (pat_share * paths_rate_);
  }

 private:
  /// The share of the paths' rate that NCCL expects of LL128 on a ring, and at most of any tree.
  static constexpr double usable_share = 0.92;

  bool crosses_domains() const { return call_.domains > 1; }
  bool has_one_rank_a_domain() const { return call_.ranks == call_.domains; }
  bool is_all_reduce() const { return call_.collective == Collective::all_reduce; }
  bool gathers_or_scatters() const {
    return call_.collective == Collective::all_gather || call_.collective == Collective::reduce_scatter;
  }
  double laps() const { return is_all_reduce() ? 2 : 1; }
  double ring_steps() const { return laps() * (ranks_ - 1); }

  /// Simple pays the NIC's latency twice, since it flushes what it receives.
  double network_hop_s(Time hop) const { return (hop + table_.nic_latency * (protocol_ == simple ? 2 : 1)).seconds(); }

  double ring_rate() const {
    if (protocol_ == ll) return capped(paths_rate_ / 2, table_.ll_rate.at(by_domains_));
    if (protocol_ == ll128) return capped(usable_share * paths_rate_, table_.ring_ll128_path_rate * paths_);
    return paths_rate_;
  }

  /// The factor on the latency of a Simple all-reduce across domains, once each channel has 64 bytes for each rank.
  double ring_plateau() const {
    constexpr double plateau = 1.4;
    const double channels = std::min(2 * paths_, 64.0);
    const bool is_reached = call_.size.real() >= 64 * channels * ranks_;
    return protocol_ == simple && is_all_reduce() && crosses_domains() && is_reached ? plateau : 1;
  }

  double tree_rate() const {
    constexpr double ll_divisor = 3.8;
    const double ll128_share = crosses_domains() ? 15.0 / 16 : 7.0 / 9;
    const double rate = capped(usable_share * tree_paths_rate_, table_.tree_path_rate.at(by_domains_) * paths_);
    if (protocol_ == ll) return capped(rate / ll_divisor, table_.ll_rate.at(by_domains_));
    if (protocol_ == ll128) return capped(rate * ll128_share, table_.tree_ll128_path_rate.at(by_domains_) * paths_);
    return rate;
  }

  double tree_factor() const {
    const std::vector<double>& factors = table_.tree_factors.at(protocol_);
    const auto doublings = static_cast<std::size_t>(std::bit_width(call_.size.count / 128));
    return doublings < factors.size() ? factors[doublings] : 1;
  }

  const Estimates& table_;
  const EstimatedCall& call_;
  EstimatedProtocol protocol_;
  double ranks_;
  double local_ranks_;      // in a domain, on average
  double levels_;           // of a binary tree of the domains
  std::size_t by_domains_;  // the index into Estimates::ByDomains
  double paths_;
  double paths_rate_;       // of all paths together
  double tree_paths_rate_;  // the same, as a tree can use them
};

}  // namespace

std::optional<double> estimate_s(const Estimates& estimates, const EstimatedCall& call, std::string_view algorithm,
                                 ProtocolId protocol) {
  if (call.collective == Collective::all_to_all || call.collective == Collective::send_recv) return std::nullopt;
  const Estimator estimator(estimates, call, estimated_as(protocol));
  if (algorithm == "ring") return estimator.ring_s();
  if (algorithm == "tree") return estimator.tree_s();
  if (algorithm == "in-switch") return estimator.in_switch_s();
  if (algorithm == "pat") return estimator.pat_s();
  return std::nullopt;
}

}  // namespace podsim
