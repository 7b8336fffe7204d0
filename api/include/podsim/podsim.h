// podsim's C++ interface: describe a study, run it, and read its rows. Link the CMake target podsim::podsim.
//
//   const auto rows = podsim::run({{"system", "h100"}, {"ranks", "8,64"}});
//   std::cout << rows.number(1, "time_s");
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#pragma GCC visibility push(default)

namespace podsim {
inline namespace v1 {

/// Carries the message that the executable would print.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The keys of a study file, with tables as dotted names, and their values as on the command line:
/// {"size", "1MiB..1GiB"} or {"scale_out.oversubscription", "1,2,4"}.
using KeyValues = std::map<std::string, std::string>;

/// The rows of a study, which never change and are cheap to copy. A row that could not finish keeps its place, and
/// its "status" is the reason instead of "ok". An unknown row or column throws an Error.
class Results {
 public:
  std::size_t size() const;
  std::vector<std::string> columns() const;

  /// NaN where undefined, and 0 or 1 for a flag. Throws an Error for a column of text.
  double number(std::size_t row, std::string_view column) const;

  /// Any column, at full precision; empty where undefined.
  std::string text(std::size_t row, std::string_view column) const;

  /// What the executable would print as warnings. The library itself prints nothing.
  const std::vector<std::string>& warnings() const;

 private:
  struct Data;
  explicit Results(std::shared_ptr<const Data> data);
  friend Results run_toml(std::string_view study, const KeyValues& overrides);

  std::shared_ptr<const Data> data_;
};

/// Does what `podsim run` does with these settings. Bad input throws an Error before any row runs.
Results run(const KeyValues& settings);

/// The same for the text of a study file. Paths in it are relative to the working directory.
Results run_toml(std::string_view study, const KeyValues& overrides = {});

}  // namespace v1
}  // namespace podsim

#pragma GCC visibility pop
