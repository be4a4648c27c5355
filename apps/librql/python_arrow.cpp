// The part of the Python package's Arrow export that cannot be written in Python. It is no part of <rql/librql.h>.
//
// A consumer may release an Arrow array on any thread and at any time, even after the interpreter has ended. So the
// stream owns copies of the buffers that python/rql/_arrow.py has prepared, and its callbacks never call into Python.
#include <array>
#include <cerrno>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "apps/librql/boundary.hpp"

/// The interpreter has it. In any other program it is missing, and nothing calls it.
extern "C" [[gnu::weak]] void* PyCapsule_GetPointer(void* capsule,
                                                    const char* name); // NOLINT(readability-identifier-naming)

namespace rql::api {
namespace {

// Arrow's specification fixes the layout of these three.

struct ArrowSchema {
  const char* format;
  const char* name;
  const char* metadata;
  std::int64_t flags, n_children;
  ArrowSchema** children;
  ArrowSchema* dictionary;
  void (*release)(ArrowSchema*);
  void* private_data;
};

struct ArrowArray {
  std::int64_t length, null_count, offset, n_buffers, n_children;
  const void** buffers;
  ArrowArray** children;
  ArrowArray* dictionary;
  void (*release)(ArrowArray*);
  void* private_data;
};

struct ArrowArrayStream {
  int (*get_schema)(ArrowArrayStream*, ArrowSchema*);
  int (*get_next)(ArrowArrayStream*, ArrowArray*);
  const char* (*get_last_error)(ArrowArrayStream*);
  void (*release)(ArrowArrayStream*);
  void* private_data;
};

constexpr std::int64_t arrow_nullable = 2;

struct GivenColumn {
  const char* name;
  const char* format;
  std::int64_t null_count;
  std::size_t buffer_count;
  std::array<const std::byte*, 3> buffers;
  std::array<std::size_t, 3> sizes;
};

struct CopiedColumn {
  explicit CopiedColumn(const GivenColumn& given)
      : name(given.name), format(given.format), null_count(given.null_count) {
    for (std::size_t each = 0; each < given.buffer_count; ++each) {
      std::vector<std::byte>& copy = copies.emplace_back(given.buffers[each], given.buffers[each] + given.sizes[each]);
      // Only the bitmap of a column without NULLs may be a null pointer.
      if (each > 0) copy.reserve(1);
      buffers.push_back(copy.data());
    }
  }

  std::string name;
  std::string format;
  std::int64_t null_count;
  std::vector<std::vector<std::byte>> copies;
  std::vector<const void*> buffers;
};

/// What a schema or an array owns. A consumer may move a child out of its parent, so each has its own.
template <class Struct>
struct Holding {
  Holding() = default;
  Holding(const Holding&) = delete;
  Holding& operator=(const Holding&) = delete;
  ~Holding() {
    for (Struct& child : children)
      if (child.release != nullptr) child.release(&child);
  }

  static void release(Struct* released) {
    delete static_cast<Holding*>(released->private_data);
    released->release = nullptr;
  }

  std::shared_ptr<CopiedColumn> column;
  std::vector<Struct> children;
  std::vector<Struct*> child_list;
};

/// A stream of one batch.
struct Export {
  std::int64_t records;
  std::vector<std::shared_ptr<CopiedColumn>> columns = {};
  bool has_ended = false;

  /// Makes `out` a struct of the columns, each of which `describe` fills in.
  template <class Struct, class Describe>
  int give(Struct& out, Struct whole, Describe describe) const {
    return attempt<int>(nullptr, ENOMEM, [&] {
      auto parent = std::make_unique<Holding<Struct>>();
      parent->children.reserve(columns.size());
      for (const std::shared_ptr<CopiedColumn>& column : columns) {
        auto holding = std::make_unique<Holding<Struct>>();
        holding->column = column;
        Struct& child = parent->children.emplace_back(describe(*column));
        child.release = Holding<Struct>::release;
        child.private_data = holding.release();
        parent->child_list.push_back(&child);
      }
      whole.n_children = std::ssize(columns);
      whole.children = parent->child_list.data();
      whole.release = Holding<Struct>::release;
      whole.private_data = parent.release();
      out = whole;
      return 0;
    });
  }
};

Export& export_of(ArrowArrayStream* stream) { return *static_cast<Export*>(stream->private_data); }

ArrowSchema arrow_schema(const char* format, const char* name) {
  return {format, name, nullptr, arrow_nullable, 0, nullptr, nullptr, nullptr, nullptr};
}

ArrowArray arrow_array(std::int64_t length, std::int64_t null_count, std::span<const void*> buffers) {
  return {length, null_count, 0, std::ssize(buffers), 0, buffers.data(), nullptr, nullptr, nullptr, nullptr};
}

int get_schema(ArrowArrayStream* stream, ArrowSchema* out) {
  return export_of(stream).give(*out, arrow_schema("+s", ""), [](const CopiedColumn& column) {
    return arrow_schema(column.format.c_str(), column.name.c_str());
  });
}

int get_next(ArrowArrayStream* stream, ArrowArray* out) {
  static std::array<const void*, 1> no_bitmap{};
  Export& source = export_of(stream);
  *out = {};
  if (std::exchange(source.has_ended, true)) return 0;
  return source.give(*out, arrow_array(source.records, 0, no_bitmap), [&](CopiedColumn& column) {
    return arrow_array(source.records, column.null_count, column.buffers);
  });
}

void release_stream(ArrowArrayStream* stream) {
  delete &export_of(stream);
  stream->release = nullptr;
}

} // namespace
} // namespace rql::api

/// Gives an ArrowArrayStream, which is to go into a capsule with the destructor below.
RQL_FOR_PYTHON void* rql_python_arrow_stream(std::int64_t records, const void* columns, std::size_t count,
                                             RqlMessages* messages) {
  using namespace rql::api;
  return attempt<void*>(messages, nullptr, [&] {
    auto source = std::make_unique<Export>(Export{records});
    for (const GivenColumn& column : std::span(static_cast<const GivenColumn*>(columns), count))
      source->columns.push_back(std::make_shared<CopiedColumn>(column));
    return new ArrowArrayStream{get_schema, get_next, [](ArrowArrayStream*) { return "out of memory"; }, release_stream,
                                source.release()};
  });
}

RQL_FOR_PYTHON void rql_python_free_arrow_capsule(void* capsule) {
  const std::unique_ptr<rql::api::ArrowArrayStream> stream(
      static_cast<rql::api::ArrowArrayStream*>(PyCapsule_GetPointer(capsule, "arrow_array_stream")));
  // A consumer that has taken the stream has marked this struct as released.
  if (stream->release != nullptr) stream->release(stream.get());
}
