#include "settings/circuit_file.h"

#include <algorithm>
#include <map>

#include <fmt/ranges.h>

#include "core/files/json.h"
#include "settings/json_value.h"

namespace podsim {
namespace {

constexpr std::uint32_t circuit_format_version = 1;

using PortUsers = std::map<BlockPort, std::size_t>;  // the number of the circuit that has each port

/// Says which ports a block could use on a switch.
std::string free_ports_hint(const OpticalLayer& layer, const PortUsers& users, std::uint32_t block, std::uint32_t ocs) {
  std::vector<std::string> free;
  for (std::uint32_t port = 0; port < layer.ports_per_block && free.size() < 4; ++port) {
    if (layer.switch_of(port) == ocs && !users.contains({block, port})) free.push_back(std::to_string(port));
  }
  if (free.empty()) return fmt::format("it has no free port on switch {}, so remove one of its circuits there", ocs);
  return fmt::format("on switch {} it could use port {}", ocs, list_choices(free));
}

void check_port(const OpticalLayer& layer, const PortUsers& users, std::size_t circuit, std::uint32_t ocs,
                BlockPort end) {
  if (end.block >= layer.blocks)
    throw InputError("there is no block {}; the blocks are 0 to {}", end.block, layer.blocks - 1);
  std::string flaw;
  if (end.port >= layer.ports_per_block) {
    flaw = fmt::format("does not exist, since a block has {}", layer.ports_per_block);
  } else if (layer.switch_of(end.port) != ocs) {
    flaw = fmt::format("is on switch {}", layer.switch_of(end.port));
  } else if (users.at(end) != circuit) {
    flaw = fmt::format("is used twice, first by circuits[{}]", users.at(end));
  }
  if (flaw.empty()) return;
  throw InputError("port {} of block {} {}; {}", end.port, end.block, flaw,
                   free_ports_hint(layer, users, end.block, ocs));
}

std::vector<BlockCircuit> read_block_circuits(const JsonValue& list, const OpticalLayer& layer) {
  std::vector<BlockCircuit> circuits;
  std::vector<std::uint32_t> switches;
  PortUsers users;
  for (const JsonValue& entry : list.elements()) {
    const std::vector<std::uint32_t> numbers = entry.counts();
    if (numbers.size() != 5)
      throw InputError("{}: has {} numbers; write [switch, block, port, block, port]", entry.place(), numbers.size());
    if (numbers[0] >= layer.switches()) {
      throw InputError("{}: there is no switch {}; the switches are 0 to {}", entry.place(), numbers[0],
                       layer.switches() - 1);
    }
    if (numbers[1] == numbers[3])
      throw InputError("{}: joins block {} to itself; a circuit joins two blocks", entry.place(), numbers[1]);
    const BlockPort one{numbers[1], numbers[2]};
    const BlockPort other{numbers[3], numbers[4]};
    for (const BlockPort end : {one, other}) users.try_emplace(end, circuits.size());
    circuits.push_back({std::min(one, other), std::max(one, other)});
    switches.push_back(numbers[0]);
  }
  for (std::size_t index = 0; index < circuits.size(); ++index) {
    for (const BlockPort end : {circuits[index].from, circuits[index].to})
      at_place(fmt::format("circuits[{}]", index), [&] { check_port(layer, users, index, switches[index], end); });
  }
  std::ranges::sort(circuits);
  return circuits;
}

BlockDemand read_block_demand(const JsonValue& matrix, std::uint32_t blocks) {
  const auto one_a_block = [&](const JsonValue& list) {
    std::vector<JsonValue> values = list.elements();
    if (values.size() != blocks)
      throw InputError("{}: has {} entries, but needs one for each of {} blocks", list.place(), values.size(), blocks);
    return values;
  };
  BlockDemand demand(blocks);
  auto next = demand.values().begin();
  for (const JsonValue& row : one_a_block(matrix)) {
    for (const JsonValue& bytes : one_a_block(row)) *next++ = bytes.amount();
  }
  return demand;
}

}  // namespace

CircuitFile parse_circuit_file(std::string_view text) {
  const nlohmann::json json = parse_json(text);
  const JsonValue root(json, "");
  root.require_version(circuit_format_version);
  if (root.find("slices")) throw InputError("is a pod file; give a file that `podsim ocs engineer` wrote");
  root.allow_only({"format_version", "blocks", "ports_per_block", "ocs_ports", "demand_bytes", "circuits"});
  const OpticalLayer layer{root["blocks"].count(), root["ports_per_block"].count(), root["ocs_ports"].count()};
  check_layer(layer);
  const auto demand = root.find("demand_bytes");
  return {{layer, read_block_circuits(root["circuits"], layer)},
          demand ? read_block_demand(*demand, layer.blocks) : BlockDemand()};
}

void write_circuit_file(std::ostream& out, const CircuitFile& file) {
  const OpticalLayer& layer = file.settings.layer;
  out << fmt::format(
      "{{\n  \"format_version\": {},\n  \"blocks\": {},\n  \"ports_per_block\": {},\n  \"ocs_ports\": {},\n",
      circuit_format_version, layer.blocks, layer.ports_per_block, layer.ocs_ports);
  const std::size_t blocks = file.demand.blocks();
  for (std::size_t from = 0; from < blocks; ++from) {
    out << fmt::format("{}    [{:.0f}]{}", from == 0 ? "  \"demand_bytes\": [\n" : "",
                       fmt::join(file.demand.values().subspan(from * blocks, blocks), ", "),
                       from + 1 == blocks ? "\n  ],\n" : ",\n");
  }
  out << "  \"circuits\": [";
  std::string_view separator = "\n";
  for (const BlockCircuit& circuit : file.settings.circuits) {
    out << fmt::format("{}    [{}, {}, {}, {}, {}]", std::exchange(separator, ",\n"),
                       layer.switch_of(circuit.from.port), circuit.from.block, circuit.from.port, circuit.to.block,
                       circuit.to.port);
  }
  out << "\n  ]\n}\n";
}

}  // namespace podsim
