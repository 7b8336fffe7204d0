#include "topology/engineering/pair_classes.h"

#include <bit>
#include <unordered_map>

#include "core/hash.h"

namespace podsim {
namespace {

/// Sums that differ only by their rounding errors nearly always agree in these bits.
std::uint64_t leading_bits(double value) { return std::bit_cast<std::uint32_t>(static_cast<float>(value)); }

/// Puts the pairs with the same `signature(from, to)` in one class.
template <typename Signature>
PairClasses classes_by(std::uint32_t blocks, const Signature& signature) {
  PairClasses classes{BlockMatrix<std::uint32_t>(blocks), {}};
  std::unordered_map<std::uint64_t, std::uint32_t> numbers;
  for (std::uint32_t from = 0; from < blocks; ++from) {
    for (std::uint32_t to = 0; to < blocks; ++to) {
      const auto entry = numbers.try_emplace(signature(from, to), static_cast<std::uint32_t>(numbers.size()));
      if (entry.second) classes.all.push_back({from, to});
      classes.of(from, to) = entry.first->second;
      ++classes.all[entry.first->second].pairs;
    }
  }
  return classes;
}

}  // namespace

PairClasses classify_pairs(const PathProblem& problem) {
  const std::uint32_t blocks = problem.blocks();
  PairClasses classes = classes_by(blocks, [&](std::uint32_t from, std::uint32_t to) {
    const double capacity = problem.capacities == nullptr ? 0 : (*problem.capacities)(from, to);
    return from == to ? ~std::uint64_t{0} : leading_bits(problem.demand(from, to)) << 32 | leading_bits(capacity);
  });
  while (true) {
    PairClasses finer = classes_by(blocks, [&](std::uint32_t from, std::uint32_t to) {
      std::uint64_t signature = hash(classes.of(from, to), classes.of(to, from));
      for (std::uint32_t next = 0; next < blocks; ++next)
        signature += mix(std::uint64_t{classes.of(from, next)} << 32 | classes.of(next, to));
      return signature;
    });
    if (finer.all.size() == classes.all.size()) return finer;
    classes = std::move(finer);
  }
}

}  // namespace podsim
