#include "apps/retractordb/xtrdb/shell.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include <fcntl.h>

#include <fmt/format.h>

#include "apps/retractordb/xtrdb/table.hpp"
#include "apps/retractordb/xtrdb/views.hpp"
#include "apps/retractordb/xtrdb/words.hpp"
#include "core/storage/names.hpp"

namespace rql::xtrdb {
namespace {

/// `list` has a line for each record that is missing, but a huge count must not keep it busy for ever.
constexpr std::int64_t most_missing_listed = 10'000;
/// How many records `rlist` holds while it turns them round.
constexpr std::int64_t listed_at_once = 1024;

class Shell {
public:
  Shell(std::istream& input, const Surroundings& surroundings) : words_(input), world_(surroundings) {}

  void run() {
    while (!done_) attempt([&] { step(); });
    if (table_ && drops_at_exit_) attempt([&] { table_->drop(); });
  }

private:
  struct Command {
    /// The other names that it has follow a comma, and its arguments a space.
    std::string_view usage;
    bool needs_table;
    std::string_view help;
    void (*action)(Shell&);

    bool is_called(const std::string& word) const {
      return fmt::format(",{},", usage.substr(0, usage.find(' '))).find(',' + word + ',') != std::string::npos &&
             word.find(',') == std::string::npos;
    }
  };
  static const std::vector<Command>& commands();

  /// The rest of a failed command's line is dropped, or its arguments would be taken for commands.
  void attempt(const std::function<void()>& work) {
    try {
      work();
    } catch (const Error& error) {
      for (Diagnostic each : error.diagnostics()) {
        if (each.place.file.empty()) each.place = words_.place();
        world_.report(each);
      }
      words_.rest_of_line();
    }
  }

  void step() {
    if (world_.prompts) world_.print(".");
    const std::string word = words_.next();
    done_ = word.empty();
    if (done_) return;
    if (word.starts_with('#')) return void(words_.rest_of_line());
    const auto command = std::ranges::find_if(commands(), [&](const Command& each) { return each.is_called(word); });
    if (command == commands().end()) return say("?\n");
    if (command->needs_table && !table_) {
      if (command->usage.find(' ') != std::string_view::npos) words_.rest_of_line();
      return say("unconnected\n");
    }
    has_spoken_ = false;
    command->action(*this);
    if (world_.prompts && !has_spoken_ && !done_) say("ok\n");
  }

  void say(std::string_view text) {
    has_spoken_ = true;
    world_.print(text);
  }

  std::string path_of(const std::string& name) const { return world_.locate(storage::joined(directory_, name)); }

  void open() {
    const std::string name = words_.word("a stream's name");
    if (name.find('{') != std::string::npos) words_.fail("expected a stream's name, and a space before its schema");
    const std::string path = path_of(name);
    const std::string descriptor = storage::split_archive_suffix(path).first + storage::descriptor_suffix;
    const bool is_described = storage::status_of(descriptor) || storage::status_of(storage::label_name(path));
    if (const std::unique_ptr<Table> closed = std::move(table_); closed && std::exchange(drops_at_exit_, false))
      closed->drop();
    if (is_described && words_.line_goes_on_with('{')) words_.braces();
    if (!is_described) {
      const Place place = words_.place();
      // No Error, which would drop the command that follows.
      if (!words_.goes_on_with('{')) return complain_of_missing(descriptor, place);
      create(descriptor);
    }
    table_ = open_table(path, profile_, world_.report);

    const std::string zeros = packed(value::Row(value::slot_count(table_->schema())), table_->schema());
    buffer_ = value::row_of({0, 1, reinterpret_cast<const std::byte*>(zeros.data())}, table_->schema(), 0);
    status_ = "clean";
  }

  void complain_of_missing(const std::string& descriptor, const Place& place) {
    has_spoken_ = true;
    world_.report({Severity::error,
                   place,
                   fmt::format("there is no '{}'", descriptor),
                   {"to create the stream, give its schema, as in: open NAME { INTEGER a }"}});
  }

  void create(const std::string& path) {
    storage::Descriptor descriptor = storage::parse_descriptor({"<schema>", words_.braces()});
    if (descriptor.reference) descriptor.reference = world_.locate(*descriptor.reference);
    storage::File file(path, O_WRONLY | O_CREAT | O_EXCL);
    file.write_at(0, storage::text_of(descriptor));
    file.close();
  }

  void drop_files() {
    for (std::string name; (name = words_.word("a file's name or '}'")) != "}";)
      if (name != "{") storage::remove_file(path_of(name));
  }

  void choose_profile() {
    const std::optional<Profile> profile = profile_named(words_.word("a storage profile"));
    if (!profile) words_.fail("the profiles are DEFAULT, DIRECT, POSIX, POSIXSHD, GENERIC and MEMORY");
    profile_ = *profile;
  }

  void load(bool from_end) {
    const std::int64_t number = words_.number("a record's number");
    status_ = "error";
    if (from_end && number == 0) table_->advance();
    const std::int64_t size = table_->size();
    if (number >= size) return say("record out of range - read command\n");
    const std::int64_t position = from_end ? size - 1 - number : number;
    table_->read({position, position + 1}, [&](std::int64_t, const value::Row& row) { fetched(row); });
    if (status_ != "fetched") say("fetch error\n");
  }

  void fetched(const value::Row& row) {
    buffer_ = row;
    status_ = "fetched";
  }

  void list(bool from_end) {
    const std::int64_t count = words_.number("a number of records");
    const std::int64_t size = table_->size();
    const std::int64_t present = std::min(count, size);
    std::int64_t missing = 0;
    for (std::int64_t done = 0; done < present && missing <= most_missing_listed; done += listed_at_once) {
      const std::int64_t length = std::min(listed_at_once, present - done);
      const std::int64_t first = from_end ? size - done - length : done;
      std::vector<value::Row> rows(length);
      table_->read({first, first + length}, [&](std::int64_t at, const value::Row& row) { rows[at - first] = row; });
      if (from_end) std::ranges::reverse(rows);
      std::string text;
      for (const value::Row& row : rows) {
        row.empty() ? void(++missing) : fetched(row);
        text += row.empty() ? "fetch error\n" : record_line(row, table_->schema(), base_);
      }
      say(text);
    }
    for (std::int64_t i = present; i < count && ++missing <= most_missing_listed; ++i)
      say("record out of range - list command\n");
    if (missing > most_missing_listed)
      words_.fail(fmt::format("the list stops after {} missing records", most_missing_listed));
  }

  /// An array has one NULL flag, so one NULL element makes them all NULL, and one value the others zero.
  void change(const value::Field& field, std::size_t first_slot, std::span<const value::Scalar> values,
              std::size_t first_element) {
    const std::span<value::Scalar> slots(&buffer_[first_slot], field.count);
    for (value::Scalar& slot : slots)
      if (value::is_null(slot)) slot = value::convert(std::uint8_t{0}, field.shape);
    std::ranges::copy(values, slots.subspan(first_element).begin());
    if (std::ranges::any_of(values, value::is_null)) std::ranges::fill(slots, value::Scalar());
    status_ = "changed";
  }

  void set_field() {
    const std::string name = words_.word("a field's name");
    std::size_t slot = 0;
    for (const value::Field& field : table_->schema()) {
      if (field.name == name) {
        value::Row values;
        while (std::ssize(values) < field.count) values.push_back(words_.value(field.shape));
        return change(field, slot, values, 0);
      }
      slot += field.count;
    }
    words_.fail(fmt::format("there is no field '{}'", abridged(name)));
  }

  struct Slot {
    const value::Field& field;
    std::size_t first;
    std::size_t element;
  };

  Slot read_slot() {
    const auto wanted = static_cast<std::size_t>(words_.number("a position in the record"));
    std::size_t first = 0;
    for (const value::Field& field : table_->schema()) {
      if (wanted < first + field.count) return {field, first, wanted - first};
      first += field.count;
    }
    words_.fail(fmt::format("the positions in the record are 0 to {}", first - 1));
  }

  void get_slot() {
    const Slot slot = read_slot();
    const value::Scalar& held = buffer_[slot.first + slot.element];
    say(value::is_null(held) ? slot.field.name + ": null\n" : value_text(held, base_) + '\n');
  }

  void set_slot() {
    const Slot slot = read_slot();
    change(slot.field, slot.first, value::Row{words_.value(slot.field.shape)}, slot.element);
  }

  void append() {
    status_ = "error";
    table_->append(buffer_);
    status_ = "stored";
  }

  void correct() {
    const std::int64_t position = words_.number("a record's number");
    status_ = "error";
    bool is_there = false;
    if (position < table_->size())
      table_->read({position, position + 1}, [&](std::int64_t, const value::Row&) { is_there = true; });
    if (!is_there) return say("record out of range - write command\n");
    table_->correct(position, buffer_);
    status_ = "stored";
  }

  void show_size() {
    say(fmt::format("{} Record(s)\n{} Byte(s) per record.\n", table_->size(), value::record_bytes(table_->schema())));
  }

  void show_bytes() {
    std::string text;
    for (const unsigned char byte : packed(buffer_, table_->schema())) text += fmt::format("{:02x} ", byte);
    say(text + '\n');
  }

  void show_help() {
    for (const Command& each : commands()) say(fmt::format("{:<24}{}\n", each.usage, each.help));
  }

  Words words_;
  const Surroundings& world_;
  std::string directory_;
  Profile profile_ = Profile::standard;
  Base base_ = Base::decimal;
  std::unique_ptr<Table> table_;
  value::Row buffer_;
  std::string_view status_;
  bool drops_at_exit_ = false;
  bool has_spoken_ = false;
  bool done_ = false;
};

const std::vector<Shell::Command>& Shell::commands() {
  static const std::vector<Command> all{
      {"open NAME [{ schema }]", false, "Open a stream; with a schema, create it", [](Shell& s) { s.open(); }},
      {"storage DIR", false, "Set the directory for open and dropfile",
       [](Shell& s) { s.directory_ = s.words_.word("a directory"); }},
      {"policy PROFILE", false, "Set the storage profile for open", [](Shell& s) { s.choose_profile(); }},
      {"dropfile { FILE... }", false, "Delete files", [](Shell& s) { s.drop_files(); }},
      {"desc", true, "Show the descriptor", [](Shell& s) { s.say(storage::text_of(s.table_->descriptor()) + '\n'); }},
      {"descc", true, "The same on one line", [](Shell& s) { s.say(descriptor_line(s.table_->descriptor())); }},
      {"size", true, "Show the number and the size of the records", [](Shell& s) { s.show_size(); }},
      {"list N", true, "Show the first N records", [](Shell& s) { s.list(false); }},
      {"rlist N", true, "Show the last N records, newest first", [](Shell& s) { s.list(true); }},
      {"read N", true, "Load record N into the buffer", [](Shell& s) { s.load(false); }},
      {"rread N", true, "Load the N-th from the end; 0 is a source's next", [](Shell& s) { s.load(true); }},
      {"cap N", true, "Accepted; every record that a source gave is kept",
       [](Shell& s) { s.words_.number("a number of records"); }},
      {"print", true, "Show the buffer", [](Shell& s) { s.say(record_text(s.buffer_, s.table_->schema(), s.base_)); }},
      {"printt", true, "The same on one line",
       [](Shell& s) { s.say(record_line(s.buffer_, s.table_->schema(), s.base_)); }},
      {"dump", true, "Show the buffer's bytes", [](Shell& s) { s.show_bytes(); }},
      {"status", true, "Say what last happened to the buffer", [](Shell& s) { s.say(fmt::format("{}\n", s.status_)); }},
      {"getpos I", true, "Show the buffer's value at position I", [](Shell& s) { s.get_slot(); }},
      {"setpos I VALUE", true, "Set it", [](Shell& s) { s.set_slot(); }},
      {"set FIELD VALUE...", true, "Set a field of the buffer", [](Shell& s) { s.set_field(); }},
      {"input FIELD VALUE...", true, "Set every field, each as set does",
       [](Shell& s) {
         for (std::size_t i = 0; i < s.table_->schema().size(); ++i) s.set_field();
       }},
      {"append", true, "Store the buffer as a new record", [](Shell& s) { s.append(); }},
      {"write N", true, "Store the buffer as a correction of record N", [](Shell& s) { s.correct(); }},
      {"purge", true, "Delete all the records", [](Shell& s) { s.table_->purge(); }},
      {"meta", true, "Show which fields are NULL in which records",
       [](Shell& s) { s.say(index_summary(s.table_->index_path(), s.table_->descriptor())); }},
      {"metaraw", true, "Show the entries of the NULL index",
       [](Shell& s) { s.say(raw_index(s.table_->index_path(), s.table_->descriptor())); }},
      {"hex", false, "Show whole numbers in hexadecimal", [](Shell& s) { s.base_ = Base::hexadecimal; }},
      {"dec", false, "Show them in decimal", [](Shell& s) { s.base_ = Base::decimal; }},
      {"echo TEXT", false, "Print the rest of the line", [](Shell& s) { s.say(s.words_.rest_of_line() + '\n'); }},
      {"system COMMAND", false, "Run the rest of the line in a shell",
       [](Shell& s) { s.world_.run_command(s.words_.rest_of_line()); }},
      {"rem,# TEXT", false, "Ignore the rest of the line", [](Shell& s) { s.words_.rest_of_line(); }},
      {"rox", true, "Delete the stream when it is closed, or no longer",
       [](Shell& s) { s.drops_at_exit_ = !s.drops_at_exit_; }},
      {"quit,q,exit", false, "Leave", [](Shell& s) { s.done_ = true; }},
      {"quitdrop,qd", false, "Delete the open stream and leave", [](Shell& s) { s.done_ = s.drops_at_exit_ = true; }},
      {"help,h", false, "Show this list", [](Shell& s) { s.show_help(); }},
  };
  return all;
}

} // namespace

void run_shell(std::istream& input, const Surroundings& surroundings) { Shell(input, surroundings).run(); }

} // namespace rql::xtrdb
