// Runs a problem (see problem.h) on SimGrid, set up for plain max-min sharing and for its own best speed.
// The clock covers the simulation only: neither reading the problem nor building the platform counts against it.
#include <set>

#include <simgrid/s4u/Actor.hpp>
#include <simgrid/s4u/Comm.hpp>
#include <simgrid/s4u/Engine.hpp>
#include <simgrid/s4u/Host.hpp>
#include <simgrid/s4u/Link.hpp>
#include <simgrid/s4u/Mailbox.hpp>
#include <simgrid/s4u/NetZone.hpp>

#include "problem.h"

namespace bench {
namespace {

namespace s4u = simgrid::s4u;
using Direction = s4u::LinkInRoute::Direction;

void configure() {
  // The default model corrects rates and latencies for TCP, slows a flow for its acknowledgements, and caps its window.
  s4u::Engine::set_config("network/model:CM02");
  s4u::Engine::set_config("network/crosstraffic:0");
  s4u::Engine::set_config("network/TCP-gamma:0");
}

/// One switch is a star zone, which stores a link for each host. Any other graph is a table that holds only the routes
/// in use. Both find a route in constant time.
std::vector<s4u::Host*> build_platform(const Problem& problem) {
  const bool is_star = problem.nodes == problem.hosts + 1;
  s4u::NetZone* zone = is_star ? s4u::create_star_zone("fabric") : s4u::create_full_zone("fabric");
  std::vector<s4u::Host*> hosts(problem.hosts);
  for (std::size_t host = 0; host < hosts.size(); ++host) hosts[host] = zone->create_host(std::to_string(host), 1.0);

  std::vector<s4u::LinkInRoute> links;
  for (const Cable& cable : problem.cables) {
    s4u::Link* both_ways = zone->create_split_duplex_link("cable" + std::to_string(links.size()), cable.bytes_per_s);
    both_ways->set_latency(cable.latency_s)->seal();
    links.emplace_back(both_ways, Direction::UP);
    if (is_star)
      zone->add_route(hosts.at(cable.first)->get_netpoint(), nullptr, nullptr, nullptr, {links.back()}, true);
    links.emplace_back(both_ways, Direction::DOWN);
  }

  std::set<std::pair<std::uint32_t, std::uint32_t>> routed;
  for (const Flow& flow : problem.flows) {
    if (is_star || !routed.emplace(flow.from, flow.to).second) continue;
    std::vector<s4u::LinkInRoute> route;
    route.reserve(flow.links.size());
    for (const std::uint32_t link : flow.links) route.push_back(links.at(link));
    zone->add_route(hosts[flow.from]->get_netpoint(), hosts[flow.to]->get_netpoint(), nullptr, nullptr, route, false);
  }
  zone->seal();
  return hosts;
}

/// Each flow has its own mailbox, so matching a send with its receive searches nothing.
struct Transfer {
  s4u::Mailbox* mailbox;
  std::uint64_t bytes;
  double* finish_s;
};

struct HostTransfers {
  std::vector<Transfer> sends;
  std::vector<Transfer> receives;
};

void act_as_host(const HostTransfers& transfers, std::uint32_t rounds) {
  char message = 0;
  char* received = nullptr;
  std::vector<s4u::CommPtr> pending;
  for (std::uint32_t round = 0; round < rounds; ++round) {
    pending.clear();
    for (const Transfer& receive : transfers.receives) pending.push_back(receive.mailbox->get_async(&received));
    for (const Transfer& send : transfers.sends) pending.push_back(send.mailbox->put_async(&message, send.bytes));
    // Waiting for each in turn is linear, where waiting for any is quadratic. Each remembers when it ended.
    for (const s4u::CommPtr& transfer : pending) transfer->wait();
  }
  for (std::size_t index = 0; index < transfers.receives.size(); ++index) {
    *transfers.receives[index].finish_s = pending[index]->get_finish_time();
  }
}

Answer simulate(const s4u::Engine& engine, const Problem& problem) {
  const std::vector<s4u::Host*> hosts = build_platform(problem);
  Answer answer;
  answer.finish_s.resize(problem.flows.size());
  std::vector<HostTransfers> transfers(problem.hosts);
  for (std::size_t index = 0; index < problem.flows.size(); ++index) {
    const Flow& flow = problem.flows[index];
    const Transfer transfer{s4u::Mailbox::by_name(std::to_string(index)), flow.bytes, &answer.finish_s[index]};
    transfers.at(flow.from).sends.push_back(transfer);
    transfers.at(flow.to).receives.push_back(transfer);
  }
  for (std::size_t host = 0; host < hosts.size(); ++host) {
    s4u::Actor::create("rank", hosts[host], [&, host] { act_as_host(transfers[host], problem.rounds); });
  }
  answer.run_s = seconds_taken([&] { engine.run(); });
  return answer;
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  const simgrid::s4u::Engine engine(&argc, argv);
  if (argc != 2) throw std::runtime_error("usage: simgrid_driver PROBLEM");
  bench::configure();
  bench::print_json(bench::simulate(engine, bench::read_problem(argv[1])));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
