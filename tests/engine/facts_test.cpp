// The passes that act on facts: that they act, and what they leave of the results of the plan as it was written.
#include <cmath>

#include <rql/format.hpp>

#include "core/engine/lowered.hpp"
#include "tests/engine/rig.hpp"

namespace rql::test {
namespace {

/// Slot 1 has gaps and an infinity, and slot 2 falls silent.
std::optional<double> rough_signal(std::int64_t index, std::size_t slot) {
  if (slot == 1 && (index % 701 == 90 || (index >= 300 && index < 304))) return std::nullopt;
  if (slot == 1 && index == 40) return INFINITY;
  if (slot == 2 && index > 20) return -0.0;
  return static_cast<double>(scrambled(index * 131 + static_cast<std::int64_t>(slot), 2001) - 1000) / 7;
}

std::string over_slots(int slots, std::string_view statements) {
  return format("DECLARE x DOUBLE[{}] STREAM a, 1/1000 FILE 'a'\n{}", slots, statements);
}

/// The functions that the engine calls, each with the slots that it gives.
std::string calls_of(const std::string& query) {
  const Rig rig(query, rough_signal);
  std::vector<std::string> calls;
  for (const engine::Column& column : rig.program().lowered().schedule.columns)
    std::visit(
        [&](const auto& recipe) {
          if constexpr (requires { recipe.prepared; })
            if (recipe.prepared) calls.push_back(format("{}:{}", recipe.prepared->function().name, column.width));
        },
        column.recipe);
  std::ranges::sort(calls);
  std::string text;
  for (const std::string& call : calls) text += (text.empty() ? "" : " ") + call;
  return text;
}

/// Checks that the items make these calls together, and give the bits that each gives in a plan of its own.
void check_together(int slots, const std::vector<std::string>& items, std::string_view from, std::int64_t records,
                    std::string_view calls) {
  const auto query = [&](const std::string& list) {
    return over_slots(slots, format("SELECT {} STREAM out FROM {}", list, from));
  };
  std::string list;
  for (const std::string& item : items) list += (list.empty() ? "" : ", ") + item;
  CHECK(calls_of(query(list)) == calls);

  const Rig together(query(list), rough_signal);
  const std::int64_t first = together.program().first(together.id("out"));
  std::vector<std::vector<Scalar>> rows(records);
  for (const std::string& item : items) {
    const std::vector<Scalar> alone = Rig(query(item), rough_signal).out({first, first + records});
    for (std::size_t at = 0; at < alone.size(); ++at) rows[at / (alone.size() / records)].push_back(alone[at]);
  }
  check_everywhere(query(list), rough_signal, {first, first + records}, rows[0].size(),
                   [&](std::int64_t index, std::size_t slot) { return rows[index - first][slot]; });
}

double tap(std::int64_t k) { return static_cast<double>(scrambled(k + 5, 201) - 100) / 64; }

std::string list_of_taps(std::int64_t count) {
  std::string list;
  for (std::int64_t k = 0; k < count; ++k) list += format(k == 0 ? "[{}" : ", {}", tap(k));
  return list + "]";
}

/// As `fir` defines it, and in its order.
Scalar direct_sum(std::int64_t taps, std::int64_t index, std::size_t slot) {
  double sum = 0;
  for (std::int64_t k = std::min(taps - 1, index); k >= 0; --k) {
    const std::optional<double> value = rough_signal(index - k, slot);
    if (!value || !std::isfinite(*value)) return {};
    sum += tap(k) * *value;
  }
  return sum;
}

TEST_CASE("a chain of filters is merged, with the same bits, unless something else reads between them") {
  const std::string merged = over_slots(2, "SELECT notch(lowpass(highpass(a[1], 2), 90, 3), 50) STREAM out FROM a");
  const std::string apart = over_slots(2, "SELECT highpass(a[1], 2) AS p STREAM b FROM a\n"
                                          "SELECT lowpass(p, 90, 3) AS q STREAM c FROM b\n"
                                          "SELECT notch(q, 50) STREAM out FROM c");
  CHECK(calls_of(merged) == "sosfilt:1");
  CHECK(calls_of(apart) == "highpass:1 lowpass:1 notch:1");
  const std::vector<Scalar> wanted = Rig(apart, rough_signal).out({0, 900});
  check_everywhere(merged, rough_signal, {0, 900}, 1, [&](std::int64_t index, std::size_t) { return wanted[index]; });

  CHECK(calls_of(over_slots(20, "SELECT lowpass(highpass(a[_], 2), 90) STREAM out FROM a")) == "sosfilt:20");
  CHECK(calls_of(over_slots(1, "SELECT lowpass(lfilter(a[0], 1, [1, -9]), 90) STREAM out FROM a")) ==
        "lfilter:1 lowpass:1");
}

TEST_CASE("like filters run side by side, with the same bits through gaps and into silence") {
  check_together(3, {"lowpass(a[0], 250)", "highpass(a[1], 10)", "lowpass(a[2], 250)"}, "a", 2200, "sosbank:3");
  check_together(3,
                 {"bandpass(a[1], 5, 9, 3)", "bandpass(a[1], 9, 20, 3)", "lowpass(a[0] * 2, 99, 5)",
                  "bandpass(a[2], 20, 40, 3)", "notch(a[0], 50)"},
                 "a", 600, "notch:1 sosbank:4");
  check_together(2,
                 {"rms(bandpass(a[1], 5, 9))", "rms(bandpass(a[1], 9, 20))", "rms(bandpass(a[1], 20, 40))",
                  "rms(bandpass(a[1], 40, 80))"},
                 "a EVERY 50", 9, "rms:4 sosbank:4");
}

TEST_CASE("filters stay apart if they wait for other input, or for each other") {
  CHECK(calls_of(over_slots(2, "DECLARE y DOUBLE STREAM b, 1/1000 FILE 'b'\n"
                               "SELECT lowpass(a[0], 5), lowpass(a[1], 5) STREAM out FROM a\n"
                               "SELECT lowpass(y, 5) STREAM other FROM b")) == "lowpass:1 lowpass:1 lowpass:1");
  CHECK(calls_of(over_slots(1, "SELECT lowpass(Abs(lowpass(Abs(lowpass(a[0], 5)), 5)), 5) STREAM out FROM a")) ==
        "lowpass:1 lowpass:1 lowpass:1");
}

TEST_CASE("a wide column gives the bits of its slots in long batches and in silence") {
  const auto check_slots = [](std::string_view call, std::string_view from, std::int64_t records) {
    const auto query = [&](std::string_view slot) {
      return over_slots(17, format("SELECT {} STREAM out FROM {}", format(call, slot), from));
    };
    const std::vector<Scalar> wide = Rig(query("_"), rough_signal).out({0, records});
    for (const std::size_t slot : {0, 1, 2, 16}) {
      const std::vector<Scalar> alone = Rig(query(format("{}", slot)), rough_signal).out({0, records});
      std::int64_t same = 0;
      while (same < records && shown(wide[same * 17 + slot]) == shown(alone[same])) ++same;
      CHECK_MESSAGE(same == records, format(call, slot));
    }
  };
  check_slots("lowpass(a[{}], 250, 5)", "a", 2200);
  for (const char* const call : {"mean(a[{}])", "stddev(a[{}])", "kurtosis(a[{}])"}) {
    check_slots(call, "a EVERY 1031", 2);
    check_slots(call, "a EVERY 3", 110);
  }
}

TEST_CASE("a filter of finite response is computed only where records are kept") {
  for (const std::int64_t step : {2, 7, 50}) {
    const std::string query =
        over_slots(2, format("SELECT fir(a[_], {}) STREAM out FROM a EVERY {}", list_of_taps(21), step));
    CHECK(calls_of(query) == "fir_every:1 fir_every:1");
    check_everywhere(query, rough_signal, {0, 900 / step}, 2, [&](std::int64_t index, std::size_t slot) {
      return direct_sum(21, index * step + step - 1, slot);
    });
  }
  const std::string filtered = format("SELECT fir(a[_], {}) STREAM f FROM a ", list_of_taps(9));
  const std::string shifted = over_slots(18, filtered + "VOLATILE\nSELECT * STREAM out FROM (f > 10) - 1/250");
  CHECK(calls_of(shifted) == "fir_every:18");
  check_everywhere(shifted, rough_signal, {3, 100}, 18,
                   [&](std::int64_t index, std::size_t slot) { return direct_sum(9, index * 4 - 10, slot); });
  CHECK(calls_of(over_slots(1, filtered + "\nSELECT * STREAM out FROM f - 1/250")) == "fir:1");
}

TEST_CASE("a long filter by transforms has the NULLs of the direct sum, and the same bits however it is run") {
  for (const auto& [taps, slot] : {std::pair(200, 1), {801, 0}}) {
    const std::string query =
        over_slots(2, format("SELECT fir(a[{}], {}) STREAM out FROM a", slot, list_of_taps(taps)));
    CHECK(calls_of(query) == (taps == 200 ? "fir_by_fft:1" : "fir_by_fft:1 fir_by_fft:1"));
    const std::vector<Scalar> got = Rig(query, rough_signal).out({0, 1500});
    double worst = 0;
    for (std::int64_t index = 0; index < 1500; ++index) {
      const Scalar wanted = direct_sum(taps, index, slot);
      REQUIRE(got[index].index() == wanted.index());
      if (const double* const sum = std::get_if<double>(&wanted))
        worst = std::max(worst, std::abs(*sum - std::get<double>(got[index])));
    }
    CHECK(worst < 1e-11);
    check_everywhere(query, rough_signal, {0, 1500}, 1, [&](std::int64_t index, std::size_t) { return got[index]; });
  }
}

TEST_CASE("sums over one spectrum share its transform") {
  check_together(
      2, {"bandpower(a[1], 50, 100)", "bandpower(a[1], 0, 80)", "bandpower(a[1], 100, 500)", "bandpower(a[1], 25, 25)"},
      "a EVERY 40", 10, "bandpower:1 spectral_sums:3");
  check_together(17, {"bandpower(a[_], 50, 100 : 12)", "bandpower(a[_], 100, 300 : 12)"}, "a EVERY 31", 11,
                 "spectral_sums:34");
  check_together(1, {"bandpower(a[0], 50, 100 : 10)", "bandpower(a[0], 100, 300 : 10)"}, "a", 30, "spectral_sums:2");
}

TEST_CASE("quantiles of one block share its sort") {
  check_together(2, {"quantile(a[1], 0.9)", "median(a[1])", "quantile(a[1], 0)", "quantile(a[1], 0.51)"}, "a EVERY 60",
                 6, "quantiles:4");
  check_together(17, {"median(a[_])", "quantile(a[_], 1)"}, "a EVERY 2", 160, "quantiles:34");
  CHECK(calls_of(over_slots(1, "SELECT median(a[0] : 9), quantile(a[0], 0.1 : 9) STREAM out FROM a")) ==
        "median:1 quantile:1");
}

/// A run of the statements over 0, 1, NULL, 9, 16 and so on, in `slots` slots that each have one more than the last.
Outcome run_over_squares(int slots, const std::string& statements, std::string_view options = "") {
  const Sandbox box;
  std::string values;
  for (int row = 0; row < 12; ++row)
    for (int slot = 0; slot < slots; ++slot)
      values += row == 2 && slot == 0 ? "NULL\n" : format("{}\n", row * row + slot);
  box.write("a", values);
  box.write("q.rql", format("DECLARE x DOUBLE[{}] STREAM a, 1/1000 TEXTFILE 'a'\n{}", slots, statements));
  return box.run(format("rql run q.rql --print out --format csv --plugin {} {}",
                        build_path("tests/engine/libstating.so"), options));
}

TEST_CASE("too few records for a known band get a warning") {
  const auto warns = [](const std::string& item, const std::string& from) {
    const Outcome outcome =
        run_over_squares(1, format("SELECT {} AS y STREAM f FROM a VOLATILE\nSELECT * STREAM out FROM {}", item, from));
    REQUIRE_MESSAGE(outcome.code == 0, outcome.err);
    return contains(outcome.err, "aliasing");
  };
  CHECK(warns("2 * lowpass(x, 200)", "f - 1/250"));
  CHECK(warns("highpass(x, 20)", "f - 1/250"));
  CHECK(!warns("highpass(lowpass(x, 125), 20)", "f - 1/250"));
  CHECK(!warns("x", "f - 1/250"));
  CHECK(!warns("fir(lowpass(x, 200), [1, 1, 1, 1])", "f - 1/250"));
  CHECK(!warns("lowpass(x, 200)", "f@(4, 4)"));
  CHECK(!warns("lowpass(x, 200)", "resample(f, 1/250)"));
}

TEST_CASE("a plugin's facts are acted on, and checked") {
  const std::string chain = "SELECT leak(leak(x, 0.5), 0.25) STREAM out FROM a";
  CHECK_CONTAINS(run_over_squares(1, chain).out, "1,0.125\n2,\n3,1.28125\n");
  CHECK(run_over_squares(1, chain).out == run_over_squares(1, chain, "--disable mergeFilters").out);
  CHECK_CONTAINS(run_over_squares(1, "SELECT leak(x, 0) STREAM out FROM a").err, "states a section whose a0 is 0");
  CHECK_CONTAINS(run_over_squares(1, "SELECT quantiles(x, [0, 1] : 3) STREAM out FROM a").err,
                 "only a pass can call it");
}

TEST_CASE("an aggregate that sees NULLs, or reads the width, is shown the gaps of a sparse stream") {
  for (const int slots : {1, 18})
    for (const auto& [item, wanted] : {std::pair("holes", ",9\n"), {"coverage", ",0.25\n"}})
      for (const char* const blocks : {"12", "20 PARTIAL", "ALL"}) {
        const std::string select = format("SELECT {}(a[_]) STREAM out FROM a WHERE a[0] > 70 EVERY {}", item, blocks);
        CHECK_MESSAGE(run_over_squares(slots, select).out.ends_with(wanted), select);
      }
}

TEST_CASE("an aggregate that merges holds no block, even if it has settings") {
  CHECK(run_over_squares(1, "SELECT above(a[0], 70) AS n STREAM out FROM a EVERY 1000000000 PARTIAL").out ==
        "index,n\n0,3\n");
}

TEST_CASE("an operator that takes all slots gives what one that takes them apart does") {
  for (const int slots : {1, 3, 18})
    for (const auto& [wide, narrow] : {std::pair("wide_pairs", "pairs"), {"wide_total", "total"}}) {
      const auto records = [&](const char* name) {
        const Outcome outcome = run_over_squares(slots, format("SELECT * STREAM out FROM {}(a)", name));
        REQUIRE_MESSAGE(outcome.code == 0, outcome.err);
        return outcome.out.substr(outcome.out.find('\n'));
      };
      CHECK(records(wide) == records(narrow));
    }
}

} // namespace
} // namespace rql::test
