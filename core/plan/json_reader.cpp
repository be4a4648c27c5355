// Reading a plan's JSON, which anyone may have edited.
#include <charconv>
#include <stdexcept>
#include <utility>

#include <fmt/core.h>

#include "core/base/json_document.hpp"
#include "core/base/limits.hpp"
#include "core/base/remedy.hpp"
#include "core/plan/json.hpp"
#include "core/plan/json_outline.hpp"

namespace rql::plan {

using Json = rapidjson::Value;

namespace {

std::string_view view(const Json& string) { return {string.GetString(), string.GetStringLength()}; }

const Json* find(const Json& object, const char* name) {
  if (!object.IsObject()) return nullptr;
  const auto found = object.FindMember(name);
  return found != object.MemberEnd() ? &found->value : nullptr;
}

/// The text in {"TAG": "text"}.
std::optional<std::string_view> tagged(const Json& value, const char* tag) {
  const Json* const text = find(value, tag);
  if (text == nullptr || !text->IsString() || value.MemberCount() != 1) return std::nullopt;
  return view(*text);
}

template <class Number, class... Base>
bool read_all(std::string_view text, Number& number, Base... base) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base...);
  return error == std::errc() && end == text.data() + text.size();
}

class DocumentReader {
public:
  explicit DocumentReader(const SourceText& document)
      : document_(document), outline_(outline_json(document, "nodes", "streams")) {}

  SavedPlan read() {
    check_version();
    SourceText source;
    source.name = text_of(member("file"));
    source.text = text_of(member("text"));
    if (outline_.members.contains("imports")) read_imports(source);
    if (outline_.members.contains("copies")) read_copies(source);
    SavedPlan saved{Plan(std::move(source)), {text_of(member("last_pass"))}};
    saved.progress.properties = texts_in("properties");
    if (outline_.members.contains("passes")) saved.progress.passes = texts_in("passes");
    if (outline_.members.contains("set")) read_constants(saved.progress);
    declare_keys(saved.plan);

    at_ = start_of("nodes");
    if (outline_.items.empty()) refuse("there are no nodes");
    for (const std::uint32_t start : outline_.items) add_node(saved.plan, load(start), start == outline_.items.back());
    return saved;
  }

private:
  [[noreturn]] void refuse(std::string_view why, std::vector<std::string> help = {},
                           std::vector<Remedy> remedies = {}) const {
    throw Error(Fault::syntax, fmt::format("the saved plan cannot be read: {}", why), document_.place({at_, 1}),
                std::move(help), std::move(remedies));
  }

  std::uint32_t start_of(std::string_view name) {
    const auto found = outline_.members.find(name);
    if (found != outline_.members.end()) return found->second;
    at_ = 0;
    refuse(fmt::format("it has no '{}'", name), {}, {{Request::save_plan, "{} writes a plan that can be resumed"}});
  }

  /// Valid until the next load.
  const Json& load(std::uint32_t start) {
    at_ = start;
    part_.SetNull();
    pool_.Clear();
    // The outline has found any other fault in the JSON.
    if (part_.read<rapidjson::kParseStopWhenDoneFlag>(std::string_view(document_.text).substr(start)).IsError())
      refuse("a number is too large");
    return part_;
  }

  const Json& member(std::string_view name) { return load(start_of(name)); }

  void check_version() {
    if (text_of(member("format")) != plan_format) refuse(fmt::format("its format is not '{}'", plan_format));
    const Json& version = member("version");
    if (!version.IsInt() || version.GetInt() < 1) refuse("its version must be a positive whole number");
    if (version.GetInt() > plan_version)
      refuse(
          fmt::format("it is of version {}, and this release reads up to version {}", version.GetInt(), plan_version));
  }

  std::string text_of(const Json& value) const {
    if (value.IsString()) return std::string(view(value));
    const std::optional<std::string_view> digits = tagged(value, "bytes");
    if (!digits) refuse("a string is needed here");
    std::string bytes;
    for (std::size_t i = 0; i < digits->size(); i += 2) {
      unsigned char byte = 0;
      if (i + 1 == digits->size() || !read_all(digits->substr(i, 2), byte, 16))
        refuse("'bytes' must hold pairs of hexadecimal digits");
      bytes += static_cast<char>(byte);
    }
    return bytes;
  }

  std::vector<std::string> texts_in(std::string_view name) {
    const Json& list = member(name);
    if (!list.IsArray()) refuse(fmt::format("'{}' must be an array", name));
    std::vector<std::string> texts;
    for (const Json& each : list.GetArray()) texts.push_back(text_of(each));
    return texts;
  }

  void read_imports(SourceText& source) {
    const Json& list = member("imports");
    if (!list.IsArray() || list.Size() > limits::imports)
      refuse(fmt::format("'imports' must be an array of at most {} files", limits::imports));
    for (const Json& each : list.GetArray()) {
      if (!each.IsArray() || each.Size() != 3) refuse("an import must have a name, a path and a text");
      source.imports.push_back(
          std::make_shared<Import>(Import{text_of(each[0]), {text_of(each[1]), text_of(each[2])}}));
    }
  }

  void read_copies(SourceText& source) {
    const std::string numbers = text_of(member("copies"));
    std::string_view rest = numbers;
    const auto next_location = [&] {
      Location location;
      for (std::uint32_t* const number : {&location.offset, &location.size}) {
        const std::size_t end = rest.find(' ');
        if (end == std::string_view::npos || !read_all(rest.substr(0, end), *number))
          refuse("'copies' must hold four numbers for each, with a space after each number");
        rest.remove_prefix(end + 1);
      }
      if (!source.holds(location)) refuse("'copies' has a place that is in no text");
      return location;
    };
    while (!rest.empty()) {
      const Location written = next_location();
      source.add_copy(written, next_location());
    }
  }

  void read_constants(Progress& progress) {
    const Json& constants = member("set");
    if (!constants.IsObject()) refuse("'set' must be an object");
    for (const auto& [name, value] : constants.GetObject()) progress.constants[text_of(name)] = text_of(value);
  }

  void declare_keys(Plan& plan) {
    const Json& keys = member("keys");
    if (!keys.IsObject()) refuse("'keys' must be an object");
    for (const auto& key : keys.GetObject()) {
      if (key.value != "semantic" && key.value != "annotation" && key.value != "undeclared")
        refuse(
            fmt::format("the role of '{}' must be 'semantic', 'annotation' or 'undeclared'", abridged(view(key.name))));
      try {
        if (key.value == "undeclared") {
          plan.keys().mention(view(key.name), {});
        } else {
          plan.keys().declare(view(key.name), key.value == "semantic" ? Role::semantic : Role::annotation);
        }
      } catch (const std::invalid_argument& error) {
        refuse(error.what());
      }
    }
  }

  void add_node(Plan& plan, const Json& json, bool is_root) {
    const Json* const operand_count = find(json, "operands");
    if (operand_count != nullptr && !operand_count->IsUint()) refuse("'operands' must be a count");
    const std::size_t operands = operand_count != nullptr ? operand_count->GetUint() : 0;
    std::size_t parts = operands;
    for (const auto& each : json.GetObject()) parts += find(each.value, "tree") != nullptr ? 1 : 0;
    if (parts > finished_.size())
      refuse(fmt::format("this node takes {} nodes, but {} are left before it", parts, finished_.size()));
    const Kind kind = kind_of(json);
    if (is_root && (kind != Kind::list || parts != finished_.size()))
      refuse("the last node must be the list that holds all the others");

    const NodeId node = is_root ? plan.root() : plan.create(kind, location_of(plan, json));
    const std::span<NodeId> taken = std::span(finished_).last(parts);
    for (const NodeId operand : taken.first(operands)) plan.append(node, operand);
    for (const auto& each : json.GetObject())
      if (each.name != "kind" && each.name != "operands" && each.name != "at")
        set_attribute(plan, node, view(each.name), each.value, taken.subspan(operands));
    finished_.resize(finished_.size() - parts);
    finished_.push_back(node);
  }

  Kind kind_of(const Json& node) const {
    const Json* const name = find(node, "kind");
    if (name == nullptr || !name->IsString()) refuse("a node needs a 'kind'");
    const std::optional<Kind> kind = kind_named(view(*name));
    if (!kind) refuse(fmt::format("'{}' is not a kind of node that this release knows", abridged(view(*name))));
    return *kind;
  }

  Location location_of(const Plan& plan, const Json& node) const {
    const Json* const at = find(node, "at");
    if (at == nullptr) return {};
    if (!at->IsArray() || at->Size() != 2 || !(*at)[0].IsUint() || !(*at)[1].IsUint() ||
        !plan.source().holds({(*at)[0].GetUint(), (*at)[1].GetUint()}))
      refuse("'at' must be the offset and size of a span of 'text'");
    return {(*at)[0].GetUint(), (*at)[1].GetUint()};
  }

  void set_attribute(Plan& plan, NodeId node, std::string_view name, const Json& value, std::span<NodeId> trees) const {
    const std::optional<Key> key = plan.keys().named(name);
    if (!key) refuse(fmt::format("the attribute '{}' is neither standard nor listed in 'keys'", abridged(name)));
    if (plan.has(node, *key)) refuse(fmt::format("the attribute '{}' is given twice", abridged(name)));
    if (value.IsString() || tagged(value, "bytes")) return plan.set(node, *key, std::string_view(text_of(value)));
    const Value read = value_of(value, trees);
    if (std::holds_alternative<std::monostate>(read))
      refuse(fmt::format("the value of '{}' is not an integer, text, real, fraction or tree", abridged(name)));
    plan.set(node, *key, read);
  }

  /// Absent if the value is malformed. A tree can be taken only once.
  static Value value_of(const Json& value, std::span<NodeId> trees) {
    if (value.IsInt64()) return std::int64_t{value.GetInt64()};
    if (const auto text = tagged(value, "real"))
      if (double real = 0; read_all(*text, real)) return real;
    if (const auto text = tagged(value, "fraction")) {
      const std::size_t slash = text->find('/');
      std::int32_t numerator = 0;
      std::int32_t denominator = 0;
      if (slash != std::string_view::npos && read_all(text->substr(0, slash), numerator) &&
          read_all(text->substr(slash + 1), denominator) && denominator > 0)
        return Fraction(numerator, denominator);
    }
    const Json* const tree = find(value, "tree");
    if (tree != nullptr && tree->IsUint() && tree->GetUint() < trees.size() && trees[tree->GetUint()] != NodeId::none)
      return std::exchange(trees[tree->GetUint()], NodeId::none);
    return {};
  }

  const SourceText& document_;
  JsonOutline outline_;
  /// Where the part being read starts.
  std::uint32_t at_ = 0;
  rapidjson::MemoryPoolAllocator<> pool_{1024};
  JsonDocument part_{&pool_};
  /// The trees that no node has taken yet.
  std::vector<NodeId> finished_;
};

} // namespace

SavedPlan read_plan_json(const SourceText& document) { return DocumentReader(document).read(); }

} // namespace rql::plan
