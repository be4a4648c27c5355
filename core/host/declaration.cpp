#include "core/host/declaration.hpp"

#include <algorithm>

#include <unistd.h>

#include <fmt/core.h>
#include <rql/names.hpp>
#include <rql/source_file.hpp>

#include "core/plan/streams.hpp"

namespace rql::host {
namespace {

/// Every option takes its value from text, so quotes are never wrong. Only those that plainly need none go without.
std::string spelled_option(const WrittenOption& option) {
  const std::string& text = option.text;
  const bool is_count = !text.empty() && text.size() < 10 && text.find_first_not_of("0123456789") == std::string::npos;
  return fmt::format("{} = {}", option.name,
                     is_count || text == "true" || text == "false" ? text : string_literal(text));
}

/// The options that `added` does not give anew, and then `added`.
std::string merged_options(const WrittenOptions& options, std::string_view added) {
  const std::string padded = fmt::format(", {}", added);
  std::string text;
  for (const WrittenOption& each : options)
    if (padded.find(fmt::format(", {} = ", each.name)) == std::string::npos) text += ", " + spelled_option(each);
  if (!added.empty()) text += padded;
  return text.erase(0, 2);
}

} // namespace

const WrittenOption* Declaration::find(std::string_view name) const {
  const auto found = std::ranges::find(with, name, &WrittenOption::name);
  return found != with.end() ? &*found : nullptr;
}

std::string Declaration::format() const {
  const WrittenOption* const option = find("format");
  if (option != nullptr) return lower_case(option->text);
  if (kind == "FILE") return "";
  return kind == "TEXTFILE" ? "text" : "binary";
}

std::string Declaration::completed(std::string advice) const {
  constexpr std::string_view opening = "WITH (";
  const std::size_t found = advice.find(opening);
  if (found == std::string::npos) return advice;
  const std::size_t start = found + opening.size();
  return advice.substr(0, start) + merged_options(with, std::string_view(advice).substr(start));
}

std::string Declaration::to_string() const {
  std::string text = "DECLARE ";
  for (const value::Field& field : schema) {
    text += fmt::format("{}{} {}", &field == schema.data() ? "" : ", ", field.name, name_of(field.shape.type));
    if (field.shape.type == Type::string) text += fmt::format("[{}]", field.shape.length);
    if (field.count > 1) text += fmt::format("[{}]", field.count);
  }
  const std::string clause = merged_options(with, suggested);
  return fmt::format("{} STREAM {}, {} {} {}{}{}", text, stream,
                     interval.denominator() == 1 ? Fraction::digits(interval.numerator()) : interval.to_string(), kind,
                     string_literal(path), options, clause.empty() ? "" : " WITH (" + clause + ")");
}

Declaration declaration_of(const plan::Plan& plan, plan::NodeId source) {
  Declaration declaration{std::string(plan::name(plan, source)), plan::schema(plan, source),
                          plan.fraction(source, Key::interval), std::string(plan.text(source, Key::path))};
  if (declaration.path == "-" && ::access("-", F_OK) != 0) declaration.path = "/dev/stdin";
  if (plan.has(source, Key::source_kind)) declaration.kind = plan.text(source, Key::source_kind);
  if (plan.has(source, Key::timeout))
    declaration.options += " TIMEOUT " + plan.fraction(source, Key::timeout).to_string();
  for (const auto& [key, word] :
       {std::pair{Key::disposable, " DISPOSABLE"}, {Key::oneshot, " ONESHOT"}, {Key::hold, " HOLD"}})
    if (plan.has(source, key)) declaration.options += word;
  if (const plan::Attribute* const with = plan.attribute(source, Key::with))
    for (const plan::NodeId option : plan.operands(with->node))
      declaration.with.push_back({std::string(plan::name(plan, option)), std::string(plan.text(option, Key::spelling)),
                                  plan.source().place(plan.location(option))});
  return declaration;
}

plan::NodeId declare_source(plan::Plan& plan, std::string_view name, const value::Schema& schema,
                            const Fraction& interval) {
  const plan::NodeId fields = plan.create(Kind::list, {});
  for (const auto& [label, shape, count] : schema) {
    const plan::NodeId field = plan.append(fields, plan.create(Kind::field, {}));
    plan.set(field, Key::name, std::string_view(label));
    plan.set(field, Key::type, static_cast<std::int64_t>(shape.type));
    if (shape.type == Type::string) plan.set(field, Key::length, shape.length);
    if (count > 1) plan.set(field, Key::count, count);
  }
  const plan::NodeId source = plan.create(Kind::source, {}, {fields});
  plan.set(source, Key::name, name);
  plan.set(source, Key::interval, interval);
  return source;
}

} // namespace rql::host
