#include "apps/retractordb/xqry/routing.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "apps/server/ipc/message.hpp"
#include "core/syntax/lexer.hpp"

namespace rql::xqry {
namespace {

using syntax::Symbol;

/// The names in a statement's FROM clause, or the one after ON.
std::set<std::string_view> streams_read_by(std::string_view statement) {
  std::set<std::string_view> names;
  syntax::Lexer lexer(statement);
  bool in_from = false;
  Symbol before = Symbol::end;
  for (syntax::Token token = lexer.next(); token.symbol != Symbol::end; before = token.symbol, token = lexer.next()) {
    in_from |= token.symbol == Symbol::from;
    const bool is_call = syntax::Lexer(lexer).next().symbol == Symbol::open;
    if (token.symbol == Symbol::name && !is_call && (before == Symbol::on || (in_from && before != Symbol::dot)))
      names.insert(statement.substr(token.location.offset, token.location.size));
  }
  return names;
}

bool serves(const ipc::Instance& instance, const Destination& destination, const std::set<std::string_view>& read) {
  return std::ranges::any_of(instance.claims.streams, [&](std::string_view stream) {
    // A statement calls the instance "bank$2" of a generator "bank[2]".
    return stream == destination.stream || read.contains(stream) || read.contains(stream.substr(0, stream.rfind('$')));
  });
}

} // namespace

ipc::Instance route(const Destination& destination) {
  std::vector<ipc::Instance> instances = ipc::answering_instances(destination.server);
  if (instances.size() == 1) return instances.front();

  const std::set<std::string_view> read =
      destination.statement ? streams_read_by(*destination.statement) : std::set<std::string_view>();
  if (!destination.stream && read.empty())
    throw Ambiguity(Fault::usage,
                    fmt::format("several instances are running ({}); use --server <name>", ipc::titles(instances)));
  std::erase_if(instances, [&](const ipc::Instance& each) { return !serves(each, destination, read); });
  if (instances.empty()) throw ipc::Failure(ipc::Problem::stream_not_found, "stream not found on any live instance");
  if (instances.size() > 1)
    throw Ambiguity(Fault::usage,
                    fmt::format("ad-hoc query crosses a server boundary: it reads from {}", ipc::titles(instances)));
  return instances.front();
}

} // namespace rql::xqry
