// The plugin podsim-mpi.so, and the only file that knows MPI. By MPI's default, a call that fails ends every process.
#include <limits>
#include <list>
#include <stdexcept>

#include <mpi.h>

#include "sweep/distributed/message_channel.h"

namespace podsim {
namespace {

/// A MessageChannel over MPI_COMM_WORLD.
class MpiChannel : public MessageChannel {
 public:
  MpiChannel() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
    if (provided < MPI_THREAD_SERIALIZED) throw std::runtime_error("this MPI lacks MPI_THREAD_SERIALIZED");
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &size_);
    MPI_Comm machine = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    MPI_Comm_size(machine, &size_on_this_machine_);
    MPI_Comm_free(&machine);
  }

  int rank() const override { return rank_; }
  int size() const override { return size_; }
  int size_on_this_machine() const override { return size_on_this_machine_; }

  void send(int to, std::string bytes) override {
    if (bytes.size() > std::numeric_limits<int>::max()) throw std::runtime_error("a row's detail is past MPI's 2 GiB");
    PendingSend& message = pending_.emplace_back(PendingSend{std::move(bytes)});
    MPI_Isend(message.bytes.data(), static_cast<int>(message.bytes.size()), MPI_BYTE, to, 0, MPI_COMM_WORLD,
              &message.request);
  }

  std::optional<std::pair<int, std::string>> poll() override {
    pending_.remove_if([](PendingSend& message) {
      int sent = 0;
      MPI_Test(&message.request, &sent, MPI_STATUS_IGNORE);
      return sent != 0;
    });
    int arrived = 0;
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &arrived, &status);
    if (arrived == 0) return std::nullopt;
    int count = 0;
    MPI_Get_count(&status, MPI_BYTE, &count);
    std::string bytes(count, '\0');
    MPI_Recv(bytes.data(), count, MPI_BYTE, status.MPI_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return std::pair(status.MPI_SOURCE, std::move(bytes));
  }

  void finish() override {
    for (PendingSend& message : pending_) MPI_Wait(&message.request, MPI_STATUS_IGNORE);
    MPI_Finalize();
  }

  void abort(int status) override { MPI_Abort(MPI_COMM_WORLD, status); }

 private:
  /// A non-blocking send, whose bytes must stay in place until it completes.
  struct PendingSend {
    std::string bytes;
    MPI_Request request = MPI_REQUEST_NULL;
  };

  int rank_ = 0;
  int size_ = 0;
  int size_on_this_machine_ = 0;
  std::list<PendingSend> pending_;
};

}  // namespace
}  // namespace podsim

extern "C" [[gnu::visibility("default")]] podsim::MessageChannel* podsim_open_channel_1() {
  return new podsim::MpiChannel();
}
