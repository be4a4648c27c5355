// Declaring and parsing options. CLI11 does the work; it stays behind this header because it is slow to compile.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/base/diagnostic.hpp"

namespace CLI {
class App;
class Option;
} // namespace CLI

namespace rql::cli {

/// Thrown for options that do not go together, for which RetractorDB's programs have an exit code of their own.
struct UnusableOptions : Error {
  explicit UnusableOptions(std::string message) : Error(Fault::usage, std::move(message)) {}
  explicit UnusableOptions(std::vector<Diagnostic> diagnostics) : Error(Fault::usage, std::move(diagnostics)) {}
};

class Option {
public:
  explicit Option(CLI::Option* option) : option_(option) {}

  Option required() const;
  /// What the help calls the value, as in "FILE".
  Option value_name(const std::string& name) const;
  Option one_of(const std::vector<std::string>& choices) const;
  Option between(std::int64_t least, std::int64_t most) const;
  Option excludes(Option other) const;
  Option needs(Option other) const;

private:
  CLI::Option* option_;
};

/// A program or one of its commands. Names are written "-o,--output", or without dashes for a positional argument.
class Command {
public:
  explicit Command(CLI::App* app) : app_(app) {}

  Command subcommand(const std::string& name, const std::string& summary) const;
  void require_subcommand() const;

  Option flag(const std::string& names, bool& target, const std::string& help) const;
  Option option(const std::string& names, std::string& target, const std::string& help) const;
  Option option(const std::string& names, std::int64_t& target, const std::string& help) const;
  Option option(const std::string& names, std::optional<std::string>& target, const std::string& help) const;
  Option option(const std::string& names, std::optional<std::int64_t>& target, const std::string& help) const;
  /// An option that may be repeated, with one value each time.
  Option option(const std::string& names, std::vector<std::string>& target, const std::string& help) const;
  /// A positional argument that takes all the remaining words.
  Option list(const std::string& name, std::vector<std::string>& target, const std::string& help) const;

  /// An option that the help leaves out, and whose use throws Error(Fault::usage) with this reason.
  void refuse(const std::string& names, const std::string& reason) const;

  /// What to do once the whole command line is parsed, if it names this command. It fails by throwing an Error.
  void on_run(std::function<void()> action) const;

private:
  CLI::App* app_;
};

class CommandLine {
public:
  CommandLine(const std::string& program, const std::string& summary);
  ~CommandLine();

  Command top() const { return Command(app_.get()); }

  /// Parses and runs, or prints the help or the version. Wrong usage throws an Error with Fault::usage.
  void run(int argc, const char* const* argv);

private:
  std::unique_ptr<CLI::App> app_;
};

} // namespace rql::cli
