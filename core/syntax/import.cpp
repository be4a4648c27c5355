// IMPORT 'path'
// IMPORT library
//
// An imported file is parsed where its IMPORT stands, into the same plan and with the same constants. Each is read
// once, so two libraries may import a third, or each other.
#include <algorithm>
#include <filesystem>

#include <fmt/format.h>

#include "core/base/limits.hpp"
#include "core/syntax/literals.hpp"
#include "core/syntax/parser.hpp"
#include "core/syntax/statements.hpp"

namespace rql::syntax {

void StatementParser::parse_import() {
  namespace fs = std::filesystem;
  Scope& scope = tokens_.scope();
  tokens_.take();
  const Location what = tokens_.current().location;
  std::optional<std::string> path;
  std::string key;
  if (tokens_.at(Symbol::string)) {
    path = fs::path(plan_.source().in_file(in_query(what)).first->name).parent_path() / read_string(tokens_, "path");
    key = fs::absolute(path->empty() ? "." : *path).lexically_normal();
  } else {
    key = tokens_.text(tokens_.expect_name("the name of a library, or a path in single quotes"));
  }
  expect_end({}, {});
  if (!scope.imported.insert(key).second) return;

  // A source that is parsed again has the file already, though the process may since have changed its directory.
  auto& imports = plan_.growing_source().imports;
  const auto is_wanted = [&](const auto& each) {
    return each->key == key || (path && each->key[0] == '/' && each->file.name == *path);
  };
  const auto position = static_cast<std::size_t>(std::ranges::find_if(imports, is_wanted) - imports.begin());
  if (position == imports.size()) imports.push_back(std::make_shared<Import>(Import{key, load(what, key, path)}));
  const std::string_view text = imports[position]->file.text;

  const std::uint32_t importer = scope.file;
  tokens_.messages().file = scope.file = SourceText::start_of_import(position);
  Tokens tokens(text, Lexer(text), tokens_.messages(), tokens_.constants(), &scope);
  StatementParser statements(tokens, plan_, overrides_, importable_);
  while (!tokens.at(Symbol::end) && !tokens.messages().is_full()) statements.parse_statement();
  tokens_.messages().file = scope.file = importer;
}

/// A failure ends the parse, since each call of what the file defines would be another error.
SourceText StatementParser::load(Location what, const std::string& key, std::optional<std::string> path) const {
  const auto refusal = [&](std::string message, Help help) {
    return Error(Fault::syntax, std::move(message), plan_.source().place(in_query(what)), std::move(help));
  };
  if (std::ssize(plan_.source().imports) >= limits::imports)
    throw refusal(fmt::format("The query imports more than the limit of {} files", limits::imports), {});
  std::vector<std::string_view> names;
  for (const auto& each : importable_.libraries) names.push_back(each.first);
  const std::string listed = names.empty() ? "the deployment lists none under 'libraries'"
                                           : fmt::format("the libraries are {}", fmt::join(names, ", "));
  if (!path) {
    if (!importable_.libraries.contains(key))
      throw refusal(fmt::format("There is no library '{}'", abridged(key)),
                    {listed, fmt::format("a file is named in quotes, as in IMPORT '{}.rql'", abridged(key))});
    path = importable_.libraries.at(key);
  } else if (tokens_.scope().file == 0 && !importable_.files) {
    throw refusal("This query can import only a library, and no file", {listed});
  }
  try {
    return as_utf8(SourceText::read(*path, limits::import_bytes));
  } catch (const Error& error) {
    throw refusal(fmt::format("cannot import '{}': {}", abridged(*path), error.what()),
                  {"a relative path starts at the folder of the file that imports it"});
  }
}

} // namespace rql::syntax
