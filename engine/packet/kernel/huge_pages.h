// Memory in huge pages, for large arrays that are read in no order. With ordinary pages nearly every such read also
// misses the processor's cache of address translations (TLB).
#pragma once

#include <cstddef>
#include <new>
#include <vector>

#include <sys/mman.h>

namespace podsim {

/// Asks the system for huge pages, where it has them, for each array that fills at least one.
template <typename Value>
struct HugePageAllocator {
  using value_type = Value;

  static constexpr std::size_t page_bytes = std::size_t{2} << 20;

  HugePageAllocator() = default;
  template <typename Other>
  explicit HugePageAllocator(const HugePageAllocator<Other>& /*other*/) {}

  static Value* allocate(std::size_t count) {
    const std::size_t bytes = count * sizeof(Value);
    void* memory = ::operator new(bytes, alignment_for(count));
#ifdef MADV_HUGEPAGE
    if (bytes >= page_bytes) madvise(memory, bytes, MADV_HUGEPAGE);  // if this fails, ordinary pages serve
#endif
    return static_cast<Value*>(memory);
  }

  static void deallocate(Value* memory, std::size_t count) { ::operator delete(memory, alignment_for(count)); }

  static std::align_val_t alignment_for(std::size_t count) {
    return std::align_val_t{count * sizeof(Value) >= page_bytes ? page_bytes : alignof(Value)};
  }

  bool operator==(const HugePageAllocator&) const = default;
};

template <typename Value>
using HugePageVector = std::vector<Value, HugePageAllocator<Value>>;

}  // namespace podsim
