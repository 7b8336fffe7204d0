// A sender's records of a sliding range of packet sequence numbers (PSNs).
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

namespace podsim {

/// Holds a record for each PSN from `first` up to `end`, in a ring whose size is a power of two and grows as needed.
template <typename Record>
class PsnRing {
 public:
  std::uint32_t first() const { return first_; }
  std::uint32_t end() const { return end_; }
  bool empty() const { return first_ == end_; }

  /// Any PSN gives some record, once one has been added. Only those in the range give their own.
  Record& operator[](std::uint32_t psn) { return records_[psn & (size_ - 1)]; }
  const Record& operator[](std::uint32_t psn) const { return records_[psn & (size_ - 1)]; }

  /// Adds `end` to the range. Its record has whatever an earlier PSN left there.
  void extend() {
    if (end_ - first_ == size_) [[unlikely]]
      grow();
    ++end_;
  }

  void drop_first() { ++first_; }

  /// Frees the memory of an empty ring.
  void release() {
    records_ = std::vector<Record>();
    size_ = 0;
  }

 private:
  [[gnu::noinline]] void grow() {
    std::vector<Record> larger(size_ == 0 ? 2 : 2 * std::size_t{size_});
    for (std::uint32_t psn = first_; psn != end_; ++psn) larger[psn % larger.size()] = (*this)[psn];
    records_ = std::move(larger);
    size_ = static_cast<std::uint32_t>(records_.size());
  }

  std::vector<Record> records_;
  std::uint32_t size_ = 0;  // of `records_`
  std::uint32_t first_ = 0;
  std::uint32_t end_ = 0;
};

}  // namespace podsim
