#include "settings/allocation.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "core/error.h"
#include "core/files/text_file.h"
#include "core/limits.h"
#include "core/names.h"
#include "settings/graphs/hostlist.h"
#include "settings/graphs/slurm_topology.h"
#include "topology/builder/builder.h"
#include "topology/imported/imported_graph.h"

namespace podsim {
namespace {

// A stored topology starts with a comment that keeps its file's name.
constexpr std::string_view stored_name_mark = "# from ";

struct SlurmFile {
  std::string name;  // what messages call it
  SlurmTopology topology;
};

struct SlurmFiles : SettingContents {
  std::map<std::string, SlurmFile, std::less<>> by_value;
};

const SlurmFile& slurm_file_in(const Point& point) {
  const auto files = point.contents<SlurmFiles>("slurm_topology");
  if (!files) throw InputError("{}: cannot be given here; use the flag", point.origin("slurm_topology"));
  return files->by_value.find(point.text("slurm_topology"))->second;
}

/// A topology's nodes as chips of a system. Each block is a domain, whose unlisted places stay idle. Without blocks,
/// the nodes fill the domains in the file's order.
class Cluster {
 public:
  Cluster(const Point& point, const Hardware& hardware)
      : file_(slurm_file_in(point)),
        topology_(file_.topology),
        domain_chips_(hardware.scale_up ? hardware.scale_up->chips : 1),
        is_node_size_given_(point.has("chips_per_node")) {
    if (!hardware.scale_out || domain_chips_ == 0) {
      throw InputError("{}: needs a system with a scale-out network and domains of one size, and {} has no {}",
                       point.origin("slurm_topology"), point.text("name"),
                       hardware.scale_out ? "scale_up.chips" : "[scale_out]");
    }
    node_chips_ = chips_per_node(point);
    if (domain_chips_ % node_chips_ != 0) {
      throw InputError("{}: nodes of {} chips do not divide a domain's {}; give another --chips-per-node",
                       point.origin(point.has("chips_per_node") ? "chips_per_node" : "slurm_topology"), node_chips_,
                       domain_chips_);
    }
    for (const SlurmTopology::Block& block : topology_.blocks) {
      if (block.nodes <= domain_chips_ / node_chips_) continue;
      throw InputError("{}:{}: the block {} has {} nodes of {} chips, but a domain of {} holds {} chips", file_.name,
                       block.line, quote(block.name), block.nodes, node_chips_, point.text("name"), domain_chips_);
    }
    const std::uint64_t most = topology_.switches.empty() ? limits::ranks : most_graph_nodes;
    if (chips() + topology_.switches.size() > most) {
      throw InputError("{}: its {} chips and {} switches are past the limit of {} together", file_.name,
                       format_count(chips()), format_count(topology_.switches.size()), format_count(most));
    }
  }

  std::uint64_t chips() const {
    return topology_.blocks.empty() ? topology_.nodes.size() * node_chips_ : topology_.blocks.size() * domain_chips_;
  }

  /// Returns the chips of the nodes of a host list, or of all nodes if it is empty.
  std::vector<Chip> chips_of(std::string_view hostlist) const {
    std::vector<Chip> chips;
    const auto add = [&](std::uint32_t node) {
      for (Chip chip = first_chip(node); chip < first_chip(node) + node_chips_; ++chip) chips.push_back(chip);
    };
    if (hostlist.empty()) {
      for (std::uint32_t node = 0; node < topology_.nodes.size(); ++node) add(node);
      std::ranges::sort(chips);
      return chips;
    }
    std::vector<bool> taken(topology_.nodes.size());
    for (const std::string& name : expand_hostlist(hostlist)) {
      const auto found = topology_.node_named.find(name);
      if (found == topology_.node_named.end()) {
        throw InputError("the node {} is not in {}, whose first is {} and last {}", quote(name), file_.name,
                         quote(topology_.nodes.front().name), quote(topology_.nodes.back().name));
      }
      if (taken[found->second]) throw InputError("the node {} is listed twice", quote(name));
      taken[found->second] = true;
      add(found->second);
    }
    return chips;
  }

  /// Returns each chip's leaf. The NICs of a node with several leaves are dealt to them in turn, which makes rails. An
  /// unlisted place of a block is wired like the node before it.
  std::vector<std::uint32_t> leaves() const {
    constexpr std::uint32_t unlisted = ~0U;
    std::vector<std::uint32_t> leaf_of(chips(), unlisted);
    for (std::uint32_t node = 0; node < topology_.nodes.size(); ++node) {
      const SlurmTopology::Host& host = topology_.nodes[node];
      if (host.leaves.size() > node_chips_) {
        throw InputError("{}:{}: the node {} is under {} switches, but has NICs for only {}", file_.name, host.line,
                         quote(host.name), host.leaves.size(), node_chips_);
      }
      for (std::uint32_t nic = 0; nic < node_chips_; ++nic)
        leaf_of[first_chip(node) + nic] = host.leaves[nic % host.leaves.size()];
    }
    for (std::size_t chip = node_chips_; chip < leaf_of.size(); ++chip) {
      if (leaf_of[chip] == unlisted) leaf_of[chip] = leaf_of[chip - node_chips_];
    }
    return leaf_of;
  }

  std::vector<std::string> warnings() const {
    std::vector<std::string> warnings = topology_.warnings;
    constexpr std::uint32_t largest_server = 16;
    if (!is_node_size_given_ && node_chips_ > largest_server) {
      warnings.push_back(
          fmt::format("each node of {} is taken to have {} chips; if it has fewer, give --chips-per-node", file_.name,
                      node_chips_));
    }
    if (topology_.blocks.empty() && node_chips_ < domain_chips_ && chips() > domain_chips_) {
      warnings.push_back(fmt::format("{} has no BlockName lines, so each {} nodes in its order are taken as one domain",
                                     file_.name, domain_chips_ / node_chips_));
    }
    return warnings;
  }

 private:
  /// A system says what a host is only through these keys: NCCL relays within one, and a cube fails by them.
  std::uint32_t chips_per_node(const Point& point) const {
    if (point.has("chips_per_node")) return point.small_count("chips_per_node");
    for (const std::string_view key : {"library.pxn_chips", "scale_up.chips_per_host"}) {
      if (point.has(key)) return std::min(point.small_count(key), domain_chips_);
    }
    const bool blocks_tell = !topology_.blocks.empty() && domain_chips_ % topology_.block_size == 0;
    return blocks_tell ? domain_chips_ / topology_.block_size : domain_chips_;
  }

  Chip first_chip(std::uint32_t node) const {
    const SlurmTopology::Host& host = topology_.nodes[node];
    return topology_.blocks.empty() ? node * node_chips_ : host.block * domain_chips_ + host.place * node_chips_;
  }

  const SlurmFile& file_;
  const SlurmTopology& topology_;
  std::uint32_t domain_chips_;
  bool is_node_size_given_;
  std::uint32_t node_chips_ = 1;
};

Blueprint draw_slurm_cluster(const Point& point, const Hardware& hardware) {
  const Cluster cluster(point, hardware);
  const SlurmFile& file = slurm_file_in(point);
  const SizeRequest request{.ranks = static_cast<std::uint32_t>(cluster.chips())};
  if (file.topology.switches.empty()) return at_place(file.name, [&] { return draw_blueprint(hardware, request); });

  if (hardware.scale_out && hardware.scale_out->kind == "direct-connect") {
    throw InputError("{}: its switches give the wiring, so scale_out.kind cannot be \"direct-connect\"", file.name);
  }
  // The file replaces the generated network, so only the domains are sized, under a Clos that holds any number.
  Hardware unlimited = hardware;
  unlimited.scale_out = ScaleOut{.ports = 0};
  Blueprint blueprint = at_place(file.name, [&] { return draw_blueprint(unlimited, request); });
  blueprint.hardware = hardware;
  const std::vector<std::uint32_t> leaf_of = cluster.leaves();
  return at_place(file.name, [&] { return on_switch_tree(std::move(blueprint), file.topology.switches, leaf_of); });
}

/// A site's leaf1 is often podsim's leaf0, so a fault that names a switch is told which of the file's it hits.
void warn_of_renamed_switches(const SlurmFile& file, const Blueprint& blueprint, std::vector<std::string>& warnings) {
  std::set<std::string> named;
  for (const Fault& fault : blueprint.faults) named.insert({fault.one, fault.other});
  for (std::uint32_t index = 0; !named.empty() && index < file.topology.switches.size(); ++index) {
    const std::string ours = blueprint.hardware.graph->node_name(blueprint.chips + index);
    const std::string& theirs = file.topology.switches[index].name;
    if (ours == theirs || !named.contains(ours)) continue;
    warnings.push_back(fmt::format("a fault's {} is {} in {}, since switches are numbered from 0 in the file's order",
                                   ours, quote(theirs), file.name));
  }
}

}  // namespace

void read_slurm_topologies(Setting& setting, const std::filesystem::path& folder) {
  auto files = std::make_shared<SlurmFiles>();
  std::vector<std::string> values;
  const auto add = [&](std::string_view text, const std::string& name, const std::string& heading) {
    SlurmFile file{name, parse_slurm_topology(text, name)};
    values.push_back(heading + file.topology.text);
    files->by_value.emplace(values.back(), std::move(file));
  };
  for (const std::string& value : setting.values) {
    if (const std::size_t end = value.find('\n'); end != std::string::npos) {
      add(value, setting.origin, value.starts_with(stored_name_mark) ? value.substr(0, end + 1) : "");
      continue;
    }
    for (const std::string_view name : is_present(folder / value) ? Names{value} : split(value, ",")) {
      const std::filesystem::path path = folder / name;
      add(at_place(setting.origin, [&] { return read_text_file(path); }), printable(path.string()),
          is_plain_text(name) ? fmt::format("{}{}\n", stored_name_mark, name) : "");
    }
  }
  setting.values = std::move(values);
  setting.contents = std::move(files);
}

std::string slurm_topology_name(const Point& point) {
  const std::string_view text = point.text("slurm_topology");
  if (!text.starts_with(stored_name_mark)) return "inline";
  return printable(text.substr(0, text.find('\n')).substr(stored_name_mark.size()));
}

bool has_larger_fabric(const Point& point) { return point.has("slurm_topology") || point.has("fabric_chips"); }

void check_allocation_keys(const Point& point) {
  if (!point.has("slurm_topology")) {
    for (const std::string_view key : {"nodes", "chips_per_node"}) {
      if (point.has(key)) throw InputError("{}: needs --slurm-topology FILE too", point.origin(key));
    }
    return;
  }
  for (const std::string_view key : {"fabric_chips", "shape", "twist", "graph"}) {
    if (point.find(key) == nullptr || point.text(key) == "false") continue;
    throw InputError("{} and {} both describe the fabric; keep one", point.origin("slurm_topology"), point.origin(key));
  }
}

Blueprint draw_larger_fabric(const Point& point, const Hardware& hardware, SizeRequest request) {
  if (point.has("slurm_topology")) return draw_slurm_cluster(point, hardware);
  request.ranks = point.small_count("fabric_chips");
  request.ranks_per_domain.reset();
  return at_place(fmt::format("{} {} on {}", point.origin("fabric_chips"), *request.ranks, point.text("name")),
                  [&] { return draw_blueprint(hardware, request); });
}

std::vector<Chip> allocated_chips(const Point& point, const Blueprint& blueprint) {
  std::vector<Chip> chips;
  if (point.has("slurm_topology")) {
    const Cluster cluster(point, blueprint.hardware);
    chips = at_place(point.origin("nodes"), [&] { return cluster.chips_of(point.text("nodes")); });
  } else {
    chips.resize(blueprint.chips);
    std::iota(chips.begin(), chips.end(), 0);
  }
  if (!has_larger_fabric(point) || !point.has("ranks_per_domain")) return chips;
  const std::uint32_t most = point.small_count("ranks_per_domain");
  if (most > blueprint.domain_chips)
    throw InputError("{} {}: a domain has only {}", point.origin("ranks_per_domain"), most, blueprint.domain_chips);
  std::vector<std::uint32_t> used(blueprint.domains());
  std::vector<Chip> kept;
  for (const Chip chip : chips) {
    if (used[chip / blueprint.domain_chips]++ < most) kept.push_back(chip);
  }
  return kept;
}

std::vector<std::string> slurm_warnings(const Point& point, const Blueprint& blueprint) {
  if (!point.has("slurm_topology")) return {};
  std::vector<std::string> warnings = Cluster(point, blueprint.hardware).warnings();
  if (!blueprint.hardware.graph) return warnings;
  for (const std::string& warning : blueprint.hardware.graph->warnings)
    warnings.push_back(fmt::format("{}: {}", slurm_file_in(point).name, warning));
  warn_of_renamed_switches(slurm_file_in(point), blueprint, warnings);
  return warnings;
}

}  // namespace podsim
