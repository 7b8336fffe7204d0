#include "studies/calibration/extrapolation.h"

#include <set>
#include <vector>

namespace podsim {

std::optional<Extrapolation> extrapolate(std::span<const Series> all,
                                         const std::function<Settings(std::span<const Series>)>& fit, int threads,
                                         const Progress& progress) {
  std::vector<std::uint32_t> ranks;  // by series; zero within one domain
  for (const Series& series : all) {
    const JobSize job = job_size_of(series);
    ranks.push_back(job.spans_domains ? job.ranks : 0);
  }
  std::set<std::uint32_t, std::greater<>> sizes(ranks.begin(), ranks.end());
  sizes.erase(0);
  if (sizes.size() < 2) return std::nullopt;

  Extrapolation result{*sizes.begin(), *std::next(sizes.begin()), Predictions(all.size())};
  std::vector<Series> smaller;
  std::vector<Series> largest;
  for (std::size_t index = 0; index < all.size(); ++index) {
    (ranks[index] == result.ranks ? largest : smaller).push_back(all[index]);
  }
  Predictions predicted = predict(largest, fit(smaller), threads, progress);
  auto next = predicted.begin();
  for (std::size_t index = 0; index < all.size(); ++index) {
    if (ranks[index] == result.ranks) result.predictions[index] = std::move(*next++);
  }
  return result;
}

}  // namespace podsim
