// Wide columns give the bits that a column for each slot gives.
#include <rql/format.hpp>

#include "core/engine/lowered.hpp"
#include "tests/engine/rig.hpp"

namespace rql::test {
namespace {

constexpr std::size_t channels = 19;

std::optional<double> channel(std::int64_t index, std::size_t slot) {
  const std::int64_t place = index * 131 + static_cast<std::int64_t>(slot);
  // One channel has gaps, and so has one span of all.
  if ((slot == 3 && index % 37 == 5) || (index >= 150 && index < 153)) return std::nullopt;
  return static_cast<double>(scrambled(place, 800)) / 4;
}

std::string declarations(std::string_view fields) {
  return format("DECLARE {} STREAM s, 1/100 FILE 's'\nDECLARE t DOUBLE[{}] STREAM taps, 1/100 FILE 't'\n", fields,
                channels);
}

/// The stream `a`, whose slots each lie in a column of their own because the source has a BYTE after each.
std::string narrow_source(std::string_view type) {
  std::string fields, items;
  for (std::size_t slot = 0; slot < channels; ++slot) {
    fields += format("{}x{} {}, gap{} {}", slot == 0 ? "" : ", ", slot, type, slot, type == "BYTE" ? "UINT" : "BYTE");
    items += format("{}x{}", slot == 0 ? "" : ", ", slot);
  }
  return declarations(fields) + format("SELECT {} STREAM a FROM s VOLATILE\n", items);
}

void check_wide(std::string_view type, const std::string& statements) {
  const std::string wide =
      declarations(format("x {}[{}]", type, channels)) + "SELECT s[_] STREAM a FROM s VOLATILE\n" + statements;
  Rig narrow(narrow_source(type) + statements,
             [](std::int64_t index, std::size_t slot) { return channel(index, slot >= 100 ? slot : slot / 2); });
  const std::int64_t first = narrow.program().first(narrow.id("out"));
  const Range range{first, first + 170};
  const std::vector<Scalar> wanted = narrow.out(range);
  const std::size_t width = wanted.size() / range.size();
  CHECK_MESSAGE(Rig(wide, channel).column_count() < narrow.column_count() / 2, wide);
  check_everywhere(wide, channel, range, width,
                   [&](std::int64_t index, std::size_t slot) { return wanted[(index - first) * width + slot]; });
}

TEST_CASE("wide arithmetic takes constants, narrow columns and a constant for each slot") {
  for (const char* const type : {"BYTE", "INTEGER", "UINT", "FLOAT", "DOUBLE"}) {
    check_wide(type, "SELECT (a[_] * 3 - a[2]) / (a[_] - 7) STREAM out FROM a");
    check_wide(type, "SELECT * STREAM m FROM AVG(a) VOLATILE SELECT a[_] - m[0], m[0] STREAM out FROM a + m");
  }
  check_wide("INTEGER", "SELECT a[_] * taps[_] + 1, a[_] > 50 AND a[1] < 100 STREAM out FROM a + taps");
  check_wide("DOUBLE", "SELECT if(a[_] > 99, Sqrt(a[_]), time()), a[_]^2 STREAM out FROM a");
  check_wide("INTEGER", "SELECT to_string(a[_]) + 'x' STREAM out FROM a");
}

TEST_CASE("every form of function takes a wide column") {
  for (const char* const item : {"lowpass(a[_], 10)", "diff(a[_]) + cumsum(a[_])", "median(a[_] : 5)",
                                 "mean(a[_] : 40)", "AVG(a[_] : 30)", "MAX(a[_] : 3) - MIN(a[_] : 12)"})
    for (const char* const type : {"INTEGER", "DOUBLE"}) check_wide(type, format("SELECT {} STREAM out FROM a", item));
  check_wide("UINT", "SELECT SUMC(a[_] : 4) STREAM out FROM a");
  for (const char* const item : {"rms(a[_])", "AVG(a[_])", "MAX(a[_]) - a[_]", "median(a[_] : 7)", "first(a[_])"})
    for (const char* const type : {"INTEGER", "DOUBLE"})
      check_wide(type, format("SELECT {} STREAM out FROM a EVERY 3", item));
  check_wide("FLOAT", "SELECT * STREAM out FROM resample(a, 1/150)");
  check_wide("DOUBLE", "SELECT * STREAM out FROM interpolate(a, 1/70)");
}

TEST_CASE("stream operators move wide columns whole") {
  for (const char* const from : {"a > 2", "a - 1/30", "a # (a - 1/50)", "(a - 1/20) + a", "MAX(a) + a", "SUMC(a + a)"})
    for (const char* const type : {"INTEGER", "DOUBLE"}) check_wide(type, format("SELECT * STREAM out FROM {}", from));
  check_wide("INTEGER", "SELECT a[_] * 2 STREAM b FROM a VOLATILE SELECT * STREAM out FROM b@(3,2)");
  check_wide("INTEGER", "SELECT a[_] * 2 STREAM b FROM a VOLATILE SELECT * STREAM c FROM b@(19,2) VOLATILE "
                        "SELECT b[_], c[1] STREAM out FROM b + c");
}

TEST_CASE("recurrences and windows go only through the records of a sparse stream, with the bits of all its indices") {
  // Events come alone, in runs, and in a crowd, and some gaps are longer than any window.
  const auto signal = [](std::int64_t index, std::size_t slot) -> std::optional<double> {
    if (slot < channels) return channel(index, slot).value_or(0.1) / 3;
    return index < 120 ? scrambled(index, 2) : index < 300 ? index % 41 < 3 : index % 130 == 0;
  };
  const std::string source = format("DECLARE x DOUBLE[{}], r INTEGER STREAM s, 1/100 FILE 's'\n", channels) +
                             "SELECT * STREAM e FROM s WHERE r VOLATILE\n";
  std::string slots;
  for (std::size_t slot = 0; slot < channels; ++slot) slots += format("{}e[{}]", slot == 0 ? "" : ", ", slot);
  for (const char* const item : {"diff(a[_])", "mean(cumsum(a[_]) : 45)", "median(a[_] : 9)", "slope(a[_] : 50)",
                                 "AVG(a[_] : 45)", "2 * median(a[0] : 70)"}) {
    const std::string query =
        source + format("SELECT {} STREAM a FROM e VOLATILE\n", slots) + format("SELECT {} STREAM out FROM a\n", item);
    // The same NULLs, but in an ordinary stream.
    Rig dense(source + format("SELECT {} STREAM a FROM e EVERY 1 VOLATILE\n", slots) +
                  format("SELECT {} STREAM b FROM a VOLATILE\nSELECT b[_] STREAM out FROM b + s WHERE r", item),
              signal);
    for (const std::int64_t batch : {0, 7, 64}) {
      Rig sparse(query, signal, {.batch = batch});
      const auto& columns = sparse.program().lowered().schedule.columns;
      CHECK(std::ranges::none_of(columns, [](const engine::Column& column) {
        return (column.has_state() || column.is<engine::recipe::Window>()) && !column.is_gated;
      }));
      for (const Range range : {Range{80, 300}, Range{300, 530}, Range{70, 170}})
        CHECK_MESSAGE(sparse.out(range) == dense.out(range), item, " in batches of ", batch);
    }
  }
}

TEST_CASE("no bundled aggregate but a spectral one needs the gaps of a sparse stream") {
  for (const std::string name : {"count", "first", "last", "sum", "mean", "stddev", "kurtosis", "minimum", "maximum",
                                 "argmax", "slope", "median", "AVG"}) {
    const Rig rig(format("DECLARE x DOUBLE STREAM a, 1 FILE 'a' "
                         "SELECT {}(diff(a[_])) STREAM out FROM around(a, 0, 19) + a WHERE x > 1 EVERY ALL",
                         name),
                  channel);
    const auto is_needed_everywhere = [](const engine::Column& column) {
      return column.is<engine::recipe::Operate>() && !column.is_gated;
    };
    CHECK_MESSAGE(std::ranges::none_of(rig.program().lowered().schedule.columns, is_needed_everywhere), name);
  }
}

TEST_CASE("a spectrum and what is made of it cost a few columns, whatever its size") {
  const auto columns = [](int size) {
    return Rig(format("DECLARE x DOUBLE STREAM a, 1/100 FILE 'a' SELECT * STREAM s FROM spectrum(a, {}, 16) VOLATILE "
                      "SELECT mean(10 * log10(s[_])) STREAM out FROM s EVERY 4",
                      size),
               channel)
        .column_count();
  };
  CHECK(columns(2048) == columns(64));
}

} // namespace
} // namespace rql::test
