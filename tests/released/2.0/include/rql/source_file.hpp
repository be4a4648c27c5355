// What a source reader is given: the file with its declaration, and room for records.
#pragma once

#include <cstring>
#include <optional>
#include <span>
#include <stdexcept>
#include <vector>

#include <rql/abi/source.h>
#include <rql/convert.hpp>
#include <rql/format.hpp>
#include <rql/option.hpp>

namespace rql {

/// One value of a record. An array `a` of two or more is the slots a_0, a_1 and so on. None is a RATIONAL.
struct SourceSlot {
  std::string name;
  Shape shape;
};

/// Lines and columns count from 1, and 0 means none. An empty `file` is the one that was opened.
struct FilePosition {
  std::int64_t line = 0;
  std::int64_t column = 0;
  std::string file = {};
  /// The line to show, if any, and the bytes of it to underline.
  std::string excerpt = {};
  std::size_t mark_start = 0;
  std::size_t mark_size = 0;
};

/// Ends the run. Lines of the message after the first are shown as advice.
class SourceError : public std::runtime_error {
public:
  explicit SourceError(const std::string& message, FilePosition position = {})
      : std::runtime_error(message), position_(std::move(position)) {}

  const FilePosition& position() const { return position_; }

private:
  FilePosition position_;
};

namespace detail {

/// Unwinds a reader that the host has stopped. It is no std::exception, so that an author's handlers let it by.
struct ReadingStopped {};

inline RqlProblem problem(std::string_view message, const FilePosition& at) {
  return {{message.data(), message.size()}, {at.file.data(), at.file.size()}, at.line, at.column};
}

inline RqlStatus send_problem(RqlRequest& request, RqlStatus (*slot)(RqlRequest*, const RqlProblem*),
                              std::string_view message, const FilePosition& at) {
  if (!at.excerpt.empty()) request.quote(&request, {at.excerpt.data(), at.excerpt.size()}, at.mark_start, at.mark_size);
  const RqlProblem described = problem(message, at);
  return slot(&request, &described);
}

} // namespace detail

/// Text as a query spells it, as in 'it''s', for a WITH clause.
inline std::string string_literal(std::string_view text) {
  std::string literal = "'";
  for (const char each : text) literal.append(each == '\'' ? 2 : 1, each);
  return literal + "'";
}

/// The file to read, and what the query declares of it. It outlives the reader.
class SourceFile {
public:
  explicit SourceFile(RqlRequest& request) : request_(request), path_(request.path) {
    for (std::size_t i = 0; i < request.slot_count; ++i) {
      const RqlSlot& slot = request.slots[i];
      slots_.push_back({{slot.name.data, slot.name.size}, {Type{slot.type}, static_cast<std::int64_t>(slot.length)}});
      offsets_.push_back(offsets_.back() + static_cast<std::size_t>(slots_.back().shape.bytes()));
    }
  }

  const std::string& path() const { return path_; }

  /// Empty if the host only wants the header, to write a declaration.
  const std::vector<SourceSlot>& slots() const { return slots_; }

  /// A slot's position in its array; empty if it is a field by itself.
  std::optional<std::size_t> element(std::size_t slot) const {
    return request_.elements[slot] < 0 ? std::nullopt
                                       : std::optional(static_cast<std::size_t>(request_.elements[slot]));
  }

  /// Where a slot starts in a record.
  std::size_t offset(std::size_t slot) const { return offsets_[slot]; }
  std::size_t record_bytes() const { return offsets_.back(); }

  /// Reports a value that cannot be read. It returns only if the user wants to go on: make the value NULL.
  void bad_value(std::string_view message, const FilePosition& position = {}) const {
    tell(request_.bad_value, message, position);
  }

  /// Warns of a likely mistake.
  void warn(std::string_view message, const FilePosition& position = {}) const {
    tell(request_.warn, message, position);
  }

  /// Says what was done that the user might not expect.
  void note(std::string_view message, const FilePosition& position = {}) const {
    tell(request_.note, message, position);
  }

  /// The declared seconds between records; 0 if nothing is declared.
  Fraction interval() const { return {request_.interval.numerator, request_.interval.denominator}; }

  /// How many threads the reader may keep busy. With 1 it should start none.
  std::size_t threads() const { return request_.threads; }

  /// The value of an option of this type. It is empty only if the default is "" and the user gave no other.
  template <class T>
  std::optional<T> option(std::string_view name) const {
    return detail::decode<T>(request_.option(&request_, detail::to_abi(name)));
  }

  /// Whether bytes must come from receive() rather than from the path. Only a reader that `reads_lines` meets this.
  bool is_live() const { return request_.receive != nullptr; }

  /// Takes bytes that have arrived, and never waits. Gives their number, 0 at the end, or nothing if more may come.
  std::optional<std::size_t> receive(std::span<char> room) const {
    const std::int64_t size = request_.receive(&request_, room.data(), room.size());
    return size < 0 ? std::nullopt : std::optional(static_cast<std::size_t>(size));
  }

  /// Says that a live sender paused for an unknown time before this record, as when its clock starts again.
  void begin_stretch(std::int64_t record) const { request_.begin_stretch(&request_, record); }

private:
  void tell(RqlStatus (*slot)(RqlRequest*, const RqlProblem*), std::string_view message, const FilePosition& at) const {
    if (detail::send_problem(request_, slot, message, at) != RQL_OK) throw detail::ReadingStopped{};
  }

  RqlRequest& request_;
  std::string path_;
  std::vector<SourceSlot> slots_;
  std::vector<std::size_t> offsets_{0};
};

/// Room for consecutive records of the declared types. Rows count from 0 in each buffer. A slot left alone reads as
/// zero.
class RecordBuffer {
public:
  RecordBuffer(const SourceFile& file, const RqlRecords& records, std::int64_t first)
      : file_(file), records_(records), first_(first) {}

  std::size_t capacity() const { return records_.capacity; }

  /// Stores a number in the slot's type. One that a whole type cannot hold exactly is a bad value.
  template <class T>
    requires std::is_arithmetic_v<T>
  void set(std::size_t row, std::size_t slot, T value) {
    switch (shape_at(row, slot).type) {
    case Type::byte: return store_whole<std::uint8_t>(row, slot, value);
    case Type::integer: return store_whole<std::int32_t>(row, slot, value);
    case Type::uint: return store_whole<std::uint32_t>(row, slot, value);
    case Type::float32: return store(row, slot, static_cast<float>(value));
    case Type::float64: return store(row, slot, static_cast<double>(value));
    default: return refuse(row, slot, value);
    }
  }

  /// Stores text. It is a bad value if it is wider than a STRING, and in a slot of another type.
  void set(std::size_t row, std::size_t slot, std::string_view text) {
    const Shape shape = shape_at(row, slot);
    if (shape.type != Type::string) return refuse(row, slot, text.substr(0, 80));
    set_null(row, slot);
    if (std::ssize(text) > shape.length)
      return file_.bad_value(format("record {} holds a text of {} bytes, which the STRING[{}] field '{}' cannot",
                                    first_ + static_cast<std::int64_t>(row), text.size(), shape.length,
                                    file_.slots()[slot].name));
    validity(row, slot) = 1;
    text.copy(address(row, slot), static_cast<std::size_t>(shape.length));
  }

  void set_null(std::size_t row, std::size_t slot) {
    const auto size = static_cast<std::size_t>(shape_at(row, slot).bytes());
    std::memset(address(row, slot), 0, size);
    validity(row, slot) = 0;
  }

  /// For copying in bulk: the records back to back, all zero to begin with, and a byte for each slot, 0 for NULL.
  char* bytes() { return static_cast<char*>(records_.bytes); }
  std::uint8_t* valid() { return records_.valid; }

private:
  Shape shape_at(std::size_t row, std::size_t slot) const {
    if (row >= capacity() || slot >= file_.slots().size()) refuse_place(row, slot);
    return file_.slots()[slot].shape;
  }

  [[noreturn, gnu::cold, gnu::noinline]] void refuse_place(std::size_t row, std::size_t slot) const {
    throw std::out_of_range(format("the reader set slot {} of row {}, in a buffer of {} slots and {} rows", slot, row,
                                   file_.slots().size(), capacity()));
  }

  std::uint8_t& validity(std::size_t row, std::size_t slot) { return valid()[row * file_.slots().size() + slot]; }
  char* address(std::size_t row, std::size_t slot) { return bytes() + row * file_.record_bytes() + file_.offset(slot); }

  template <class T>
  void store(std::size_t row, std::size_t slot, T value) {
    std::memcpy(address(row, slot), &value, sizeof value);
    validity(row, slot) = 1;
  }

  template <class Whole, class T>
  void store_whole(std::size_t row, std::size_t slot, T value) {
    const std::optional<Whole> whole = convert<Whole>(+value);
    if (!whole || static_cast<T>(*whole) != value) return refuse(row, slot, value);
    store(row, slot, *whole);
  }

  template <class T>
  [[gnu::cold, gnu::noinline]] void refuse(std::size_t row, std::size_t slot, T value) {
    const SourceSlot& declared = file_.slots()[slot];
    file_.bad_value(format("record {} holds {}, which the {} field '{}' cannot",
                           first_ + static_cast<std::int64_t>(row), value, declared.shape.type, declared.name));
    set_null(row, slot);
  }

  const SourceFile& file_;
  RqlRecords records_;
  std::int64_t first_;
};

} // namespace rql
