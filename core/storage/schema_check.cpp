#include "core/storage/schema_check.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "core/base/remedy.hpp"
#include "core/storage/file.hpp"

namespace rql::storage {
namespace {

std::string type_of(const value::Field& field) {
  const std::int64_t count = field.shape.type == Type::string ? field.shape.length : field.count;
  const bool counted = field.shape.type == Type::string || count != 1;
  return fmt::format("{}{}", name_of(field.shape.type), counted ? fmt::format("[{}]", count) : "");
}

/// The first thing that differs; empty if nothing does.
std::string difference(const Descriptor& stored, const Descriptor& planned, bool rotating) {
  if (stored.fields.size() != planned.fields.size())
    return fmt::format("its number of fields is {}, and the plan's is {}", stored.fields.size(), planned.fields.size());
  for (std::size_t i = 0; i < planned.fields.size(); ++i)
    if (type_of(stored.fields[i]) != type_of(planned.fields[i]))
      return fmt::format("it has {} where the plan has {} {}", type_of(stored.fields[i]), type_of(planned.fields[i]),
                         abridged(planned.fields[i].name));
  const bool declared = planned.reference.has_value();
  if (declared && stored.reference != planned.reference) return "it names another source";
  if ((declared || rotating) && stored.kind() != planned.kind()) return "it has another TYPE";
  if (rotating && stored.retention != planned.retention) return "it has another RETENTION";
  return {};
}

std::string on_one_line(std::string_view text) {
  std::string line = abridged(text, 400);
  std::replace_if(line.begin(), line.end(), [](char c) { return c == '\n' || c == '\r' || c == '\t'; }, ' ');
  line.erase(std::unique(line.begin(), line.end(), [](char a, char b) { return a == ' ' && b == ' '; }), line.end());
  return line;
}

} // namespace

std::optional<Diagnostic> schema_mismatch(const std::string& path, const Descriptor& planned, bool rotating) {
  if (planned.in_memory() || !status_of(path)) return std::nullopt;
  const std::string planned_text = text_of(planned);
  SourceText source;
  std::string cause;
  try {
    source = read_descriptor_text(path);
    if (source.text == planned_text) return std::nullopt;
    const Descriptor stored = parse_descriptor(source);
    if (!stored.in_memory()) cause = difference(stored, planned, rotating);
  } catch (const Error& unreadable) {
    cause = unreadable.what();
  }
  if (cause.empty()) return std::nullopt;
  return Diagnostic{.message = fmt::format("descriptor schema mismatch in '{}': {}", path, cause),
                    .help = {"stored:  " + on_one_line(source.text), "planned: " + on_one_line(planned_text),
                             "remove the stream's files, or store the run in another directory"},
                    .remedies = {{Request::overwrite, "{} would replace them"}}};
}

std::string obstacle_to_appending(const Label& stored, const Label& planned) {
  if (const std::string cause = difference(stored.descriptor, planned.descriptor, true); !cause.empty())
    return "it has another schema: " + cause;
  const auto [was, is] = std::ranges::mismatch(stored.descriptor.fields, planned.descriptor.fields);
  if (was != stored.descriptor.fields.end())
    return fmt::format("it has another schema: it has the field '{}' where the plan has '{}'", abridged(was->name),
                       abridged(is->name));
  if (stored.descriptor.flags != planned.descriptor.flags || !has_fields_first(stored.descriptor))
    return "its descriptor has other settings";
  if (stored.timing && stored.timing->interval != planned.timing->interval)
    return fmt::format("its interval is {}, and the plan's is {}", stored.timing->interval.to_string(),
                       planned.timing->interval.to_string());
  if (stored.is_sparse != planned.is_sparse) return stored.is_sparse ? "it is sparse" : "it is not sparse";
  if (stored.axis && (!planned.axis || stored.axis->of_one_channel() != planned.axis->of_one_channel()))
    return "its slots stand for another axis";
  if (stored.data != planned.data)
    return fmt::format("its data is in '{}', and the plan's would be in '{}'", stored.data, planned.data);
  return {};
}

} // namespace rql::storage
