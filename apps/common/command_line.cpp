#include "apps/common/command_line.hpp"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "core/base/diagnostic.hpp"

namespace rql::cli {
namespace {

/// CLI11 says only that a command is required, even if one was given and misspelt.
Error no_such_command(const CLI::App& program) {
  std::vector<std::string_view> names;
  for (const CLI::App* each : program.get_subcommands({})) names.emplace_back(each->get_name());
  const std::vector<std::string> given = program.remaining();
  std::vector<std::string> help = given.empty() ? given : did_you_mean(given.front(), names);
  help.push_back(fmt::format("the commands are {}; see '{} --help'", fmt::join(names, ", "), program.get_name()));
  return {Fault::usage,
          given.empty() ? "no command is given" : fmt::format("'{}' is not a command", abridged(given.front())),
          {},
          std::move(help)};
}

/// CLI11 would read 010 as octal.
std::string without_leading_zeros(std::string number) {
  return number.erase(0, std::min(number.find_first_not_of('0'), std::max<std::size_t>(number.size(), 1) - 1));
}

/// CLI11 would take the next argument for the value, even if that is another option.
void refuse_missing_values(const CLI::App& program, const std::vector<std::string>& arguments) {
  const CLI::App* command = &program;
  for (const CLI::App* each : program.get_subcommands({}))
    if (!arguments.empty() && each->get_name() == arguments.front()) command = each;
  const auto option_called = [&](const std::string& argument) {
    return argument.starts_with("--") ? command->get_option_no_throw(argument.substr(0, argument.find('='))) : nullptr;
  };
  for (auto at = arguments.begin(); at != arguments.end() && *at != "--"; ++at) {
    const CLI::Option* option = option_called(*at);
    if (option == nullptr || option->get_items_expected_min() == 0) continue;
    const std::size_t equals = at->find('=');
    const bool precedes_option = at + 1 != arguments.end() && option_called(at[1]) != nullptr;
    if (equals == std::string::npos ? precedes_option : equals + 1 == at->size())
      throw Error(Fault::usage, fmt::format("{} needs a value", at->substr(0, equals)), {},
                  {"if a shell variable was to give it, that variable is empty"});
  }
}

} // namespace

Option Option::required() const { return Option(option_->required()); }
Option Option::value_name(const std::string& name) const { return Option(option_->type_name(name)); }
Option Option::excludes(Option other) const { return Option(option_->excludes(other.option_)); }
Option Option::needs(Option other) const { return Option(option_->needs(other.option_)); }

Option Option::one_of(const std::vector<std::string>& choices) const {
  return Option(
      option_->type_name(fmt::to_string(fmt::join(choices, "|")))->check(CLI::IsMember(choices).description("")));
}

Option Option::between(std::int64_t least, std::int64_t most) const {
  return Option(option_->check(CLI::Range(least, most).description("")));
}

Command Command::subcommand(const std::string& name, const std::string& summary) const {
  return Command(app_->add_subcommand(name, summary));
}

void Command::require_subcommand() const { app_->require_subcommand(1); }

Option Command::flag(const std::string& names, bool& target, const std::string& help) const {
  return Option(app_->add_flag(names, target, help));
}

Option Command::option(const std::string& names, std::string& target, const std::string& help) const {
  return Option(app_->add_option(names, target, help));
}

Option Command::option(const std::string& names, std::int64_t& target, const std::string& help) const {
  return Option(app_->add_option(names, target, help)->transform(without_leading_zeros));
}

Option Command::option(const std::string& names, std::optional<std::string>& target, const std::string& help) const {
  return Option(app_->add_option_function<std::string>(names, [&target](const auto& value) { target = value; }, help));
}

Option Command::option(const std::string& names, std::optional<std::int64_t>& target, const std::string& help) const {
  return Option(app_->add_option_function<std::int64_t>(
                        names, [&target](auto value) { target = value; }, help)
                    ->transform(without_leading_zeros));
}

Option Command::option(const std::string& names, std::vector<std::string>& target, const std::string& help) const {
  return Option(app_->add_option(names, target, help)->allow_extra_args(false));
}

void Command::refuse(const std::string& names, const std::string& reason) const {
  const auto refuse = [reason](const CLI::results_t&) -> bool { throw Error(Fault::usage, reason); };
  app_->add_option(names, refuse, "")->expected(0, 1)->group("")->trigger_on_parse();
}

Option Command::list(const std::string& name, std::vector<std::string>& target, const std::string& help) const {
  return Option(app_->add_option(name, target, help));
}

void Command::on_run(std::function<void()> action) const { app_->callback(std::move(action)); }

CommandLine::CommandLine(const std::string& program, const std::string& summary)
    : app_(std::make_unique<CLI::App>(summary, program)) {
  app_->get_formatter()->column_width(34);
  app_->set_version_flag("--version", program + " " RQL_VERSION);
}

CommandLine::~CommandLine() = default;

void CommandLine::run(int argc, const char* const* argv) {
  refuse_missing_values(*app_, {argv + std::min(argc, 1), argv + argc});
  try {
    app_->parse(argc, argv);
  } catch (const CLI::Success& request) {
    app_->exit(request);
  } catch (const CLI::ParseError& error) {
    const std::vector<CLI::App*> chosen = app_->get_subcommands();
    if (chosen.empty() && app_->get_require_subcommand_min() > 0) throw no_such_command(*app_);
    const std::string command = app_->get_name() + (chosen.empty() ? "" : " " + chosen.front()->get_name());
    throw Error(Fault::usage, abridged(error.what(), 400), {}, {"see '" + command + " --help'"});
  }
}

} // namespace rql::cli
