#include "core/storage/label.hpp"

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <climits>
#include <ctime>
#include <numeric>
#include <span>

#include <sys/xattr.h>

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <rapidjson/error/en.h>
#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include "core/base/json_document.hpp"
#include "core/base/limits.hpp"
#include "core/base/utf8.hpp"
#include "core/storage/sparse.hpp"

namespace rql::storage {
namespace {

using Json = rapidjson::Value;

constexpr std::string_view label_format = "rql-artifact";
constexpr std::int64_t label_version = 1;
constexpr int deepest_about = 32;

std::string json_text(const Json& value) {
  rapidjson::StringBuffer buffer;
  rapidjson::Writer writer(buffer);
  value.Accept(writer);
  return {buffer.GetString(), buffer.GetSize()};
}

std::string json_string(std::string_view text) {
  return json_text(Json(rapidjson::StringRef(text.data(), text.size())));
}

/// A JSON array, with each item on a line of its own.
template <class Item, class Write>
std::string json_list(const std::vector<Item>& items, Write write) {
  std::string text = "[";
  for (const Item& item : items) text += (&item == items.data() ? "\n  " : ",\n  ") + write(item);
  return text + "]";
}

std::string field_text(const value::Field& field) {
  std::string text = fmt::format(R"({{"name":{},"type":"{}")", json_string(field.name), name_of(field.shape.type));
  if (field.shape.type == Type::string) text += fmt::format(R"(,"length":{})", field.shape.length);
  if (field.count != 1) text += fmt::format(R"(,"count":{})", field.count);
  return text + "}";
}

std::string axis_text(const SlotAxis& axis) {
  std::string text = fmt::format(R"({{"unit":{},"step":{})", json_string(axis.unit), axis.step);
  if (axis.start != 0) text += fmt::format(R"(,"start":{})", axis.start);
  if (!axis.positions.empty()) text += fmt::format(R"(,"positions":[{}])", fmt::join(axis.positions, ","));
  if (axis.channels != 1) text += fmt::format(R"(,"channels":{})", axis.channels);
  if (!axis.channel_names.empty()) text += R"(,"names":)" + json_list(axis.channel_names, json_string);
  return text + "}";
}

std::string stretch_text(const RecordedStretch& stretch) {
  std::string text = fmt::format(R"({{"index":{})", stretch.index);
  if (!stretch.about.empty()) text += R"(,"about":)" + stretch.about;
  if (!stretch.date.empty()) text += R"(,"date":)" + json_string(stretch.date);
  if (!stretch.began.empty()) text += R"(,"began":)" + json_string(stretch.began);
  return text + "}";
}

bool is_deeper_than(const Json& value, int levels) {
  const auto deeper = [&](const Json& inner) { return levels == 0 || is_deeper_than(inner, levels - 1); };
  if (value.IsArray()) return std::any_of(value.Begin(), value.End(), deeper);
  if (!value.IsObject()) return false;
  for (const auto& member : value.GetObject())
    if (deeper(member.value)) return true;
  return false;
}

/// Members that it does not know are left alone, so that a later release may add some without a new version.
class LabelReader {
public:
  explicit LabelReader(const SourceText& source) : source_(source) {}

  Label read() const {
    const std::size_t start = source_.text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0;
    JsonDocument root;
    const auto parsed = root.read<rapidjson::kParseIterativeFlag>(std::string_view(source_.text).substr(start));
    if (parsed.IsError())
      refuse(rapidjson::GetParseError_En(parsed.Code()),
             source_.place({static_cast<std::uint32_t>(start + parsed.Offset()), 1}));
    if (text(root, "format") != label_format) refuse(fmt::format("'format' must be \"{}\"", label_format));
    if (const std::int64_t version = number(root, "version", 1); version > label_version)
      refuse(fmt::format("it has version {}, from a later release; this one reads version {}", version, label_version));

    Label label{.stream = text(root, "stream"), .descriptor = descriptor(root), .data = text(root, "data")};
    if (find(root, "interval")) label.timing = {interval(text(root, "interval")), number(root, "origin", 0)};
    label.about = about(root);
    label.is_sparse = find(root, "sparse") != nullptr && find(root, "sparse")->IsTrue();
    if (const value::Schema& fields = label.descriptor.fields;
        label.is_sparse && (fields.size() < 2 || fields[0] != with_index_field({})[0] || !label.timing))
      refuse("a sparse stream must have an interval, and begin with the field 'index DOUBLE'");
    if (const Json* stated = find(root, "axis"))
      label.axis = axis(*stated, value::Schema(label.descriptor.fields.begin() + (label.is_sparse ? 1 : 0),
                                               label.descriptor.fields.end()));
    for (const Json& stretch : list(root, "stretches"))
      label.stretches.push_back({number(stretch, "index", 0), optional_text(stretch, "began"), about(stretch),
                                 optional_text(stretch, "date")});
    return label;
  }

private:
  [[noreturn]] void refuse(std::string_view why, const std::optional<Place>& place = {}) const {
    throw Error(Fault::run, fmt::format("the label cannot be read: {}", why), place.value_or(Place{source_.name}),
                {"without this file the records can still be read, but may not tell their times"});
  }

  static const Json* find(const Json& object, const char* name) {
    if (!object.IsObject()) return nullptr;
    const auto found = object.FindMember(name);
    return found != object.MemberEnd() ? &found->value : nullptr;
  }

  std::string text(const Json& object, const char* name) const {
    const Json* value = find(object, name);
    if (!value || !value->IsString()) refuse(fmt::format("'{}' must be a string", name));
    return {value->GetString(), value->GetStringLength()};
  }

  std::string optional_text(const Json& object, const char* name) const {
    return find(object, name) ? text(object, name) : "";
  }

  std::int64_t number(const Json& object, const char* name, std::int64_t least,
                      std::int64_t most = limits::records) const {
    const Json* value = find(object, name);
    if (!value || !value->IsInt64() || value->GetInt64() < least || value->GetInt64() > most)
      refuse(fmt::format("'{}' must be a whole number from {} to {}", name, least, most));
    return value->GetInt64();
  }

  double real(const Json* value, const char* name) const {
    if (!value || !value->IsNumber()) refuse(fmt::format("'{}' must be a number", name));
    return value->GetDouble();
  }

  SlotAxis axis(const Json& stated, const value::Schema& schema) const {
    SlotAxis axis{text(stated, "unit"), real(find(stated, "step"), "step")};
    if (const Json* start = find(stated, "start")) axis.start = real(start, "start");
    for (const Json& position : list(stated, "positions")) axis.positions.push_back(real(&position, "positions"));
    if (find(stated, "channels")) axis.channels = number(stated, "channels", 1);
    for (const Json& name : list(stated, "names")) {
      if (!name.IsString()) refuse("'names' must be strings");
      axis.channel_names.emplace_back(name.GetString());
    }
    std::int64_t slots = 0;
    for (const value::Field& field : schema) slots += field.count;
    if (!axis.fits(slots)) refuse("'axis' does not fit the fields");
    return axis;
  }

  std::span<const Json> list(const Json& object, const char* name) const {
    const Json* value = find(object, name);
    if (value && !value->IsArray()) refuse(fmt::format("'{}' must be an array", name));
    return value ? std::span<const Json>(value->Begin(), value->Size()) : std::span<const Json>();
  }

  std::string about(const Json& object) const {
    const Json* value = find(object, "about");
    if (value && (!value->IsObject() || is_deeper_than(*value, deepest_about)))
      refuse(fmt::format("'about' must be an object of at most {} levels", deepest_about));
    return value ? json_text(*value) : "";
  }

  Fraction interval(std::string_view text) const {
    const auto term = [&](std::string_view digits) {
      std::int32_t value = 0;
      if (std::from_chars(digits.begin(), digits.end(), value).ptr != digits.end() || value <= 0)
        refuse("'interval' must be a fraction, as in \"1/360\"");
      return value;
    };
    const std::size_t slash = text.find('/');
    return {term(text.substr(0, slash)), slash == std::string_view::npos ? 1 : term(text.substr(slash + 1))};
  }

  value::Field field(const Json& object) const {
    const std::string type_name = text(object, "type");
    const auto type = std::ranges::find(field_types, type_name, [](Type each) { return name_of(each); });
    if (type == field_types.end()) refuse(fmt::format("'{}' is not a type", abridged(type_name)));
    value::Field field{text(object, "name"), {*type}};
    if (*type == Type::string) {
      field.shape.length = number(object, "length", 0, limits::record_bytes);
    } else if (find(object, "count")) {
      field.count = number(object, "count", 1, limits::fields);
    }
    return field;
  }

  Descriptor descriptor(const Json& root) const {
    Descriptor result;
    for (const Json& object : list(root, "fields")) result.fields.push_back(field(object));
    if (result.fields.empty() || std::ssize(result.fields) > limits::fields ||
        value::slot_count(result.fields) > limits::fields || value::record_bytes(result.fields) > limits::record_bytes)
      refuse(fmt::format("'fields' must make a record of 1 to {} values and at most {} bytes", limits::fields,
                         limits::record_bytes));
    if (const Json* kept = find(root, "retention"))
      result.retention = {number(*kept, "records", 0), number(*kept, "segments", 0)};
    const std::int64_t fields = std::ssize(result.fields);
    result.flags = number(root, "null_flags", fields, fields + most_settings);
    result.flag_of_field.resize(fields);
    std::iota(result.flag_of_field.begin(), result.flag_of_field.end(), 0);
    return result;
  }

  const SourceText& source_;
};

constexpr const char* timing_key = "user.rql.timing";
constexpr const char* data_file_key = "user.rql.file";
constexpr const char* dump_key = "user.rql.dump";

void set_attribute(const File& file, const char* key, const std::string& text) {
  ::fsetxattr(file.handle(), key, text.data(), text.size(), 0);
}

std::optional<std::string> attribute(const File& file, const char* key) {
  char text[PATH_MAX];
  const ssize_t size = ::fgetxattr(file.handle(), key, text, sizeof text);
  if (size <= 0) return std::nullopt;
  return std::string(text, size);
}

/// Takes a number and the separator after it. Gives -1 if there is no number.
template <class Number>
Number take_number(std::string_view& text) {
  Number number = -1;
  const std::size_t size = std::from_chars(text.data(), text.data() + text.size(), number).ptr - text.data();
  text.remove_prefix(std::min(size + 1, text.size()));
  return number;
}

} // namespace

bool Label::is_recording() const {
  return std::ranges::any_of(stretches, [](const RecordedStretch& stretch) { return !stretch.began.empty(); });
}

Clock clock_of(const Label& label) {
  if (!label.timing) return {};
  Clock clock{label.timing->interval};
  for (const RecordedStretch& stretch : label.stretches) {
    const std::optional<Time> time = parse_date(stretch.date.empty() ? stretch.began : stretch.date);
    if (!time || (clock && stretch.index < clock.stretches.back().index)) return {};
    clock.stretches.push_back({stretch.index, *time});
  }
  return clock;
}

std::string text_of(const Label& label) {
  std::string text = fmt::format(R"({{"format":"{}","version":{})", label_format, label_version);
  const auto add = [&](std::string_view name, const auto& value) { text += fmt::format(",\n\"{}\":{}", name, value); };
  add("stream", json_string(label.stream));
  add("data", json_string(label.data));
  if (label.timing) {
    add("interval", json_string(label.timing->interval.to_string()));
    add("origin", label.timing->first);
  }
  add("fields", json_list(label.descriptor.fields, field_text));
  add("null_flags", label.descriptor.flags);
  if (const auto& kept = label.descriptor.retention)
    add("retention", fmt::format(R"({{"records":{},"segments":{}}})", kept->capacity, kept->segments));
  if (label.axis) add("axis", axis_text(*label.axis));
  if (label.is_sparse) add("sparse", true);
  if (!label.about.empty()) add("about", label.about);
  if (!label.stretches.empty()) add("stretches", json_list(label.stretches, stretch_text));
  return text + "}\n";
}

Label parse_label(const SourceText& source) { return LabelReader(source).read(); }

Label read_label(const File& file) { return parse_label({file.name(), file.read_all(limits::query_bytes)}); }

std::string clock_text(std::chrono::system_clock::time_point time, const Fraction& seconds_later) {
  constexpr Fraction::Term million = 1'000'000;
  constexpr Fraction::Term year_10000 = 253'402'300'800 * million;
  const auto since_1970 = std::chrono::floor<std::chrono::microseconds>(time.time_since_epoch()).count();
  const auto micros = std::clamp<Fraction::Term>(since_1970 + (seconds_later * million).floor(), 0, year_10000 - 1);
  return fmt::format("{:%Y-%m-%dT%H:%M:%S}.{:06}Z", fmt::gmtime(static_cast<std::time_t>(micros / million)),
                     static_cast<int>(micros % million));
}

void set_timing_attribute(const File& index, const Timing& timing) {
  set_attribute(index, timing_key, timing.interval.to_string() + " " + std::to_string(timing.first));
}

std::optional<Timing> timing_attribute(const File& index) {
  const std::string text = attribute(index, timing_key).value_or("");
  std::string_view rest = text;
  const auto numerator = take_number<std::int32_t>(rest);
  const auto denominator = take_number<std::int32_t>(rest);
  const auto first = take_number<std::int64_t>(rest);
  if (numerator <= 0 || denominator <= 0 || first < 0 || first > limits::records) return std::nullopt;
  return Timing{{numerator, denominator}, first};
}

void set_data_file_attribute(const File& descriptor, const std::string& file) {
  set_attribute(descriptor, data_file_key, file);
}
std::optional<std::string> data_file_attribute(const File& descriptor) { return attribute(descriptor, data_file_key); }

void set_dump_attribute(const File& dump, bool live) { set_attribute(dump, dump_key, live ? "live" : "files"); }

DumpMark dump_attribute(const File& file) {
  errno = 0;
  if (const auto text = attribute(file, dump_key)) return *text == "live" ? DumpMark::live : DumpMark::from_files;
  return errno == ENOTSUP ? DumpMark::unsupported : DumpMark::none;
}

} // namespace rql::storage
