#include "topology/ocs/embedding.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/hash.h"

namespace podsim {
namespace {

using Place = std::uint32_t;
constexpr Place no_place = no_cube;

Successors reversed(const Successors& forward) {
  Successors backward(forward.size(), std::vector<std::uint32_t>(forward.front().size(), no_cube));
  for (std::uint32_t from = 0; from < forward.size(); ++from) {
    for (std::size_t axis = 0; axis < forward[from].size(); ++axis) {
      if (forward[from][axis] != no_cube) backward[forward[from][axis]][axis] = from;
    }
  }
  return backward;
}

/// The cube at each place and the place of each cube. Either may be absent.
struct Assignment {
  std::vector<Cube> cube_at;
  std::vector<Place> place_of;

  void put(Place place, Cube cube) {
    cube_at[place] = cube;
    place_of[cube] = place;
  }

  void take(Place place) { place_of[std::exchange(cube_at[place], no_cube)] = no_place; }

  /// Puts the cube in the place, and the place's cube where that one was.
  void swap_in(Place place, Cube cube) {
    const Place other = place_of[cube];
    const Cube displaced = cube_at[place];
    place_of[displaced] = no_place;
    put(place, cube);
    if (other != no_place) put(other, displaced);
  }
};

/// Maximises the kept faces: the + faces that are already wired to the cube that the slice needs there.
class Search {
 public:
  explicit Search(const EmbeddingProblem& problem)
      : problem_(problem),
        axes_(problem.wanted.front().size()),
        wanted_before_(reversed(problem.wanted)),
        wired_before_(reversed(problem.wired)),
        is_available_(problem.wired.size()) {
    for (const Cube cube : problem.available) is_available_[cube] = true;
    // Only cubes with circuits can save any, so the others need not be told apart.
    std::ranges::copy_if(problem.available, std::back_inserter(wired_cubes_), [&](Cube cube) {
      return std::ranges::any_of(problem.wired[cube], [](Cube next) { return next != no_cube; });
    });
  }

  std::vector<Cube> run() {
    const Assignment empty{std::vector(problem_.wanted.size(), no_cube), std::vector(problem_.wired.size(), no_place)};
    Assignment unmoved = empty;
    for (Place place = 0; place < problem_.current.size(); ++place) {
      if (problem_.current[place] != no_cube) unmoved.put(place, problem_.current[place]);
    }
    Assignment best = complete(unmoved);
    if (kept(best) == usable_faces()) return best.cube_at;
    const std::array starts{best, complete(empty)};
    for (const Assignment& start : starts) {
      for (const double start_temperature : {0.3, 0.6, 1.0}) anneal(start, start_temperature, best);
    }
    return best.cube_at;
  }

 private:
  bool is_kept(const Assignment& assignment, Place from, std::size_t axis) const {
    const Cube one = assignment.cube_at[from];
    const Cube other = assignment.cube_at[problem_.wanted[from][axis]];
    return one != no_cube && other != no_cube && problem_.wired[one][axis] == other;
  }

  int kept(const Assignment& assignment) const {
    int faces = 0;
    for (Place place = 0; place < problem_.wanted.size(); ++place) {
      for (std::size_t axis = 0; axis < axes_; ++axis) faces += is_kept(assignment, place, axis) ? 1 : 0;
    }
    return faces;
  }

  /// Counts the faces that join two available cubes now. No assignment can keep more.
  int usable_faces() const {
    int faces = 0;
    for (const Cube cube : wired_cubes_) {
      for (const Cube next : problem_.wired[cube]) faces += next != no_cube && is_available_[next] ? 1 : 0;
    }
    return faces;
  }

  /// Counts the kept faces at a place, without those that come in from a place for which `counted` holds.
  template <typename Counted>
  int kept_at(const Assignment& assignment, Place place, const Counted& counted) const {
    int faces = 0;
    for (std::size_t axis = 0; axis < axes_; ++axis) {
      const Place before = wanted_before_[place][axis];
      faces += is_kept(assignment, place, axis) ? 1 : 0;
      faces += !counted(before) && is_kept(assignment, before, axis) ? 1 : 0;
    }
    return faces;
  }

  int kept_at_either(const Assignment& assignment, Place one, Place other) const {
    const auto counted = [=](Place place) { return place == one || place == other; };
    return kept_at(assignment, one, counted) + (other == no_place ? 0 : kept_at(assignment, other, counted));
  }

  /// Puts a cube in a place, and spreads out along the old wiring. Returns the faces that this keeps.
  int grow(Assignment& assignment, Place seed, Cube cube, std::vector<Place>& grown) const {
    int faces = 0;
    grown.clear();
    const auto offer = [&](Place place, Cube next) {
      if (next == no_cube || !is_available_[next] || assignment.cube_at[place] != no_cube ||
          assignment.place_of[next] != no_place) {
        return;
      }
      assignment.put(place, next);
      grown.push_back(place);
      faces += kept_at_either(assignment, place, no_place);
    };
    offer(seed, cube);
    for (std::size_t done = 0; done < grown.size();) {
      const Place place = grown[done++];
      for (std::size_t axis = 0; axis < axes_; ++axis) {
        offer(problem_.wanted[place][axis], problem_.wired[assignment.cube_at[place]][axis]);
        offer(wanted_before_[place][axis], wired_before_[assignment.cube_at[place]][axis]);
      }
    }
    return faces;
  }

  /// Adds the piece of old wiring that keeps most faces. Returns false if none keeps any.
  bool add_best_piece(Assignment& assignment) const {
    // A large pod tries only some of the seeds.
    constexpr std::size_t most_steps = 4'000'000;
    const std::size_t places = problem_.wanted.size();
    const std::size_t seeds = places * wired_cubes_.size();
    const std::size_t tries = std::min(seeds, most_steps / places);
    std::vector<Place> grown;
    const auto grow_from = [&](std::size_t seed) {
      return grow(assignment, static_cast<Place>(seed % places), wired_cubes_[seed / places], grown);
    };
    int most = 0;
    std::size_t best = 0;
    for (std::size_t attempt = 0; attempt < tries; ++attempt) {
      const std::size_t seed = tries == seeds ? attempt : mix(attempt) % seeds;
      const int faces = grow_from(seed);
      for (const Place place : grown) assignment.take(place);
      if (faces > most) best = seed;
      most = std::max(most, faces);
    }
    return most > 0 && grow_from(best) > 0;
  }

  Assignment complete(Assignment assignment) const {
    while (add_best_piece(assignment)) {
    }
    auto next = problem_.available.begin();
    for (Place place = 0; place < assignment.cube_at.size(); ++place) {
      if (assignment.cube_at[place] != no_cube) continue;
      while (assignment.place_of[*next] != no_place) ++next;
      assignment.put(place, *next);
    }
    return assignment;
  }

  std::uint32_t draw(std::size_t bound) { return static_cast<std::uint32_t>(mix(++draws_) % bound); }

  /// Returns a cube to try at the place. It is mostly the cube that a neighbour is already wired to.
  Cube propose(const Assignment& assignment, Place place) {
    const std::size_t axis = draw(axes_);
    const std::uint32_t kind = draw(3);
    Cube cube = no_cube;
    if (kind == 0) cube = problem_.wired[assignment.cube_at[wanted_before_[place][axis]]][axis];
    if (kind == 1) cube = wired_before_[assignment.cube_at[problem_.wanted[place][axis]]][axis];
    return cube != no_cube && is_available_[cube] ? cube : wired_cubes_[draw(wired_cubes_.size())];
  }

  void anneal(Assignment assignment, double start_temperature, Assignment& best) {
    const std::size_t steps = std::min<std::size_t>(3000 * assignment.cube_at.size(), 1'000'000);
    int faces = kept(assignment);
    int most = kept(best);
    for (std::size_t step = 0; step < steps; ++step) {
      if (faces > most) best = assignment;
      most = std::max(most, faces);

      const Place place = draw(assignment.cube_at.size());
      const Cube cube = propose(assignment, place);
      const Cube displaced = assignment.cube_at[place];
      if (cube == displaced) continue;
      const Place other = assignment.place_of[cube];
      const int before = kept_at_either(assignment, place, other);
      assignment.swap_in(place, cube);
      const int gain = kept_at_either(assignment, place, other) - before;
      const double temperature = start_temperature * static_cast<double>(steps - step) / static_cast<double>(steps);
      if (gain >= 0 || draw(1U << 30) < 0x1p30 * std::exp(gain / temperature)) {
        faces += gain;
      } else {
        assignment.swap_in(place, displaced);
      }
    }
  }

  const EmbeddingProblem& problem_;
  std::size_t axes_;
  Successors wanted_before_;
  Successors wired_before_;
  std::vector<bool> is_available_;
  std::vector<Cube> wired_cubes_;
  std::uint64_t draws_ = 0;
};

}  // namespace

std::vector<Cube> embed(const EmbeddingProblem& problem) { return Search(problem).run(); }

}  // namespace podsim
