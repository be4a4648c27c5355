// What RQL_FUNCTION makes of a lambda, and what the host makes of the descriptor.
#include <stdexcept>

#include <rql/function.hpp>

#include "calling.hpp"

namespace {

using std::int32_t;
using std::optional;
using std::string_view;

int32_t divide(int32_t a, int32_t b) noexcept { return a / b; }

} // namespace

RQL_FUNCTION(quotient, divide, rql::alias("quot"))
RQL_FUNCTION(
    scale, [](int32_t x, double by) { return x * by; }, [](double x, int32_t by) { return x * by; },
    [](double x, double by) { return x * by; }, [](float x) { return x; }, [](double x) { return x; })
RQL_FUNCTION(exact, [](double x) { return x; }, rql::refuse(rql::Type::integer))
RQL_FUNCTION(otherwise, [](optional<int32_t> x, int32_t fallback) { return x.value_or(fallback); })
RQL_FUNCTION(positive, [](int32_t x) { return x != 0 ? optional(x > 0) : std::nullopt; })
RQL_FUNCTION(glue, [](const std::string& a, string_view b) { return a + std::string(b); })
RQL_FUNCTION(repeat, [](int32_t n) { return n >= 0 ? optional(std::string(n, 'x') + '\0' + "unseen") : std::nullopt; })
RQL_FUNCTION(lookup, [table = std::vector{10, 20}](int32_t i) { return table.at(i); })
RQL_FUNCTION(strange, [](int32_t x) -> int32_t { throw x; })
RQL_FUNCTION(inverse, [](int32_t x) { return rql::Rational{1, x}; })
RQL_FUNCTION(square_less_one, [](double x) { return x * x - 1; })
RQL_FUNCTION(run_length, [](rql::Output<optional<int32_t>> out, rql::Input<int32_t> in) {
  for (std::size_t row = 0; row < in.size(); ++row) out.data()[row] = in.data()[row] + static_cast<int32_t>(in.size());
  if (in[0] == 0) out.set(0, std::nullopt);
})

namespace rql::test {
namespace {

TEST_CASE("an exact overload wins, then the lowest, and a tie is an error") {
  CHECK(choice(own(), "scale", {{Type::float64}}) == "(DOUBLE) DOUBLE");
  CHECK(choice(own(), "scale", {{Type::rational}}) == "(FLOAT) FLOAT");
  CHECK(choice(own(), "scale", {{Type::byte}, {Type::float32}}) == "(INTEGER, DOUBLE) DOUBLE");
  CHECK(choice(own(), "scale", {{Type::uint}, {Type::uint}}) == "(DOUBLE, DOUBLE) DOUBLE");
  CHECK(choice(own(), "scale", {{Type::integer}, {Type::integer}}) ==
        "the call of 'scale' with (INTEGER, INTEGER) is ambiguous: it could mean (INTEGER, DOUBLE) or (DOUBLE, "
        "INTEGER); convert an argument");
  CHECK(own().find("scale")->arities == 0b110);
}

TEST_CASE("nothing is demoted, and no number becomes text") {
  CHECK(choice(own(), "QUOT", {{Type::float32}, {Type::integer}}) ==
        "'quotient' takes (INTEGER, INTEGER), not (FLOAT, INTEGER)");
  CHECK(choice(own(), "glue", {{Type::string, 1}, {Type::integer}}) ==
        "'glue' takes (STRING, STRING), not (STRING, INTEGER)");
}

TEST_CASE("a refusal stops its own type alone") {
  CHECK(choice(own(), "exact", {{Type::integer}}) == "'exact' over an INTEGER value is not implemented");
  CHECK(choice(own(), "exact", {{Type::byte}}) == "(DOUBLE) DOUBLE");
}

TEST_CASE("a lambda never sees a NULL that it did not ask for") {
  CHECK(call(own(), "quotient", {column<int32_t>({6, null, 8, 9}), column<int32_t>({2, 1, null, 3})}) ==
        "INTEGER: 3 NULL NULL 3");
  CHECK(call(own(), "otherwise", {column<int32_t>({1, null, null, 4}), column<int32_t>({9, 9, null, null})}) ==
        "INTEGER: 1 9 NULL NULL");
  CHECK(call(own(), "positive", {column<int32_t>({5, 0, null, -5})}) == "INTEGER: 1 NULL NULL 0");
  CHECK(call(own(), "inverse", {column<int32_t>({null, 4})}) == "RATIONAL: NULL 1/4");
}

TEST_CASE("a batch lambda is called for each range without NULLs") {
  CHECK(call(own(), "run_length", {column<int32_t>({0, 10, 20, null, null, 30})}) ==
        "INTEGER: NULL 13 23 NULL NULL 31");
}

TEST_CASE("text results are copied, and end at a zero byte") {
  CHECK(choice(own(), "glue", {{Type::string, 3}, {Type::string, 4}}) == "(STRING, STRING) STRING[39]");
  CHECK(choice(bundled(), "null2zero", {{Type::string, 3}}) == "(STRING) STRING[3]");
  CHECK(call(own(), "glue", {column<string_view>({"a", "", null}), column<string_view>({"bc", "", "d"})}) ==
        "STRING: 'abc' '' NULL");
  CHECK(call(own(), "repeat", {column<int32_t>({2, -1, 9000, 1})}) ==
        "STRING: 'xx' NULL '" + std::string(9000, 'x') + "' 'x'");
}

TEST_CASE("a failure names the function and its library") {
  CHECK(call(own(), "lookup", {column<int32_t>({1, 0})}) == "INTEGER: 20 10");
  CHECK(call(own(), "lookup", {column<int32_t>({2})}).starts_with("function 'lookup' (libown.so) failed: "));
  CHECK(call(own(), "strange", {column<int32_t>({2})}).ends_with("not a std::exception"));
  CHECK(call(own(), "inverse", {column<int32_t>({-4})}).ends_with("denominator is not positive"));
}

TEST_CASE("a product is rounded before it is added") {
  const double x = 1 + std::ldexp(1.0, -27);
  CHECK(call(own(), "square_less_one", {column<double>({x})}) == "DOUBLE: 1.4901161193847656e-08");
}

TEST_CASE("a name is registered once, unless it is replaced") {
  host::Functions functions = own();
  RqlFunction other = *own().find("positive")->descriptor;
  other.name = "Quot";
  CHECK_THROWS_WITH(functions.add(other, "libnew.so"),
                    "function 'Quot' is registered twice: by 'libown.so' and by 'libnew.so'");
  other.name = "Quotient";
  functions.add(other, "libnew.so", {.replace = true});
  CHECK(functions.all().size() == own().all().size());
  CHECK(functions.find("quot")->library == "libnew.so");
}

TEST_CASE("a malformed descriptor is refused") {
  const auto refusal = [](void (*spoil)(RqlFunction&, RqlOverload&)) -> std::string {
    RqlFunction function = *own().find("positive")->descriptor;
    RqlOverload overload = *function.overloads[0];
    const RqlOverload* const overloads[] = {&overload, own().find("exact")->descriptor->overloads[0], nullptr};
    function.overloads = overloads;
    spoil(function, overload);
    try {
      host::Functions().add(function, "libbad.so");
      return "accepted";
    } catch (const Error& error) {
      return error.what();
    }
  };
  CHECK(refusal([](auto&, auto&) {}) == "accepted");
  CHECK(refusal([](auto& f, auto&) { f.size = 8; }).ends_with("wrong size"));
  CHECK(refusal([](auto& f, auto&) { f.name = "max"; }).ends_with("keyword or no name"));
  CHECK(refusal([](auto& f, auto&) { f.name = "two words"; }).ends_with("keyword or no name"));
  CHECK(refusal([](auto& f, auto&) { f.overloads = nullptr; }).ends_with("no overload"));
  CHECK(refusal([](auto&, auto& o) { o.kernel = nullptr; }).ends_with("no kernel"));
  CHECK(refusal([](auto&, auto& o) { o.result = 99; }).ends_with("unknown type"));
  CHECK(refusal([](auto&, auto& o) { o.arity = 64; }).ends_with("63 parameters"));
  CHECK(refusal([](auto& f, auto& o) { o = *f.overloads[1]; }).ends_with("two overloads take (DOUBLE)"));
}

} // namespace
} // namespace rql::test
