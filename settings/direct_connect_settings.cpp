#include "settings/direct_connect_settings.h"

#include <algorithm>
#include <map>
#include <memory>

#include "core/error.h"
#include "core/files/text_file.h"
#include "settings/circuit_file.h"
#include "topology/circuit_plan.h"
#include "topology/direct_connect_layout.h"

namespace podsim {
namespace {

constexpr std::string_view circuits_key = "scale_out.circuits";

/// A file's text is kept under a first line of this mark and the file's name.
constexpr std::string_view circuit_file_mark = "# circuits from ";

struct CircuitFiles : SettingContents {
  struct File {
    OpticalLayer layer;
    std::shared_ptr<const CircuitPlan> plan;
  };
  std::map<std::string, File, std::less<>> by_value;
};

}  // namespace

void read_circuit_files(Settings& settings, const std::filesystem::path& folder) {
  const auto found = settings.find(circuits_key);
  if (found == settings.end() || found->second.contents) return;
  Setting& setting = found->second;
  auto files = std::make_shared<CircuitFiles>();
  const Names built_in{"even", "engineered"};
  for (std::string& value : setting.values) {
    if (const auto index = find_name(value, built_in)) {
      value = built_in[*index];
      continue;
    }
    std::string name = setting.origin;
    if (value.find('\n') == std::string::npos) {
      const std::filesystem::path path = folder / value;
      if (!is_present(path)) {
        throw InputError("{}: there is no file {}; give even, engineered, or a file that `podsim ocs engineer` wrote",
                         setting.origin, quote(path.string()));
      }
      name = printable(path.string());
      value = fmt::format("{}{}\n{}", circuit_file_mark, is_plain_text(value) ? value : "a file",
                          at_place(setting.origin, [&] { return read_text_file(path); }));
    }
    const std::size_t start = value.starts_with(circuit_file_mark) ? value.find('\n') + 1 : 0;
    const CircuitFile file = at_place(name, [&] { return parse_circuit_file(std::string_view(value).substr(start)); });
    files->by_value[value] = {file.settings.layer,
                              std::make_shared<const CircuitPlan>(CircuitPlan{file.settings.counts()})};
  }
  setting.contents = std::move(files);
}

std::string circuits_name(const Point& point) {
  const std::string_view value = point.text(circuits_key);
  const std::string_view first_line = value.substr(0, value.find('\n'));
  if (first_line == value) return std::string(value);
  return value.starts_with(circuit_file_mark) ? printable(first_line.substr(circuit_file_mark.size())) : "inline";
}

void read_direct_connect(const Point& point, ScaleOut& network) {
  network.rails = 1;
  network.rail_only = false;
  network.relay = false;
  network.balancing = Balancing::spray;
  network.queue_pairs = 1;

  DirectConnect& design = network.direct_connect;
  const std::string_view circuits = point.text(circuits_key);
  design = {point.small_count("scale_out.chips_per_block"), point.small_count("scale_out.ports_per_block"),
            point.small_count("scale_out.ocs_ports"), point.text("scale_out.routing") == "transit",
            circuits == "engineered"};
  if (circuits == "even" || design.engineered) return;
  const auto files = point.contents<CircuitFiles>(circuits_key);
  if (!files) throw InputError("{}: a file of circuits cannot be named here", point.origin(circuits_key));
  design.plan = files->by_value.find(circuits)->second.plan;
}

std::vector<std::string> circuit_file_warnings(const Point& point, const Blueprint& blueprint) {
  if (!blueprint.is_direct_connect() || blueprint.leaves() == 1) return {};
  const DirectConnect& design = blueprint.hardware.scale_out.value().direct_connect;
  if (!design.plan) return {};
  const OpticalLayer& made_for =
      point.contents<CircuitFiles>(circuits_key)->by_value.find(point.text(circuits_key))->second.layer;
  const std::uint32_t ports = direct_connect_layout_of(blueprint).ports_per_block;
  if (made_for.ports_per_block == ports && made_for.ocs_ports == design.ocs_ports) return {};
  return {
      fmt::format("{}: {} was made for scale_out.ports_per_block = {} and scale_out.ocs_ports = {}, but this network "
                  "has {} and {}; "
                  "only its numbers of circuits between blocks are used, and the bill is this network's",
                  point.origin(circuits_key), circuits_name(point), made_for.ports_per_block, made_for.ocs_ports, ports,
                  design.ocs_ports)};
}

}  // namespace podsim
