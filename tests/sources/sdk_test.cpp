// What RQL_SOURCE makes of a class, and how the host treats a reader that misbehaves.
#include <rql/source.hpp>

#include "reading.hpp"

namespace {

/// Gives 0, 1.5, 3 and 4.5, one at a time. The name of the first field chooses a fault.
class Counter {
public:
  explicit Counter(const rql::SourceFile& file) : fault_(file.slots().front().name) {}

  rql::SourceHeader header() const {
    if (fault_ == "placed") throw rql::SourceError("no good\nmend it", {.line = 3, .column = 4});
    rql::SourceHeader header{{{"value", {fault_ == "rational" ? rql::Type::rational : rql::Type::float64}}}};
    if (fault_ == "boastful") header.records = 5;
    return header;
  }

  std::size_t read(rql::RecordBuffer& records) {
    if (fault_ == "throwing") throw std::logic_error("broken");
    if (fault_ == "greedy") return records.capacity() + 1;
    if (next_ == 4) return 0;
    if (fault_ == "wide") records.set(0, 1, 0);
    if (fault_ == "long") records.set_null(records.capacity(), 0);
    if (fault_ == "sparse") records.set_null(0, 0);
    records.set(0, 0, 1.5 * next_++);
    return 1;
  }

private:
  std::string fault_;
  int next_ = 0;
};

} // namespace

RQL_SOURCE(Counter, .name = "counter", .extensions = {".count", ".Count.GZ"})

namespace rql::test {
namespace {

host::Reader counter() { return host::reader_of(*rql_plugin()->sources[0], "libcounter.so"); }

std::string counted(const value::Field& field) { return contents(counter(), {"s", {field}, 1, build_path()}); }

TEST_CASE("a reader that cannot seek is read up to the place, or opened again") {
  const value::Schema schema{real("x")};
  host::Recording recording(counter(), {"s", schema, 1, build_path()});
  CHECK_FALSE(recording.can_jump());
  recording.seek(2);
  CHECK(spelled(recording, schema) == "3|4.5");
  recording.seek(1);
  CHECK(spelled(recording, schema, 2) == "1.5|3");
  recording.seek(100);
  CHECK(recording.read(1).count == 0);
}

TEST_CASE("a value that its field cannot hold is a bad value") {
  CHECK(counted(integer("x")) == "0:0: record 1 holds 1.5, which the INTEGER field 'x' cannot");
  CHECK(counted(text("x", 4)) == "0:0: record 0 holds 0, which the STRING field 'x' cannot");
}

TEST_CASE("a reader's failures and faults are reported") {
  CHECK(counted(real("placed")) == "3:4: no good\nmend it");
  CHECK(counted(real("throwing")) == "0:0: broken");
  CHECK_CONTAINS(counted(real("greedy")), "source reader 'counter' (libcounter.so) failed: it gave more records");
  CHECK_CONTAINS(counted(real("boastful")), "fewer records than its header promised");
  CHECK_CONTAINS(counted(real("rational")), "slot 'value' cannot be declared");
  CHECK_CONTAINS(counted(real("wide")), "the reader set slot 1 of row 0");
  CHECK_CONTAINS(counted(real("long")), "the reader set slot 0 of row");
}

TEST_CASE("a slot holds what was last set in it") { CHECK(counted(real("sparse")) == "0|1.5|3|4.5"); }

TEST_CASE("the longest extension chooses the reader, and each is claimed once") {
  host::Readers readers;
  readers.add({"zip", "libzip.so", {".gz"}, {}});
  readers.add(counter());
  CHECK(readers.find("a.COUNT.gz")->name == "counter");
  CHECK(readers.find("a.gz")->name == "zip");
  CHECK(readers.find("a.count/b") == nullptr);
  readers.add({"new", "libnew.so", {".gz"}, {}}, true);
  CHECK(readers.all().size() == 2);
  CHECK_THROWS_WITH(readers.add({"bad", "libbad.so", {"gz"}, {}}), doctest::Contains("no extension"));
  CHECK_THROWS_WITH(readers.add({"last", "liblast.so", {".GZ"}, {}}), doctest::Contains("registered twice"));
}

} // namespace
} // namespace rql::test
