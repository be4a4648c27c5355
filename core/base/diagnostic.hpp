// Messages for the user, and the exception that carries them.
#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace rql {

enum class Severity { error, warning, note };

/// A place in a file. Lines and columns count from 1; 0 means that it is not known.
struct Place {
  std::string file = {};
  std::int64_t line = 0;
  std::int64_t column = 0;
  /// The text of the line, or of the part of a long line around the place. Empty if there is none to show.
  std::string excerpt = {};
  /// The bytes of the excerpt to underline.
  std::size_t mark_start = 0;
  std::size_t mark_size = 0;
  /// If this is the call of a definition: the place in its body, then in the body that is called there, and so on.
  std::vector<Place> within = {};
};

enum class Request : std::uint8_t;

/// A line of help that names an option or a parameter, which only a front end can spell: see remedy.hpp.
struct Remedy {
  Request request;
  /// A literal such as "let {} replace the file", where "{}" stands for the front end's spelling.
  const char* sentence;
  std::string subject = {};
};

struct Diagnostic {
  Severity severity = Severity::error;
  Place place = {};
  std::string message = {};
  std::vector<std::string> help = {};
  std::vector<Remedy> remedies = {};
};

/// Where warnings and notes go.
using Report = std::function<void(const Diagnostic&)>;

/// What was at fault, which xretractor turns into an exit code.
enum class Fault {
  syntax,        ///< The front end refused the query.
  plan,          ///< A pass, or a check made before the run, refused the plan.
  configuration, ///< A manifest, a plugin library or a configuration file.
  io,            ///< A file could not be read or written.
  run,           ///< Bad data, a failing plugin, or a limit met while running.
  usage,         ///< The command line.
};

/// Ends a command, with one or more errors.
class Error : public std::exception {
public:
  Error(Fault fault, std::vector<Diagnostic> diagnostics);
  Error(Fault fault, std::string message, Place place = {}, std::vector<std::string> help = {},
        std::vector<Remedy> remedies = {});

  Fault fault() const { return fault_; }
  const std::vector<Diagnostic>& diagnostics() const { return diagnostics_; }

  /// The first message.
  const char* what() const noexcept override { return diagnostics_.front().message.c_str(); }

private:
  Fault fault_;
  std::vector<Diagnostic> diagnostics_;
};

/// "cannot ACTION 'PATH': REASON", with the reason taken from errno.
Error io_error(std::string_view action, std::string_view path);

/// The text with its middle replaced by "...", if it is longer than `most` bytes.
std::string abridged(std::string_view text, std::size_t most = 80);

/// One line of help, "did you mean 'NAME'?", or none if no name is near the word.
std::vector<std::string> did_you_mean(std::string_view word, const std::vector<std::string_view>& names);

} // namespace rql
