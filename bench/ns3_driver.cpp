// Runs one round of a permutation (see problem.h) on ns-3, as UDP over IPv4 on point-to-point links, like RoCE v2.
//
// ns-3 has no PFC. Instead, senders keep to the line rate and queues never overflow, so it too delivers everything,
// and it is spared pauses and acknowledgements. There are no queue disciplines, checksums or traces.
// The clock covers the simulation only: building the network does not count against it.
#include <cmath>
#include <deque>

#include <ns3/data-rate.h>
#include <ns3/internet-stack-helper.h>
#include <ns3/ipv4-route.h>
#include <ns3/ipv4-routing-protocol.h>
#include <ns3/point-to-point-helper.h>
#include <ns3/simulator.h>
#include <ns3/string.h>
#include <ns3/udp-socket-factory.h>
#include <ns3/uinteger.h>

#include "problem.h"

namespace bench {
namespace {

using ns3::Ptr;

constexpr std::uint32_t own_header_bytes = 8 + 20 + 2;  // UDP, IPv4 and PPP
constexpr std::uint32_t first_address = 10U << 24;
constexpr std::uint16_t udp_port = 4791;

struct Framing {
  std::uint32_t payload_bytes;
  std::uint32_t header_bytes;

  /// Makes a packet as long on the wire as podsim's.
  std::uint32_t padding() const { return header_bytes - own_header_bytes; }
};

/// All of a node's interfaces share one address, which is its number.
ns3::Ipv4Address address_of(std::uint32_t node) { return ns3::Ipv4Address(first_address + node); }

ns3::Time from_seconds(double seconds) { return ns3::PicoSeconds(std::llround(seconds * 1e12)); }

/// An array of routes by destination; ns-3's own protocols search lists. In a permutation a destination has one flow,
/// so this can follow any choice of paths.
class ArrayRouting final : public ns3::Ipv4RoutingProtocol {
 public:
  ArrayRouting(std::uint32_t node, std::uint64_t& hops) : address_(address_of(node)), hops_(hops) {}

  void add(std::uint32_t destination, std::uint32_t next_node, const Ptr<ns3::NetDevice>& device) {
    if (destination >= routes_.size()) routes_.resize(destination + 1);
    Ptr<ns3::Ipv4Route>& route = routes_[destination];
    if (route) throw std::runtime_error("the flows are not a permutation");
    route = ns3::Create<ns3::Ipv4Route>();
    route->SetSource(address_);
    route->SetDestination(address_of(destination));
    route->SetGateway(address_of(next_node));
    route->SetOutputDevice(device);
  }

  Ptr<ns3::Ipv4Route> RouteOutput(Ptr<ns3::Packet> /*packet*/, const ns3::Ipv4Header& header,
                                  Ptr<ns3::NetDevice> /*device*/, ns3::Socket::SocketErrno& error) override {
    error = ns3::Socket::ERROR_NOTERROR;
    return route_for(header);
  }

  bool RouteInput(Ptr<const ns3::Packet> packet, const ns3::Ipv4Header& header, Ptr<const ns3::NetDevice> /*device*/,
                  UnicastForwardCallback forward, MulticastForwardCallback /*multicast*/, LocalDeliverCallback deliver,
                  ErrorCallback /*fail*/) override {
    constexpr std::uint32_t host_interface = 1;  // 0 is the loopback
    ++hops_;
    if (header.GetDestination() == address_) {
      deliver(packet, header, host_interface);
    } else {
      forward(route_for(header), packet, header);
    }
    return true;
  }

  void NotifyInterfaceUp(std::uint32_t /*interface*/) override {}
  void NotifyInterfaceDown(std::uint32_t /*interface*/) override {}
  void NotifyAddAddress(std::uint32_t /*interface*/, ns3::Ipv4InterfaceAddress /*address*/) override {}
  void NotifyRemoveAddress(std::uint32_t /*interface*/, ns3::Ipv4InterfaceAddress /*address*/) override {}
  void SetIpv4(Ptr<ns3::Ipv4> /*stack*/) override {}
  void PrintRoutingTable(Ptr<ns3::OutputStreamWrapper> /*stream*/, ns3::Time::Unit /*unit*/) const override {}

 private:
  const Ptr<ns3::Ipv4Route>& route_for(const ns3::Ipv4Header& header) const {
    return routes_[header.GetDestination().Get() - first_address];
  }

  ns3::Ipv4Address address_;
  std::uint64_t& hops_;
  std::vector<Ptr<ns3::Ipv4Route>> routes_;
};

/// Both ends of a flow. It makes each packet only when the link can take it, which keeps ns-3's memory small.
class Connection {
 public:
  Connection(const Flow& flow, const ns3::NodeContainer& nodes, Framing framing, double bytes_per_s, double& finish_s)
      : framing_(framing),
        interval_(from_seconds((framing.payload_bytes + framing.header_bytes) / bytes_per_s)),
        unsent_(flow.bytes),
        awaited_(flow.bytes),
        finish_s_(finish_s),
        sender_(ns3::Socket::CreateSocket(nodes.Get(flow.from), ns3::UdpSocketFactory::GetTypeId())),
        receiver_(ns3::Socket::CreateSocket(nodes.Get(flow.to), ns3::UdpSocketFactory::GetTypeId())) {
    const ns3::InetSocketAddress destination(address_of(flow.to), udp_port);
    receiver_->Bind(destination);
    receiver_->SetRecvCallback(ns3::MakeCallback(&Connection::receive, this));
    sender_->Connect(destination);
    ns3::Simulator::ScheduleWithContext(flow.from, ns3::Time(), &Connection::send, this);
  }

 private:
  void send() {
    const auto bytes = static_cast<std::uint32_t>(std::min<std::uint64_t>(unsent_, framing_.payload_bytes));
    sender_->Send(ns3::Create<ns3::Packet>(bytes + framing_.padding()));
    unsent_ -= bytes;
    if (unsent_ > 0) ns3::Simulator::Schedule(interval_, &Connection::send, this);
  }

  void receive(Ptr<ns3::Socket> socket) {  // NOLINT(performance-unnecessary-value-param): ns-3 fixes the signature
    awaited_ -= socket->Recv()->GetSize() - framing_.padding();
    if (awaited_ == 0) finish_s_ = ns3::Simulator::Now().GetSeconds();
  }

  Framing framing_;
  ns3::Time interval_;
  std::uint64_t unsent_;
  std::uint64_t awaited_;
  double& finish_s_;
  Ptr<ns3::Socket> sender_;
  Ptr<ns3::Socket> receiver_;
};

/// Returns the device that sends on each link.
ns3::NetDeviceContainer lay_cables(const Problem& problem, const ns3::NodeContainer& nodes, Framing framing) {
  ns3::PointToPointHelper helper;
  helper.DisableFlowControl();
  helper.SetQueue("ns3::DropTailQueue", "MaxSize", ns3::StringValue("100000000p"));
  helper.SetDeviceAttribute("Mtu", ns3::UintegerValue(framing.payload_bytes + framing.header_bytes));
  ns3::NetDeviceContainer devices;
  for (const Cable& cable : problem.cables) {
    helper.SetDeviceAttribute("DataRate", ns3::DataRateValue(ns3::DataRate(std::llround(8 * cable.bytes_per_s))));
    helper.SetChannelAttribute("Delay", ns3::TimeValue(from_seconds(cable.latency_s)));
    devices.Add(helper.Install(nodes.Get(cable.first), nodes.Get(cable.second)));
  }
  // Assigning addresses through ns-3's helper would put a queue discipline in front of each device.
  for (std::uint32_t link = 0; link < devices.GetN(); ++link) {
    const Ptr<ns3::Node> node = devices.Get(link)->GetNode();
    const auto stack = node->GetObject<ns3::Ipv4>();
    const std::uint32_t interface = stack->AddInterface(devices.Get(link));
    stack->AddAddress(interface, {address_of(node->GetId()), ns3::Ipv4Mask("/8")});
    stack->SetUp(interface);
  }
  return devices;
}

Answer simulate(const Problem& problem, Framing framing) {
  if (problem.rounds != 1 || framing.header_bytes < own_header_bytes) {
    throw std::runtime_error("this driver runs one round, with headers no shorter than ns-3's own");
  }
  ns3::Time::SetResolution(ns3::Time::PS);
  Answer answer;
  answer.finish_s.resize(problem.flows.size());

  ns3::NodeContainer nodes;
  nodes.Create(problem.nodes);
  ns3::InternetStackHelper stack;
  stack.SetIpv6StackInstall(false);
  stack.Install(nodes);
  std::vector<Ptr<ArrayRouting>> routing(problem.nodes);
  for (std::uint32_t node = 0; node < problem.nodes; ++node) {
    routing[node] = ns3::CreateObject<ArrayRouting>(node, answer.packet_hops);
    nodes.Get(node)->GetObject<ns3::Ipv4>()->SetRoutingProtocol(routing[node]);
  }
  const ns3::NetDeviceContainer devices = lay_cables(problem, nodes, framing);
  const auto source_of = [&](std::uint32_t link) { return devices.Get(link)->GetNode()->GetId(); };

  std::deque<Connection> connections;  // events point at them, so they must not move
  for (const Flow& flow : problem.flows) {
    for (const std::uint32_t link : flow.links) {
      routing[source_of(link)]->add(flow.to, source_of(link ^ 1U), devices.Get(link));
    }
    const double line_rate = problem.cables.at(flow.links.at(0) / 2).bytes_per_s;
    connections.emplace_back(flow, nodes, framing, line_rate, answer.finish_s[connections.size()]);
  }
  answer.run_s = seconds_taken(ns3::Simulator::Run);
  ns3::Simulator::Destroy();
  return answer;
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  if (argc != 4) throw std::runtime_error("usage: ns3_driver PROBLEM PAYLOAD_BYTES HEADER_BYTES");
  const auto number = [](const char* text) { return static_cast<std::uint32_t>(std::stoul(text)); };
  bench::print_json(bench::simulate(bench::read_problem(argv[1]), {number(argv[2]), number(argv[3])}));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
