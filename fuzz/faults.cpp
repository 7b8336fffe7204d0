// Fuzzes the parser of faults. An accepted fault must be in range, and its standard spelling must read back the same.
#include "fuzz/target.h"
#include "topology/fault.h"

void podsim::fuzz(std::string_view input) {
  const auto fault = unless_refused([&] { return parse_fault(input); });
  if (!fault) return;
  ensure(fault->capacity >= 0 && fault->capacity <= 1 && fault->time.picoseconds >= 0, "a fault is out of range");
  const Fault again = parse_fault(fault->text);
  ensure(again.text == fault->text && again.capacity == fault->capacity && again.time == fault->time &&
             again.parallel == fault->parallel && again.rank == fault->rank,
         "a fault's standard spelling does not read back");
}
