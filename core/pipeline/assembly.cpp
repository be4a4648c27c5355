#include "core/pipeline/assembly.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "core/host/names.hpp"
#include "core/host/pass_traits.hpp"
#include "core/pipeline/options.hpp"
#include "core/pipeline/order.hpp"

namespace rql::pipeline {
namespace {

[[noreturn]] void refuse_contents(const host::Library& library, std::string_view wanted, const Place& mention) {
  const char* const advice = library.pass != nullptr      ? "it holds a pass, so list it under 'insert'"
                             : !library.functions.empty() ? "it holds a function, so list it under 'functions'"
                             : library.source != nullptr  ? "it holds a source reader, so list it under 'sources'"
                                                          : "it holds a writer, so list it under 'writers'";
  throw Error(Fault::configuration, fmt::format("the plugin '{}' holds no {}", library.path, wanted), mention,
              {advice});
}

/// "csv" for ".../libcsv.so": what a reader is called while its library is not loaded.
std::string name_in_path(std::string_view path) {
  path.remove_prefix(path.rfind('/') + 1);
  if (path.starts_with("lib")) path.remove_prefix(3);
  return std::string(path.substr(0, path.find('.')));
}

/// The tables of functions and readers know nothing of manifests, so their errors get their line here.
template <class Action>
void with_place(const Place& mention, Action action) {
  try {
    action();
  } catch (const Error& error) {
    std::vector<Diagnostic> diagnostics = error.diagnostics();
    for (Diagnostic& each : diagnostics)
      if (each.place.line == 0) each.place = mention;
    throw Error(Fault::configuration, std::move(diagnostics));
  }
}

/// A reader or a writer. If its entry gives the extensions, its library is loaded only when a file needs it.
template <class Format, class Descriptor>
Format format_of(const FormatEntry& entry, const std::shared_ptr<Libraries>& libraries,
                 const Descriptor* host::Library::* member,
                 Format (*described)(const Descriptor&, const std::string&)) {
  const LibraryEntry& wanted = entry.library;
  const auto load = [libraries, wanted, member]() -> const Descriptor& {
    const host::Library library = libraries->load(wanted);
    if (library.*member == nullptr) refuse_contents(library, Format::kind, wanted.mention);
    return *(library.*member);
  };
  libraries->admit(wanted);
  Format format{name_in_path(wanted.path), wanted.path, entry.extensions, load};
  if (entry.extensions.empty()) with_place(wanted.mention, [&] { format = described(load(), wanted.path); });
  return format;
}

/// Makes the table of readers or of writers. A bundled one leaves the extensions that it yields to any other.
template <class Table, class Offers>
Table table_of(const Offers& offers, std::string_view kind, const Libraries& libraries) {
  std::set<std::string> wanted;
  for (const auto& [format, entry] : offers)
    if (!entry.library.is_bundled)
      for (const std::string& extension : format.extensions) wanted.insert(lower_case(extension));
  Table table;
  for (auto offer : offers) {
    const auto is_yielded = [&](const std::string& extension) {
      return wanted.contains(extension) && libraries.yields(offer.format.library, kind, extension);
    };
    if (std::erase_if(offer.format.extensions, is_yielded) > 0 && offer.format.extensions.empty()) continue;
    with_place(offer.entry.library.mention, [&] { table.add(offer.format, offer.entry.replace); });
  }
  return table;
}

DeclaredOptions options_of(const RqlPass& pass) {
  return {fmt::format("pass '{}'", pass.name), host::items_of(pass.options)};
}

DeclaredOptions options_of(const RqlFunction& function) {
  return {fmt::format("function '{}'", function.name), host::declared_options(function)};
}

auto named(const Word& name) {
  return [&name](const Step& step) { return step.answers_to(name.text); };
}

} // namespace

void Assembly::apply(const Manifest& manifest) {
  for (const PassEntry& entry : manifest.passes) passes.push_back(load_pass(entry));
  for (const Removal& removal : manifest.remove) remove(removal);
  for (const auto& [name, entry] : manifest.replace) replace(name, entry);
  for (const PassEntry& entry : manifest.insert) insert(entry);
  for (const FunctionEntry& entry : manifest.functions) add_functions(entry);
  for (const FormatEntry& entry : manifest.sources) add_source(entry);
  for (const FormatEntry& entry : manifest.writers) add_writer(entry);
  for (const auto& [name, given] : manifest.options) set_options(name, given);
  for (const Word& name : manifest.required)
    passes[position_of(passes, name.text, Fault::configuration, name.place)].require(name.place);
  for (const auto& [name, on] : manifest.optimisations) set_switch(name, on);
}

void Assembly::add_plugin(const std::string& path) {
  const host::Library library = libraries->load({path});
  if (library.pass != nullptr) insert({.library = {path}});
  if (!library.functions.empty()) add_functions({.library = {path}});
  if (library.source != nullptr) add_source({.library = {path}});
  if (library.writer != nullptr) add_writer({.library = {path}});
}

host::Readers Assembly::readers() const { return table_of<host::Readers>(readers_, "source", *libraries); }

host::Writers Assembly::writers() const { return table_of<host::Writers>(writers_, "writer", *libraries); }

Step Assembly::load_pass(const PassEntry& entry, const Step* succeeded) {
  const Place& mention = entry.library.mention;
  const host::Library library = libraries->load(entry.library);
  if (library.pass == nullptr) refuse_contents(library, "pass", mention);
  Step step{.pass = library.pass,
            .name = library.pass->name,
            .library = library.path,
            .switch_name = entry.switch_name ? entry.switch_name->text : "",
            .mention = mention};
  settle_name(step, succeeded);
  const DeclaredOptions declared = options_of(*step.pass);
  declared.refuse_unknown(entry.options);
  step.options = declared.read(entry.options, mention);
  if (entry.required) step.require(mention);
  for (const Word& consulted : entry.consults) {
    step.consults.push_back(consulted.text);
    switches.try_emplace(consulted.text, true);
  }
  if (entry.switch_name) switches.try_emplace(entry.switch_name->text, true);
  return step;
}

/// A bundled pass that yields its name still has its work to do, so it stays under a longer one.
void Assembly::settle_name(Step& added, const Step* succeeded) {
  const auto yields_to = [this](const Step& step, const Step& other) {
    return libraries->yields(step.library, "pass", step.name) && !libraries->is_bundled(other.library);
  };
  for (Step& other : passes) {
    if (&other == succeeded || !other.answers_to(added.name)) continue;
    if (!yields_to(added, other) && !yields_to(other, added))
      throw Error(Fault::configuration,
                  fmt::format("the pass '{}' is registered twice: by '{}' and by '{}'", added.name, other.library,
                              added.library),
                  added.mention, {"to put one in the other's place, list it under 'replace' in a manifest"});
    (yields_to(added, other) ? added : other).name.insert(0, "rql.");
  }
}

void Assembly::insert(const PassEntry& entry) {
  Step step = load_pass(entry);
  step.inserted = true;
  std::optional<Word> after = entry.after;
  std::optional<Word> before = entry.before;
  if (!after && !before) {
    if (step.pass->after != nullptr) after = {step.pass->after, step.mention};
    if (step.pass->before != nullptr) before = {step.pass->before, step.mention};
    if (const std::optional<Word>& anchor = after ? after : before;
        anchor && std::ranges::none_of(passes, named(*anchor)))
      throw Error(Fault::configuration,
                  fmt::format("pass '{}' ({}) asks to go {} '{}', but no pass is named so", step.name, step.library,
                              after ? "after" : "before", abridged(anchor->text)),
                  step.mention, {"give it another place, with 'after' or 'before' under 'insert' in a manifest"});
  }

  std::size_t position = 0;
  if (after) {
    position = position_of(passes, after->text, Fault::configuration, after->place) + 1;
    std::string& last = last_put_after_[passes[position - 1].name];
    if (!last.empty()) position = position_of(passes, last, Fault::configuration) + 1;
    last = step.name;
  } else if (before) {
    position = position_of(passes, before->text, Fault::configuration, before->place);
    // A pass of release 1.0 gets the plan as it did then, before the passes that have been bundled since.
    const auto is_newer = [&](const Step& other) { return libraries->yields(other.library, "pass", other.name); };
    while (host::traits_of(*step.pass).level == 1 && position > 0 && is_newer(passes[position - 1])) --position;
  } else {
    position = first_place_for(passes, step);
  }
  passes.insert(passes.begin() + static_cast<std::ptrdiff_t>(position), std::move(step));
}

void Assembly::replace(const Word& name, const PassEntry& entry) {
  if (functions.find(name.text) != nullptr && std::ranges::none_of(passes, named(name)))
    throw Error(Fault::configuration, fmt::format("'{}' is a function, and 'replace' takes passes", name.text),
                name.place, {"list the new library under 'functions', with 'replace: true'"});
  Step& old = passes[position_of(passes, name.text, Fault::configuration, name.place)];
  Step step = load_pass(entry, &old);
  step.inserted = true;
  step.replaces = old.replaces;
  if (step.name != old.name) step.replaces.push_back(old.name);
  if (old.required) step.require(old.required_at);
  if (!entry.switch_name) {
    step.switch_name = old.switch_name;
    step.disabled_at = old.disabled_at;
  }
  old = std::move(step);
}

void Assembly::add_functions(const FunctionEntry& entry) {
  const Place& mention = entry.library.mention;
  const host::Library library = libraries->load(entry.library);
  if (library.functions.empty()) refuse_contents(library, "function", mention);
  std::vector<const RqlOption*> all_options;
  for (const RqlFunction* function : library.functions) {
    with_place(mention, [&] { host::checked_function(*function, library.path); });
    std::ranges::copy(host::declared_options(*function), std::back_inserter(all_options));
  }
  const std::string owner = library.functions.size() == 1 ? options_of(*library.functions.front()).owner
                                                          : fmt::format("the plugin '{}'", library.path);
  DeclaredOptions{owner, all_options}.refuse_unknown(entry.options);
  for (const RqlFunction* function : library.functions)
    with_place(mention, [&] {
      functions.add(*function, library.path,
                    {.replace = entry.replace,
                     .yields = libraries->yields(library.path, "function", lower_case(function->name)),
                     .options = options_of(*function).read(entry.options, mention)});
    });
}

void Assembly::add_source(const FormatEntry& entry) {
  readers_.push_back({format_of(entry, libraries, &host::Library::source, host::reader_of), entry});
}

void Assembly::add_writer(const FormatEntry& entry) {
  writers_.push_back({format_of(entry, libraries, &host::Library::writer, host::writer_of), entry});
}

void Assembly::remove(const Removal& removal) {
  const Word& name = removal.name;
  const auto covers = [&](std::string_view kind) { return removal.kind.empty() || removal.kind == kind; };
  const auto has_name = [&](const auto& offer) { return offer.format.name == name.text; };
  bool found = covers("pass") && remove_pass(name);
  if (covers("function") && functions.find(name.text) != nullptr) {
    functions.remove(name.text);
    found = true;
  }
  if (covers("source") && std::erase_if(readers_, has_name) > 0) found = true;
  if (covers("writer") && std::erase_if(writers_, has_name) > 0) found = true;
  if (!found) refuse_unknown(name, removal.kind.empty() ? "plugin" : removal.kind);
}

bool Assembly::remove_pass(const Word& name) {
  const auto found = std::ranges::find_if(passes, named(name));
  if (found == passes.end()) return false;
  if (found->required) found->refuse_to_go("removed", name.place);
  for (auto& [anchor, last] : last_put_after_)
    if (found->answers_to(last)) last = found == passes.begin() ? "" : std::prev(found)->name;
  Step& step = removed.emplace_back(std::move(*found));
  passes.erase(found);
  step.disabled_at = name.place;
  if (!step.switch_name.empty() && std::ranges::count(passes, step.switch_name, &Step::switch_name) == 0)
    switches[step.switch_name] = false;
  return true;
}

void Assembly::set_options(const Word& name, const yaml::Node& given) {
  const auto changed = [&](const DeclaredOptions& declared, const host::Options& earlier) {
    declared.refuse_unknown(given);
    return declared.read(given, name.place, earlier);
  };
  if (const auto step = std::ranges::find_if(passes, named(name)); step != passes.end()) {
    step->options = changed(options_of(*step->pass), step->options);
  } else if (const host::Function* const function = functions.find(name.text)) {
    functions.set_options(name.text, changed(options_of(*function->descriptor), function->options));
  } else {
    refuse_unknown(name, "pass or function");
  }
}

void Assembly::set_switch(const Word& name, bool on) {
  const auto found = switches.find(name.text);
  if (found == switches.end()) {
    std::vector<std::string_view> names;
    for (const auto& each : switches) names.emplace_back(each.first);
    std::vector<std::string> help = did_you_mean(name.text, names);
    for (const Step& step : passes)
      if (step.answers_to(name.text) && !step.switch_name.empty())
        help = {fmt::format("that is a pass; its switch is '{}'", step.switch_name)};
    if (help.empty()) help.push_back(fmt::format("the passes have these switches: {}", fmt::join(names, ", ")));
    throw Error(Fault::configuration, fmt::format("unknown switch '{}'", abridged(name.text)), name.place, help);
  }
  found->second = on;
  for (Step& step : passes)
    if (step.switch_name == name.text) step.disabled_at = on ? Place{} : name.place;
}

void Assembly::refuse_unknown(const Word& name, std::string_view what) const {
  std::vector<std::string_view> names;
  for (const Step& step : passes) names.emplace_back(step.name);
  for (const host::Function& function : functions.all()) names.emplace_back(function.name);
  for (const auto& offer : readers_) names.emplace_back(offer.format.name);
  for (const auto& offer : writers_) names.emplace_back(offer.format.name);
  std::erase(names, name.text);
  std::vector<std::string> help = did_you_mean(name.text, names);
  if (help.empty()) help.emplace_back("'rql plugins' lists them");
  throw Error(Fault::configuration, fmt::format("no {} is named '{}'", what, abridged(name.text)), name.place,
              std::move(help));
}

} // namespace rql::pipeline
