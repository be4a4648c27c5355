// Results on their way out: --export, cat -o, --time and --where.
#include <rql/format.hpp>

#include "reading.hpp"

namespace rql::test {
namespace {

/// The stream `late` starts at index 1, and has a NULL and a RATIONAL.
struct Job : Sandbox {
  Job() {
    write("a.txt", "1 3 NULL 8 -5");
    write("q.rql",
          "DECLARE x INTEGER STREAM a, 1/4 FILE 'a.txt'\nSELECT x AS x, AVG(x : 2) AS mean STREAM late FROM a\n");
  }

  std::string exported(const std::string& file, const std::string& options = "") const {
    output(format("rql run q.rql --export late={} {}", file, options));
    return read(file);
  }
};

TEST_CASE("a table has true indices and times, from a run and from cat alike") {
  const Job job;
  const std::string table = "index,time,x,mean\n1,0.25,3,2\n2,0.5,,3\n3,0.75,8,8\n4,1,-5,1.5\n";
  CHECK(job.exported("out.csv") == table);
  CHECK(job.output("rql cat late -o again.CSV && cat again.CSV") == table);
  CHECK(job.exported("out.tsv").starts_with("index\ttime\tx\tmean\n1\t0.25\t3\t2\n"));
  CHECK(job.exported("out.jsonl", "--where 'mean = 3'") == "{\"index\":2,\"time\":0.5,\"x\":null,\"mean\":3}\n");
  CHECK(job.output("rql cat late --from 1s -o last.csv && cat last.csv") == "index,time,x,mean\n4,1,-5,1.5\n");
}

TEST_CASE("--time and --where shape what is printed") {
  const Job job;
  CHECK(job.output("rql run q.rql --print late --format csv --time --where 'x > 0 AND mean != 7'") ==
        "index,time,x,mean\n1,0.25,3,2\n3,0.75,8,8\n");
  CHECK(job.output("rql cat late --time --where 'time() >= 1'") ==
        "index  time     x  mean\n    4     1    -5   1.5\n");
  CHECK(job.output("rql run q.rql --print a --print late --format jsonl --time --where 'x = 8'") ==
        "{\"stream\":\"a\",\"index\":3,\"time\":0.75,\"fields\":{\"x\":8}}\n"
        "{\"stream\":\"late\",\"index\":3,\"time\":0.75,\"fields\":{\"x\":8,\"mean\":\"8/1\"}}\n");
  CHECK_CONTAINS(job.run("rql cat late --where 'meen > 1'").err, "--where:1:1: error");
  for (const char* condition : {"x > AVG(x : 2)", "rising(x > 1)"})
    CHECK_CONTAINS(job.run(format("rql cat late --where '{}'", condition)).err, "cannot look back");
  CHECK(job.run("rql run q.rql --where 'x > 1'").code == 2);
}

TEST_CASE("an export is the same on any number of threads") {
  const Sandbox box;
  box.write("q.rql", "DECLARE x INTEGER STREAM a, 1/1000 FILE 'a.csv'\nSELECT x AS x STREAM s FROM a");
  box.output(
      "seq 100000 > a.csv; for n in 1 3; do "
      "rql run q.rql --threads $n --export s=$n.csv --export s=$n.npy --time --where 'mod(x, 1000) < 700'; done");
  box.output(
      "cmp 1.csv 3.csv && cmp 1.npy 3.npy && rql cat s -o 4.csv --where 'mod(x, 1000) < 700' && cmp 1.csv 4.csv");
  CHECK(box.output("wc -l < 3.csv; tail -n 1 3.csv") == "70001\n99999,99.999,100000\n");
}

TEST_CASE("text stays text, and headings differ") {
  const Sandbox box;
  box.write("a.csv", "s,n\n=1+1,1\n\"NA\",2\n\"a,\"\"b\"\"\",3\n-5,4\n\xFF,5\n");
  box.write("q.rql",
            "DECLARE s STRING[8], n INTEGER STREAM a, 1 FILE 'a.csv'\nSELECT s AS time, n AS index STREAM r FROM a");
  CHECK_CONTAINS(box.run("rql run q.rql --export r=r.jsonl").err, "--with lossy=true");
  CHECK_CONTAINS(box.run("rql run q.rql --export r=r.csv --export r=r.jsonl --with lossy=true").err, "formula");
  CHECK(box.read("r.csv") ==
        "index,time,time_2,index_2\n0,0,'=1+1,1\n1,1,\"NA\",2\n2,2,\"a,\"\"b\"\"\",3\n3,3,-5,4\n4,4,\xFF,5\n");
  CHECK_CONTAINS(box.read("r.jsonl"), "\"time_2\":\"\xEF\xBF\xBD\"");
  CHECK(box.output("rql cat r --format csv --first 0") == "index,time,index_2\n");
}

TEST_CASE("an export stops at what its format cannot hold") {
  const Sandbox box;
  box.write("a.csv", "s,x\nab,0.5\n,inf\ncd,0.25\n");
  box.write("q.rql", "DECLARE s STRING[2], x DOUBLE STREAM a, 1 FILE 'a.csv'\nSELECT x STREAM low FROM a WHERE x < 1");
  for (const auto& [order, option] : {std::pair("a=a.npy", "lossy"), {"a=a.jsonl", "lossy"}, {"low=a.wav", "splice"}}) {
    const std::string command = format("rql run q.rql --export {}", order);
    CHECK_CONTAINS(box.run(command).err, format("--with {}=true", option));
    CHECK(box.run(format("{} --with {}=true", command, option)).code == 0);
  }
  box.write("nan.rql", "DECLARE x DOUBLE STREAM a, 1 FILE 'a.csv'\nSELECT x - x AS d STREAM r FROM a VOLATILE");
  CHECK_CONTAINS(box.run("rql run nan.rql --export r=r.jsonl").err, "record 1 has a NaN in 'd'");
  box.output("rql run q.rql --export low=low.npy");
  CHECK(contents(box.path("low.npy"), {integer("index"), real("time"), real("v")}) == "0 0 0.5|2 2 0.25");
}

TEST_CASE("sound and arrays read back, and their writers say what was lost") {
  const Sandbox box;
  box.write("a.txt", "1 0.5  -40000 -2  NULL 1");
  box.write("q.rql", "DECLARE n INTEGER, v DOUBLE STREAM a, 1/8000 FILE 'a.txt'\nSELECT n STREAM raw FROM a\n"
                     "SELECT v STREAM unit FROM a\nSELECT * STREAM slow FROM raw - 3/8000");
  const auto warnings = [&](const std::string& options) { return box.run("rql run q.rql " + options).err; };
  const auto back = [&](const char* file, const value::Schema& schema) {
    return contents(box.path(file), schema, {1, 8000});
  };
  CHECK_CONTAINS(warnings("--export raw=a.wav"), "-40000 in 'raw_0', which does not fit a sample of 16 bits");
  CHECK_CONTAINS(warnings("--export raw=a.wav --with clip=true"), "record 2 has a NULL in 'raw_0'");
  CHECK_CONTAINS(warnings("--export raw=a.wav --with clip=true --with silence=true"),
                 "1 samples do not fit 16 bits, and were clipped");
  box.output("rql run q.rql --export raw=a.flac --export raw=a.csv --with bits=24 --with silence=true");
  CHECK(back("a.wav", {integer("n")}) == "1|-32768|0");
  CHECK(back("a.flac", {integer("n")}) == "1|-40000|0");
  CHECK_CONTAINS(warnings("--export unit=b.wav --export unit=b.flac --with clip=true"), "a player will clip them");
  CHECK(back("b.wav", {real("v")}) == "0.5|-2|1");
  CHECK(back("b.flac", {integer("v")}) == "4194304|-8388608|8388607");
  CHECK_CONTAINS(warnings("--export slow=c.wav"), "needs a whole number of records a second");
  CHECK_CONTAINS(warnings("--export raw=c.wav --with bit=8"), "did you mean 'bits'?");
  CHECK_CONTAINS(warnings("--export a=a.npy --export unit=b.npy"), "cannot hold a NULL");
  CHECK(back("a.npy", {real("v"), real("n")}) == "0.5 1|-2 -40000|1 nan");
  CHECK(back("b.npy", {real("v")}) == "0.5|-2|1");
}

TEST_CASE("an export that fails leaves the earlier file, and none replaces an input") {
  const Job job;
  const std::string before = job.exported("out.csv");
  job.output("chmod 600 out.csv");
  job.exported("out.csv");
  job.write("a.txt", "1 2 oops");
  CHECK(job.run("rql run q.rql --export late=out.csv --export late=new.wav").code == 1);
  CHECK(job.read("out.csv") == before);
  CHECK(job.output("stat -c %a out.csv; ls -A | grep -e partial -e new || true") == "600\n");
  CHECK_CONTAINS(job.run("rql run q.rql --source a=out.csv --export late=./out.csv").err, "the source of 'a'");
  CHECK_CONTAINS(job.run("rql run q.rql --export late=b.csv --export a=./b.csv").err, "two exports");
  CHECK_CONTAINS(job.run("rql run q.rql --export late=b.xlsx").err, "no writer claims");
}

TEST_CASE("an export keeps the good records of a live source that fails") {
  const Sandbox box;
  box.write("q.rql", "DECLARE v INTEGER STREAM a, 1 FILE '-' WITH (format = 'csv')");
  const Outcome outcome = box.run("printf '1\\n2\\n3x\\n' | rql run q.rql --export a=a.csv");
  CHECK(outcome.code == 1);
  CHECK_CONTAINS(outcome.err, "exported to a.csv");
  CHECK(box.output("cut -d, -f1,2,4 a.csv") == "index,time,v\n0,0,1\n1,1,2\n");
}

TEST_CASE("a served run keeps its export if the live source ends in the middle of a record") {
  const Sandbox box;
  box.write("q.rql", "DECLARE v INTEGER STREAM a, 1 FILE '-' WITH (format = 'binary')");
  const Outcome outcome = box.run(R"(printf '\1\0\0\0\2' | rql run q.rql --export a=a.csv --serve lab)");
  CHECK_CONTAINS(outcome.err, "exported to a.csv");
  CHECK(box.output("cut -d, -f1,4 a.csv") == "index,v\n0,1\n");
}

TEST_CASE("a name that promises a format gets a warning") {
  const Sandbox box;
  box.write("a.bin", std::string("\x93NUMPY\1\0", 8));
  box.write("q.rql", "DECLARE x INTEGER STREAM a, 1 FILE 'a.bin'\nSELECT x STREAM s FROM a FILE 'out.wav'");
  CHECK_CONTAINS(box.run("rql run q.rql").err, "WITH (format = 'npy')");
  CHECK_CONTAINS(box.run("sed -i '1s/FILE/BINFILE/' q.rql; rql run q.rql").err, "--export s=out.wav");
  CHECK(box.read("out.wav") == box.read("a.bin"));
}

TEST_CASE("the help for a table in a text source gives a clause that reads it") {
  const Sandbox box;
  for (const char* content : {"# x y\n512.0 300\n", "512,300\n", "512,0 300,0\n", "x;y\n512;300\n"}) {
    box.write("a.txt", content);
    box.write("q.rql", "DECLARE x DOUBLE, y DOUBLE STREAM a, 1 FILE 'a.txt'");
    CHECK(box.output("(rql run q.rql --print a 2>&1 || true) | grep -o ' WITH (.*' >> q.rql; rql run q.rql --print a "
                     "--format csv") == "index,x,y\n0,512,300\n");
  }
}

TEST_CASE("an export under --append follows a clock that is set during the run") {
  const Sandbox box;
  box.write("q.rql", "DECLARE v INTEGER STREAM a, 1 FILE '-' WITH (format = 'csv', time = 't')\n"
                     "SELECT v STREAM q FROM a");
  box.output(R"sh(
    for hour in 10 12; do
      { printf "t,v\n2024-03-01T$hour:00:00,1\n2024-03-01T$hour:00:01,2\n"
        until [ "$(rql cat q --format csv 2>/dev/null | wc -l)" -gt $((hour * 2 - 18)) ]; do sleep 0.02; done
        printf '2024-03-01T09:00:00,3\n2024-03-01T09:00:01,4\n'; } | rql run q.rql --append --export q=q.csv
    done)sh");
  CHECK(box.output("tail -n +2 q.csv | cut -d, -f3 | cut -c12-19 | paste -sd ' '") ==
        "10:00:00 10:00:01 09:00:00 09:00:01 12:00:00 12:00:01 09:00:00 09:00:01\n");
}

TEST_CASE("--append does not write an export afresh from a stored stream that is gone") {
  const Sandbox box;
  box.write("q.rql", "DECLARE v INTEGER STREAM a, 1 FILE '-' WITH (format = 'csv') SELECT v STREAM q FROM a");
  box.output("seq 2 | rql run q.rql --export q=out.csv; rm q q.desc q.meta q.rql.json");
  CHECK_CONTAINS(box.run("echo 3 | rql run q.rql --append --export q=out.csv").err, "would lose its records");
  CHECK(box.output("wc -l <out.csv") == "3\n");
}

} // namespace
} // namespace rql::test
