// EDF and .npy files, from bytes worked out by hand.
#include <rql/format.hpp>

#include "reading.hpp"

namespace rql::test {
namespace {

using namespace std::string_literals;

struct EdfSignal {
  std::string label;
  int samples;
};

/// Every signal maps -100 to 100 onto 0 to 50, and a data record lasts half a second.
std::string edf_header(const std::string& variant, int records, const std::vector<EdfSignal>& signals) {
  std::string bytes;
  const auto put = [&](std::size_t width, const auto& value) {
    bytes += format("{}", value).append(width, ' ').substr(0, width);
  };
  put(8, 0);
  put(184, "M\xFCller");
  put(44, variant);
  put(8, records);
  put(8, "0.5");
  put(4, signals.size());
  for (const EdfSignal& signal : signals) put(16, signal.label);
  for (const auto& [width, value] :
       {std::pair{80, ""}, {8, "\xB5V"}, {8, "0"}, {8, "50"}, {8, "-100"}, {8, "100"}, {80, ""}})
    for (std::size_t i = 0; i < signals.size(); ++i) put(width, value);
  for (const EdfSignal& signal : signals) put(8, signal.samples);
  put(32 * signals.size(), "");
  return bytes;
}

TEST_CASE("an EDF file gives a declaration for each rate") {
  const Sandbox box;
  const std::string path = box.path("r.edf");
  const std::vector<EdfSignal> signals{{"EEG Fpz", 2}, {"Temp\xE9rature", 1}};
  const std::string data = "\1\0\x9C\xFF\x64\0"s + "\3\0\4\0\0\0"s;
  box.write("r.edf", edf_header("", 2, signals) + data);
  CHECK(declarations(path) == "DECLARE EEG_Fpz DOUBLE STREAM r, 1/4 FILE '' WITH (signals = 'EEG Fpz')\n"
                              "DECLARE Temp_rature DOUBLE STREAM r_2, 1/2 FILE '' WITH (signals = 'Temp_rature')");
  CHECK(contents(path, {integer("x")}, {1, 4}, 1) == "-100|3|4");
  CHECK(contents_with({{"signals", "Température"}}, path, {real("x")}, {1, 2}) == "50|25");

  box.write("r.edf", edf_header("", -1, signals) + data + "\1");
  CHECK_CONTAINS(contents_with({}, path, {real("x")}, {1, 2}), "50|25\nwarning 0: the recording was never closed");
  box.write("r.edf", edf_header("", 3, signals) + data);
  CHECK_CONTAINS(contents(path, {real("x")}), "cut short");
  box.write("r.edf", data);
  CHECK_CONTAINS(contents(path, {real("x")}), "WITH (format = 'binary')");
}

TEST_CASE("the gaps of EDF+D are NULL, and annotations are no signal") {
  const Sandbox box;
  const std::string header = edf_header("EDF+D", 2, {{"x", 2}, {"EDF Annotations", 3}});
  box.write("r.edf", header + "\1\0\2\0+0.5\x14\x14"s + "\3\0\4\0+1.5\x14\x14"s);
  CHECK(contents(box.path("r.edf"), {integer("x")}, {1, 4}) == "1|2|NULL|NULL|3|4");
  box.write("r.edf", header + "\1\0\2\0+1.5\x14\x14"s + "\3\0\4\0+0.5\x14\x14"s);
  CHECK_CONTAINS(contents(box.path("r.edf"), {integer("x")}, {1, 4}), "starts before");
}

TEST_CASE(".npy arrays of every layout") {
  const Sandbox box;
  const auto save = [&](std::string_view type, std::string_view order, std::string_view shape,
                        const std::string& data) {
    const std::string header = format("{'descr': {}, 'fortran_order': {}, 'shape': {}, }\n", type, order, shape);
    box.write("a.npy", "\x93NUMPY\1\0"s + static_cast<char>(header.size()) + '\0' + header + data);
    return box.path("a.npy");
  };
  const value::Schema two{integer("a"), real("b")};
  CHECK(contents(save("'<i4'", "False", "(2,)", "\1\0\0\0\xFF\xFF\xFF\xFF"s), {integer("a")}) == "1|-1");
  CHECK(contents(save("'>i2'", "False", "(2, 2)", "\0\1\xFF\xFE\0\3\1\0"s), two) == "1 -2|3 256");
  CHECK(contents(save("'|u1'", "True", "(3, 2)", "\1\2\3\4\5\6"), two, 1, 1) == "2 5|3 6");
  CHECK(contents_with({{"transpose", "true"}}, save("'|i1'", "False", "(2, 3)", "\1\2\3\4\5\6"), two) == "1 4|2 5|3 6");
  CHECK(contents(save("'<f2'", "False", "(2,)", "\0\x3E\0\xFC"s), {real("a")}) == "1.5|-inf");
  const std::string fields =
      save("[('n', '<U1'), ('', '|V1'), ('v', '|u1', (2,))]", "False", "(1,)", "\xE9\0\0\0-\1\2"s);
  CHECK(contents(fields, {integer("v_1"), text("n", 2)}) == "2 é");
  CHECK_CONTAINS(declarations(save("'<i8'", "False", "(1, 2)", "\1\0\0\0\0\0\0\0\0\0\0\0\1\0\0\0"s)),
                 "value_0 INTEGER, value_1 DOUBLE");
  CHECK_CONTAINS(contents(save("'<f8'", "False", "(9,)", "12345678"), two), "cut short");
  CHECK_CONTAINS(contents(save("'|O'", "False", "(1,)", "12345678"), two), "neither a real number nor a string");
}

} // namespace
} // namespace rql::test
