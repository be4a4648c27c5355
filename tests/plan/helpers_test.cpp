// The small tools that the SDK and the core share.
#include <rql/format.hpp>
#include <rql/fraction.hpp>
#include <rql/spelling.hpp>

#include "core/base/source_text.hpp"
#include "tests/support/sandbox.hpp"

using namespace rql;

TEST_CASE("fractions are exact or refused") {
  CHECK((Fraction(6, -4) + Fraction(1, 3)).to_string() == "-7/6");
  CHECK((Fraction(-7, 2).floor() == -4 && Fraction(-7, 2).ceil() == -3));
  const Fraction last_record = Fraction::Term{1} << 62;
  CHECK((last_record * Fraction(2147483647, 3)).to_string() == "9903520309671356180765605888/3");
  CHECK_THROWS_AS(last_record * last_record * last_record, std::overflow_error);
  CHECK_THROWS_AS(Fraction(1) / 0, std::domain_error);
}

TEST_CASE("a value that holds {} stays text") { CHECK(format("{} and {}", "{}", Fraction(1, 2)) == "{} and 1/2"); }

TEST_CASE("a flag and a letter are not formatted as numbers") {
  CHECK(format("{} {} {}", true, 'x', std::uint8_t{7}) == "true x 7");
}

namespace library {

/// Stands for a standard string, whose namespace has a `format` of its own wherever <format> exists.
struct Text : std::string_view {};
template <class... Values>
std::string format(std::string_view, Values&&...) = delete;

} // namespace library

TEST_CASE("format is not ambiguous with that of an argument's namespace") {
  CHECK(format("<{}>", library::Text{"a"}) == "<a>");
}

TEST_CASE("a suggestion is near, or absent") {
  const auto nearest = [](std::string_view word) {
    NearestName finder(word);
    for (const char* name : {"x", "level", "envelope"}) finder.consider(name);
    return finder.best();
  };
  CHECK(nearest("levle") == "level");
  CHECK(nearest("ENVELOP") == "envelope");
  CHECK(nearest("y").empty());
  CHECK(nearest("slope").empty());
}

TEST_CASE("a place counts characters, and shows little of a huge line") {
  const SourceText source{"f.rql", "one\r\n\xC5\xBC\xC3\xB3 here" + std::string(100'000, 'x')};
  const Place place = source.place({10, 4});
  CHECK(place.line == 2);
  CHECK(place.column == 4);
  CHECK(place.excerpt.substr(place.mark_start, place.mark_size) == "here");
  CHECK(place.excerpt.size() < 300);
}
