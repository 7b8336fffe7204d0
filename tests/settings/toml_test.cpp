#include "settings/toml.h"

#include <sstream>

#include "core/files/table_formats.h"
#include "settings/presets.h"
#include "tests/support/catch.h"
#include "tests/support/fabrics.h"

namespace podsim::test {
namespace {

std::string complaint(const std::string& text) {
  return refusal([&] { return parse_toml(text, "x.toml", all_keys()); });
}

}  // namespace

TEST_CASE("keys are read in any case, with lists and ranges", "[settings]") {
  const Settings settings = parse_toml(
      "Ranks = [8, \"16..32\"]\r\nmax-events = 1e12\r\n[Scale-Out]\r\nBalancing = 'ECMP'\r\n", "x.toml", all_keys());
  CHECK(settings.at("ranks").values == std::vector<std::string>{"8", "16", "32"});
  CHECK(Point(settings).count("max_events") == 1'000'000'000'000);
  CHECK(settings.at("scale_out.balancing").values.front() == "ecmp");
  CHECK(settings.at("scale_out.balancing").origin == "x.toml:4: scale_out.balancing");
}

TEST_CASE("a mistake in a file names its line and cause", "[settings]") {
  CHECK_THAT(complaint("\n[scale_up]\nbandwith = '1GB/s'"), says("x.toml:3") && says("scale_up.bandwidth"));
  CHECK_THAT(complaint("[scale_up]\nbandwidth = 50"), says("x.toml:2") && says("no unit"));
  CHECK_THAT(complaint("[scale_up]\nranks = 8"), says("above the first [table]"));
  CHECK_THAT(complaint("[scaleupp]"), says("unknown key"));
  CHECK_THAT(complaint("size = 1GiB"), says("x.toml:1") && says("need quotes"));
  CHECK_THAT(complaint("size = “1GiB”"), says("plain quotes"));
  CHECK_THAT(complaint("compute = '1\xb5s'"), says("UTF-8"));
  CHECK_THAT(complaint("ranks = 8\nRANKS = 9"), says("also set at"));
  CHECK_THAT(complaint("ranks = []"), says("empty"));
  CHECK_THAT(complaint("ranks = [[8]]"), says("flat list"));
  CHECK_THAT(complaint("format_version = 2\nnew_key = 1"), says("upgrade podsim"));
}

TEST_CASE("deep nesting is refused before it is parsed", "[settings]") {
  std::string dotted;
  for (int level = 0; level < 100'000; ++level) dotted += "a.";
  CHECK_THAT(complaint(dotted + "a = 1"), says("64 levels"));
  CHECK_THAT(complaint("ranks = " + std::string(100'000, '[')), says("64 levels"));
  const std::string brackets(100, '[');
  CHECK(complaint(fmt::format("# {0}\ndescription = \"\\\"{0}\"", brackets)) == "(accepted)");
}

TEST_CASE("settings survive being written and read", "[settings]") {
  for (const Preset& preset : presets()) {
    Settings settings = parse_toml(preset.toml, preset.name, all_keys());
    settings["name"].values = {"a \"b\" \\ ''' # [c] é\""};
    const std::string text = format_toml(settings, all_keys());
    const Settings again = parse_toml(text, "again", all_keys());
    CHECK(again.size() == settings.size());
    CHECK(again.at("name").values == settings.at("name").values);
    CHECK(format_toml(again, all_keys()) == text);
  }
}

TEST_CASE("text stays text in CSV and JSON", "[settings]") {
  Table table;
  table.add_row(
      {{"system", std::string("=1+1")}, {"note", std::string("a,\"b\"")}, {"time_s", undefined}, {"x", -0.1}});
  std::ostringstream csv;
  write_csv(csv, table);
  CHECK(csv.str() == "system,note,time_s,x\n'=1+1,\"a,\"\"b\"\"\",,-0.1\n");
  std::ostringstream json;
  write_json(json, table);
  CHECK_THAT(json.str(), says(R"({"system": "=1+1", "note": "a,\"b\"", "time_s": null, "x": -0.1})"));
}

}  // namespace podsim::test
