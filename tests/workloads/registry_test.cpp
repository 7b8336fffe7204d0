// These tests go over the registry, so they hold for each kind of workload that is added to it.
#include "workloads/registry.h"

#include <algorithm>

#include "settings/values.h"
#include "tests/support/catch.h"
#include "tests/support/fabrics.h"

namespace podsim::test {
namespace {

TEST_CASE("every key's default is one of its own allowed values", "[workloads]") {
  for (const Key& key : all_keys()) {
    CAPTURE(key.name);
    if (!key.fallback.empty()) CHECK_NOTHROW(make_setting(key, {std::string(key.fallback)}, "the default"));
    if (!key.chosen_with.empty()) CHECK(all_keys().find(key.chosen_with) != nullptr);
    if (key.type == ValueType::choice) CHECK(!choices_of(key).empty());
    // A flag without a value's name takes no value.
    if (!key.help.empty()) CHECK(key.value_name.empty() == (key.type == ValueType::flag));
  }
}

TEST_CASE("every kind names keys and a command that exist", "[workloads]") {
  for (const WorkloadKind& kind : workload_kinds()) {
    for (const std::string_view name : kind.shared_keys) CHECK(is_shared_row_key(core_keys().at(name)));
    CHECK(find_name(kind.command, {"run", "replay", "train"}));
    CHECK(kind.search_key.empty() == (kind.search == nullptr));
  }
}

TEST_CASE("a row key is either taken or refused by name, and never passed over", "[workloads]") {
  const std::string line = GENERATE(std::string("h100"), "h100 model=llama-3.1-8b", "h100" + traffic("0,1,1MB"));
  const Settings study = study_of(line).front();
  const Point point(study, all_keys());
  const WorkloadKind& kind = kind_of(point);
  const Names of_every_row{"placement", "engine", "seed", "trials", "no_fold", "max_events"};
  for (const Key& key : all_keys()) {
    if (key.scope != Scope::row || point.find(key.name) != nullptr) continue;
    const Settings one_more{{std::string(key.name), {{"1"}, "here"}}};
    if (&kind_of(point.with(one_more)) != &kind) continue;  // the key selects another kind
    const bool is_taken = std::ranges::count(of_every_row, key.name) + std::ranges::count(kind.shared_keys, key.name) +
                              std::ranges::count(kind.own_keys, key.name, &Key::name) >
                          0;
    CAPTURE(line, key.name);
    CHECK_THAT(refusal([&] { refuse_foreign_keys(point.with(one_more)); }), says(is_taken ? "(accepted)" : "here: "));
  }
}

TEST_CASE("a kind's own keys vary more slowly than the shared ones", "[workloads]") {
  const Table rows = rows_of("h100 model=llama-3.1-8b ranks=8 seed=0,1 tp=4,8 accumulation=1");
  std::string order;
  for (std::size_t row = 0; row < rows.rows(); ++row)
    order += fmt::format("{}/{} ", to_text(rows.at("tp", row)), to_text(rows.at("seed", row)));
  CHECK(order == "4/0 4/1 8/0 8/1 ");
}

}  // namespace
}  // namespace podsim::test
