// Everything that a writer needs. A library holds one writer:
//
//   class Writer {
//   public:
//     Writer(const rql::ExportFile& file, rql::ExportOutput& out);
//     void write(const rql::RecordBatch& records, rql::ExportOutput& out);
//     void finish(rql::ExportOutput& out); // Optional.
//   };
//   RQL_WRITER(Writer, .name = "mine", .summary = "Writes my viewer's files.", .extensions = {".view"})
//
// Any exception ends the run, and leaves the destination as it was. Lines of its message after the first are advice.
#pragma once

#include <memory>
#include <stdexcept>
#include <utility>

#include <rql/detail/entry.hpp>
#include <rql/export_file.hpp>

namespace rql {

/// The members that RQL_WRITER takes after the class, in this order.
struct WriterFormat {
  const char* name = nullptr;
  const char* summary = "";
  /// As in ".csv". A manifest may give the writer others.
  std::vector<const char*> extensions = {};
  /// What --with may give. One whose default is "" may be left out.
  std::vector<Option> options = {};
  /// Whether `write` is const and only appends, so that it may be called on several threads at once, in any order.
  bool is_parallel = false;
};

namespace detail {

/// An author's writer behind the functions of the C interface.
template <class Writer>
class OpenWriter {
public:
  OpenWriter(RqlExport& request, ExportOutput& out) : file_(request), writer_(file_, out) {}

  static RqlStatus open(RqlExport* request, void** state) {
    return writing(request, [&](ExportOutput& out) { *state = std::make_unique<OpenWriter>(*request, out).release(); });
  }

  static RqlStatus write(RqlExport* request, void* state, const RqlRows* rows) {
    auto& self = *static_cast<OpenWriter*>(state);
    return writing(request, [&](ExportOutput& out) { self.writer_.write(RecordBatch(self.file_, *rows), out); });
  }

  static RqlStatus finish(RqlExport* request, [[maybe_unused]] void* state) {
    return writing(request, [&]([[maybe_unused]] ExportOutput& out) {
      if constexpr (requires(Writer& writer) { writer.finish(out); })
        static_cast<OpenWriter*>(state)->writer_.finish(out);
    });
  }

  static void close(void* state) { delete static_cast<OpenWriter*>(state); }

private:
  template <class Body>
  static RqlStatus writing(RqlExport* request, Body body) noexcept {
    return guarded(
        [&]() -> RqlStatus {
          try {
            ExportOutput out(*request);
            body(out);
            return RQL_OK;
          } catch (const WritingStopped&) {
            return RQL_STOP;
          }
        },
        [&](const char* reason) { return request->fail(request, to_abi(reason)); });
  }

  ExportFile file_;
  Writer writer_;
};

template <class Writer, class Tag>
[[gnu::visibility("hidden")]] void describe_writer(Library& library, Tag, WriterFormat described) {
  constexpr bool is_const =
      requires(const Writer& writer, const RecordBatch& records, ExportOutput& out) { writer.write(records, out); };
  if (described.is_parallel && !is_const) throw std::logic_error("its writer is parallel, but its write is not const");
  using Open = OpenWriter<Writer>;
  static WriterFormat kept = std::move(described);
  kept.extensions.push_back(nullptr);
  static TerminatedList<RqlOption> options;
  for (const Option& each : kept.options) options.add(&each);
  static const RqlWriter descriptor{
      sizeof(RqlWriter), kept.name,    kept.summary, kept.extensions.data(),    options.data(), Open::open,
      Open::write,       Open::finish, Open::close,  kept.is_parallel ? 1U : 0U};
  library.writers.add(&descriptor);
}

} // namespace detail
} // namespace rql

#define RQL_WRITER(Writer, ...)                                                                                        \
  RQL_DETAIL_CONTRIBUTE(                                                                                               \
      [](::rql::detail::Library& library) { ::rql::detail::describe_writer<Writer>(library, [] {}, {__VA_ARGS__}); })
