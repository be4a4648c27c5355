#include "apps/verify/random/simpler.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "core/plan/streams.hpp"

namespace rql::check {
namespace {

std::vector<std::string> stream_names(const Sketch& sketch) {
  std::vector<std::string> names;
  for (const Declaration& each : sketch.declarations) names.push_back(each.name);
  for (const Select& each : sketch.selects) names.push_back(each.name);
  return names;
}

std::set<std::string> streams_read_by(const Select& select) {
  std::set<std::string> names;
  for_each_term(select.from, [&](const Term& part) {
    if (part.form == Term::Form::stream) names.insert(part.name);
  });
  return names;
}

void drop_unread_declarations(Sketch& sketch) {
  std::set<std::string> read;
  for (const Select& select : sketch.selects) read.merge(streams_read_by(select));
  std::erase_if(sketch.declarations, [&](const Declaration& each) { return !read.contains(each.name); });
}

/// Visits every term of a SELECT, at any depth.
template <class Visitor>
void for_each_part(Select& select, const Visitor& visit) {
  for (Term* top : select.terms()) for_each_term(*top, visit);
}

std::vector<Term*> parts_of(Select& select) {
  std::vector<Term*> parts;
  for_each_part(select, [&](Term& part) { parts.push_back(&part); });
  return parts;
}

/// What a reader has to take in. Each step must lower it.
std::int64_t weight_of(Sketch sketch) {
  std::int64_t weight = 0;
  for (const Declaration& each : sketch.declarations)
    weight += 1000 + 20 * std::ssize(each.columns) + (each.interval != 1);
  for (Select& select : sketch.selects) {
    weight += 2000 + 1000 * std::ssize(select.rules) + 5 * select.every + std::ssize(select.storage);
    for_each_part(select, [&](const Term& part) {
      weight += 20 + part.number + std::ssize(part.name) + std::ssize(part.settings);
      if (part.form == Term::Form::stream || part.form == Term::Form::slot) weight += part.name.front() - 'a';
      if (part.form == Term::Form::literal && part.name != "1") weight += 1;
    });
  }
  return weight;
}

class Simplifier {
public:
  Simplifier(const Sketch& sketch, const plan::Plan& compiled)
      : sketch_(sketch), compiled_(compiled), weight_(weight_of(sketch)) {}

  std::vector<Sketch> all() {
    for (const auto step :
         {&Simplifier::keep_only, &Simplifier::drop, &Simplifier::keep_one_field, &Simplifier::declare_instead,
          &Simplifier::simplify_from, &Simplifier::simplify_clauses, &Simplifier::simplify_terms})
      for (std::size_t select = 0; select < sketch_.selects.size(); ++select) (this->*step)(select);
    for (std::size_t declaration = 0; declaration < sketch_.declarations.size(); ++declaration)
      simplify_declaration(declaration);
    return std::move(found_);
  }

private:
  template <class Edit>
  void offer(const Edit& edit) {
    Sketch edited = sketch_;
    edit(edited);
    drop_unread_declarations(edited);
    if (!edited.selects.empty() && weight_of(edited) < weight_) found_.push_back(std::move(edited));
  }

  /// One SELECT, and what it reads.
  void keep_only(std::size_t at) {
    offer([&](Sketch& sketch) {
      std::set<std::string> needed{sketch.selects[at].name};
      for (auto select = sketch.selects.rbegin(); select != sketch.selects.rend(); ++select)
        if (needed.contains(select->name)) needed.merge(streams_read_by(*select));
      std::erase_if(sketch.selects, [&](const Select& each) { return !needed.contains(each.name); });
    });
  }

  void drop(std::size_t at) {
    offer([&](Sketch& sketch) { sketch.selects.erase(sketch.selects.begin() + static_cast<std::ptrdiff_t>(at)); });
    offer([&](Sketch& sketch) { sketch.selects[at].rules.clear(); });
  }

  void keep_one_field(std::size_t at) {
    for (const Term& field : sketch_.selects[at].fields)
      offer([&](Sketch& sketch) { sketch.selects[at].fields = {field}; });
    for (std::size_t slot = 0; slot < sketch_.selects[at].fields.size(); ++slot)
      offer([&](Sketch& sketch) {
        Select& select = sketch.selects[at];
        select.fields.erase(select.fields.begin() + static_cast<std::ptrdiff_t>(slot));
        close_gap(sketch, select.name, slot);
      });
  }

  /// A source of the same shape takes the place of a SELECT, and so of all that it read.
  void declare_instead(std::size_t at) {
    const std::string& name = sketch_.selects[at].name;
    const plan::NodeId stream = compiled_.find(name);
    if (stream == plan::NodeId::none) return;
    Declaration declaration{name, plan::schema(compiled_, stream), compiled_.fraction(stream, Key::interval)};
    for (std::size_t slot = 0; value::Field & column : declaration.columns) {
      column.name = column_name(slot++);
      if (column.shape.type == Type::rational) column.shape.type = Type::integer;
    }
    offer([&](Sketch& sketch) {
      sketch.declarations.push_back(declaration);
      sketch.selects.erase(sketch.selects.begin() + static_cast<std::ptrdiff_t>(at));
    });
  }

  /// A part of FROM gives way to its operand or to an earlier stream. The slots are then others, so the references to
  /// them are tried as they were, and squeezed into the first few.
  void simplify_from(std::size_t at) {
    std::vector<const Term*> parts;
    for_each_term(sketch_.selects[at].from, [&](const Term& part) { parts.push_back(&part); });
    std::vector<std::string> earlier = stream_names(sketch_);
    earlier.resize(sketch_.declarations.size() + at);
    for (std::size_t part = 0; part < parts.size(); ++part) {
      std::vector<Term> replacements = parts[part]->operands;
      if (part == 0 || replacements.empty())
        for (const std::string& name : earlier) replacements.push_back({Term::Form::stream, name});
      for (const Term& replacement : replacements)
        for (const std::int64_t slots : {0, 3, 2, 1})
          offer([&](Sketch& sketch) {
            *parts_of(sketch.selects[at])[part] = replacement;
            if (slots > 0) squeeze_references(sketch.selects[at], slots);
          });
    }
  }

  static void squeeze_references(Select& select, std::int64_t slots) {
    std::vector<Term> seen;
    for (Term& field : select.fields)
      for_each_term(field, [&](Term& part) {
        if (part.form != Term::Form::slot) return;
        if (std::ranges::count(seen, part) == 0) seen.push_back(part);
        part.number = (std::ranges::find(seen, part) - seen.begin()) % slots;
        part.name = select.from.form == Term::Form::stream ? select.from.name : select.name;
      });
  }

  void simplify_clauses(std::size_t at) {
    offer([&](Sketch& sketch) { sketch.selects[at].storage.clear(); });
    offer([&](Sketch& sketch) { sketch.selects[at].fields.clear(); });
    for (const std::int64_t every : {0, 2}) offer([&](Sketch& sketch) { sketch.selects[at].every = every; });
    // A condition is shown more briefly as a field.
    for (const Select::Rule& rule : sketch_.selects[at].rules)
      offer([&](Sketch& sketch) {
        Select& select = sketch.selects[at];
        select.fields = {rule.condition};
        select.rules.clear();
      });
  }

  void simplify_terms(std::size_t at) {
    Select original = sketch_.selects[at];
    const std::vector<Term*> parts = parts_of(original);
    std::size_t first = 0;
    for_each_term(original.from, [&](const Term&) { ++first; });
    const std::string input = original.from.form == Term::Form::stream ? original.from.name : original.name;
    for (std::size_t part = first; part < parts.size(); ++part) {
      const Term& term = *parts[part];
      std::vector<Term> replacements = term.operands;
      for (const std::int64_t slot : {0, 1, 2}) replacements.push_back({Term::Form::slot, input, {}, {}, slot});
      replacements.push_back({Term::Form::literal, "1"});
      for (const std::int64_t width :
           {std::int64_t{1}, std::int64_t{2}, term.number / 2, term.number - term.number / 8, term.number - 1})
        if (term.form == Term::Form::call && width > 0) replacements.emplace_back(term).number = width;
      // Equal operands must often stay equal, so a term is replaced both everywhere and only here.
      const bool recurs = std::ranges::count_if(parts, [&](const Term* other) { return *other == term; }) > 1;
      for (const Term& replacement : replacements) {
        if (recurs) offer([&](Sketch& sketch) { replace_all(sketch, term, replacement); });
        offer([&](Sketch& sketch) { *parts_of(sketch.selects[at])[part] = replacement; });
      }
    }
  }

  static void replace_all(Sketch& sketch, const Term& old, const Term& replacement) {
    for (Select& select : sketch.selects)
      for_each_part(select, [&](Term& part) {
        if (part == old) part = replacement;
      });
  }

  void simplify_declaration(std::size_t at) {
    const Declaration& original = sketch_.declarations[at];
    for (std::size_t slot = original.columns.size(); original.columns.size() > 1 && slot-- > 0;)
      offer([&](Sketch& sketch) {
        value::Schema& columns = sketch.declarations[at].columns;
        columns.erase(columns.begin() + static_cast<std::ptrdiff_t>(slot));
        close_gap(sketch, original.name, slot);
      });
    offer([&](Sketch& sketch) { sketch.declarations[at].interval = 1; });
  }

  /// Renumbers the references to a stream that has lost a slot. One in a SELECT's own name is taken for one of them.
  static void close_gap(Sketch& sketch, const std::string& stream, std::size_t slot) {
    const auto renumber = [&](Term& top, const std::string& alias) {
      for_each_term(top, [&](Term& part) {
        const bool concerns_it = part.form == Term::Form::slot && (part.name == stream || part.name == alias);
        if (concerns_it && std::cmp_greater(part.number, slot)) --part.number;
      });
    };
    for (Select& select : sketch.selects) {
      if (select.name == stream)
        for (Select::Rule& rule : select.rules) renumber(rule.condition, stream);
      if (streams_read_by(select).contains(stream))
        for (Term& field : select.fields) renumber(field, select.name);
    }
  }

  const Sketch& sketch_;
  const plan::Plan& compiled_;
  std::int64_t weight_;
  std::vector<Sketch> found_;
};

} // namespace

std::vector<Sketch> simpler_sketches(const Sketch& sketch, const plan::Plan& compiled) {
  return Simplifier(sketch, compiled).all();
}

} // namespace rql::check
