// These tests go over the registry, so they hold for each kind of workload that is added to it.
#include "workloads/registry.h"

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
    for (const std::string_view name : kind.shared_keys) CHECK(all_keys().at(name).scope == Scope::row);
    CHECK(find_name(kind.command, {"run", "replay", "train"}));
    CHECK(kind.search_key.empty() == (kind.search == nullptr));
  }
}

TEST_CASE("a row key of another kind of workload is refused by name", "[workloads]") {
  const auto complaint = [](const std::string& line, std::string_view key) {
    const Settings study = study_of(line).front();
    const Settings one_more{{std::string(key), {{"1"}, "here"}}};
    return refusal([&] { refuse_foreign_keys(Point(study, all_keys()).with(one_more)); });
  };
  const std::string table = "h100" + traffic("0,1,1MB");
  CHECK(complaint("h100", "tp") == "here: is for a training step; name a model too");
  CHECK(complaint(table, "comm_size") == "here: is only for a Chakra trace; leave it out");
  for (const char* key : {"collective", "size", "algorithm", "protocol", "group_size", "skew", "matrix", "job"}) {
    CHECK_THAT(complaint(table, key), says("here: a traffic table already says"));
    if (std::string_view(key) == "algorithm") continue;  // a step takes `optimal`
    CHECK_THAT(complaint("h100 model=llama-3.1-8b", key), says("here: the model and its layout already say"));
  }
  for (const std::string_view key : keys_of_every_row()) CHECK(complaint(table, key) == "(accepted)");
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
