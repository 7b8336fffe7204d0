#include "core/quantity.h"

#include "core/names.h"
#include "tests/support/catch.h"
#include "tests/support/fabrics.h"

namespace podsim::test {

TEST_CASE("sizes follow their unit", "[core]") {
  CHECK(parse_bytes("4096").count == 4096);
  CHECK(parse_bytes("010").count == 10);
  CHECK(parse_bytes("100MB").count == 100'000'000);
  CHECK(parse_bytes("3.2 MB").count == 3'200'000);
  CHECK(parse_bytes("1kB").count == 1000);
  CHECK(parse_bytes("5GiB").count == 5ULL << 30);
  CHECK(parse_bytes("8M").count == 8ULL << 20);
  CHECK(parse_bytes("8g").count == 8ULL << 30);
  CHECK(parse_bytes("8Gb").count == 1'000'000'000);
  CHECK(parse_bytes("1e6").count == 1'000'000);
  CHECK(parse_bytes("1\u00a0KiB").count == 1024);
  CHECK(parse_bytes("1PiB").count == 1ULL << 50);
}

TEST_CASE("bad sizes say what is wrong", "[core]") {
  const auto complaint = [](const char* text) { return refusal([text] { parse_bytes(text); }); };
  CHECK_THAT(complaint("-1"), says("negative"));
  CHECK_THAT(complaint("1gb"), says("1Gb for bits or 1GB for bytes"));
  CHECK_THAT(complaint("1.5"), says("whole number"));
  CHECK_THAT(complaint("1125899906842625"), says("1 PiB"));
  for (const char* text : {"", ".", "nan", "inf", "0x10", "1GB/s", "1 GiBs", "1e99999", "GiB", "1XB"}) {
    CHECK_THAT(complaint(text), says("is not a size"));
  }
}

TEST_CASE("rates tell bits from bytes", "[core]") {
  for (const char* text : {"400Gb/s", "400Gbps", "50 GB/s", "50GBps", "0.4Tb/s", "50000MB/s"}) {
    CHECK(parse_bandwidth(text).bytes_per_second == 50e9);
  }
  CHECK(parse_bandwidth("1GiB/s").bytes_per_second == 0x1p30);
  for (const char* text : {"400G", "400gb/s", "400gbps", "400GB", "400G/s"}) {
    CHECK_THAT(refusal([text] { parse_bandwidth(text); }), says("400Gb/s for bits or 400GB/s for bytes"));
  }
  CHECK_THAT(refusal([] { parse_bandwidth("400"); }), says("no unit"));
}

TEST_CASE("times need a unit, except zero", "[core]") {
  for (const char* text : {"1.5us", "1.5\u00b5s", "1.5 \u03bcs", "1500ns", "0.0015ms", "1.5e-6s"}) {
    CHECK(parse_time(text).picoseconds == 1'500'000);
  }
  CHECK(parse_time("0").picoseconds == 0);
  CHECK_THAT(refusal([] { parse_time("5"); }), says("no unit"));
  CHECK_THAT(refusal([] { parse_time("1e7s"); }), says("100 days"));
}

TEST_CASE("counts are exact and never wrap", "[core]") {
  CHECK(parse_count("9223372036854775807") == (1ULL << 63) - 1);
  CHECK(parse_count("1e10") == 10'000'000'000);
  CHECK_THAT(refusal([] { parse_count("18446744073709551617"); }), says("too large"));
  CHECK_THAT(refusal([] { parse_count("2.5"); }), says("whole number"));
}

TEST_CASE("a formatted size reads back exactly", "[core]") {
  Random random(1);
  for (int trial = 0; trial < 2000; ++trial) {
    std::uint64_t bytes = random.below(100'000);
    for (std::uint32_t power = random.below(4); power > 0; --power) bytes *= random.pick({1000, 1024});
    REQUIRE(parse_bytes(format_bytes({bytes})).count == bytes);
  }
}

TEST_CASE("times and counts are shown readably", "[core]") {
  CHECK(format_seconds(0.003514) == "3.514 ms");
  CHECK(format_seconds(999.99e-6) == "1.000 ms");
  CHECK(format_seconds(12.6e-6) == "12.60 us");
  CHECK(format_count(2'097'152) == "2,097,152");
}

TEST_CASE("names ignore case and separators, and a slip gets the nearest", "[core]") {
  const Names known{"all-reduce", "all-to-all", "gb200-nvl72"};
  for (const char* name : {"AllReduce", "all_reduce", "allreduce"}) CHECK(find_name(name, known) == 0U);
  CHECK(nearest_name("alreduce", known) == "all-reduce");
  CHECK(nearest_name("nvl72", known) == "gb200-nvl72");
  CHECK(!nearest_name("broadcast", known));
  CHECK(quote("a\x1b[2J") == "'a\\x1b[2J'");
}

}  // namespace podsim::test
