// Holding a case's query against its expectations.
#include <algorithm>
#include <deque>
#include <filesystem>
#include <sstream>

#include <fmt/format.h>

#include "apps/verify/cases.hpp"
#include "apps/verify/expected_records.hpp"
#include "apps/verify/memory_file.hpp"
#include "core/pipeline/compile.hpp"
#include "core/present/attributes.hpp"
#include "core/present/columns.hpp"
#include "core/present/listing.hpp"
#include "core/run/preview.hpp"
#include "core/run/sources.hpp"
#include "core/run/targets.hpp"
#include "core/syntax/parser.hpp"

namespace rql::check {
namespace {

/// With single blanks between its words, and one at each end.
std::string flattened(const std::string& text) {
  std::istringstream words(text);
  std::string flat = " ";
  for (std::string word; words >> word;) flat += word + " ";
  return flat;
}

std::string with_help(const Diagnostic& message) {
  std::string text = message.message;
  for (const std::string& help : message.help) text += " = " + help;
  return text;
}

/// The first word of a line's text, and the rest.
std::pair<std::string, std::string> subject_and_rest(const CaseLine& line) {
  const std::size_t blank = std::min(line.text.find_first_of(" \t"), line.text.size());
  return {line.text.substr(0, blank), line.text.substr(blank)};
}

/// A query as far as the pass under test takes it.
struct Compilation {
  /// Absent after an error.
  std::optional<plan::Plan> plan;
  /// Those of that pass alone, or all if the case names none.
  std::vector<Diagnostic> messages;
  std::vector<std::string> remarks;
  /// If that pass works on columns.
  std::optional<plan::Plan> columns;

  std::string listing() const {
    if (columns) return present::column_listing(*columns) + present::invented_attributes(*columns);
    return present::listing(*plan) + present::invented_attributes(*plan);
  }
};

class CaseRun {
public:
  CaseRun(const Case& one, const pipeline::Deployment& deployment, const std::string& common)
      : case_(one), common_(common), deployment_(deployment) {}

  std::vector<Diagnostic> failures() {
    try {
      set_up();
      const Compilation result = compile(case_.statements);
      check_messages(result, "error", Severity::error, true);
      check_messages(result, "warning", Severity::warning, pass_ || !lines("warning").empty());
      check_messages(result, "note", Severity::note, !lines("note").empty());
      if (result.plan) {
        check_listing(result);
        check_remarks(result);
        for (const CaseLine& line : lines("value")) check_value(*result.plan, line);
        if (!lines("records").empty()) check_records();
      } else if (failures_.empty()) {
        for (const char* word : {"has", "lacks", "same", "value", "remark", "records"})
          for (const CaseLine& line : lines(word)) fail(line, "a query that is refused has no plan to look at");
      }
    } catch (const Error& error) {
      std::ranges::copy(error.diagnostics(), std::back_inserter(failures_));
    }
    for (Diagnostic& each : failures_) {
      if (input_lines_.contains(each.place.file))
        each = {.place = input_lines_.at(each.place.file), .message = each.message};
      if (each.place.file.empty()) each.place = case_.place;
      each.severity = Severity::error;
    }
    return std::move(failures_);
  }

private:
  std::vector<CaseLine> lines(std::string_view word) const {
    std::vector<CaseLine> found = case_.lines;
    std::erase_if(found, [&](const CaseLine& line) { return line.word != word; });
    return found;
  }

  void fail(const CaseLine& line, std::string message, std::vector<std::string> help = {}) {
    failures_.push_back({Severity::error, line.place, std::move(message), std::move(help)});
  }

  void set_up() {
    for (const CaseLine& line : lines("off")) deployment_ = deployment_.without({line.text});
    const pipeline::Steps& steps = deployment_.all_passes();
    const std::string stem = std::filesystem::path(case_.place.file).stem();
    for (std::size_t position = 0; position < steps.size(); ++position)
      if (steps[position].answers_to(stem)) pass_ = position;
    for (const CaseLine& line : lines("after"))
      pass_ = line.text == "all" ? std::nullopt
                                 : std::optional(pipeline::position_of(steps, line.text, Fault::plan, line.place));
  }

  SourceText query(const std::string& statements) const {
    return {case_.place.file, case_.shared_statements + statements + '\n' + common_};
  }

  /// Throws the errors that come before the pass under test.
  Compilation compile(const std::string& statements) {
    Compilation result;
    bool is_under_test = !pass_;
    const Report keep = [&](const Diagnostic& each) {
      if (is_under_test) result.messages.push_back(each);
    };
    // The passes of a level begin at the position `first` among all.
    const auto range_of = [&](const pipeline::Steps& steps, std::size_t first) {
      const auto note_progress = [&, first](std::size_t next) {
        while (next < steps.size() && !steps[next].enabled) ++next;
        is_under_test = !pass_ || (*pass_ < first + steps.size() && first + next >= *pass_);
      };
      return pipeline::PassRange{.end = pass_ ? *pass_ + 1 - first : steps.size(),
                                 .on_start = [=](const plan::Plan&) { note_progress(0); },
                                 .after_pass =
                                     [&steps, note_progress](const plan::Plan&, const pipeline::Outcome& outcome) {
                                       note_progress(&outcome.step - steps.data() + 1);
                                     },
                                 .on_remark =
                                     [&](const pipeline::Step&, Location, std::string_view text) {
                                       if (is_under_test) result.remarks.emplace_back(text);
                                     }};
    };
    try {
      plan::Plan plan = syntax::parse(query(statements), keep, {}, deployment_.importable());
      const std::size_t stream_passes = deployment_.passes().size();
      pipeline::run_passes(deployment_, plan, range_of(deployment_.passes(), 0), keep);
      if (pass_ && *pass_ >= stream_passes) {
        attach_inputs(plan);
        result.columns = run::preview_columns(plan, deployment_, {run::usual_subscriptions(plan)},
                                              range_of(deployment_.column_passes(), stream_passes), keep);
      }
      result.plan = std::move(plan);
    } catch (const Error& error) {
      if (!is_under_test) throw;
      std::ranges::for_each(error.diagnostics(), keep);
    }
    return result;
  }

  /// Each line matches the message that has its position. If `is_strict`, there may be no more of them than lines.
  void check_messages(const Compilation& result, std::string_view word, Severity severity, bool is_strict) {
    std::vector<Diagnostic> given = result.messages;
    std::erase_if(given, [&](const Diagnostic& each) { return each.severity != severity; });
    const std::vector<CaseLine> expected = lines(word);
    for (std::size_t at = 0; at < expected.size(); ++at) {
      if (at >= given.size()) {
        fail(expected[at], fmt::format("no such {} was given", word));
      } else if (with_help(given[at]).find(expected[at].text) == std::string::npos) {
        fail(expected[at], fmt::format("the {} is another: {}", word, with_help(given[at])));
      }
    }
    for (std::size_t at = expected.size(); is_strict && at < given.size(); ++at) {
      failures_.push_back(given[at]);
      failures_.back().message.insert(0, fmt::format("unexpected {}: ", word));
    }
  }

  void check_listing(const Compilation& result) {
    const std::string listing = result.listing();
    const std::string flat = flattened(listing);
    const std::vector<std::string> help{"the listing is:" + abridged(flat, 1500)};
    std::size_t matched = 0;
    for (const CaseLine& line : lines("has")) {
      const std::string wanted = flattened(line.text);
      if (const std::size_t at = flat.find(wanted, matched); at != std::string::npos) {
        matched = at + wanted.size() - 1;
      } else {
        const bool is_earlier = flat.find(wanted) != std::string::npos;
        fail(line, is_earlier ? "the listing has this only before the last match" : "the listing lacks this", help);
      }
    }
    for (const CaseLine& line : lines("lacks"))
      if (flat.find(line.text) != std::string::npos) fail(line, "the listing has this", help);
    for (const CaseLine& line : lines("same")) {
      const Compilation other = compile(
          std::string(line.place.line - 1 - std::ranges::count(case_.shared_statements, '\n'), '\n') + line.text);
      if (!other.plan) {
        fail(line, "these statements are refused: " + with_help(other.messages.back()));
      } else if (flattened(other.listing()) != flat) {
        fail(line, "these statements give another listing",
             {"theirs is:" + abridged(flattened(other.listing()), 1500), "the case's is:" + abridged(flat, 1500)});
      }
    }
  }

  void check_remarks(const Compilation& result) {
    for (const CaseLine& line : lines("remark")) {
      const auto holds_it = [&](const std::string& each) { return each.find(line.text) != std::string::npos; };
      if (std::ranges::any_of(result.remarks, holds_it)) continue;
      fail(line, "no such remark was made",
           {result.remarks.empty() ? "there is none"
                                   : abridged(fmt::format("there are: {}", fmt::join(result.remarks, "; ")), 1500)});
    }
  }

  void check_value(const plan::Plan& plan, const CaseLine& line) {
    std::string stream;
    std::string name;
    std::int64_t expected = 0;
    if (!(std::istringstream(line.text) >> stream >> name >> expected))
      return fail(line, "expected a stream, an attribute and a whole number, as in 'value: q tail 2'");
    const std::optional<Key> key = plan.keys().named(name);
    if (!key) return fail(line, fmt::format("no attribute is named '{}'", abridged(name)));
    const plan::NodeId node = run::stream_named(plan, stream, "look at");
    if (plan.integer(node, *key, -1) != expected)
      fail(line, plan.has(node, *key) ? fmt::format("it is {}", plan.integer(node, *key)) : "the stream lacks it");
  }

  /// The lines of one stream add up. Gives them with the first line of each stream.
  std::vector<std::pair<CaseLine, std::string>> values_by_stream(std::string_view word) const {
    std::vector<std::pair<CaseLine, std::string>> streams;
    for (CaseLine line : lines(word)) {
      const auto [stream, values] = subject_and_rest(line);
      line.text = stream;
      auto found = std::ranges::find_if(streams, [&](const auto& each) { return each.first.text == line.text; });
      if (found == streams.end()) found = streams.emplace(found, line, "");
      found->second += values + '\n';
    }
    return streams;
  }

  /// Has the declared streams read the values of the `input:` lines. Cases share their declarations, so those that this
  /// case makes no use of are left out, and need have no file.
  void attach_inputs(plan::Plan& plan) {
    for (const auto& [line, values] : values_by_stream("input")) {
      const plan::NodeId source = plan.find(line.text);
      if (source == plan::NodeId::none || plan.kind(source) != Kind::source)
        throw Error(Fault::plan, fmt::format("no DECLARE makes a stream '{}'", abridged(line.text)), line.place);
      plan.set(source, Key::path, std::string_view(inputs_.emplace_back(as_source_text(values)).path()));
      input_lines_[inputs_.back().path()] = line.place;
      plan.set(source, Key::source_kind, std::string_view("TEXTFILE"));
      plan.set(source, Key::with, {});
    }
    const auto expected = values_by_stream("records");
    for (const plan::NodeId source : run::declarations(plan)) {
      const auto is_of_it = [&](const auto& each) { return plan.find(each.first.text) == source; };
      if (plan.readers(source).empty() && std::ranges::none_of(expected, is_of_it) &&
          !input_lines_.contains(std::string(plan.text(source, Key::path))))
        plan.erase(source);
    }
  }

  void check_records() {
    plan::Plan plan = pipeline::compile(deployment_, query(case_.statements), [](const Diagnostic&) {});
    attach_inputs(plan);
    for (const auto& [line, values] : values_by_stream("records"))
      if (auto mismatch = compare_with_records(plan, deployment_, line.text, values))
        fail(line, mismatch->message, mismatch->help);
  }

  const Case& case_;
  const std::string& common_;
  pipeline::Deployment deployment_;
  std::deque<MemoryFile> inputs_;
  /// The line that gave each of those its values, by its path.
  std::map<std::string, Place> input_lines_;
  /// The position of the pass under test, among those of both levels.
  std::optional<std::size_t> pass_;
  std::vector<Diagnostic> failures_;
};

} // namespace

std::vector<Diagnostic> run_case(const Case& one, const pipeline::Deployment& deployment, const std::string& common) {
  return CaseRun(one, deployment, common).failures();
}

} // namespace rql::check
