// Plain text that comes through a FIFO or from a port. Its reader takes bytes that are cut anywhere.
//
// The reader hears of an end only where the source ends as a file does. At any other mark its last value may be cut
// short, so a new reader takes over, and what the old one has not used is dropped or kept for the next plan.
#include <algorithm>

#include "core/input/live.hpp"

namespace rql::input {
namespace {

class LiveText final : public Live {
public:
  LiveText(const host::Reader& reader, File file, const Reading& reading)
      : Live(std::move(file), reading, Framing::text), reader_(reader) {
    start_reader();
  }

private:
  void start_reader() {
    const auto receive = [this](std::span<std::byte> room) {
      const std::optional<std::size_t> got = read({reinterpret_cast<char*>(room.data()), room.size()});
      is_at_mark_ = got == 0U;
      return is_at_mark_ && (!ends_as_file() || policy_.has_deadlines) ? std::nullopt : got;
    };
    recording_ = std::make_unique<host::Recording>(
        reader_, reading_.declaration,
        host::Surroundings{.on_bad_value = [this](const Diagnostic& fault) { add_bad_value(fault); },
                           .receive = receive,
                           .options = reading_.options,
                           .earlier = recording_.get()});
  }

  Flow decode(std::size_t most, Batch& batch) override {
    is_at_mark_ = false;
    batch.append(recording_->read(most, batch.room(most)));
    records_ += std::ssize(batch);
    if (batch.size() > 0) return Flow::flowing;
    return is_at_mark_ || recording_->ended() ? Flow::ended : Flow::blocked;
  }

  std::string end_passage(bool /*is_same_sender*/) override {
    std::string unused(recording_->unused());
    start_reader();
    return unused;
  }

  double records_held() const override { return static_cast<double>(recording_->unused().size()) * records_per_byte(); }
  double records_per_byte() const override {
    const std::int64_t bytes_used = bytes_read() - std::ssize(recording_->unused());
    return static_cast<double>(records_) / static_cast<double>(std::max<std::int64_t>(bytes_used, 1));
  }

  const host::Reader& reader_;
  std::unique_ptr<host::Recording> recording_;
  std::int64_t records_ = 0;
  bool is_at_mark_ = false;
};

} // namespace

std::unique_ptr<Source> live_text(const host::Reader& reader, File file, const Reading& reading) {
  return std::make_unique<LiveText>(reader, std::move(file), reading);
}

} // namespace rql::input
