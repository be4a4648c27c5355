// Indices, history, memory and reports: what the engine does around its kernels.
#include <rql/format.hpp>

#include "core/base/diagnostic.hpp"
#include "core/base/limits.hpp"
#include "tests/engine/rig.hpp"

namespace rql::test {
namespace {

using Names = std::vector<std::string>;

const std::string source = "DECLARE x INTEGER STREAM s, 1 FILE 's' ";

std::int32_t sample(std::int64_t index) { return static_cast<std::int32_t>(scrambled(index, 1000)); }

std::optional<double> noise(std::int64_t index, std::size_t /*slot*/) { return sample(index); }

std::int32_t greatest(std::int64_t newest, std::int64_t rows) {
  std::int32_t best = 0;
  for (std::int64_t age = 0; age < rows; ++age) best = std::max(best, sample(newest - age));
  return best;
}

TEST_CASE("rate changes are exact at the last indices, with short periods and with astronomical ones") {
  __extension__ using Wide = __int128;
  const Range last{limits::records - 700, limits::records};
  for (const auto& [a, b] : {std::pair{160, 147}, std::pair{1'000'000'007, 1'000'000'009}}) {
    const std::string query =
        format("DECLARE x INTEGER STREAM a, 1/{} FILE 'a' DECLARE y BYTE, z INTEGER STREAM b, 1/{} FILE 'b' "
               "SELECT z STREAM c FROM b VOLATILE SELECT * STREAM out FROM (a#c)+c",
               a, b);
    const Signal signal = [](std::int64_t index, std::size_t slot) {
      return slot == 0 ? sample(index) % 256 : -sample(index);
    };
    const auto share = [total = a + b](std::int64_t index, std::int64_t rate) {
      return static_cast<std::int64_t>(Wide{index} * rate / total);
    };
    check_everywhere(query, signal, last, 2, [&, a = a, b = b](std::int64_t index, std::size_t slot) {
      if (slot == 1) return -sample(share(index, b));
      return share(index + 1, a) > share(index, a) ? sample(share(index, a)) % 256 : -sample(index - share(index, a));
    });
  }
}

TEST_CASE("an index that would pass 64 bits is refused") {
  Rig rig(source + "SELECT * STREAM out FROM s-1000", noise);
  CHECK_THROWS_WITH_AS(rig.out({limits::records - 2, limits::records}), doctest::Contains("limit"), Error);
}

TEST_CASE("ranges may come in any order") {
  Rig rig(source + "SELECT int(MAX(x : 300)) AS high STREAM highs FROM s VOLATILE SELECT high - s[0] STREAM out FROM "
                   "highs+(s>500)",
          noise, {64});
  for (std::int64_t call = 0; call < 200; ++call) {
    const std::int64_t first = 500 + scrambled(call, 1500);
    const std::vector<Scalar> got = rig.out({first, first + 1 + scrambled(-call, 200)});
    const std::int64_t last = first + std::ssize(got) - 1;
    CHECK(got.front() == Scalar(greatest(first, 300) - sample(first - 500)));
    CHECK(got.back() == Scalar(greatest(last, 300) - sample(last - 500)));
  }
}

TEST_CASE("a run that goes on reads each record once, whatever the rates of its outputs") {
  Rig rig(source + "SELECT x+1 STREAM fast FROM s SELECT int(MAX(x : 700)) STREAM highs FROM s VOLATILE SELECT * "
                   "STREAM slow FROM highs-100",
          noise);
  for (std::int64_t index = 0; index <= 3000; ++index) {
    const bool is_due = index >= 700 && index % 100 == 0;
    rig.evaluate({{"fast", {index, index + 1}}, {"slow", {index / 100, index / 100 + (is_due ? 1 : 0)}}});
    if (is_due) CHECK(rig.slots("slow") == std::vector<Scalar>{greatest(index, 700)});
  }
  CHECK(rig.records_read == 3001);
}

TEST_CASE("a slot that nobody reads is neither computed nor read") {
  Rig rig(source + "DECLARE y INTEGER STREAM t, 1 FILE 't' SELECT x+1, y*2147483647 STREAM both FROM s+t VOLATILE "
                   "SELECT both[0] STREAM out FROM both",
          noise);
  CHECK(rig.out({0, 100}).back() == Scalar(sample(99) + 1));
  CHECK(rig.records_read == 100);
  CHECK(rig.overflowed().empty());
}

TEST_CASE("needs and ends follow the index maps") {
  Rig rig(source + "DECLARE y INTEGER STREAM t, 3 FILE 't' DECLARE h INTEGER STREAM taps, 1 FILE 'h' SELECT * STREAM "
                   "fixed FROM taps "
                   "SELECT * STREAM out FROM s@(2,5)+(t>1) SELECT * STREAM woven FROM s#t",
          noise);
  std::vector<Range> ranges(rig.id("out") + 20);
  ranges[rig.id("out")] = {10, 20};
  const std::vector<Range> needs = rig.program().needs(ranges);
  CHECK(needs[rig.id("s")] == Range{16, 39});
  CHECK(needs[rig.id("t")] == Range{5, 12});

  std::vector<std::int64_t> lengths(needs.size());
  lengths[rig.id("s")] = 39;
  lengths[rig.id("t")] = 11;
  const std::vector<std::int64_t> ends = rig.program().ends(lengths);
  CHECK(ends[rig.id("out")] == 18);
  CHECK(ends[rig.id("woven")] == 44);
  CHECK(ends[rig.id("fixed")] == engine::endless);
}

TEST_CASE("overflow is blamed on the stream whose arithmetic it is, and a zero divisor on none") {
  const auto blamed = [](const std::string& selects) {
    Rig rig(source + selects, [](std::int64_t index, std::size_t) { return index * 1000; });
    rig.out({5, 3000});
    return rig.overflowed();
  };
  CHECK(blamed("SELECT x*x STREAM big FROM s VOLATILE SELECT big[0]/2 STREAM out FROM big") == Names{"big"});
  CHECK(blamed("SELECT 1/(x-7000), 1.5/(x-7000) STREAM out FROM s").empty());
  CHECK(blamed("SELECT s[_]*1000000 STREAM terms FROM s@(1,1) VOLATILE SELECT * STREAM out FROM SUMC(terms)") ==
        Names{"terms"});
  CHECK(blamed("SELECT SUMC(x*500 : 4) STREAM out FROM s") == Names{"out"});
  CHECK(blamed("SELECT 2147483647 + 1 STREAM out FROM s") == Names{"out"});
}

TEST_CASE("memory follows the history that is read, and is refused past the limit before it is spent") {
  const auto bytes = [](const std::string& selects) {
    return Rig(source + selects, noise).program().evaluator_bytes();
  };
  CHECK(bytes("SELECT * STREAM out FROM s>2000000000") < 1 << 20);
  CHECK(bytes("SELECT AVG(x*x+1 : 10000000) STREAM out FROM s") < 64 << 20);
  CHECK_THROWS_WITH_AS(bytes("SELECT * STREAM out FROM s+(s>2000000000)"), doctest::Contains("the limit is 2048 MiB"),
                       Error);
}

TEST_CASE("long chains of streams and of terms need no deep stack") {
  std::string chain = source + "DECLARE y INTEGER STREAM t, 1 FILE 't' SELECT x STREAM c0 FROM s VOLATILE\n";
  std::string sum = "c20000[0]";
  for (int link = 1; link <= 20000; ++link) {
    chain += format("SELECT c{}[0]+1 STREAM c{} FROM c{} VOLATILE\n", link - 1, link, link - 1);
    sum += link % 2 == 0 ? "+y" : "-y";
  }
  CHECK(Rig(chain + format("SELECT {} STREAM out FROM c20000+t", sum), noise).out({0, 50}).back() ==
        Scalar(sample(49) + 20000));
}

} // namespace
} // namespace rql::test
