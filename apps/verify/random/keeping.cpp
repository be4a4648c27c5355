// A counterexample as files, on which plain `rql verify` finds the same fault.
#include <filesystem>
#include <utility>

#include <fmt/format.h>

#include "apps/verify/random/trial.hpp"
#include "core/base/limits.hpp"
#include "core/plan/streams.hpp"
#include "core/syntax/lexer.hpp"
#include "core/syntax/parser.hpp"

namespace rql::check {
namespace {

using syntax::Symbol;

/// What follows a declared stream's name.
struct DeclarationTail {
  std::uint32_t end;
  /// The items of its WITH clause that are for passes rather than for its reader.
  std::vector<std::string> attributes = {};
};

DeclarationTail read_tail(std::string_view text, std::uint32_t start) {
  DeclarationTail tail{start};
  std::uint32_t item_start = 0;
  bool is_dotted = false;
  syntax::Lexer lexer(text, {start, static_cast<std::uint32_t>(text.size()) - start});
  for (syntax::Token token = lexer.next();; token = lexer.next()) {
    const std::string_view spelling = text.substr(token.location.offset, token.location.size);
    const bool starts_statement = spelling == "LET" || spelling == "let";
    if (starts_statement && item_start == 0) return tail;
    switch (token.symbol) {
    case Symbol::end:
    case Symbol::semicolon:
    case Symbol::declare:
    case Symbol::select:
    case Symbol::rule:
    case Symbol::storage:
    case Symbol::rotation:
    case Symbol::substrat:
    case Symbol::default_:
      if (item_start == 0) return tail;
      break;
    case Symbol::dot: is_dotted = true; break;
    case Symbol::open: item_start = syntax::end_of(token.location); break;
    case Symbol::comma:
    case Symbol::close:
      if (std::exchange(is_dotted, false)) {
        const std::string_view item = text.substr(item_start, tail.end - item_start);
        tail.attributes.emplace_back(item.substr(item.find_first_not_of(" \t")));
      }
      if (item_start != 0) item_start = token.symbol == Symbol::comma ? syntax::end_of(token.location) : 0;
      break;
    default: break;
    }
    tail.end = syntax::end_of(token.location);
  }
}

std::string new_tail(const plan::Plan& plan, plan::NodeId source, const std::string& file, const DeclarationTail& old) {
  std::string tail = fmt::format(", {} FILE '{}'", spelled(plan.fraction(source, Key::interval)), file);
  for (const auto& [flag, word] :
       {std::pair{Key::disposable, " DISPOSABLE"}, {Key::oneshot, " ONESHOT"}, {Key::hold, " HOLD"}})
    if (plan.has(source, flag)) tail += word;
  return old.attributes.empty() ? tail : fmt::format("{} WITH ({})", tail, fmt::join(old.attributes, ", "));
}

/// The files of taps and the like, which calls name by a text that is a plain relative path.
void add_setting_files(const plan::Plan& plan, bool is_random, std::map<std::string, std::string>& files) {
  plan.for_each(plan.root(), [&](plan::NodeId node) {
    if (plan.kind(node) != Kind::constant || !is_call(plan.kind(plan.parent(node)))) return;
    const std::string name(plan.text(node, Key::value));
    if (is_random) {
      if (Repertoire::setting_files().contains(name)) files.emplace(name, Repertoire::setting_files().at(name));
    } else if (std::error_code ignored; !name.starts_with('/') && name.find("..") == std::string::npos &&
                                        std::filesystem::is_regular_file(name, ignored)) {
      files.emplace(name, SourceText::read(name, limits::query_bytes).text);
    }
  });
}

/// The query is kept in another folder, from which a relative path would not lead to the file that it imports.
std::string with_whole_import_paths(std::string_view query, const std::filesystem::path& file) {
  std::string changed;
  std::size_t copied = 0;
  syntax::Lexer lexer(query);
  for (syntax::Token before, token = lexer.next(); token.symbol != Symbol::end;
       before = std::exchange(token, lexer.next())) {
    if (token.symbol != Symbol::string ||
        !syntax::equal_ignoring_case(query.substr(before.location.offset, before.location.size), "IMPORT"))
      continue;
    changed.append(query.substr(copied, token.location.offset + 1 - copied));
    for (const char each : (std::filesystem::absolute(file).parent_path() / lexer.value_of(token)).string())
      changed.append(each == '\'' ? 2 : 1, each);
    copied = syntax::end_of(token.location) - 1;
  }
  return changed.append(query.substr(copied));
}

} // namespace

std::map<std::string, std::string> files_of(const Counterexample& example) {
  const SourceText source = example.sketch ? SourceText{"query.rql", text_of(*example.sketch)} : example.query.source;
  const plan::Plan plan = syntax::parse(source, [](const Diagnostic&) {}, example.query.overrides);
  const std::string_view text = plan.source().text;
  std::map<std::string, std::string> files;
  std::string query;
  std::uint32_t copied = 0;
  for (const plan::NodeId stream : plan.operands(plan.root())) {
    if (plan.kind(stream) != Kind::source) continue;
    const std::string name(plan::name(plan, stream));
    if (!example.data.contains(name)) continue;
    const Table& table = example.data.at(name);
    const std::string file = name + (table.has_non_finite() ? ".bin" : ".txt");
    input::Batch records = table.packed();
    files[file] = table.has_non_finite() ? std::string(reinterpret_cast<const char*>(records.data()),
                                                       records.size() * records.record_bytes())
                                         : table.text();
    const std::uint32_t name_end = syntax::end_of(plan.location(stream));
    const DeclarationTail tail = read_tail(text, name_end);
    query.append(text.substr(copied, name_end - copied)).append(new_tail(plan, stream, file, tail));
    copied = tail.end;
  }
  files["query.rql"] = with_whole_import_paths(query.append(text.substr(copied)), source.name);
  add_setting_files(plan, example.sketch.has_value(), files);
  return files;
}

} // namespace rql::check
