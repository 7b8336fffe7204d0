// The headers that are precompiled for the build and for clang-tidy. Parsing them would be half the time of most files.
// Larger libraries stay out: g++ instantiates the templates that a precompiled header uses again in every unit, so
// nlohmann/json would cost each unit a second.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <chrono>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <numeric>
#include <optional>
#include <queue>
#include <set>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>
