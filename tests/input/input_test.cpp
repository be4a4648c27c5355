// Sources, read by index as the engine reads them.
#include <cstring>
#include <random>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <rql/format.hpp>

#include "core/input/declared_source.hpp"
#include "core/input/live.hpp"
#include "core/pipeline/deployment.hpp"
#include "tests/support/ports.hpp"

namespace rql::input {
namespace {

const value::Schema one_integer{{"a", {Type::integer}}};
const value::Schema two_integers{{"a", {Type::integer}}, {"b", {Type::integer}}};

template <class T>
std::string number(const std::byte* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return format("{}", +value);
}

std::string shown(Shape shape, const std::byte* bytes) {
  switch (shape.type) {
  case Type::byte: return number<std::uint8_t>(bytes);
  case Type::integer: return number<std::int32_t>(bytes);
  case Type::uint: return number<std::uint32_t>(bytes);
  case Type::float32: return number<float>(bytes);
  case Type::float64: return number<double>(bytes);
  default:
    const std::string text(reinterpret_cast<const char*>(bytes), shape.length);
    return format("<{}>", text.c_str());
  }
}

struct Opened {
  Opened(std::string_view name, std::optional<std::string_view> content, const value::Schema& schema,
         AtEnd at_end = AtEnd::stop, OnBadValue policy = OnBadValue::warn) {
    if (content)
      box.write(name, *content);
    else
      REQUIRE(::mkfifo(box.path(name).c_str(), 0600) == 0);
    input.emplace(host::Declaration{"s", schema, 1, box.path(name)}, at_end, policy, readers,
                  [this](const Diagnostic& warning) { warnings.push_back(warning); });
    cursor = input->source().cursor();
  }

  Supply reach(std::int64_t wanted) { return input->source().reach(wanted); }

  /// As in "1,2 3,_", where "_" is NULL.
  std::string read(std::int64_t first, std::size_t count) {
    REQUIRE(reach(first + count).count >= first + count);
    value::Records records = cursor->read(first, count);
    std::string text;
    for (std::size_t record = 0, slot = 0; record < count; ++record, text.back() = ' ')
      for (const value::Field& field : input->declaration().schema)
        for (int element = 0; element < field.count; ++element, ++slot, records.bytes += field.shape.bytes())
          text +=
              (records.valid == nullptr || records.valid[slot] != 0 ? shown(field.shape, records.bytes) : "_") + ",";
    return text.substr(0, text.size() - 1);
  }

  std::string all() { return read(0, reach(1 << 30).count); }

  test::Sandbox box;
  host::Readers readers;
  std::vector<Diagnostic> warnings;
  std::optional<DeclaredSource> input;
  std::unique_ptr<Cursor> cursor;
};

struct Writer {
  explicit Writer(const std::string& path) : descriptor(::open(path.c_str(), O_WRONLY)) {}
  ~Writer() { ::close(descriptor); }
  void send(std::string_view bytes) const {
    REQUIRE(::write(descriptor, bytes.data(), bytes.size()) == std::ssize(bytes));
  }
  int descriptor;
};

std::string values_of(Type type, std::string_view text) { return Opened("in.txt", text, {{"a", {type}}}).all(); }

Diagnostic refusal(std::string_view name, std::string_view content, const value::Schema& schema) {
  try {
    Opened opened(name, content, schema, AtEnd::stop, OnBadValue::stop);
    opened.all();
    opened.input->source().check_end();
  } catch (const Error& error) {
    return error.diagnostics()[0];
  }
  FAIL("the source was accepted");
  return {};
}

TEST_CASE("a whole number must fit its type from end to end") {
  CHECK(values_of(Type::integer, "0 -0 +7 12345678 -123456789 2147483647 -2147483648 00000000000000000042") ==
        "0 0 7 12345678 -123456789 2147483647 -2147483648 42");
  CHECK(values_of(Type::integer, "2147483648 -2147483649 12x x12 3.7 1e3 - + +-1 1- / : \xC3\xA9 99999999999") ==
        "_ _ _ _ _ _ _ _ _ _ _ _ _ _");
  CHECK(values_of(Type::uint, "4294967295 4294967296 +1 -1 -0") == "4294967295 _ 1 _ _");
  CHECK(values_of(Type::byte, "255 256 +0 -1") == "255 _ 0 _");
}

TEST_CASE("a decimal is rounded once, to its own type, and must be finite") {
  CHECK(values_of(Type::float64, "0.1 +1.5 -.5 2. 1E3 -0 1e-999") == "0.1 1.5 -0.5 2 1000 -0 0");
  CHECK(values_of(Type::float64, "inf nan -infinity 1e999 1e 0x10 +-1 ++1 --1 1.2.3 1.5x . + 1,5") ==
        "_ _ _ _ _ _ _ _ _ _ _ _ _ _");
  CHECK(values_of(Type::float32, "1.00000005960464477539062500001 1e39") == "1.0000001 _");
}

TEST_CASE("decimals of every length are what the standard library makes of them") {
  std::mt19937 random(1);
  const auto digits = [&] { return std::to_string(random()).substr(1, random() % 10); };
  std::string text = "-0.0";
  std::string doubles = "-0";
  std::string floats = "-0";
  for (int each = 0; each < 20'000; ++each) {
    const std::string token = format("{}{}.{}{}", each % 2 == 0 ? "-" : "", digits(), digits(), random() % 10);
    text += " " + token;
    doubles += format(" {}", std::stod(token));
    floats += format(" {}", std::stof(token));
  }
  CHECK((values_of(Type::float64, text) == doubles));
  CHECK((values_of(Type::float32, text) == floats));
}

TEST_CASE("strings may be quoted, and are cut to their width") {
  Opened opened("in.txt", "word \"a b\"\n\"\" NULL \"NULL\" toolong \"x\"y \"open ", {{"s", {Type::string, 5}}});
  CHECK(opened.all() == "<word> <a b> <> _ <NULL> <toolo> <x> <y> <open >");
}

TEST_CASE("outside RQL's own rules, a string that is too long is a bad value") {
  const value::Schema three{{"s", {Type::string, 3}}};
  CHECK_CONTAINS(refusal("in.txt", "abc abcd", three).message, "'abcd' is not a valid STRING");
  CHECK(Opened("in.txt", "\"a b\" \xC5\xBC\xC3\xB3 ok", three, AtEnd::stop, OnBadValue::count).all() == "<a b> _ <ok>");
}

TEST_CASE("if the first line is one record, a line that is not whole records is bad") {
  const auto read = [](std::string_view text, OnBadValue policy) {
    Opened piped("feed.txt", std::nullopt, two_integers, AtEnd::stop, policy);
    Writer(piped.box.path("feed.txt")).send(text);
    const std::string records = Opened("in.txt", text, two_integers, AtEnd::stop, policy).all();
    CHECK(piped.all() == records);
    return records;
  };
  CHECK(read("1 2\n3\n5 6\n7", OnBadValue::count) == "1,2 _,_ 5,6 _,_");
  CHECK(read("\r\n1 2 \r\n3 4 5 6\r\n\r\n7 8 9\r\n1 1", OnBadValue::count) == "1,2 3,4 5,6 _,_ 1,1");
  CHECK(read("1\n2 3\n4", OnBadValue::count) == "1,2 3,4");
  CHECK(read("1 2\n3\n5 6\n7", OnBadValue::warn) == "1,2 3,5 6,7");
  CHECK(refusal("in.txt", "1 2\n3\n5 6\n7", two_integers).place.line == 2);

  for (const Type last : {Type::integer, Type::string}) {
    std::string text;
    for (int line = 0; line < 30'000; ++line) text += format(line == 20'000 ? "{}\n" : "{} 7\n", line);
    Opened opened("in.txt", text, {{"a", {Type::integer}}, {"b", {last, last == Type::string ? 1 : 0}}}, AtEnd::stop,
                  OnBadValue::count);
    CHECK(opened.read(19'999, 3) == (last == Type::string ? "19999,<7> _,_ 20001,<7>" : "19999,7 _,_ 20001,7"));
    CHECK(opened.reach(1 << 30).count == 30'000);
    CHECK(opened.input->bad_values().count() == 1);
  }
}

TEST_CASE("one NULL element makes a whole array NULL") {
  Opened opened("in.txt", "1 2 3 4 null 6 7 8 Null", {{"v", {Type::integer}, 2}, {"w", {Type::byte}}});
  CHECK(opened.all() == "1,2,3 _,_,6 7,8,_");
  CHECK(opened.input->bad_values().count() == 0);
}

TEST_CASE("any white space separates, and a byte order mark is skipped") {
  CHECK(values_of(Type::integer, "\xEF\xBB\xBF"
                                 "1\r\n\r\n2\t3\v4\f5\r6") == "1 2 3 4 5 6");
  CHECK_CONTAINS(refusal("in.txt",
                         {"\xFF\xFE"
                          "1\0",
                          4},
                         one_integer)
                     .message,
                 "UTF-16");
}

TEST_CASE("what follows the end of text") {
  CHECK(Opened("in.txt", "1 2 3", two_integers, AtEnd::wrap).read(0, 5) == "1,2 3,1 2,3 1,2 3,1");
  CHECK(Opened("in.txt", "1 2 3", two_integers, AtEnd::wrap).read((std::int64_t{1} << 61) + 2, 2) == "3,1 2,3");
  CHECK(Opened("in.txt", "1 2 3", two_integers, AtEnd::nulls).read(0, 3) == "1,2 3,_ _,_");
  CHECK(Opened("in.txt", "1 2 3", two_integers, AtEnd::stop).all() == "1,2");
  CHECK(Opened("in.txt", " \n", two_integers, AtEnd::wrap).read(0, 2) == "_,_ _,_");
  CHECK(Opened("in.txt", "7", two_integers, AtEnd::wrap).input->is_constant());
}

TEST_CASE("what follows the end of a binary file") {
  const value::Schema pair{{"v", {Type::byte}, 2}};
  CHECK(Opened("in.bin", "\1\2\3\4\5", pair, AtEnd::wrap).read(1, 4) == "3,4 1,2 3,4 1,2");
  CHECK(Opened("in.bin", "\1\2\3\4\5", pair, AtEnd::nulls).read(1, 3) == "3,4 _,_ _,_");
  CHECK(Opened("in.bin", "\1", pair, AtEnd::wrap).read(0, 1) == "_,_");
  CHECK_CONTAINS(refusal("in.bin", "\1\2\3", pair).message, "record 1 has 1 of its 2 bytes");
  CHECK_CONTAINS(refusal("in.bin", "", pair).message, "empty");
}

TEST_CASE("any range of a long text reads the same, in any order") {
  for (const Type last : {Type::uint, Type::string}) {
    std::mt19937 random(1);
    std::string text;
    std::vector<std::string> records;
    while (records.size() < 30'000) {
      const int a = static_cast<int>(random()) >> random() % 32;
      const unsigned b = random() % 1000;
      const std::string gap(records.size() == 9'000 ? 100'000 : 1 + random() % 3, ' ');
      text += format(last == Type::string ? "{}{}\"{} \"\n" : "{}{}{}\n", a, gap, b);
      records.push_back(format(last == Type::string ? "{},<{} >" : "{},{}", a, b));
    }
    Opened opened("in.txt", text, {{"a", {Type::integer}}, {"b", {last, last == Type::string ? 4 : 0}}});
    for (int trial = 0; trial < 40; ++trial) {
      const std::size_t first = random() % records.size();
      const std::size_t count = std::min<std::size_t>(1 + random() % 5000, records.size() - first);
      std::string expected = records[first];
      for (std::size_t each = 1; each < count; ++each) expected += " " + records[first + each];
      REQUIRE(opened.read(first, count) == expected);
    }
    CHECK(opened.reach(1 << 30).count == 30'000);
  }
}

TEST_CASE("a bad value is named with its line, column, field and text") {
  std::string text;
  for (int line = 0; line < 20'000; ++line) text += "1 2\r\n";
  const Diagnostic fault = refusal("in.txt", text + "3  4x\r\ny 6\r\n", two_integers);
  CHECK(fault.message == "'4x' is not a valid INTEGER for field 'b' of record 20000");
  CHECK(fault.place.line == 20'001);
  CHECK(fault.place.column == 4);

  const Diagnostic unfinished = refusal("in.txt", text + "3\n\n", two_integers);
  CHECK_CONTAINS(unfinished.message, "record 20000 has 1 of its 2 values");
  CHECK(unfinished.place.line == 20'001);
}

TEST_CASE("a bad value counts once however often it is read, and only the first is reported") {
  Opened opened("in.txt", "1 x 3 y 5", one_integer, AtEnd::wrap, OnBadValue::count);
  CHECK(opened.read(3, 9) == "_ 5 1 _ 3 _ 5 1 _");
  opened.input->bad_values().settle(100);
  CHECK(opened.input->bad_values().count() == 2);
  REQUIRE(opened.warnings.size() == 1);
  CHECK_CONTAINS(opened.warnings[0].message, "'x'");
}

TEST_CASE("a FIFO joins short reads, gives NULL while it has no writer, and tries again") {
  Opened opened("feed", std::nullopt, {{"v", {Type::byte}, 3}}, AtEnd::wrap);
  {
    const Writer writer(opened.box.path("feed"));
    writer.send("\1");
    CHECK(opened.reach(1).count == 0);
    writer.send("\2");
    CHECK(opened.reach(1).count == 0);
    writer.send("\3\4\5\6\7");
    CHECK(opened.reach(3).count == 2);
  }
  CHECK(opened.read(0, 3) == "1,2,3 4,5,6 _,_,_");
  Writer(opened.box.path("feed")).send("\10\11\12");
  CHECK(opened.read(3, 1) == "8,9,10");
}

TEST_CASE("text in a FIFO may be cut anywhere") {
  Opened opened("feed.txt", std::nullopt, {{"v", {Type::integer}, 2}, {"s", {Type::string, 4}}}, AtEnd::nulls);
  {
    const Writer writer(opened.box.path("feed.txt"));
    for (const char byte : std::string_view("\xEF\xBB\xBF"
                                            "12 -3 \"a b\"\nNULL 5 c\n6 77")) {
      writer.send({&byte, 1});
      CHECK(opened.reach(3).count < 3);
    }
  }
  CHECK(opened.read(0, 4) == "12,-3,<a b> _,_,<c> 6,77,_ _,_,_");
}

TEST_CASE("in a FIFO, as in a file, a byte order mark is skipped only at the very start") {
  const std::string mark = "\xEF\xBB\xBF";
  for (const std::string& before : {std::string(" "), mark}) {
    Opened opened("feed.txt", std::nullopt, {{"s", {Type::string, 4}}}, AtEnd::nulls);
    Writer(opened.box.path("feed.txt")).send(format("{}{}a", before, mark));
    CHECK(opened.read(0, 1) == format("<{}a>", mark));
  }
}

/// A source on a pretend port, from which nothing takes records until the test does.
struct OnPort : Opened {
  explicit OnPort(const value::Schema& schema, std::string_view name = "port.txt",
                  const host::Readers* plugins = nullptr)
      : Opened("unused.txt", "", schema), pty(box, name) {
    cursor.reset();
    input.emplace(host::Declaration{"s", schema, 1, box.path(name)}, AtEnd::stop, OnBadValue::stop,
                  plugins != nullptr ? *plugins : readers,
                  [this](const Diagnostic& warning) { warnings.push_back(warning); });
    cursor = input->source().cursor();
    input->source().live()->feed();
    pty.send("\n");
  }

  void await(std::int64_t records) {
    while (reach(records).count < records) ::usleep(200);
  }

  test::Pty pty;
};

TEST_CASE("a port's line that is too long is one NULL record, and no part of it is a value") {
  OnPort port(two_integers);
  port.pty.send("1 2\n3 " + std::string(1'100'000, ' ') + "4 5 6\n7 8\n");
  port.await(3);
  CHECK(port.read(0, 3) == "1,2 _,_ 7,8");
  CHECK(port.input->bad_values().count() == 1);
}

TEST_CASE("values that a full queue drops keep the later ones in their columns, however they lie on lines") {
  constexpr int lines = 1100;
  OnPort port({{"v", {Type::integer}}, {"w", {Type::integer}}, {"x", {Type::integer}}});
  const std::string padding(1 << 16, ' ');
  for (int line = 0; line < lines; ++line) port.pty.send(format("{}{}\n", line, padding));
  port.await(lines / 3 - 30);
  port.pty.send(format("{}\n{} {} {}\n", lines, lines + 1, lines + 2, lines + 3));
  port.await(lines / 3 + 2);
  CHECK(port.read(lines / 3 + 1, 1) == "1101,1102,1103");
  CHECK(port.read(350, 1) == "_,_,_");
  CHECK_CONTAINS(port.warnings.at(0).message, "were dropped");
}

TEST_CASE("a table that overflows a port's queue keeps its header, and each row its index") {
  constexpr int rows = 1100;
  const pipeline::Deployment deployment(pipeline::Choices{});
  OnPort port(two_integers, "port.csv", &deployment.readers());
  port.pty.send("b,a,note\n2,1,x\n");
  port.await(1);
  const std::string row = "4,3," + std::string(1 << 16, 'x') + '\n';
  for (int each = 0; each < rows; ++each) port.pty.send(row);
  // The rows that fitted are taken out unread, since parsing them would take long.
  Feed& feed = port.input->source().live()->feed();
  while (port.pty.unread() > 0) ::usleep(200);
  std::vector<char> bytes(1 << 20);
  std::size_t kept_bytes = 0;
  while (!feed.mark() || feed.mark()->kind != Mark::dropped) {
    if (feed.mark()) feed.pass_mark();
    kept_bytes += feed.read(bytes).value();
  }
  port.pty.send("6,5,x\n");
  const auto dropped = rows - static_cast<std::int64_t>(kept_bytes / row.size());
  port.await(dropped + 2);
  CHECK(port.read(1, 1) + " " + port.read(dropped + 1, 1) == "_,_ 5,6");
  CHECK_CONTAINS(port.warnings.at(0).message, "from record 1 on were dropped");
}

TEST_CASE("a sequential source keeps what has not been released") {
  constexpr int record_bytes = 1000;
  Opened opened("feed", std::nullopt, {{"v", {Type::string, record_bytes}}});
  const Writer writer(opened.box.path("feed"));
  for (int index = 0; index < 100; ++index) {
    std::string record = std::to_string(index);
    record.resize(record_bytes);
    writer.send(record);
    opened.input->source().release(index - 2);
    if (index >= 2) CHECK(opened.read(index - 2, 3) == format("<{}> <{}> <{}>", index - 2, index - 1, index));
  }
  CHECK_THROWS_AS(opened.read(0, 1), std::logic_error);
}

} // namespace
} // namespace rql::input
