// Everything that a source reader needs. A library holds one reader:
//
//   class Reader {
//   public:
//     explicit Reader(const rql::SourceFile& file);
//     rql::SourceHeader header();                   // Called once, first.
//     std::size_t read(rql::RecordBuffer& records); // How many it wrote; 0 at the end of the file.
//     void seek(std::int64_t record);               // Optional; used if the header gives the number of records.
//     std::optional<rql::Time> start();             // Optional; asked after each read of a live source.
//   };
//   RQL_SOURCE(Reader, .name = "mine", .summary = "Reads my logger's files.", .extensions = {".log"})
//
// Three more members are optional. <rql/abi/source.h> explains them, as `count`, `earlier` and `unused`.
//
//     rql::RecordCount count(std::int64_t wanted);
//     Reader(const rql::SourceFile& file, const Reader& earlier);
//     std::string_view unused() const;
#pragma once

#include <concepts>
#include <memory>

#include <rql/clock.hpp>
#include <rql/detail/entry.hpp>
#include <rql/fraction.hpp>
#include <rql/source_file.hpp>

namespace rql {

/// What a file says of itself. The host refuses a declaration with another interval or number of slots.
struct SourceHeader {
  /// The slots that `read` would fill, with the labels and types that suit them best.
  std::vector<SourceSlot> slots;
  /// Seconds between records; 0 if the file does not say.
  Fraction interval = 0;
  std::optional<std::int64_t> records = {};
  /// The paths of any other files that are read, so that no output replaces one.
  std::vector<std::string> other_files = {};
  /// For `rql declare`: the options that give these slots and this interval, as between the brackets of WITH.
  std::string with = {};
  /// For `rql declare`: further declarations, for what this one cannot hold, such as signals of other rates.
  std::vector<SourceHeader> others = {};
  /// When the first record was taken, if the file says.
  std::optional<Time> start = {};
  /// The index that the first record had in the stream that was stored. `seek` and `records` still count from 0.
  std::int64_t first_index = 0;
  /// The stretches that follow a pause in the recording, in order, by such indices.
  std::vector<ClockStretch> stretches = {};
};

/// How far the records of a file have been counted.
struct RecordCount {
  std::int64_t records = 0;
  /// A guess at the records in the whole file. Once final it is exact, with any unfinished one.
  std::int64_t likely = 0;
  bool is_final = false;
};

/// The members that RQL_SOURCE takes after the class, in this order.
struct SourceFormat {
  const char* name = nullptr;
  const char* summary = "";
  /// As in ".csv". A manifest may give the reader others.
  std::vector<const char*> extensions = {};
  /// What a declaration's WITH clause may give. One whose default is "" may be left out.
  std::vector<Option> options = {};
  /// Whether the format is lines of text, which the reader can take from SourceFile::receive on a port or a FIFO.
  bool reads_lines = false;
};

namespace detail {

template <class Body>
RqlStatus reporting_to(RqlRequest* request, Body body) noexcept {
  const auto fail = [&](const char* reason, const FilePosition& at = {}) {
    return send_problem(*request, request->fail, reason, at);
  };
  return guarded(
      [&]() -> RqlStatus {
        try {
          body();
          return RQL_OK;
        } catch (const ReadingStopped&) {
          return RQL_STOP;
        } catch (const SourceError& error) {
          return fail(error.what(), error.position());
        }
      },
      fail);
}

/// A header in the form of the C interface. It points into the SourceHeader.
class HeaderView {
public:
  explicit HeaderView(const SourceHeader& header) : header_(header) {
    for (const auto& [name, shape] : header.slots)
      slots_.push_back({to_abi(name), static_cast<RqlType>(shape.type), static_cast<size_t>(shape.length)});
    for (const std::string& path : header.other_files) other_files_.add(path.c_str());
    for (const auto& [index, time] : header.stretches) stretches_.push_back({index, time_to_abi(time)});
    if (!header.interval.is_small())
      throw SourceError(format("its interval of {} s has a term that does not fit 32 bits", header.interval));
  }

  void fill(RqlHeader& header, const RqlHeader* next) const {
    header.slots = slots_.data();
    header.slot_count = slots_.size();
    header.interval_numerator = static_cast<std::int64_t>(header_.interval.numerator());
    header.interval_denominator = static_cast<std::int64_t>(header_.interval.denominator());
    header.records = header_.records.value_or(-1);
    header.other_files = other_files_.data();
    header.with = header_.with.c_str();
    header.next = next;
    header.start = time_to_abi(header_.start);
    header.first_index = header_.first_index;
    header.stretches = stretches_.data();
    header.stretch_count = stretches_.size();
  }

private:
  const SourceHeader& header_;
  std::vector<RqlSlot> slots_;
  TerminatedList<char> other_files_;
  std::vector<RqlStretch> stretches_;
};

template <class Reader>
concept CountingReader = std::same_as<decltype(std::declval<Reader&>().count(std::int64_t{})), RecordCount>;

/// An author's reader behind the functions of the C interface.
template <class Reader>
class OpenSource {
public:
  explicit OpenSource(RqlRequest& request)
      : file_(request), reader_(new_reader(file_, request.earlier)), header_(reader_.header()) {
    views_.emplace_back(header_);
    for (const SourceHeader& other : header_.others) views_.emplace_back(other);
    others_.resize(header_.others.size());
    for (RqlHeader& other : others_) other.size = sizeof(RqlHeader);
  }

  static RqlStatus open(RqlRequest* request, RqlHeader* header, void** state) {
    return reporting_to(request, [&] {
      auto self = std::make_unique<OpenSource>(*request);
      for (std::size_t i = 0; i < self->views_.size(); ++i)
        self->views_[i].fill(i == 0 ? *header : self->others_[i - 1],
                             i < self->others_.size() ? &self->others_[i] : nullptr);
      self->given_ = header;
      *state = self.release();
    });
  }

  static RqlStatus read(RqlRequest* request, void* state, RqlRecords* records) {
    return reporting_to(request, [&self = *static_cast<OpenSource*>(state), records] {
      RecordBuffer buffer(self.file_, *records, self.next_);
      records->count = self.reader_.read(buffer);
      self.next_ += static_cast<std::int64_t>(records->count);
      if constexpr (requires(Reader& reader) { time_to_abi(reader.start()); })
        if (self.file_.is_live()) self.given_->start = time_to_abi(self.reader_.start());
      if constexpr (requires(Reader& reader) { reader.unused(); }) records->unused = to_abi(self.reader_.unused());
    });
  }

  static RqlStatus count(RqlRequest* request, void* state, std::int64_t wanted, RqlCount* count) {
    return reporting_to(request, [&self = *static_cast<OpenSource*>(state), wanted, count] {
      const RecordCount counted = self.reader_.count(wanted);
      count->records = counted.records;
      count->likely = counted.likely;
      count->is_final = counted.is_final ? 1 : 0;
    });
  }

  static RqlStatus seek(RqlRequest* request, void* state, std::int64_t record) {
    return reporting_to(request, [&self = *static_cast<OpenSource*>(state), record] {
      self.reader_.seek(record);
      self.next_ = record;
    });
  }

  static void close(void* state) { delete static_cast<OpenSource*>(state); }

private:
  static Reader new_reader(SourceFile& file, [[maybe_unused]] const void* earlier) {
    if constexpr (std::is_constructible_v<Reader, SourceFile&, const Reader&>)
      if (earlier != nullptr) return Reader(file, static_cast<const OpenSource*>(earlier)->reader_);
    return Reader(file);
  }

  SourceFile file_;
  Reader reader_;
  SourceHeader header_;
  std::vector<HeaderView> views_;
  std::vector<RqlHeader> others_;
  /// The host's, which lasts until the file is closed.
  RqlHeader* given_ = nullptr;
  std::int64_t next_ = 0;
};

template <class Reader, class Tag>
[[gnu::visibility("hidden")]] void describe_source(Library& library, Tag, SourceFormat described) {
  using Open = OpenSource<Reader>;
  static std::vector<const char*> extensions = std::move(described.extensions);
  extensions.push_back(nullptr);
  static const std::vector<Option> declared = std::move(described.options);
  static TerminatedList<RqlOption> options;
  for (const Option& each : declared) options.add(&each);
  static RqlSource descriptor{sizeof(RqlSource),
                              described.name,
                              described.summary,
                              extensions.data(),
                              Open::open,
                              Open::read,
                              nullptr,
                              Open::close,
                              options.data(),
                              described.reads_lines ? 1U : 0U,
                              nullptr};
  if constexpr (requires(Reader& reader) { reader.seek(std::int64_t{}); }) descriptor.seek = Open::seek;
  if constexpr (CountingReader<Reader>) descriptor.count = Open::count;
  library.sources.add(&descriptor);
}

} // namespace detail
} // namespace rql

#define RQL_SOURCE(Reader, ...)                                                                                        \
  RQL_DETAIL_CONTRIBUTE(                                                                                               \
      [](::rql::detail::Library& library) { ::rql::detail::describe_source<Reader>(library, [] {}, {__VA_ARGS__}); })
