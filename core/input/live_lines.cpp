// Lines that come from a live source, such as those of CSV, and that a reader plugin turns into records.
#include <algorithm>

#include "core/input/live.hpp"

namespace rql::input {
namespace {

class LiveLines final : public Live {
public:
  LiveLines(const host::Reader& reader, File file, const Reading& reading)
      : Live(std::move(file), reading, true), reader_(reader) {
    start_reader();
  }

  double backlog() const override {
    return static_cast<double>(lines_in_reader_) + waiting_share() * static_cast<double>(lines_);
  }

private:
  /// Each writer starts a text of its own, perhaps with a header.
  void start_reader() {
    const auto on_bad_value = [this](const Diagnostic& fault) {
      reading_.bad_values.add(next(), bad_values_++, [&] { return fault; });
    };
    recording_.emplace(reader_, reading_.declaration,
                       host::Surroundings{.on_bad_value = on_bad_value,
                                          .on_remark = reading_.bad_values.report(),
                                          .receive = [this](std::span<std::byte> room) { return receive(room); }});
    read_before_reader_ = bytes_read();
  }

  std::optional<std::size_t> receive(std::span<std::byte> room) {
    const std::optional<std::size_t> got = read(room);
    // A reader that has been given nothing can wait for the next writer as it is.
    found_no_writer_ = got == 0U && bytes_read() == read_before_reader_;
    const std::span bytes = room.first(got.value_or(0));
    const std::int64_t lines =
        std::max(std::ranges::count(bytes, std::byte{'\n'}), std::ranges::count(bytes, std::byte{'\r'}));
    lines_ += lines;
    return found_no_writer_ ? std::nullopt : got;
  }

  Flow decode(std::size_t most, Batch& batch) override {
    const std::int64_t lines_before = lines_;
    found_no_writer_ = false;
    batch.append(recording_->read(most));
    // A reader asks for more once it has used what it had, so lines that gave no record do not add up.
    if (lines_ > lines_before) lines_in_reader_ = lines_ - lines_before;
    lines_in_reader_ = std::max<std::int64_t>(lines_in_reader_ - std::ssize(batch), 0);
    if (batch.size() > 0) return Flow::flowing;
    if (!recording_->ended() && !found_no_writer_) return Flow::blocked;
    if (recording_->ended() && !is_exhausted()) start_reader();
    return run_dry(most, batch);
  }

  const host::Reader& reader_;
  std::int64_t read_before_reader_ = 0;
  bool found_no_writer_ = false;
  std::int64_t lines_ = 0;
  std::int64_t lines_in_reader_ = 0;
  std::int64_t bad_values_ = 0;
  std::optional<host::Recording> recording_;
};

} // namespace

std::unique_ptr<Source> live_lines(const host::Reader& reader, File file, const Reading& reading) {
  return std::make_unique<LiveLines>(reader, std::move(file), reading);
}

} // namespace rql::input
