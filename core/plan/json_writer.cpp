// Writing a plan's JSON. Reading it is in json_reader.cpp.
#include "core/plan/json.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include <fmt/core.h>
#include <rapidjson/writer.h>

#include "core/base/utf8.hpp"
#include "core/plan/streams.hpp"

namespace rql::plan {

namespace {

/// Lays the document out with one stream or node to a line, so that it suits grep and diff.
class DocumentWriter {
public:
  DocumentWriter(const Plan& plan, const Sink& sink) : plan_(plan), out_(sink) {}

  std::string write(const Progress& progress) && {
    start_value("{\"format\":");
    write_text(plan_format);
    start_value(",\"version\":");
    json_.Int(plan_version);

    start_lines("streams");
    for (const NodeId node : plan_.operands(plan_.root()))
      if (is_stream(plan_.kind(node))) write_stream(node);
    start_value("\n],\n\"last_pass\":");
    write_text(progress.last_pass);
    start_value(",\n\"properties\":");
    write_texts(progress.properties);
    start_value(",\n\"passes\":");
    write_texts(progress.passes);
    start_value(",\n\"set\":");
    json_.StartObject();
    for (const auto& [name, value] : progress.constants) {
      write_string(name);
      write_text(value);
    }
    json_.EndObject();

    start_lines("nodes");
    write_nodes();
    start_value("\n],\n\"keys\":");
    write_invented_keys();
    start_value(",\n\"file\":");
    write_text(plan_.source().name);
    start_value(",\n\"text\":");
    write_text(plan_.source().text);
    write_imports_and_copies();
    out_.write("}\n");
    return out_.finish();
  }

private:
  void start_value(std::string_view before) {
    out_.write(before);
    json_.Reset(out_);
  }
  void start_lines(std::string_view member) {
    out_.write(",\n\"", member, "\":[");
    separator_ = "\n";
  }
  void start_line() { start_value(std::exchange(separator_, ",\n")); }

  void write_string(std::string_view text) { json_.String(text.data(), static_cast<rapidjson::SizeType>(text.size())); }

  void write_tagged(const char* tag, std::string_view text) {
    json_.StartObject();
    json_.Key(tag);
    write_string(text);
    json_.EndObject();
  }

  /// A JSON string can hold only UTF-8, whereas a query may be in any encoding that extends ASCII.
  void write_text(std::string_view text) {
    if (is_utf8(text)) return write_string(text);
    std::string digits;
    for (const unsigned char byte : text) digits.append({"0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]});
    write_tagged("bytes", digits);
  }

  void write_texts(const auto& texts) {
    json_.StartArray();
    for (const auto& text : texts) write_text(text);
    json_.EndArray();
  }

  // In the summary, null stands for whatever no pass has worked out yet.

  void summarise(const char* key, bool is_known, std::string_view text) {
    json_.Key(key);
    if (is_known) return write_text(text);
    json_.Null();
  }

  void summarise(const char* key, bool is_known, std::int64_t number) {
    json_.Key(key);
    is_known ? json_.Int64(number) : json_.Null();
  }

  void write_stream(NodeId stream) {
    start_line();
    json_.StartObject();
    summarise("name", true, plan::name(plan_, stream));
    summarise("kind", true, stream_kind(plan_, stream));
    summarise("interval", plan_.has(stream, Key::interval), plan_.fraction(stream, Key::interval).to_string());
    summarise("origin", plan_.has(stream, Key::origin), plan_.integer(stream, Key::origin));
    summarise("tail", plan_.has(stream, Key::tail), plan_.integer(stream, Key::tail));
    summarise("capacity", plan_.has(stream, Key::capacity), plan_.integer(stream, Key::capacity));
    json_.Key("inputs");
    write_texts(inputs(plan_, stream));
    json_.Key("fields");
    json_.StartArray();
    for (const NodeId field : plan::fields(plan_, stream)) {
      const Shape shape = plan::shape(plan_, field);
      json_.StartObject();
      summarise("name", plan_.has(field, Key::name), plan::name(plan_, field));
      summarise("type", shape.type != Type::none, name_of(shape.type));
      summarise("length", shape.type != Type::none, shape.bytes());
      summarise("count", true, plan_.integer(field, Key::count, 1));
      json_.EndObject();
    }
    json_.EndArray();
    json_.EndObject();
  }

  /// Each node follows its operands, and then the trees that its attributes hold.
  void write_nodes() {
    struct Task {
      NodeId node;
      bool is_expanded = false;
    };
    std::vector<Task> tasks = {{plan_.root()}};
    while (!tasks.empty()) {
      const NodeId node = tasks.back().node;
      if (std::exchange(tasks.back().is_expanded, true)) {
        write_node(node);
        tasks.pop_back();
        continue;
      }
      const std::size_t first = tasks.size();
      for (const NodeId operand : plan_.operands(node)) tasks.push_back({operand});
      for (const Attribute& attribute : plan_.attributes(node))
        if (attribute.type == RQL_VALUE_NODE) tasks.push_back({attribute.node});
      std::reverse(tasks.begin() + static_cast<std::ptrdiff_t>(first), tasks.end());
    }
  }

  void write_node(NodeId node) {
    start_line();
    json_.StartObject();
    json_.Key("kind");
    write_string(plan::name_of(plan_.kind(node)));
    if (const std::size_t count = plan_.operands(node).size()) {
      json_.Key("operands");
      json_.Uint64(count);
    }
    int trees = 0;
    for (const Attribute& attribute : plan_.attributes(node)) {
      if (is_invented(attribute.key)) invented_.insert(attribute.key);
      write_key(attribute.key);
      write_value(attribute, trees);
    }
    if (const Location location = plan_.location(node); location != Location{}) {
      json_.Key("at");
      json_.StartArray();
      json_.Uint(location.offset);
      json_.Uint(location.size);
      json_.EndArray();
    }
    json_.EndObject();
  }

  void write_key(Key key) {
    const std::string_view name = plan_.keys().name(key);
    if (!is_utf8(name))
      throw Error(Fault::plan,
                  fmt::format("the attribute '{}' cannot be saved: its name is not UTF-8", abridged(name)));
    write_string(name);
  }

  void write_value(const Attribute& attribute, int& trees) {
    switch (attribute.type) {
    case RQL_VALUE_INTEGER: json_.Int64(attribute.integer); break;
    case RQL_VALUE_TEXT: write_text(attribute.text->view()); break;
    // As text, a real keeps every bit through any JSON tool, and may be infinite or NaN.
    case RQL_VALUE_REAL: write_tagged("real", fmt::format("{}", attribute.real)); break;
    case RQL_VALUE_FRACTION: write_tagged("fraction", std::get<Fraction>(attribute.value()).to_string()); break;
    default:
      json_.StartObject();
      json_.Key("tree");
      json_.Int(trees++);
      json_.EndObject();
    }
  }

  /// What the locations beyond the text stand for.
  void write_imports_and_copies() {
    const SourceText& source = plan_.source();
    if (!source.imports.empty()) {
      start_lines("imports");
      for (const auto& each : source.imports) {
        start_line();
        write_texts(std::array<std::string_view, 3>{each->key, each->file.name, each->file.text});
      }
      out_.write("\n]");
    }
    if (source.copies.empty()) return;
    // As text, since the reader loads a member whole, and there may be millions.
    std::string numbers;
    for (const auto& [written, call] : source.copies)
      numbers += fmt::format("{} {} {} {} ", written.offset, written.size, call.offset, call.size);
    start_value(",\n\"copies\":");
    write_string(numbers);
  }

  void write_invented_keys() {
    json_.StartObject();
    for (const Key key : invented_) {
      write_key(key);
      write_string(plan_.keys().undeclared_mention(key)       ? "undeclared"
                   : plan_.keys().role(key) == Role::semantic ? "semantic"
                                                              : "annotation");
    }
    json_.EndObject();
  }

  const Plan& plan_;
  TextOutput out_;
  rapidjson::Writer<TextOutput> json_;
  std::string_view separator_;
  std::set<Key> invented_;
};

} // namespace

std::string plan_json(const Plan& plan, const Progress& progress) { return DocumentWriter(plan, {}).write(progress); }

void write_plan_json(const Plan& plan, const Progress& progress, const Sink& sink) {
  DocumentWriter(plan, sink).write(progress);
}

} // namespace rql::plan
