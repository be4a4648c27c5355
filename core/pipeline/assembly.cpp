#include "core/pipeline/assembly.hpp"

#include <fmt/format.h>

#include "core/pipeline/options.hpp"
#include "core/pipeline/order.hpp"

namespace rql::pipeline {
namespace {

[[noreturn]] void refuse_contents(const host::Library& library, std::string_view wanted, const Place& mention) {
  const char* const advice = library.pass != nullptr      ? "it holds a pass, so list it under 'insert'"
                             : !library.functions.empty() ? "it holds a function, so list it under 'functions'"
                                                          : "it holds a source reader, so list it under 'sources'";
  throw Error(Fault::configuration, fmt::format("the plugin '{}' holds no {}", library.path, wanted), mention,
              {advice});
}

const RqlSource& load_source(const Word& path) {
  const host::Library library = host::load_library(path.text, path.place);
  if (library.source == nullptr) refuse_contents(library, "source reader", path.place);
  return *library.source;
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

} // namespace

void Assembly::apply(const Manifest& manifest) {
  for (const PassEntry& entry : manifest.passes) passes.push_back(load_pass(entry));
  for (const auto& [name, entry] : manifest.replace) replace(name, entry);
  for (const PassEntry& entry : manifest.insert) insert(entry);
  for (const FunctionEntry& entry : manifest.functions) add_functions(entry);
  for (const SourceEntry& entry : manifest.sources) add_source(entry);
  for (const auto& [name, on] : manifest.optimisations) set_switch(name, on);
}

void Assembly::add_plugin(const std::string& path) {
  const host::Library library = host::load_library(path);
  if (library.pass != nullptr) insert({.library = {path}});
  if (!library.functions.empty()) add_functions({.library = {path}});
  if (library.source != nullptr) add_source({.library = {path}});
}

Step Assembly::load_pass(const PassEntry& entry, const Step* succeeded) {
  const Place& mention = entry.library.place;
  const host::Library library = host::load_library(entry.library.text, mention);
  if (library.pass == nullptr) refuse_contents(library, "pass", mention);
  const RqlPass& pass = *library.pass;
  for (const Step& other : passes)
    if (&other != succeeded && other.answers_to(pass.name))
      throw Error(
          Fault::configuration,
          fmt::format("the pass '{}' is registered twice: by '{}' and by '{}'", pass.name, other.library, library.path),
          mention, {"to put one in the other's place, list it under 'replace' in a manifest"});

  for (const Word& consulted : entry.consults) switches.try_emplace(consulted.text, true);
  if (entry.switch_name) switches.try_emplace(entry.switch_name->text, true);
  return {.pass = &pass,
          .name = pass.name,
          .library = library.path,
          .switch_name = entry.switch_name ? entry.switch_name->text : "",
          .options = read_options(pass, entry.options, mention),
          .mention = mention};
}

void Assembly::insert(const PassEntry& entry) {
  Step step = load_pass(entry);
  step.inserted = true;
  std::optional<Word> after = entry.after;
  std::optional<Word> before = entry.before;
  if (!after && !before) {
    if (step.pass->after != nullptr) after = {step.pass->after, step.mention};
    if (step.pass->before != nullptr) before = {step.pass->before, step.mention};
  }

  std::size_t position = 0;
  if (after) {
    position = position_of(passes, after->text, Fault::configuration, after->place) + 1;
    std::string& last = last_put_after_[passes[position - 1].name];
    if (!last.empty()) position = position_of(passes, last, Fault::configuration) + 1;
    last = step.name;
  } else {
    position =
        before ? position_of(passes, before->text, Fault::configuration, before->place) : first_place_for(passes, step);
  }
  passes.insert(passes.begin() + static_cast<std::ptrdiff_t>(position), std::move(step));
}

void Assembly::replace(const Word& name, const PassEntry& entry) {
  if (functions.find(name.text) != nullptr)
    throw Error(Fault::configuration, fmt::format("'{}' is a function, and 'replace' takes passes", name.text),
                name.place, {"list the new library under 'functions', with 'replace: true'"});
  Step& old = passes[position_of(passes, name.text, Fault::configuration, name.place)];
  Step step = load_pass(entry, &old);
  step.inserted = true;
  step.replaces = old.replaces;
  if (step.name != old.name) step.replaces.push_back(old.name);
  if (!entry.switch_name) {
    step.switch_name = old.switch_name;
    step.disabled_at = old.disabled_at;
  }
  old = std::move(step);
}

void Assembly::add_functions(const FunctionEntry& entry) {
  const host::Library library = host::load_library(entry.library.text, entry.library.place);
  if (library.functions.empty()) refuse_contents(library, "function", entry.library.place);
  with_place(entry.library.place, [&] {
    for (const RqlFunction* function : library.functions) functions.add(*function, library.path, {entry.replace});
  });
}

void Assembly::add_source(const SourceEntry& entry) {
  const Word& path = entry.library;
  host::require_library_file(path.text, path.place);
  with_place(path.place, [&] {
    if (entry.extensions.empty()) return readers.add(host::reader_of(load_source(path), path.text), entry.replace);
    const auto load = [path]() -> const RqlSource& { return load_source(path); };
    readers.add({name_in_path(path.text), path.text, entry.extensions, load}, entry.replace);
  });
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

} // namespace rql::pipeline
