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
void share_the_cores(const Communicator& communicator) {
  if (std::getenv("OMP_NUM_THREADS") != nullptr) return;
  const int fair = static_cast<int>(std::thread::hardware_concurrency()) / communicator.size_on_this_machine();
  omp_set_num_threads(std::clamp(fair, 1, available_threads()));
}

std::string with_version(const std::string& identity) {
  return fmt::format("{}podsim's version = {}\n", identity, version());
}

std::string pack_row(std::optional<std::size_t> row) { return row ? Packer().number(*row).bytes() : ""; }

std::optional<std::size_t> unpack_row(const std::string& bytes) {
  return bytes.empty() ? std::nullopt : std::optional<std::size_t>(Unpacker(bytes).number());
}

void answer(Communicator& communicator, const Message& message, SweepRun& run,
            const std::function<void(PointResult)>& keep) {
  switch (message.kind) {
    case MessageKind::ask:
      communicator.send(message.from, MessageKind::point, pack_row(run.next()));
      break;
    case MessageKind::rows:
      keep(unpack_point_result(message.body));
      break;
    case MessageKind::refused:
      throw InputError("process {}: {}", message.from, message.body);
    case MessageKind::interrupted:
      throw Interrupted();
    default:
      throw RunError("process {}: {}", message.from, message.body);
  }
}

/// A worker's side of the dealing. While one thread waits for an answer, no other polls.
class Worker {
 public:
  Worker(Communicator& communicator, const Progress& progress, std::optional<std::size_t> first_row)
      : communicator_(communicator), progress_(progress), first_row_(first_row), exhausted_(!first_row) {}

  std::optional<std::size_t> next() {
    if (first_row_ || exhausted_) return std::exchange(first_row_, std::nullopt);
    const std::lock_guard lock(mutex_);
    communicator_.send(0, MessageKind::ask);
    const auto row = unpack_row(communicator_.wait()->body);
    exhausted_ = !row;
    return row;
  }

  /// Throws if the work is to stop.
  void listen() {
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock || std::chrono::steady_clock::now() < next_check_) return;
    next_check_ = std::chrono::steady_clock::now() + check_interval;
    progress_(0);
    communicator_.poll();
  }

 private:
  Communicator& communicator_;
  const Progress& progress_;
  std::optional<std::size_t> first_row_;
  bool exhausted_;
  std::mutex mutex_;
  std::chrono::steady_clock::time_point next_check_;
};

}  // namespace

void lead_sweep(Communicator& communicator, const std::string& identity, const Sweep& sweep, SweepRun& run,
                SweepShare own, const std::function<void(PointResult)>& keep) {
  share_the_cores(communicator);
  for (int rank = 1; rank < communicator.size(); ++rank)
    communicator.send(rank, MessageKind::start,
                      Packer().text(with_version(identity)).text(pack_row(run.next())).bytes());

  std::atomic<bool> abandoned = false;
  const std::shared_future<void> dealer = std::async(std::launch::async, [&] {
    while (const auto message = communicator.wait([&] { return abandoned || run.is_done(); }))
      answer(communicator, *message, run, keep);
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

void serve_sweep(Communicator& communicator, const std::string& identity, const Sweep& sweep, const RunOptions& options,
                 PointResultMaker& result_maker) {
  Unpacker start_message(communicator.start_message());
  if (const auto difference = difference_between(start_message.text(), with_version(identity)))
    throw InputError("it reads another study than process 0: {}; give every machine the same files", *difference);
  share_the_cores(communicator);
  Worker worker(communicator, options.progress, unpack_row(start_message.text()));
  const auto keep = [&](FinishedPoint point, const Fabric& fabric, const PointRun& run) {
    communicator.send(0, MessageKind::rows, pack(result_maker.make(std::move(point), fabric, run)));
  };
  run_share(sweep, {options.threads, result_maker.needs_detail(), [&] { return worker.next(); },
                    [&](std::size_t, double) { worker.listen(); }, keep});
}

}  // namespace podsim
