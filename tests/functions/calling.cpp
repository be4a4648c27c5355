#include "calling.hpp"

#include <algorithm>

#include <rql/format.hpp>
#include <rql/function.hpp>

#include "core/host/names.hpp"
#include "core/pipeline/deployment.hpp"

namespace rql::test {
namespace {

std::string spelled(Type type, const void* values, const std::int32_t* denominators, std::size_t row) {
  const auto at = [&]<class T>(T) { return static_cast<const T*>(values)[row]; };
  switch (type) {
  case Type::byte: return format("{}", at(std::uint8_t{}));
  case Type::integer: return format("{}", at(std::int32_t{}));
  case Type::uint: return format("{}", at(std::uint32_t{}));
  case Type::rational: return to_text(Rational{at(std::int32_t{}), denominators[row]});
  case Type::float32: return std::isnan(at(float{})) ? "nan" : format("{}", at(float{}));
  case Type::float64: return std::isnan(at(double{})) ? "nan" : format("{}", at(double{}));
  default: return format("'{}'", std::string_view(at(RqlText{}).data, at(RqlText{}).size));
  }
}

} // namespace

const host::Functions& bundled() {
  static const pipeline::Deployment deployment;
  return deployment.functions();
}

const host::Functions& own() {
  static const host::Functions functions = [] {
    host::Functions all;
    for (const RqlFunction* each : host::items_of(rql_plugin()->functions)) all.add(*each, "libown.so");
    return all;
  }();
  return functions;
}

std::string call(const host::Functions& functions, std::string_view name, const std::vector<Argument>& arguments) {
  std::vector<Shape> shapes;
  std::vector<RqlColumn> columns;
  for (const Argument& each : arguments) {
    shapes.push_back(each.shape);
    const bool has_nulls = std::ranges::count(each.valid, 0) != 0;
    const bool shares =
        !each.denominators.empty() && std::ranges::min(each.denominators) == std::ranges::max(each.denominators);
    columns.push_back({each.values.data(), has_nulls ? each.valid.data() : nullptr,
                       shares ? nullptr : each.denominators.data(), shares ? each.denominators[0] : 1});
  }
  const host::Function* const function = functions.find(name);
  REQUIRE(function != nullptr);
  const auto [overload, typing] = host::resolve(*function, shapes, 0);
  if (!typing) return typing.refusal;
  for (std::size_t i = 0; i < shapes.size(); ++i) REQUIRE(Type{overload->parameters[i]} == shapes[i].type);

  const std::size_t rows = arguments.front().valid.size();
  std::vector<RqlText> values(rows);
  std::vector<std::int32_t> denominators(rows);
  std::vector<std::uint8_t> valid(rows, 7);
  host::Kernel kernel(*function, *overload);
  try {
    const bool has_nulls = kernel.call(rows, columns, {values.data(), valid.data(), denominators.data()});
    std::string text = format("{}:", typing.shape.type);
    for (std::size_t row = 0; row < rows; ++row)
      text +=
          " " +
          (has_nulls && valid[row] == 0 ? "NULL" : spelled(typing.shape.type, values.data(), denominators.data(), row));
    return text;
  } catch (const Error& error) {
    return error.what();
  }
}

std::string choice(const host::Functions& functions, std::string_view name, const std::vector<Shape>& arguments,
                   std::int64_t width) {
  const auto [overload, typing] = host::resolve(*functions.find(name), arguments, width);
  if (!typing) return typing.refusal;
  std::string text;
  for (std::size_t i = 0; i < overload->arity; ++i)
    text += format("{}{}", i == 0 ? "(" : ", ", Type{overload->parameters[i]});
  return format("{}) {}{}", text, typing.shape.type,
                typing.shape.length != 0 ? format("[{}]", typing.shape.length) : "");
}

} // namespace rql::test
