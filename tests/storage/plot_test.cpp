// `rql plot`: the envelope, the axes and the picture's text.
#include <algorithm>
#include <cfloat>

#include "fixtures.hpp"
#include "plugins/writers/svg/axis.hpp"

using namespace rql;
using namespace rql::svg;
using namespace rql::test;

namespace {

std::string labels(const svg::Axis& axis, bool whole = false) {
  std::string text;
  for (const Tick& tick : axis.ticks(50, whole)) text += tick.label + " ";
  return text;
}

/// The steps of the first trace's line.
std::string line_of(const std::string& svg) {
  const std::size_t begin = svg.find(" d=\"", svg.find("<g ")) + 4;
  return svg.substr(begin, svg.find('"', begin) - begin);
}

void store_at_100_hz(const Sandbox& box, const Values& values, std::int64_t origin = 0) {
  storage::Setup setup{.directory = box.path(), .layout = storage::Layout::classic, .outputs = {integers_called("x")}};
  setup.outputs[0].interval = {1, 100};
  setup.outputs[0].first = origin;
  store(setup, values, 50'000);
}

} // namespace

TEST_CASE("an export of unknown length keeps a single peak, and counts NULLs without drawing their zeros") {
  const Sandbox box;
  box.write("q.rql", "DECLARE v INTEGER STREAM a, 1/100 FILE '-' WITH (format = 'text')\n"
                     "SELECT * STREAM power FROM spectrum(a, 16, 16) VOLATILE");
  box.output("seq 0 100000 | sed '4321s/.*/9000/; 100,249s/.*/NULL/; /^9000$/!s/^[0-9].*/5005/' | "
             "rql run q.rql --export a=a.svg --export power=p.svg --with width=500");
  for (const char* text : {">100,001 records at", ">9000<", ">150 without a value<", "min/max envelope"})
    CHECK_CONTAINS(box.read("a.svg"), text);
  CHECK_FALSE(contains(box.read("a.svg"), ">2000<"));
  CHECK(box.read("a.svg").size() < 40'000);
  CHECK_CONTAINS(box.read("p.svg"), ">frequency (Hz)<");
}

TEST_CASE("a picture that cannot be written whole leaves the earlier one") {
  const Sandbox box;
  Values values(5000, 1);
  store_at_100_hz(box, values);
  box.write("x.svg", "earlier");
  CHECK(box.run("trap '' XFSZ; ulimit -f 1; rql plot x -o x.svg").code == 1);
  CHECK(box.read("x.svg") == "earlier");
  CHECK(box.run("rql plot x -o /dev/full").code == 1);
  CHECK_CONTAINS(box.output("rql plot x -o /dev/stdout | cat"), "</svg>");
}

TEST_CASE("an axis has round labels at any scale") {
  CHECK(labels({0, 1, 0, 250}) == "0.0 0.2 0.4 0.6 0.8 1.0 ");
  CHECK(labels({-0.07, 1.07, 0, 250}, true) == "0 1 ");
  CHECK(labels({-130, 120, 150, 0}) == "\u2212100 0 100 ");
  CHECK(labels({990, 1240, 50, 0}) == "1000 1050 1100 1150 1200 ");
  CHECK(labels({-DBL_MAX, DBL_MAX, 200, 0}) == "\u22121e+308 0 1e+308 ");
}

TEST_CASE("a picture has a legend, a time axis and a gap for each run of NULLs") {
  const Sandbox box;
  store_at_100_hz(box, {1, 2, null, null, 5, 6, null, 8, 9, 10, 11});
  const std::string svg = box.output("rql plot x --interval 1/100 -o x.svg && cat x.svg");
  for (const char* text : {">x_0<", ">time (ms)<", ">100<", ">11 records at 100 Hz<", ">3 without a value<"})
    CHECK_CONTAINS(svg, text);
  CHECK(std::ranges::count(line_of(svg), 'M') == 3);
  CHECK(std::ranges::count(line_of(svg), 'L') == 5);
  CHECK_CONTAINS(box.output("rql plot x --interval 1/100 --from 40ms --to 6 -o -"), ">2 records at");
  CHECK_CONTAINS(box.run("rql plot x -o x.PNG").err, "the picture is an SVG");
  CHECK_CONTAINS(box.output("mkdir copy && cp x* copy && rql plot copy/x -o -"), ">record<");
}

TEST_CASE("a long stream gives a small picture whose scale reaches its one peak") {
  const Sandbox box;
  Values values(300'000, 1);
  values[123'457] = 5000;
  store_at_100_hz(box, values);
  const std::string svg = box.output("rql plot x --interval 1/100 -o -");
  for (const char* text : {">5000<", ">time (min)<", "min/max envelope"}) CHECK_CONTAINS(svg, text);
  CHECK(svg.size() < 100'000);
}

TEST_CASE("constant, single and absent values all give a well-formed picture, in which a title stays text") {
  const Sandbox box;
  for (const Values& values : {Values{7}, Values(5, 0), Values(5000, null), Values{INT32_MIN, INT32_MAX}}) {
    store_at_100_hz(box, values, std::int64_t{1} << 61);
    box.output("rql plot x --title $'<b>&\\x01\\xff\\xef\\xbf\\xbf\\xef\\xbf\\xbe' -o x.svg");
    for (const char* word : {"nan", "inf", "<b>"}) CHECK_FALSE(contains(box.read("x.svg"), word));
    box.output("python3 -c 'import xml.dom.minidom as m; m.parse(\"x.svg\")'");
  }
}

TEST_CASE("values that stand alone are marks, and no gaps are shaded between them") {
  const Sandbox box;
  Values values(100'000, null);
  for (std::size_t i = 0; i < values.size(); i += 10'000) values[i] = 1;
  store_at_100_hz(box, values);
  CHECK(box.output("rql plot x -o - | grep -c '<circle'") == "11\n"); // One is the legend's.
  CHECK_FALSE(contains(box.output("rql plot x -o -"), "without a value"));
  std::ranges::replace(values, Values::value_type(), 0);
  store_at_100_hz(box, values);
  CHECK(box.output("rql plot x -o - | grep -c '<circle'") == "11\n");
}

TEST_CASE("runs are shaded from their starts to their ends, whether a flag or a table tells of them") {
  const Sandbox box;
  box.write("a.txt", "0 0 3 5 4 0 0 0 2 2 0");
  box.write("q.rql", "DECLARE v INTEGER STREAM a, 1 FILE 'a.txt' WITH (start = '2024-03-01T09:00')\n"
                     "SELECT first(time()) AS start, maximum(v) AS top STREAM runs FROM a WHILE v > 0\n"
                     "SELECT v AS v, v > 0 AS loud STREAM flagged FROM a\n"
                     "SELECT v AS v, start AS start STREAM joined FROM a + runs\n"
                     "SELECT top + 0.0 * start AS start STREAM other FROM runs\n"
                     "SELECT sum(v) AS total, -maximum(v) AS low STREAM whole FROM a EVERY ALL");
  box.output("rql run q.rql");
  const auto spans_of = [&](const std::string& stream) {
    return box.output("rql plot " + stream + " --overlay -o - | sed -n '/class=.spans/{n;s/.* d=//p}'");
  };
  CHECK(std::ranges::count(spans_of("flagged"), 'M') == 2);
  CHECK(spans_of("joined") == spans_of("flagged"));
  CHECK(spans_of("other").empty());
  for (const char* text : {">start: 2 runs<", ">2 records<", ">09:00:02<"})
    CHECK_CONTAINS(box.output("rql plot runs -o -"), text);
  for (const char* text : {">total: 16<", ">low: -5<"}) CHECK_CONTAINS(box.output("rql plot whole -o -"), text);
}

TEST_CASE("a spectrum is a heat map, whose brightest row is its tone") {
  const Sandbox box;
  box.write("q.rql", "DECLARE n INTEGER STREAM a, 1/640 FILE 'a.txt'\n"
                     "SELECT sin(2 * pi() * 100 * time()) STREAM tone FROM a VOLATILE\n"
                     "SELECT * STREAM power FROM spectrum(tone, 64, 64)");
  const std::string svg = box.output("seq 640 > a.txt && rql run q.rql && rql plot power -o p.svg && cat p.svg");
  for (const char* text : {">frequency (Hz)<", ">300<", ">dB<", "d=\"M0 10h10\"/>\n</g>"}) CHECK_CONTAINS(svg, text);
  box.output("python3 -c 'import xml.dom.minidom as m; m.parse(\"p.svg\")'");
  CHECK_FALSE(contains(box.output("rql plot power --overlay -o -"), "frequency"));
}

TEST_CASE("plot explains what it cannot draw, and spares the stream's files") {
  const Sandbox box;
  store_at_100_hz(box, {1, 2});
  const std::pair<const char*, const char*> failures[] = {{"--field x_1 -o p.svg", "did you mean 'x_0'?"},
                                                          {"--from 2 -o p.svg", "nothing to draw"},
                                                          {"-o ./x", "would replace"},
                                                          {"-o absent/p.svg", "cannot create"}};
  for (const auto& [arguments, message] : failures) {
    const Outcome outcome = box.run(std::string("rql plot x ") + arguments);
    CHECK(outcome.code == 1);
    CHECK_CONTAINS(outcome.err, message);
  }
  CHECK(listing(box.path()) == "x x.desc x.meta x.shadow");
  CHECK(stored(box.path("x")) == "1 2");
}
