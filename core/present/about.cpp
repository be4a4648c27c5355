// The text is made from the JSON by general rules, so it also shows what a later release has put in a label.
#include "core/present/about.hpp"

#include <vector>

#include <fmt/format.h>
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include "core/base/json_document.hpp"
#include "core/present/printable.hpp"

namespace rql::present {
namespace {

using Fact = rapidjson::Value;

rapidjson::Document facts_of(const storage::Artifact& artifact) {
  storage::Label label = artifact.label().value_or(storage::Label{artifact.stream()});
  label.timing = artifact.timing();
  JsonDocument whole;
  whole.read(storage::text_of(label));

  rapidjson::Document facts(rapidjson::kObjectType);
  auto& memory = facts.GetAllocator();
  const auto take = [&](const auto& member) {
    facts.AddMember(Fact(member.name, memory), Fact(member.value, memory), memory);
  };
  for (const char* name : {"stream", "interval", "origin", "axis", "stretches"})
    if (const auto found = whole.FindMember(name); found != whole.MemberEnd()) take(*found);
  if (const auto about = whole.FindMember("about"); about != whole.MemberEnd())
    for (const auto& member : about->value.GetObject()) take(member);
  return facts;
}

std::string as_json(const Fact& fact) {
  rapidjson::StringBuffer buffer;
  rapidjson::Writer writer(buffer);
  fact.Accept(writer);
  return {buffer.GetString(), buffer.GetSize()};
}

std::string as_word(const Fact& fact, std::string_view kept = {}) {
  return printable(fact.IsString() ? std::string(fact.GetString(), fact.GetStringLength()) : as_json(fact), kept);
}

bool says_nothing(const Fact& fact) {
  return fact.IsNull() || (fact.IsArray() && fact.Empty()) || (fact.IsObject() && fact.ObjectEmpty()) || fact == "";
}

/// An object becomes "name value, name value".
std::string as_phrase(const Fact& fact) {
  std::vector<std::string> parts;
  if (fact.IsArray()) {
    for (const Fact& item : fact.GetArray()) parts.push_back(as_phrase(item));
    return fmt::to_string(fmt::join(parts, " "));
  }
  if (!fact.IsObject()) return as_word(fact);
  for (const auto& [name, value] : fact.GetObject()) {
    if (name == "about" || says_nothing(value)) continue;
    const std::string phrase = value.IsObject() ? "(" + as_phrase(value) + ")" : as_phrase(value);
    parts.push_back(name == "name" ? phrase : as_word(name) + " " + phrase);
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

/// The lines that follow a fact's name.
std::vector<std::string> as_lines(const Fact& fact) {
  std::vector<std::string> lines;
  if (fact.IsArray()) {
    for (const Fact& item : fact.GetArray()) lines.push_back(as_phrase(item));
  } else if (fact.IsObject()) {
    for (const auto& [name, value] : fact.GetObject()) lines.push_back(as_word(name) + " " + as_phrase(value));
  } else {
    std::string text = as_word(fact, "\t\r\n");
    std::erase(text, '\r');
    for (std::size_t start = 0; start < text.size(); start += lines.back().size() + 1)
      lines.push_back(text.substr(start, text.find('\n', start) - start));
  }
  return lines;
}

std::string as_table(const Fact& facts) {
  std::string text;
  for (const auto& [name, fact] : facts.GetObject()) {
    if (says_nothing(fact)) continue;
    std::string heading = as_word(name);
    for (const std::string& line : as_lines(fact)) {
      text += line.empty() ? "\n" : fmt::format("{:10} {}\n", heading, line);
      if (!line.empty()) heading.clear();
    }
  }
  return text;
}

} // namespace

std::string about_json(const storage::Artifact& artifact) { return as_json(facts_of(artifact)) + "\n"; }

// What produced the last records comes first. Each earlier run that differed from the next then has a part of its own.
std::string about_text(const storage::Artifact& artifact) {
  const rapidjson::Document facts = facts_of(artifact);
  std::string text = as_table(facts);
  const auto stretches = facts.FindMember("stretches");
  if (stretches == facts.MemberEnd()) return text;
  const auto all = stretches->value.GetArray();
  for (auto next = all.End() - 1; next != all.Begin(); --next)
    if (const auto about = next[-1].FindMember("about"); about != next[-1].MemberEnd())
      text += fmt::format("\nBefore index {}:\n{}", as_word((*next)["index"]),
                          about->value.ObjectEmpty() ? "not known\n" : as_table(about->value));
  return text;
}

} // namespace rql::present
