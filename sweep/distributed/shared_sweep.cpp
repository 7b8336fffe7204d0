#include "sweep/distributed/shared_sweep.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdlib>
#include <future>

#include <omp.h>

#include "core/error.h"
#include "core/version.h"
#include "sweep/identity.h"
#include "sweep/store/packing.h"

namespace podsim {
namespace {

constexpr std::chrono::milliseconds check_interval(20);

/// A launcher may let every process on a machine use all its cores.
void share_the_cores(const Cluster& cluster) {
  if (std::getenv("OMP_NUM_THREADS") != nullptr) return;
  const int fair = static_cast<int>(std::thread::hardware_concurrency()) / cluster.size_on_this_machine();
  omp_set_num_threads(std::clamp(fair, 1, available_threads()));
}

std::string with_version(const std::string& study) {
  return fmt::format("{}podsim's version = {}\n", study, version());
}

std::string pack_row(std::optional<std::size_t> row) { return row ? Packer().number(*row).bytes() : ""; }

std::optional<std::size_t> unpack_row(const std::string& bytes) {
  return bytes.empty() ? std::nullopt : std::optional<std::size_t>(Unpacker(bytes).number());
}

void answer(Cluster& cluster, const Letter& letter, SweepRun& run, const std::function<void(Harvest)>& keep) {
  switch (letter.subject) {
    case Subject::ask:
      cluster.send(letter.from, Subject::point, pack_row(run.next()));
      break;
    case Subject::rows:
      keep(unpack_harvest(letter.body));
      break;
    case Subject::refused:
      throw InputError("process {}: {}", letter.from, letter.body);
    case Subject::interrupted:
      throw Interrupted();
    default:
      throw RunError("process {}: {}", letter.from, letter.body);
  }
}

/// A worker's side of the dealing. While one thread waits for an answer, no other polls.
class Worker {
 public:
  Worker(Cluster& cluster, const Progress& progress, std::optional<std::size_t> first_row)
      : cluster_(cluster), progress_(progress), first_row_(first_row), exhausted_(!first_row) {}

  std::optional<std::size_t> next() {
    if (first_row_ || exhausted_) return std::exchange(first_row_, std::nullopt);
    const std::lock_guard lock(mutex_);
    cluster_.send(0, Subject::ask);
    const auto row = unpack_row(cluster_.wait()->body);
    exhausted_ = !row;
    return row;
  }

  /// Throws if the work is to stop.
  void listen() {
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock || std::chrono::steady_clock::now() < next_check_) return;
    next_check_ = std::chrono::steady_clock::now() + check_interval;
    progress_(0);
    cluster_.poll();
  }

 private:
  Cluster& cluster_;
  const Progress& progress_;
  std::optional<std::size_t> first_row_;
  bool exhausted_;
  std::mutex mutex_;
  std::chrono::steady_clock::time_point next_check_;
};

}  // namespace

void lead_sweep(Cluster& cluster, const std::string& study, const Sweep& sweep, SweepRun& run, SweepShare own,
                const std::function<void(Harvest)>& keep) {
  share_the_cores(cluster);
  for (int rank = 1; rank < cluster.size(); ++rank)
    cluster.send(rank, Subject::start, Packer().text(with_version(study)).text(pack_row(run.next())).bytes());

  std::atomic<bool> abandoned = false;
  const std::shared_future<void> dealer = std::async(std::launch::async, [&] {
    while (const auto letter = cluster.wait([&] { return abandoned || run.is_done(); }))
      answer(cluster, *letter, run, keep);
  });
  const auto has_dealt = [&](std::chrono::milliseconds patience) {
    const bool ended = dealer.wait_for(patience) == std::future_status::ready;
    if (ended) dealer.get();
    return ended;
  };
  own.progress = [&](std::size_t row, double share) {
    has_dealt({});
    run.report(row, share);
  };
  try {
    run_share(sweep, own);
    while (!has_dealt(check_interval)) run.report();
  } catch (...) {
    abandoned = true;
    dealer.wait();
    throw;
  }
}

void serve_sweep(Cluster& cluster, const std::string& study, const Sweep& sweep, const RunOptions& options,
                 Harvester& harvester) {
  Unpacker orders(cluster.orders());
  if (const auto difference = difference_between(orders.text(), with_version(study)))
    throw InputError("it reads another study than process 0: {}; give every machine the same files", *difference);
  share_the_cores(cluster);
  Worker worker(cluster, options.progress, unpack_row(orders.text()));
  const auto keep = [&](FinishedPoint point, const Fabric& fabric, std::span<const RowResult> results) {
    cluster.send(0, Subject::rows, pack(harvester.gather(std::move(point), fabric, results)));
  };
  run_share(sweep, {options.threads, harvester.needs_detail(), [&] { return worker.next(); },
                    [&](std::size_t, double) { worker.listen(); }, keep});
}

}  // namespace podsim
