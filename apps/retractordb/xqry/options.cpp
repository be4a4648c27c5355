#include "apps/retractordb/xqry/options.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "apps/server/ipc/message.hpp"
#include "core/base/limits.hpp"
#include "core/syntax/lexer.hpp"

namespace rql::cli {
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

bool serves(const ipc::Instance& instance, const XqryOptions& options, const std::set<std::string_view>& read) {
  return std::ranges::any_of(instance.claims.streams, [&](std::string_view stream) {
    // A statement calls the instance "bank$2" of a generator "bank[2]".
    return stream == options.stream() || read.contains(stream) || read.contains(stream.substr(0, stream.rfind('$')));
  });
}

} // namespace

void XqryOptions::add_to(Command program) {
  program.option("stream", bare_stream, "The same as --select").value_name("STREAM");
  program.option("-s,--select", select, "Follow a stream").value_name("STREAM");
  program.option("-t,--detail", detail, "Describe a stream").value_name("STREAM");
  program.flag("-d,--dir", dir, "List the streams");
  program.option("-a,--adhoc", adhoc, "Add one SELECT, DECLARE or RULE to the running plan").value_name("TEXT");
  program.option("-q,--reset", reset, "Replace the running plan").value_name("FILE");
  program.flag("-l,--hello", hello, "See whether the server answers");
  program.flag("-b,--bus", bus, "List the running instances");
  program.flag("-k,--kill", kill, "End the run; with -s and -m, after the last record");

  program.option("-m,--elimitqry", limit, "Stop after N records; 0, the default, sets no limit")
      .value_name("N")
      .between(0, limits::records);
  program.flag("-n,--null", hides_nulls, "In the raw format, hide records that are all NULL");
  program.flag("-c,--needctrlc", needs_ctrl_c, "Do not stop when a key is pressed");
  program.flag("-r,--raw", raw, "Print the values between spaces, which is the default");
  program.flag("-g,--graphite", graphite, "Print Graphite's plain text protocol");
  program.flag("-f,--influxdb", influxdb, "Print InfluxDB's line protocol");
  program.flag("-j,--jsonl", jsonl, "Print JSON Lines; for -s, -t, -d and -l");
  program.option("-p,--gnuplot", gnuplot, "Print gnuplot commands that draw the last X records")
      .value_name("X,[YMIN,]YMAX");
  program.flag("-z,--gnuplot-rtl", right_to_left, "With -p, put the newest record on the right");
  program.flag("-y,--yaml", yaml, "Print YAML; for -d, -t and -b");
  program.option("-i,--idle-timeout", idle_timeout, "With -j, fail after this much silence; 0, the default, never does")
      .value_name("MS")
      .between(0, INT32_MAX);
  program.flag("-w,--wait-server", waits_for_server, "First wait for the server to start");
  program.option("-x,--server", server, "The instance to talk to; by default $RDB_NAMESPACE").value_name("NAME");
  program.option("-e,--config", config, "Use only this TOML configuration file").value_name("FILE");
  program.refuse("-o,--gnuplot-ohlc", "gnuplot's -o (--gnuplot-ohlc) is not supported");
  program.refuse("-v,--vars", "--vars is not supported, since there are no variables");
  program.refuse("--horizon", "--horizon is not supported");
}

XqryOptions::Action XqryOptions::action() const {
  const auto require = [](bool holds, const char* complaint) {
    if (!holds) throw UnusableOptions(complaint);
  };
  const std::array<std::pair<bool, Action>, 8> commands{{{bare_stream.has_value(), Action::follow},
                                                         {select.has_value(), Action::follow},
                                                         {detail.has_value(), Action::describe},
                                                         {dir, Action::list},
                                                         {adhoc.has_value(), Action::add},
                                                         {reset.has_value(), Action::reset},
                                                         {hello, Action::hello},
                                                         {bus, Action::bus}}};
  Action action = Action::none;
  for (const auto& [given, each] : commands) {
    require(!given || action == Action::none, "only one command can be given at a time");
    if (given) action = each;
  }
  require(std::ranges::count(std::array{raw, graphite, influxdb, jsonl, gnuplot.has_value()}, true) <= 1,
          "only one output format can be given");
  require(!right_to_left || gnuplot, "--gnuplot-rtl needs --gnuplot");
  require(!idle_timeout || jsonl, "--idle-timeout needs --jsonl");
  require(!yaml || dir || detail || bus, "--yaml needs --dir, --detail or --bus");
  require(!jsonl || !(yaml || kill || hides_nulls || waits_for_server),
          "--jsonl cannot be combined with --yaml, --kill, --null or --wait-server");
  require(!jsonl || !(adhoc || reset || bus), "--jsonl serves only --select, --detail, --dir and --hello");

  const bool displaces = limit == 0 && action != Action::hello && action != Action::bus;
  return kill && (action == Action::none || displaces) ? Action::stop : action;
}

ipc::Instance route(const XqryOptions& options) {
  std::vector<ipc::Instance> instances = ipc::answering_instances(options.server);
  if (instances.size() == 1) return instances.front();

  const std::set<std::string_view> read =
      options.adhoc ? streams_read_by(*options.adhoc) : std::set<std::string_view>();
  if (!options.stream() && read.empty())
    throw UnusableOptions(
        fmt::format("several instances are running ({}); use --server <name>", ipc::titles(instances)));
  std::erase_if(instances, [&](const ipc::Instance& each) { return !serves(each, options, read); });
  if (instances.empty()) throw ipc::Failure(ipc::Problem::stream_not_found, "stream not found on any live instance");
  if (instances.size() > 1)
    throw UnusableOptions(
        fmt::format("ad-hoc query crosses a server boundary: it reads from {}", ipc::titles(instances)));
  return instances.front();
}

} // namespace rql::cli
