#include "core/pipeline/assembly.hpp"

#include <algorithm>
#include <filesystem>
#include <utility>

#include <fmt/format.h>

#include "core/host/names.hpp"
#include "core/pipeline/installation.hpp"
#include "core/pipeline/options.hpp"
#include "core/pipeline/order.hpp"

namespace rql::pipeline {
namespace {

[[noreturn]] void refuse_contents(const host::Library& library, std::string_view wanted, const Place& mention) {
  const char* const advice = !library.passes.empty()      ? "it holds a pass, so list it under 'insert'"
                             : !library.functions.empty() ? "it holds a function, so list it under 'functions'"
                             : !library.sources.empty()   ? "it holds a source reader, so list it under 'sources'"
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

/// The readers or the writers of a library. If its entry gives the extensions, it is loaded only when a file needs it.
template <class Format, class Descriptor>
std::vector<Format> formats_of(const FormatEntry& entry, const std::shared_ptr<Libraries>& libraries,
                               std::vector<const Descriptor*> host::Library::* member,
                               Format (*described)(const Descriptor&, const std::string&)) {
  const LibraryEntry& wanted = entry.library;
  const auto load_all = [libraries, wanted, member]() -> const std::vector<const Descriptor*>& {
    const host::Library& library = libraries->load(wanted);
    if ((library.*member).empty()) refuse_contents(library, Format::kind, wanted.mention);
    return library.*member;
  };
  const auto load_one = [load_all, wanted]() -> const Descriptor& {
    const std::vector<const Descriptor*>& all = load_all();
    if (all.size() > 1)
      throw Error(Fault::configuration,
                  fmt::format("the plugin '{}' holds more than one {}", wanted.path, Format::kind), wanted.mention,
                  {"leave out 'extensions', so that each takes those that it claims"});
    return *all.front();
  };
  libraries->admit(wanted);
  if (!entry.extensions.empty()) return {Format{name_in_path(wanted.path), wanted.path, entry.extensions, load_one}};
  std::vector<Format> formats;
  with_place(wanted.mention, [&] {
    for (const Descriptor* each : load_all()) formats.push_back(described(*each, wanted.path));
  });
  return formats;
}

/// Makes the table of readers or of writers. A bundled one leaves to any other the extensions that it wants, and so
/// does one of a manifest to one that was named besides the manifests.
template <class Table, class Offers>
Table table_of(const Offers& offers) {
  const auto rank_of = [](const LibraryEntry& library) {
    return library.is_bundled ? 0 : library.mention.line > 0 ? 1 : 2;
  };
  std::map<std::string, int> best;
  for (const auto& [format, entry] : offers)
    for (const std::string& extension : format.extensions) {
      int& rank = best[lower_case(extension)];
      rank = std::max(rank, rank_of(entry.library));
    }
  Table table;
  for (auto offer : offers) {
    const auto is_yielded = [&](const std::string& extension) {
      return best[lower_case(extension)] > rank_of(offer.entry.library);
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
  return [text = name.text](const Step& step) { return step.answers_to(text); };
}

/// Two entries may spell the path of one library differently.
std::string identity_of(const LibraryEntry& entry) {
  std::error_code ignored;
  return entry.is_bundled ? entry.path : std::filesystem::weakly_canonical(entry.path, ignored).string();
}

/// The values of an earlier plugin's options that mean the same to the one that stands in for it.
host::Options inherited(const DeclaredOptions& earlier, const host::Options& values, const DeclaredOptions& successor) {
  host::Options kept;
  for (const RqlOption* before : earlier.options)
    for (const RqlOption* now : successor.options)
      if (std::string_view(before->name) == now->name && before->type == now->type)
        kept.emplace(now->name, values.at(before->name));
  return kept;
}

} // namespace

Assembly::Assembly(const std::vector<Manifest>& manifests) {
  for (const Manifest& manifest : manifests) {
    const auto note = [this](std::string_view kind, const auto& entries) {
      for (const auto& entry : entries) spoken_for_.emplace(kind, identity_of(entry.library));
    };
    note("pass", manifest.passes);
    if (manifest.column_passes) note("pass", *manifest.column_passes);
    note("pass", manifest.insert);
    note("function", manifest.functions);
    note("source", manifest.sources);
    note("writer", manifest.writers);
    for (const auto& [name, entry] : manifest.replace) spoken_for_.emplace("pass", identity_of(entry.library));
  }
  for (const Manifest& manifest : manifests) apply(manifest);
}

void Assembly::apply(const Manifest& manifest) {
  for (const PassEntry& entry : manifest.passes)
    for (const RqlPass* pass : load(entry.library, "pass", entry.options).passes)
      passes.push_back(make_step(*pass, entry));
  if (manifest.column_passes) set_column_passes(*manifest.column_passes);
  for (const Removal& removal : manifest.remove) remove(removal);
  for (const auto& [name, entry] : manifest.replace) replace(name, entry);
  for (const PassEntry& entry : manifest.insert)
    for (const RqlPass* pass : load(entry.library, "pass", entry.options).passes) insert(*pass, entry);
  for (const FunctionEntry& entry : manifest.functions)
    entry.provides.empty() ? add_functions(entry) : promise_functions(entry);
  for (const FormatEntry& entry : manifest.sources) add_sources(entry);
  for (const FormatEntry& entry : manifest.writers) add_writers(entry);

  for (const auto* entries : {&manifest.passes, &manifest.insert})
    for (const PassEntry& entry : *entries) add_the_rest(entry.library, entry.options, false);
  for (const auto& [name, entry] : manifest.replace) add_the_rest(entry.library, entry.options, true);
  for (const FunctionEntry& entry : manifest.functions)
    if (entry.provides.empty()) add_the_rest(entry.library, entry.options, entry.replace);
  for (const auto* entries : {&manifest.sources, &manifest.writers})
    for (const FormatEntry& entry : *entries)
      if (entry.extensions.empty()) add_the_rest(entry.library, {}, entry.replace);

  for (const auto& [name, given] : manifest.options) set_options(name, given);
  for (const Word& name : manifest.required)
    passes[position_of(passes, name.text, Fault::configuration, name.place)].require(name.place);
  if (manifest.no_optimisations) turn_all_switches_off(*manifest.no_optimisations);
  for (const auto& [name, on] : manifest.optimisations) set_switch(name, on);
}

void Assembly::set_column_passes(const std::vector<PassEntry>& entries) {
  std::vector<Word> earlier;
  for (const Step& step : passes)
    if (step.works_on_columns()) earlier.push_back({step.name, step.mention});
  for (const Word& name : earlier) remove_pass(name);
  for (const PassEntry& entry : entries)
    for (const RqlPass* pass : load(entry.library, "pass", entry.options).passes) {
      if (entry.switch_name) switches[entry.switch_name->text] = new_switches_are_on_ || entry.required;
      if (!passes.emplace_back(make_step(*pass, entry)).works_on_columns())
        throw Error(Fault::configuration, fmt::format("pass '{}' works on streams, not on columns", pass->name),
                    entry.library.mention, {"list it under 'passes' or 'insert'"});
    }
}

/// Loads a library that must hold a "pass" or a "function". Each of the options must be known to something in it.
const host::Library& Assembly::load(const LibraryEntry& entry, std::string_view kind, const yaml::Node& options) {
  const host::Library& library = libraries->load(entry);
  if (kind == "pass" ? library.passes.empty() : library.functions.empty())
    refuse_contents(library, kind, entry.mention);
  std::vector<DeclaredOptions> owners;
  for (const RqlPass* pass : library.passes) owners.push_back(options_of(*pass));
  for (const RqlFunction* function : library.functions) {
    with_place(entry.mention, [&] { host::checked_function(*function, library.path); });
    owners.push_back(options_of(*function));
  }
  std::vector<const RqlOption*> all;
  for (const DeclaredOptions& owner : owners) all.insert(all.end(), owner.options.begin(), owner.options.end());
  DeclaredOptions{owners.size() == 1 ? owners.front().owner : fmt::format("the plugin '{}'", library.path), all}
      .refuse_unknown(options);
  return library;
}

/// Adds what else an entry's library holds, but for the kinds that have an entry of their own in some manifest.
void Assembly::add_the_rest(const LibraryEntry& entry, const yaml::Node& options, bool replace) {
  const host::Library& library = libraries->load(entry);
  const std::string identity = identity_of(entry);
  const auto is_left = [&](std::string_view kind, const auto& held) {
    return !held.empty() && spoken_for_.emplace(kind, identity).second;
  };
  if (is_left("pass", library.passes))
    for (const RqlPass* pass : library.passes) insert(*pass, {.library = entry, .options = options});
  if (is_left("function", library.functions)) add_functions({entry, replace, options});
  if (is_left("source", library.sources)) add_sources({entry, {}, replace});
  if (is_left("writer", library.writers)) add_writers({entry, {}, replace});
}

void Assembly::add_plugin(const std::string& path) {
  const LibraryEntry entry{path};
  const host::Library& library = libraries->load(entry);
  for (const RqlPass* pass : library.passes) {
    const auto deployed = std::ranges::find_if(passes, named({pass->name}));
    if (deployed == passes.end() || deployed->mention.line == 0) {
      insert(*pass, {.library = entry});
      continue;
    }
    if (deployed->required) deployed->refuse_to_go(fmt::format("replaced by '{}'", path), {});
    const std::vector<std::string> consults = deployed->consults;
    succeed(*deployed, *pass, {.library = entry},
            inherited(options_of(*deployed->pass), deployed->options, options_of(*pass)));
    deployed->consults = consults;
  }
  for (const RqlFunction* function : library.functions) {
    const host::Function checked = host::checked_function(*function, path);
    const host::Function* const deployed = functions.find(checked.name);
    const bool stands_in = deployed != nullptr && !deployed->is_bundled && !extras_.contains(deployed->library);
    const DeclaredOptions declared = options_of(*function);
    functions.add(
        *function, path,
        {.replace = stands_in,
         .options = declared.read({}, {},
                                  stands_in ? inherited(options_of(*deployed->descriptor), deployed->options, declared)
                                            : host::Options{})});
  }
  if (!library.sources.empty()) add_sources({entry});
  if (!library.writers.empty()) add_writers({entry});
  extras_.insert(path);
}

host::Readers Assembly::readers() const { return table_of<host::Readers>(readers_); }

host::Writers Assembly::writers() const { return table_of<host::Writers>(writers_); }

Step Assembly::make_step(const RqlPass& pass, const PassEntry& entry, const Step* succeeded, host::Options earlier) {
  const Place& mention = entry.library.mention;
  Step step{.pass = &pass,
            .name = pass.name,
            .library = entry.library.path,
            .switch_name = entry.switch_name ? entry.switch_name->text : "",
            .is_reentrant = libraries->load(entry.library).is_reentrant,
            .mention = mention};
  settle_name(step, succeeded);
  step.options = options_of(pass).read(entry.options, mention, std::move(earlier));
  if (entry.required) step.require(mention);
  for (const Word& consulted : entry.consults) {
    step.consults.push_back(consulted.text);
    switches.try_emplace(consulted.text, new_switches_are_on_);
  }
  if (entry.switch_name) switches.try_emplace(entry.switch_name->text, new_switches_are_on_ || entry.required);
  return step;
}

/// A bundled pass leaves its name to any other. It still has its work to do, so it stays under a longer one.
void Assembly::settle_name(Step& added, const Step* succeeded) {
  for (Step& other : passes) {
    if (&other == succeeded || !other.answers_to(added.name)) continue;
    const bool yields = libraries->is_bundled(added.library);
    if (yields == libraries->is_bundled(other.library))
      throw Error(Fault::configuration,
                  fmt::format("the pass '{}' is registered twice: by '{}' and by '{}'", added.name, other.library,
                              added.library),
                  added.mention, {"to put one in the other's place, list it under 'replace' in a manifest"});
    (yields ? added : other).name.insert(0, host::bundled_prefix);
  }
}

std::size_t Assembly::place_for(const Step& step, const PassEntry& entry) {
  const bool is_own_wish = !entry.after && !entry.before;
  const bool goes_after = is_own_wish ? step.pass->after != nullptr : entry.after.has_value();
  const char* const wish = goes_after ? step.pass->after : step.pass->before;
  if (is_own_wish && wish == nullptr) return first_place_for(passes, step);
  Word anchor = is_own_wish ? Word{wish, step.mention} : goes_after ? *entry.after : *entry.before;
  const auto is_absent = [&] { return std::ranges::none_of(passes, named(anchor)); };

  // A removed pass still marks a place: just after the pass that stood before it.
  const bool was_removed = is_absent() && stood_after_.contains(anchor.text);
  while (is_absent() && stood_after_.contains(anchor.text)) anchor.text = stood_after_.at(anchor.text);
  if (was_removed && anchor.text.empty()) return 0;
  if (is_own_wish && is_absent()) {
    if (std::ranges::count(bundled_names("passes"), anchor.text) > 0) return first_place_for(passes, step);
    throw Error(Fault::configuration,
                fmt::format("pass '{}' ({}) asks to go {} '{}', but no pass is named so", step.name, step.library,
                            goes_after ? "after" : "before", abridged(anchor.text)),
                step.mention, {"give it another place, with 'after' or 'before' under 'insert' in a manifest"});
  }

  const std::size_t position = position_of(passes, anchor.text, Fault::configuration, anchor.place);
  if (!goes_after && !was_removed) return position;
  const std::string last = std::exchange(last_put_after_[passes[position].name], step.name);
  return (last.empty() ? position : position_of(passes, last, Fault::configuration)) + 1;
}

void Assembly::insert(const RqlPass& pass, const PassEntry& entry) {
  Step step = make_step(pass, entry);
  step.inserted = true;
  const auto position = static_cast<std::ptrdiff_t>(place_for(step, entry));
  stood_after_.erase(step.name);
  passes.insert(passes.begin() + position, std::move(step));
}

/// Of several passes in the library, the one of that name takes the place, or else the first. The others are inserted.
void Assembly::replace(const Word& name, const PassEntry& entry) {
  if (std::ranges::none_of(passes, named(name)) && functions.find(name.text) != nullptr)
    throw Error(Fault::configuration, fmt::format("'{}' is a function, and 'replace' takes passes", name.text),
                name.place, {"list the new library under 'functions', with 'replace: true'"});
  Step& old = passes[position_of(passes, name.text, Fault::configuration, name.place)];
  std::vector<const RqlPass*> held = load(entry.library, "pass", entry.options).passes;
  std::ranges::stable_partition(held, [&](const RqlPass* pass) { return name.text == pass->name; });
  succeed(old, *held.front(), entry);
  for (const RqlPass* pass : std::span(held).subspan(1))
    if (std::ranges::count(passes, pass, &Step::pass) == 0) insert(*pass, entry);
}

void Assembly::succeed(Step& old, const RqlPass& pass, const PassEntry& entry, host::Options earlier) {
  Step step = make_step(pass, entry, &old, std::move(earlier));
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
  for (const RqlFunction* function : load(entry.library, "function", entry.options).functions)
    with_place(mention, [&] {
      functions.add(*function, entry.library.path,
                    {.replace = entry.replace,
                     .is_bundled = entry.library.is_bundled,
                     .options = options_of(*function).read(entry.options, mention)});
    });
}

void Assembly::promise_functions(const FunctionEntry& entry) {
  // A mistake in the options should not wait for a query that meets it.
  if (entry.options.form != yaml::Node::Form::empty) load(entry.library, "function", entry.options);
  libraries->admit(entry.library);
  const auto shared = std::make_shared<const FunctionEntry>(entry);
  for (const std::vector<std::string>& names : entry.provides) {
    const auto load_one = [libraries = libraries, shared, name = names.front()] {
      const LibraryEntry& wanted = shared->library;
      for (const RqlFunction* descriptor : libraries->load(wanted).functions) {
        host::Function function = host::checked_function(*descriptor, wanted.path);
        if (lower_case(function.name) != lower_case(name)) continue;
        function.options = options_of(*descriptor).read(shared->options, wanted.mention);
        return function;
      }
      throw Error(
          Fault::configuration,
          fmt::format("the plugin '{}' holds no function '{}', though its entry provides one", wanted.path, name),
          wanted.mention);
    };
    with_place(entry.library.mention, [&] {
      functions.add_lazily(names, entry.library.path, {entry.replace, entry.library.is_bundled}, load_one);
    });
  }
}

void Assembly::add_sources(const FormatEntry& entry) {
  for (host::Reader& reader : formats_of(entry, libraries, &host::Library::sources, host::reader_of))
    readers_.push_back({std::move(reader), entry});
}

void Assembly::add_writers(const FormatEntry& entry) {
  for (host::Writer& writer : formats_of(entry, libraries, &host::Library::writers, host::writer_of))
    writers_.push_back({std::move(writer), entry});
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
  const std::string before = found == passes.begin() ? "" : std::prev(found)->name;
  stood_after_[found->name] = before;
  for (const std::string& other : found->replaces) stood_after_[other] = before;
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

void Assembly::turn_all_switches_off(const Place& wish) {
  new_switches_are_on_ = false;
  for (const auto& each : switches) {
    const auto requires_it = [&](const Step& step) { return step.required && step.switch_name == each.first; };
    if (std::ranges::none_of(passes, requires_it)) set_switch({each.first, wish}, false);
  }
}

void Assembly::refuse_unknown(const Word& name, std::string_view what) const {
  std::vector<std::string_view> names;
  for (const Step& step : passes) names.emplace_back(step.name);
  for (const std::string_view function : functions.names()) names.push_back(function);
  for (const auto& offer : readers_) names.emplace_back(offer.format.name);
  for (const auto& offer : writers_) names.emplace_back(offer.format.name);
  std::erase(names, name.text);
  std::vector<std::string> help = did_you_mean(name.text, names);
  if (help.empty()) help.emplace_back("'rql plugins' lists them");
  throw Error(Fault::configuration, fmt::format("no {} is named '{}'", what, abridged(name.text)), name.place,
              std::move(help));
}

} // namespace rql::pipeline
