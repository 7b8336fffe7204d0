// Hashes that stand in for random numbers. Every random choice is a pure function of the seed and stable ids, so no
// result depends on the order of work.
#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>

namespace podsim {

/// The SplitMix64 output function (Steele, Lea and Flood, OOPSLA 2014).
constexpr std::uint64_t mix(std::uint64_t value) {
  value += 0x9e3779b97f4a7c15ULL;
  value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9ULL;
  value = (value ^ (value >> 27)) * 0x94d049bb133111ebULL;
  return value ^ (value >> 31);
}

/// Returns 64 random bits for the thing that `id` identifies. Nest calls to combine several ids.
constexpr std::uint64_t hash(std::uint64_t seed, std::uint64_t id) { return mix(mix(seed) ^ id); }

/// A standard normal draw from one hash, by the Box-Muller transform.
inline double standard_normal(std::uint64_t bits) {
  const double radius = (static_cast<double>(bits >> 32) + 0.5) * 0x1p-32;
  const double turn = static_cast<double>(bits & 0xffffffffU) * 0x1p-32;
  return std::sqrt(-2 * std::log(radius)) * std::cos(2 * std::numbers::pi * turn);
}

}  // namespace podsim
