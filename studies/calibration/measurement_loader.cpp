#include "studies/calibration/measurement_loader.h"

#include <algorithm>
#include <optional>
#include <set>

#include "core/error.h"
#include "core/files/foreign_formats.h"
#include "core/files/text_file.h"
#include "settings/applicability.h"
#include "settings/network_profiles.h"
#include "settings/system_files.h"
#include "studies/calibration/measurement_table.h"
#include "studies/calibration/nccl_conditions.h"
#include "studies/calibration/nccl_inference.h"
#include "workloads/registry.h"

namespace podsim {
namespace {

namespace fs = std::filesystem;
using Warn = std::function<void(const std::string&)>;

struct LoadedSystem {
  Settings settings;
  SystemSource source;
  std::vector<std::string> lineage;  // its name, then those of what it extends, as far as the first preset
};

LoadedSystem load_with_lineage(std::string name, fs::path folder, const std::string& origin) {
  LoadedSystem system{load_system(name, folder, origin, all_keys())};
  for (Settings layer = system.settings;; layer = load_system(name, folder, origin, all_keys())) {
    system.lineage.emplace_back(Point(layer).text("name"));
    if (layer.at("name").source == Source::preset) break;
    const fs::path file = system.source.files.emplace_back(folder / name);
    Settings own = read_system_file(file, all_keys());
    const std::optional<Setting> base = take_base(own);
    if (!base) break;
    name = base->values.front();
    folder = file.parent_path();
  }
  system.source.name = system.lineage.front();
  return system;
}

void refuse_lists(const Settings& settings) {
  for (const auto& entry : settings) {
    if (entry.second.values.size() > 1 && all_keys().at(entry.first).arity == Arity::sweeps) {
      throw InputError("{}: takes one value here, not a list of {}", entry.second.origin, entry.second.values.size());
    }
  }
}

/// With LF line ends, whichever it had.
std::string read_lines(const fs::path& file) {
  std::string text = read_table_file(file);
  std::erase(text, '\r');
  return text;
}

/// Names in tables and JSON must be valid text, whatever a file's encoding was.
std::string plain_name(std::string name) {
  if (!is_plain_text(name)) {
    std::ranges::replace_if(name, [](unsigned char code) { return code < 0x20 || code > 0x7e; }, '?');
  }
  return name;
}

class Loader {
 public:
  Loader(const Settings& flags, const Warn& warn) : flags_(flags), warn_(warn) {
    refuse_lists(flags);
    const Point point(flags);
    if (point.has("system")) given_ = load_with_lineage(std::string(point.text("system")), {}, "--system");
  }

  void add_file(const fs::path& file) {
    const std::string text = read_lines(file);
    if (is_measurement_table(text)) {
      add_table(read_measurement_table(text, printable(file.string())), file);
    } else {
      const std::string name = printable(file.string());
      constexpr std::string_view expected =
          "`podsim calibrate` reads the text that nccl-tests and rccl-tests print, and tables in CSV with the columns "
          "size_bytes and time_us";
      add_log(naming_foreign_format(text, name, expected, [&] { return read_nccl_log(text, name); }), file);
    }
  }

  Measurements finish() {
    if (loaded_.series.empty()) throw InputError("no measurement is left to compare with");
    return std::move(loaded_);
  }

 private:
  static std::string place(const fs::path& file, std::size_t line) {
    return fmt::format("{}:{}", printable(file.string()), line);
  }

  const LoadedSystem& given_system() const {
    if (!given_) throw InputError("say which system was measured, with --system NAME (`podsim systems` lists them)");
    return *given_;
  }

  bool collective_is_given() const { return flags_.contains("collective"); }

  bool is_given_collective(std::string_view name) const {
    return find_name(name, {Point(flags_).text("collective")}).has_value();
  }

  /// Empty, after a warning, if podsim lacks it.
  std::string known_collective(std::string_view name, const std::string& origin) const {
    if (const auto index = find_name(name, collective_names())) return std::string(collective_names()[*index]);
    warn_(fmt::format("{}: skipped, since podsim has no collective {}", origin, quote(name)));
    return "";
  }

  void add_log(const std::vector<NcclRun>& runs, const fs::path& file) {
    // Where a log names several collectives, the flag can only mean one of them.
    const bool selects = collective_is_given() && std::ranges::any_of(runs, [&](const NcclRun& run) {
                           return !run.test.empty() && run.test != runs.front().test;
                         });
    for (const NcclRun& run : runs) {
      if (!run.failure.empty()) {
        warn_(fmt::format("skipped a run: {}", run.failure));
        continue;
      }
      if (selects && !is_given_collective(run.test)) continue;
      Series series{file.filename().string(), place(file, run.line)};
      if (runs.size() > 1) series.name += fmt::format(":{}", run.line);
      if (run.rows.empty()) {
        const std::string lack = fmt::format("{}: the run has no data rows with a size and a time", series.origin);
        if (runs.size() == 1) throw InputError("{}", lack);
        warn_("skipped a run: " + lack);
        continue;
      }
      at_place(std::string(series.origin), [&] { add_run(run, std::move(series)); });
    }
  }

  void add_run(const NcclRun& run, Series series) {
    const Point flags(flags_);
    const std::string collective = known_collective(
        collective_is_given() ? std::string(flags.text("collective")) : infer_collective(run), series.origin);
    if (collective.empty()) return;
    set_system(series, given_system().settings);
    series.run = infer_layout(run, collective, Point(series.system), flags);
    series.run["collective"] = {{collective}, "collective"};
    for (const std::string& warning : apply_conditions(run, flags_, series))
      warn_(fmt::format("{}: {}", series.origin, warning));
    for (const NcclRow& row : run.rows) {
      series.points.push_back({row.size, row.timings.front().time.value * run.unit_s});
    }
    warn_of_skipped(series, run.skipped_rows);
    if (run.open_end > 0) {
      warn_(fmt::format("{}: the rows stop at line {} with no footer, so the log may be truncated", series.origin,
                        run.open_end));
    }
    add_series(std::move(series), collective, given_system().source);
  }

  void warn_of_skipped(const Series& series, std::size_t rows) const {
    if (rows > 0) {
      warn_(fmt::format("{}: skipped {} row{} of size 0 or with no time", series.origin, rows, rows == 1 ? "" : "s"));
    }
  }

  /// What a table's cell calls a system, under its proper name if podsim knows it.
  static std::string proper_name(const std::string& cell, const fs::path& folder) {
    try {
      return load_system(cell, folder, "system", all_keys()).at("name").values.front();
    } catch (const InputError&) {
      return cell;
    }
  }

  /// Keeps the rows of the given system, or else of the nearest one that it extends.
  void select_system(std::vector<TableSeries>& table, const fs::path& file) const {
    std::set<std::string> present;
    for (TableSeries& rows : table) {
      rows.system = rows.system.empty() ? given_->lineage.front() : proper_name(rows.system, file.parent_path());
      present.insert(rows.system);
    }
    const auto wanted = std::ranges::find_first_of(given_->lineage, present);
    if (wanted == given_->lineage.end()) {
      throw InputError("--system: {} has no rows of {}, only of {}", quote(file.string()),
                       list_choices(given_->lineage), printable(list_choices({present.begin(), present.end()})));
    }
    std::erase_if(table, [&](const TableSeries& rows) { return rows.system != *wanted; });
  }

  void add_table(std::vector<TableSeries> table, const fs::path& file) {
    if (given_) select_system(table, file);
    for (const TableSeries& rows : table) {
      if (collective_is_given() && !rows.collective.empty() && !is_given_collective(rows.collective)) continue;
      at_place(place(file, rows.line), [&] { add_rows(rows, file); });
    }
  }

  void add_rows(const TableSeries& rows, const fs::path& file) {
    Series series{rows.name, place(file, rows.line)};
    if (series.name.empty()) series.name = fmt::format("{}:{}", file.filename().string(), rows.line);
    if (rows.collective.empty() && !collective_is_given()) {
      throw InputError("the row names no collective; fill that column, or give --collective NAME");
    }
    const std::string collective =
        known_collective(rows.collective.empty() ? Point(flags_).text("collective") : rows.collective, series.origin);
    if (collective.empty()) return;
    const LoadedSystem system =
        given_ || rows.system.empty() ? given_system() : load_with_lineage(rows.system, file.parent_path(), "system");
    series.run = at_place("flags", [&] { return read_flags_cell(rows.flags); });
    set_system(series, system.settings);
    const auto gives_size = [](const Settings& settings) {
      return settings.contains("ranks") || settings.contains("shape");
    };
    if (!gives_size(series.run) && !gives_size(flags_) && !gives_size(series.system)) {
      warn_(fmt::format(
          "{}: the row gives no rank count, so the system's default is taken; fill a column ranks, or give --ranks N",
          series.origin));
    }
    series.points = rows.points;
    warn_of_skipped(series,
                    std::erase_if(series.points, [](const Measurement& point) { return point.size.count == 0; }));
    if (!series.points.empty()) add_series(std::move(series), collective, system.source);
  }

  /// Gives the series its system, with the network profile and then the command line's overrides laid over it. A
  /// network among the series' own flags moves into the system, so that fitted values lie on top of its profile.
  void set_system(Series& series, const Settings& system) const {
    Settings overrides = flags_;
    std::erase_if(overrides, [](const auto& entry) { return !is_system_key(entry.first); });
    overrides.insert(series.run.extract("network"));
    series.names_network = overrides.contains("network");
    series.system = system;
    extend_system(series.system, std::move(overrides));
  }

  void add_series(Series series, const std::string& collective, const SystemSource& source) {
    series.name = plain_name(std::move(series.name));
    series.run["collective"] = {{collective}, "collective"};
    for (const auto& flag : flags_) {
      const Scope scope = all_keys().at(flag.first).scope;
      series.run.erase(flag.first);
      if (scope == Scope::extent || scope == Scope::row) series.run.insert(flag);
    }
    refuse_lists(series.system);
    refuse_lists(series.run);
    std::ranges::sort(series.points, {}, [](const Measurement& point) { return std::pair(point.size, point.time_s); });
    if (std::ranges::count(loaded_.systems, source) == 0) loaded_.systems.push_back(source);
    for (const std::string& warning : inapplicable_keys(Point(series.system))) {
      if (warned_.insert(warning).second) warn_(warning);
    }
    loaded_.series.push_back(std::move(series));
  }

  const Settings& flags_;
  const Warn& warn_;
  std::optional<LoadedSystem> given_;
  Measurements loaded_;
  std::set<std::string> warned_;
};

}  // namespace

Measurements load_measurements(std::span<const std::string> files, const Settings& flags, const Warn& warn) {
  Loader loader(flags, warn);
  for (const std::string& file : files) loader.add_file(file);
  return loader.finish();
}

}  // namespace podsim
