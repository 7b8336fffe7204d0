#include "workloads/table_view.h"

#include <algorithm>

#include <fmt/format.h>

namespace podsim {

TableView common_view() {
  return {{{"system", "{}"},
           {"network", "on {}"},
           {"job", "job {}"},
           {"slice", "slice {}"},
           {"slurm_topology", "wired as in {}"},
           {"chips_per_node", "{} chips a node"},
           {"nodes", "nodes {}"},
           {"fabric_chips", "a fabric of {} chips"},
           {"ranks", "{} ranks"},
           {"ranks_per_domain", "{} a domain"},
           {"placement", "{} placement"},
           {"shape", "{}"},
           {"twist", "twisted"},
           {"faults", "{}"},
           {"group_size", "groups of {}"},
           {"group_stride", "{} apart"},
           {"collective", "{}"},
           {"traffic", "{}"},
           {"skew", "skew {}"},
           {"start_s", "from {}"},
           {"repeats", "{} times"},
           {"engine", "{} engine"},
           {"seed", "seed {}"},
           {"trials", "median of {} trials"},
           {"compute_s", "{} of compute"}},
          {{.name = "size_bytes", .always = true},
           {"algorithm"},
           {.name = "stand_in", .title = "runs as"},
           {"protocol"},
           {.name = "time_s", .always = true},
           {.name = "time_p99_s", .title = "p99"},
           {.name = "time_worst_s", .title = "worst"},
           {"alone_s"},
           {"algbw_GBps"},
           {"busbw_GBps"},
           {.name = "bound_s", .always = true},
           {"bottleneck"},
           {.name = "scaling_efficiency", .title = "efficiency", .format = format_percent},
           {"slowdown"},
           {.name = "skipped", .format = [](double share) { return share == 0 ? "0" : format_percent(share); }},
           {"drops"},
           {"pauses"},
           {"ecn_marks"},
           {"trims"},
           {"caveat"},
           {"status"}}};
}

void insert_before(std::vector<ColumnView>& view, std::string_view next, const std::vector<ColumnView>& columns) {
  view.insert(std::ranges::find(view, next, &ColumnView::name), columns.begin(), columns.end());
}

void erase_column(std::vector<ColumnView>& view, std::string_view name) {
  std::erase_if(view, [name](const ColumnView& column) { return column.name == name; });
}

std::string format_percent(double share) { return fmt::format("{:.1f}%", 100 * share); }

}  // namespace podsim
