#include "sweep/store/results_store.h"

#include <algorithm>

#include "core/checksum.h"
#include "core/error.h"
#include "core/files/output_file.h"
#include "core/files/text_file.h"
#include "core/names.h"
#include "core/version.h"
#include "sweep/identity.h"
#include "sweep/store/results_reader.h"
#include "sweep/store/results_writer.h"
#include "sweep/stored_scenario.h"

namespace podsim {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view journal_suffix = ".journal";
constexpr std::string_view how_to_resume = "run the same command with --resume";

/// Returns the journal's path. It lies beside the results file itself, so that every name for it leads to one lock.
fs::path journal_of(const fs::path& results) {
  std::error_code error;
  const fs::path target = fs::is_symlink(results, error) ? fs::canonical(results, error) : fs::path();
  return fs::path(target.empty() ? results : target) += journal_suffix;
}

std::string share_of(std::size_t count, std::size_t total) {
  return fmt::format("{} of {} rows", format_count(count), format_count(total));
}

bool have_same_shape(const FinishedRows& one, const FinishedRows& other) {
  const auto heading = [](const Column& column) {
    return std::tuple(column.name, column.unit, column.cells[0].index());
  };
  return one.total() == other.total() && std::ranges::equal(one.columns(), other.columns(), {}, heading, heading);
}

}  // namespace

ResultsStore::ResultsStore(StoreOptions options, FinishedRows& rows)
    : options_(std::move(options)), total_(rows.total()), replace_(options_.force) {
  const fs::path& path = options_.path;
  check_results_name(path);
  const fs::path journal = journal_of(path);
  output_target(path, options_.force || options_.resume || is_present(journal));
  // This needs no lock, so it works in a folder that is read-only too.
  if (options_.resume && !is_present(journal) && holds_this_study()) return;

  journal_.emplace(journal, Journal::Access::write, path);
  auto found = journal_->read();
  if (!journal_->is_locked())
    options_.warn(fmt::format("{} cannot be locked here; let no other podsim write it", quote(path.string())));
  if (const auto damage = journal_->damage(); damage && options_.resume) options_.warn(*damage);
  if (found && options_.resume) {
    resume_from(std::move(*found), rows);
  } else if (options_.resume && holds_this_study()) {
    journal_.reset();
    return;
  } else {
    if (found) prepare_to_discard(*found);
    journal_->begin({std::string(version()), options_.identity, options_.force}, rows);
  }
  output_target(path, replace_);
}

/// Whether the results file holds this study. A file that holds anything else is refused, unless it may be replaced.
bool ResultsStore::holds_this_study() const {
  if (!is_present(options_.path)) return false;
  const std::string name = quote(options_.path.string());
  try {
    const std::string stored = read_stored_study(options_.path);
    if (stored.empty()) throw InputError("{} does not say which study it holds", name);
    if (const auto difference = difference_between(stored, options_.identity))
      throw InputError("{} holds a different study: {}", name, *difference);
    return true;
  } catch (const InputError& error) {
    if (replace_) return false;
    throw InputError("--resume: {}; choose another name, or add --force to replace it", error.what());
  }
}

void ResultsStore::resume_from(Journal::Contents found, FinishedRows& rows) {
  const std::string name = quote(journal_->path().string());
  constexpr std::string_view or_else = "choose another name, or delete it to start again";
  if (const auto difference = difference_between(found.heading.study, options_.identity))
    throw InputError("--resume: {} holds a different study: {}; restore that, {}", name, *difference, or_else);
  if (found.heading.podsim_version != version() || !have_same_shape(found.rows, rows)) {
    throw InputError("--resume: {} was begun by another podsim, of version {}; finish it with that one, {}", name,
                     printable(found.heading.podsim_version), or_else);
  }
  rows = std::move(found.rows);
  replace_ = replace_ || found.heading.forced;
  // A process that is killed just after writing the results file leaves both.
  replace_ = replace_ || holds_this_study();
}

void ResultsStore::prepare_to_discard(const Journal::Contents& found) {
  const std::string name = quote(journal_->path().string());
  const std::string share = share_of(found.rows.count(), found.rows.total());
  const bool is_same = !difference_between(found.heading.study, options_.identity);
  // A --force that was there from the start was meant for the results file, and not for these rows.
  if (is_same && (found.heading.forced || !options_.force))
    throw InputError("{} holds {} of this study; add --resume to go on, or delete it to start again", name, share);
  if (!options_.force) {
    throw InputError("{} holds {} of a different study; choose another name, or add --force to discard them", name,
                     share);
  }
  discard_warning_ = fmt::format("--force discards the {} in {}", share, name);
}

void ResultsStore::add(const FinishedPoint& point) {
  if (!discard_warning_.empty()) options_.warn(std::exchange(discard_warning_, ""));
  journal_->append(point);
}

void ResultsStore::finish(const Sweep& sweep, const Table& results, int threads) {
  const fs::path& journal = journal_->path();
  const fs::path draft =
      journal.parent_path() / fmt::format(".podsim-{:016x}.part", checksum(journal.filename().string()));
  const auto scenario = [&](std::size_t row) { return scenario_of(sweep, results, row); };
  const auto detail_of = [&](std::size_t row) { return journal_->detail_of(row); };
  try {
    OutputFile output(options_.path, replace_, draft);
    write_results(output, {results, options_.identity, scenario, threads, detail_of});
  } catch (const InputError& error) {
    throw RunError("{}", error.what());  // the path was good at the start
  }
  journal_->remove();
}

std::optional<std::string> ResultsStore::advice() const {
  if (!journal_ || journal_->rows() == 0) return std::nullopt;
  return fmt::format("{} are kept in {}; to go on, {}", share_of(journal_->rows(), total_),
                     quote(journal_->path().string()), how_to_resume);
}

Table read_rows_so_far(const fs::path& path, const std::function<void(const std::string&)>& warn) {
  const fs::path journal = path.extension() == journal_suffix ? path : journal_of(path);
  if (!is_present(journal) && journal != path) return read_results(path);
  if (is_present(path) && journal != path) {
    Table results = read_results(path);
    warn(fmt::format("a later sweep to {} is unfinished; show {} for its rows", quote(path.string()),
                     quote(journal.string())));
    return results;
  }
  Journal file(journal, Journal::Access::read, path);
  auto found = file.read();
  const auto damage = file.damage();
  if (damage && !found) throw InputError("{}; no other row is finished", *damage);
  if (damage) warn(*damage);
  if (!found) throw InputError("the sweep to {} has finished no row yet", quote(path.string()));
  warn(fmt::format("the sweep is unfinished, with {} in {}; if it has stopped, {}",
                   share_of(found->rows.count(), found->rows.total()), quote(journal.string()), how_to_resume));
  return found->rows.take();
}

void check_results_name(const fs::path& path) {
  if (path == "-" || find_name(path.extension().string(), {".csv", ".json", ".toml", ".txt", journal_suffix})) {
    throw InputError("cannot write {}: the output is HDF5, so name it FILE.h5; for text, use --format csv or json",
                     quote(path.string()));
  }
}

void require_finished(const fs::path& path) {
  if (path.extension() == journal_suffix || (!is_present(path) && is_present(journal_of(path))))
    throw InputError("the sweep to {} is unfinished; if it has stopped, {}", quote(path.string()), how_to_resume);
}

}  // namespace podsim
