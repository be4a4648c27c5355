// FLAC, by libsndfile. It does not report a write that fails while it closes, so it writes through an OutputFile.
#include <exception>

#include <sndfile.h>

#include <rql/format.hpp>

#include "../../common/output_file.hpp"
#include "encoders.hpp"

namespace rql::sound {
namespace {

void check_limits(const Encoding& encoding) {
  constexpr int most_channels = 8;
  constexpr int highest_in_hertz = 65'535;
  if (encoding.channels > most_channels)
    throw std::runtime_error(format("a FLAC file may have at most {} channels, not {}\nexport it as .wav",
                                    most_channels, encoding.channels));
  if (encoding.rate > highest_in_hertz && (encoding.rate % 10 != 0 || encoding.rate > 10 * highest_in_hertz))
    throw std::runtime_error(format("above {} Hz, the rate of a FLAC file must be a multiple of 10 and at most {} Hz, "
                                    "and this stream has {} Hz\nexport it as .wav, or resample it",
                                    highest_in_hertz, 10 * highest_in_hertz, encoding.rate));
}

class Flac final : public Encoder {
public:
  Flac(const std::string& path, const Encoding& encoding) : file_(path) {
    check_limits(encoding);
    const int depth = encoding.bits == 8 ? SF_FORMAT_PCM_S8 : encoding.bits == 16 ? SF_FORMAT_PCM_16 : SF_FORMAT_PCM_24;
    SF_INFO info{0, encoding.rate, encoding.channels, SF_FORMAT_FLAC | depth, 0, 0};
    SF_VIRTUAL_IO functions{length, seek, [](void*, sf_count_t, void*) { return sf_count_t{0}; }, put, tell};
    sound_.reset(sf_open_virtual(&functions, SFM_WRITE, &info, this));
    check(sound_ != nullptr);
    sf_command(sound_.get(), SFC_SET_NORM_DOUBLE, nullptr, SF_FALSE);
    // Otherwise a stream without records would leave an empty file.
    sf_command(sound_.get(), SFC_UPDATE_HEADER_NOW, nullptr, 0);
  }

  void write(std::span<const double> samples) override {
    check(sf_write_double(sound_.get(), samples.data(), std::ssize(samples)) == std::ssize(samples));
  }

  void finish() override {
    check(sf_close(sound_.release()) == 0);
    file_.close();
  }

private:
  static Flac& self(void* state) { return *static_cast<Flac*>(state); }
  static sf_count_t length(void* state) { return self(state).file_.size(); }
  static sf_count_t tell(void* state) { return self(state).position_; }

  static sf_count_t seek(sf_count_t offset, int whence, void* state) {
    return self(state).position_ = offset + (whence == SEEK_SET ? 0 : whence == SEEK_CUR ? tell(state) : length(state));
  }

  static sf_count_t put(const void* bytes, sf_count_t count, void* state) noexcept try {
    self(state).file_.write(tell(state), {static_cast<const char*>(bytes), static_cast<std::size_t>(count)});
    self(state).position_ += count;
    return count;
  } catch (...) {
    self(state).failure_ = std::current_exception();
    return 0;
  }

  void check(bool has_worked) const {
    if (failure_) std::rethrow_exception(failure_);
    if (!has_worked) throw std::runtime_error(format("cannot write the sound: {}", sf_strerror(sound_.get())));
  }

  OutputFile file_;
  sf_count_t position_ = 0;
  std::exception_ptr failure_;
  /// Last, since closing it writes.
  std::unique_ptr<SNDFILE, int (*)(SNDFILE*)> sound_{nullptr, sf_close};
};

} // namespace

std::unique_ptr<Encoder> flac_encoder(const std::string& path, const Encoding& encoding) {
  return std::make_unique<Flac>(path, encoding);
}

} // namespace rql::sound
