#include "workloads/collective/uneven_keys.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include <fmt/ranges.h>

#include "core/checksum.h"
#include "core/error.h"
#include "core/limits.h"

namespace podsim {
namespace {

struct MatrixFile : SettingContents {
  explicit MatrixFile(InputFile& file) : matrix(parse_matrix(file.text(), file.name())) {}

  std::string identity() const override {
    return with_checksum(fmt::format("a matrix of {} ranks", matrix.ranks),
                         checksum(fmt::to_string(fmt::join(matrix.weights, ","))));
  }

  Matrix matrix;
};

}  // namespace

void read_matrix_file(InputFiles& files) {
  InputFile* file = files.unread("matrix");
  if (file == nullptr) return;
  const auto contents = std::make_shared<const MatrixFile>(*file);
  file->accept(contents, file->is_worth_inlining() ? format_matrix(contents->matrix) : "");
}

std::shared_ptr<const Matrix> matrix_in(const Point& point) {
  const auto file = point.contents<MatrixFile>("matrix");
  return file ? std::shared_ptr<const Matrix>(file, &file->matrix) : nullptr;
}

bool is_uneven(const Point& point) { return point.has("skew") || point.has("matrix"); }

void read_pair_sizes(const Point& point, const Grouping& grouping, const std::vector<Chip>& chips,
                     CollectiveCall& call) {
  const std::string place = point.origin(point.has("skew") ? "skew" : "matrix");
  if (point.has("skew") && point.has("matrix"))
    throw InputError("{} and {} are both given; keep one", place, point.origin("matrix"));
  if (call.collective != Collective::all_to_all)
    throw InputError("{}: needs --collective all-to-all, not {}", place, name_of(call.collective));
  if (point.has("skew") && point.number("skew") == 0) return;
  if (const std::uint64_t pairs = std::uint64_t{grouping.ranks} * grouping.size; pairs > limits::uneven_pairs) {
    throw InputError("{}: {} pairs of ranks are past the limit of {}; use a smaller --group-size", place,
                     format_count(pairs), format_count(limits::uneven_pairs));
  }

  PairSizes sizes{.ranks = grouping.size, .bytes_per_weight = call.size.real()};
  if (const auto matrix = matrix_in(point)) {
    if (matrix->ranks != grouping.size) {
      throw InputError("{}: {} is {} x {}, but a group has {} ranks; set --ranks or --group-size to {}", place,
                       matrix->name, matrix->ranks, matrix->ranks, grouping.size, matrix->ranks);
    }
    sizes.weights = {matrix, &matrix->weights};
    const double mean_row = std::accumulate(matrix->weights.begin(), matrix->weights.end(), 0.0) / matrix->ranks;
    const bool scaled = point.find("size") != nullptr;
    sizes.bytes_per_weight = scaled ? call.size.real() / mean_row : 1;
    if (!scaled) call.size = {static_cast<std::uint64_t>(std::ceil(mean_row))};
  } else {
    sizes.weights = std::make_shared<const std::vector<double>>(zipf_shares(grouping.size, point.number("skew")));
  }
  sizes.position_of_chip.resize(chips.empty() ? grouping.ranks : std::ranges::max(chips) + 1);
  for (std::uint32_t rank = 0; rank < grouping.ranks; ++rank)
    sizes.position_of_chip[chips.empty() ? rank : chips[rank]] = grouping.position_of(rank);
  call.pair_sizes = std::make_shared<const PairSizes>(std::move(sizes));
}

}  // namespace podsim
