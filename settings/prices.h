// The keys that price a scale-out network. They change no time.
#pragma once

#include "settings/point.h"
#include "topology/bill.h"

namespace podsim {

Catalogue read_catalogue(const Point& point);

}  // namespace podsim
