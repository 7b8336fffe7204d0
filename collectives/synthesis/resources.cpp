#include "collectives/synthesis/resources.h"

#include <numeric>

namespace podsim::synthesis {

std::uint32_t Resources::number_of(std::size_t constraint) {
  const auto entry = numbers_.try_emplace(constraint, static_cast<std::uint32_t>(loads_.size()));
  if (entry.second) {
    loads_.push_back(0);
    prices_.push_back(std::exp(-scale_ * reference_));
    largest_uses_.push_back(0);
  }
  return entry.first->second;
}

void Resources::set_steepness(double steepness) {
  reference_ = busiest();
  scale_ = steepness / reference_;
  std::ranges::transform(loads_, prices_.begin(), [&](double load) { return std::exp(scale_ * (load - reference_)); });
}

void Resources::double_loads() {
  for (double& load : loads_) load *= 2;
}

double Resources::total_price() const { return std::accumulate(prices_.begin(), prices_.end(), 0.0); }

double Resources::fineness() const {
  const double most = busiest();
  std::vector<float> uses;
  for (std::size_t resource = 0; resource < loads_.size(); ++resource) {
    if (loads_[resource] >= 0.95 * most) uses.push_back(largest_uses_[resource]);
  }
  const auto median = uses.begin() + static_cast<std::ptrdiff_t>((uses.size() - 1) / 2);
  std::ranges::nth_element(uses, median);
  return most / *median;
}

}  // namespace podsim::synthesis
