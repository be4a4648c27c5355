// Goes through a query statement by statement. One without a call is copied as it stands, so most of the text is one
// run.
#include "core/syntax/definitions/expansion.hpp"

#include <algorithm>
#include <filesystem>

#include <fmt/format.h>

#include "core/base/limits.hpp"
#include "core/syntax/definitions/definitions.hpp"
#include "core/syntax/lexer.hpp"
#include "core/syntax/parser.hpp"

namespace rql::syntax {
namespace {

namespace fs = std::filesystem;

/// Cuts one file into statements.
class StatementReader {
public:
  StatementReader(std::string_view text, std::uint32_t file) : text_(text), file_(file), lexer_(text) { advance(); }

  /// Empty at the end of the file.
  Pieces next() {
    Pieces statement;
    while (current_.symbol != Symbol::end && (statement.empty() || !starts_statement(statement))) {
      statement.push_back(current_);
      advance();
    }
    return statement;
  }

  /// Whether one that begins so is a DEFINE or an IMPORT.
  static bool is_expanded(const Piece& first, Symbol second) {
    return (first.is_word("DEFINE") && (second == Symbol::name || is_reserved(second))) ||
           (first.is_word("IMPORT") && (second == Symbol::name || second == Symbol::string));
  }

private:
  void advance() {
    const Token token = lexer_.next();
    current_ = {token.symbol,
                text_.substr(token.location.offset, token.location.size),
                {file_, token.location},
                token.starts_line};
  }

  /// Words that are not reserved start one only where no name is expected.
  bool starts_statement(const Pieces& so_far) const {
    const Piece& last = so_far.back();
    const Symbol next = Lexer(lexer_).next().symbol;
    if (last.symbol == Symbol::semicolon) return true;
    switch (current_.symbol) {
    case Symbol::select: return last.symbol != Symbol::equal;
    case Symbol::declare:
    case Symbol::rule:
    case Symbol::substrat:
    case Symbol::rotation: return true;
    case Symbol::storage: return next == Symbol::string;
    case Symbol::default_: return next == Symbol::volatile_;
    default: break;
    }
    if (expects_name(last) || (so_far.size() == 1 && last.symbol == Symbol::name)) return false;
    if (current_.is_word("START")) return next == Symbol::string || (next == Symbol::name && current_.starts_line);
    if (current_.is_word("LET") || current_.is_word("DEFINE")) return next == Symbol::name;
    return is_expanded(current_, next);
  }

  static bool expects_name(const Piece& last) {
    switch (last.symbol) {
    case Symbol::close:
    case Symbol::close_bracket:
    case Symbol::dollar: return false;
    case Symbol::name:
      return last.is_word("AS") || last.is_word("WHERE") || last.is_word("WHILE") || last.is_word("ACROSS");
    case Symbol::and_:
    case Symbol::or_:
    case Symbol::not_: return true;
    default:
      return (last.symbol >= Symbol::comma && last.symbol <= Symbol::declare) ||
             (last.symbol >= Symbol::rule && last.symbol <= Symbol::do_);
    }
  }

  std::string_view text_;
  std::uint32_t file_;
  Lexer lexer_;
  Piece current_;
};

bool is_expanded(const Pieces& statement) {
  return statement.size() > 1 && StatementReader::is_expanded(statement[0], statement[1].symbol);
}

bool has_expanded_statement(std::string_view text) {
  const auto holds = [text](std::string_view word) { return text.find(word) != std::string_view::npos; };
  if (!holds("DEFINE") && !holds("define") && !holds("IMPORT") && !holds("import")) return false;
  StatementReader reader(text, 0);
  for (Pieces statement; !(statement = reader.next()).empty();)
    if (is_expanded(statement)) return true;
  return false;
}

class Expansion {
public:
  /// `earlier` has the files of an expansion that is being repeated, or is null.
  Expansion(SourceText query, const Importable& importable, const Origins* earlier)
      : importable_(importable), earlier_(earlier), origins_(std::make_shared<Origins>()), definitions_(*origins_) {
    // Tokens point into the files, and a short text would move with its file.
    origins_->files.reserve(limits::imports + 1);
    origins_->files.push_back(std::move(query));
    origins_->imported_as.emplace_back();
    read(0);
    origins_->size = text_.size();
  }

  SourceText result() && { return {origins_->files[0].name, std::move(text_), origins_}; }
  const Definitions& definitions() const { return definitions_; }
  const Origins& origins() const { return *origins_; }

private:
  void read(std::uint32_t file) {
    const std::string_view text = origins_->files[file].text;
    std::uint32_t copied = 0;
    StatementReader reader(text, file);
    for (Pieces statement; !(statement = reader.next()).empty();) {
      const bool is_constant = statement[0].is_word("LET") && statement.size() > 1;
      if (is_constant) definitions_.add_constant(statement[1].text);
      if (file != 0 && !is_constant && !is_expanded(statement))
        definitions_.fail(statement[0], "An imported file holds only DEFINE, LET and IMPORT");
      if (file == 0 && !is_expanded(statement) && !definitions_.has_call(statement)) continue;

      if (file == 0) copy({copied, statement[0].spot.location.offset - copied});
      copied = end_of(statement.back().spot.location);
      if (!is_expanded(statement)) {
        for (const Pieces& each : definitions_.expand(statement)) write(each);
        continue;
      }
      if (statement.back().symbol == Symbol::semicolon) statement.pop_back();
      statement[0].is_word("DEFINE") ? define(statement) : import_file(statement);
    }
    if (file == 0) copy({copied, static_cast<std::uint32_t>(text.size()) - copied});
  }

  void define(const Pieces& statement) {
    if (statement[1].symbol != Symbol::name)
      definitions_.fail(statement[1],
                        fmt::format("'{}' is a reserved word, so it cannot be a name", statement[1].text));
    definitions_.add(statement);
  }

  /// Each file is read once, so two libraries may import a third, or each other.
  void import_file(const Pieces& statement) {
    if (statement.size() > 2) definitions_.fail(statement[2], "Syntax error: expected the end of the statement");
    const Piece& what = statement[1];
    const SourceText& importer = origins_->files[what.spot.file];
    std::string path;
    std::string key(what.text);
    if (what.symbol == Symbol::string) {
      path = fs::path(importer.name).parent_path() /
             Lexer(importer.text).value_of({what.symbol, false, what.spot.location, {}, {}});
      key = fs::absolute(path.empty() ? "." : path).lexically_normal();
    }
    if (std::ranges::count(origins_->imported_as, key) > 0) return;
    if (std::ssize(origins_->files) > limits::imports)
      definitions_.fail(what, fmt::format("The query imports more than the limit of {} files", limits::imports));
    origins_->files.push_back(load(what, key, path));
    origins_->imported_as.push_back(key);
    read(static_cast<std::uint32_t>(origins_->files.size() - 1));
  }

  SourceText load(const Piece& what, const std::string& key, std::string path) const {
    for (std::size_t file = 1; earlier_ != nullptr && file < earlier_->files.size(); ++file)
      if (earlier_->imported_as[file] == key) return earlier_->files[file];
    std::vector<std::string_view> names;
    for (const auto& each : importable_.libraries) names.push_back(each.first);
    const std::string listed = names.empty() ? "the deployment lists none under 'libraries'"
                                             : fmt::format("the libraries are {}", fmt::join(names, ", "));
    if (what.symbol == Symbol::name) {
      if (!importable_.libraries.contains(key))
        definitions_.fail(what, fmt::format("There is no library '{}'", abridged(key)),
                          {listed, fmt::format("a file is named in quotes, as in IMPORT '{}.rql'", abridged(key))});
      path = importable_.libraries.at(key);
    } else if (what.spot.file == 0 && !importable_.files) {
      definitions_.fail(what, "This query can import only a library, and no file", {listed});
    }
    try {
      return as_utf8(SourceText::read(path, limits::import_bytes));
    } catch (const Error& error) {
      definitions_.fail(what, fmt::format("cannot import '{}': {}", abridged(path), error.what()),
                        {"a relative path starts at the folder of the file that imports it"});
    }
  }

  void put(std::string_view text, const Origins::Spot& spot) {
    origins_->runs.push_back({static_cast<std::uint32_t>(text_.size()), spot});
    text_ += text;
    if (std::ssize(text_) > limits::query_bytes)
      definitions_.fail({.spot = spot},
                        fmt::format("The query expands to more than the limit of {} MiB", limits::query_bytes >> 20));
  }

  void copy(Location location) {
    put(std::string_view(origins_->files[0].text).substr(location.offset, location.size), {0, location});
  }

  /// Tokens that were written together stay so, and all others are kept apart. A '#' must not come to start a line.
  void write(const Pieces& statement) {
    for (const Piece* before = nullptr; const Piece& piece : statement) {
      if (before != nullptr && (before->text.end() != piece.text.begin() || before->spot.call != piece.spot.call))
        text_ += piece.starts_line && piece.symbol != Symbol::hash ? '\n' : ' ';
      put(piece.text, piece.spot);
      before = &piece;
    }
    text_ += '\n';
  }

  const Importable& importable_;
  const Origins* earlier_;
  std::shared_ptr<Origins> origins_;
  Definitions definitions_;
  std::string text_;
};

/// The lines of comment that end on the line above an offset, without their marks.
std::string comment_above(std::string_view text, std::size_t offset) {
  std::string comment;
  for (std::size_t end = text.rfind('\n', offset); end != std::string_view::npos && end > 0;) {
    const std::size_t before = text.rfind('\n', end - 1);
    std::string_view line = text.substr(before + 1, end - before - 1);
    line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
    if (!line.starts_with("//") && !line.starts_with('#') && !line.starts_with("-- ")) break;
    line.remove_prefix(std::min(line.find_first_not_of("/#- "), line.size()));
    comment.insert(0, std::string(line.substr(0, line.find_last_not_of(" \r") + 1)) + (comment.empty() ? "" : " "));
    end = before;
  }
  return comment;
}

} // namespace

SourceText expand(SourceText source, const Importable& importable) {
  const std::shared_ptr<const Origins> earlier = source.origins;
  if (earlier && earlier->size == source.text.size()) return source;
  source = earlier ? SourceText{source.name, earlier->files[0].text + source.text.substr(earlier->size)}
                   : as_utf8(std::move(source));
  if (std::ssize(source.text) > limits::query_bytes || !has_expanded_statement(source.text)) return source;
  return Expansion(std::move(source), importable, earlier.get()).result();
}

std::vector<DefinitionSummary> definitions_in(SourceText source, const Importable& importable) {
  const Expansion expansion(as_utf8(std::move(source)), importable, nullptr);
  std::vector<DefinitionSummary> summaries;
  for (const Definition& each : expansion.definitions().all())
    if (each.name.spot.file == 0)
      summaries.push_back({std::string(each.name.text), std::string(each.written), each.is_select(),
                           comment_above(expansion.origins().files[0].text, each.name.spot.location.offset)});
  return summaries;
}

} // namespace rql::syntax
