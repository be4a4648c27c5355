// WAV and FLAC files.
#include <cstring>
#include <filesystem>

#include <sndfile.h>

#include "plugins/writers/sound/encoders.hpp"
#include "reading.hpp"

namespace rql::test {
namespace {

constexpr Fraction interval{1, 8000};

/// The samples are given at the full scale of 32 bits.
std::string write_sound(const Sandbox& box, const char* name, int format, int channels,
                        const std::vector<int>& samples) {
  SF_INFO info{.frames = 0, .samplerate = 8000, .channels = channels, .format = format, .sections = 0, .seekable = 0};
  SNDFILE* const file = sf_open(box.path(name).c_str(), SFM_WRITE, &info);
  REQUIRE(file != nullptr);
  sf_command(file, SFC_SET_SCALE_INT_FLOAT_WRITE, nullptr, SF_TRUE);
  sf_write_int(file, samples.data(), static_cast<sf_count_t>(samples.size()));
  sf_close(file);
  return box.path(name);
}

TEST_CASE("whole fields get raw samples, and floating ones -1 to 1") {
  const Sandbox box;
  const std::vector<int> samples{1 << 30, 1 << 30, INT32_MIN, INT32_MIN};
  const auto read = [&](const char* name, int format, const value::Field& left = integer("left")) {
    return contents(write_sound(box, name, format, 2, samples), {left, real("right")}, interval);
  };
  CHECK(read("a.wav", SF_FORMAT_WAV | SF_FORMAT_PCM_U8) == "64 0.5|-128 -1");
  CHECK(read("a.wav", SF_FORMAT_WAV | SF_FORMAT_PCM_U8, byte("left")) == "192 0.5|0 -1");
  CHECK(read("a.WAV", SF_FORMAT_WAV | SF_FORMAT_PCM_16) == "16384 0.5|-32768 -1");
  CHECK(read("a.wav", SF_FORMAT_WAVEX | SF_FORMAT_PCM_24) == "4194304 0.5|-8388608 -1");
  CHECK(read("a.wav", SF_FORMAT_WAV | SF_FORMAT_PCM_32) == "1073741824 0.5|-2147483648 -1");
  CHECK(read("a.flac", SF_FORMAT_FLAC | SF_FORMAT_PCM_16) == "16384 0.5|-32768 -1");
  CHECK(read("a.flac", SF_FORMAT_FLAC | SF_FORMAT_PCM_24) == "4194304 0.5|-8388608 -1");
  CHECK(read("a.wav", SF_FORMAT_WAV | SF_FORMAT_FLOAT, real("left")) == "0.5 0.5|-1 -1");
  CHECK_CONTAINS(read("a.wav", SF_FORMAT_WAV | SF_FORMAT_FLOAT), "declare it as DOUBLE");
}

TEST_CASE("a long file can be entered anywhere, and is refused if cut short") {
  const Sandbox box;
  std::vector<int> samples(30'000);
  for (int i = 0; i < 30'000; ++i) samples[i] = i << 16;
  for (const auto& [name, container] : {std::pair{"a.wav", SF_FORMAT_WAV}, std::pair{"a.flac", SF_FORMAT_FLAC}}) {
    const std::string path = write_sound(box, name, container | +SF_FORMAT_PCM_16, 1, samples);
    CHECK(contents(path, {integer("x")}, interval, 29'998) == "29998|29999");
    CHECK_CONTAINS(contents(path, {integer("x"), integer("y")}), "write DECLARE sample DOUBLE STREAM s, 1/8000 FILE");
    const std::string whole = box.read(name);
    box.write(name, whole.substr(0, whole.size() * 3 / 4));
    CHECK_CONTAINS(contents(path, {integer("x")}, interval), "cut short");
  }
}

TEST_CASE("a WAV file written to a pipe has no true size in its header") {
  const Sandbox box;
  const std::string path = write_sound(box, "a.wav", SF_FORMAT_WAV | SF_FORMAT_PCM_16, 1, {1 << 16, 2 << 16});
  std::string bytes = box.read("a.wav");
  box.write("a.wav", bytes.replace(bytes.find("data") + 4, 4, "\xFF\xFF\xFF\xFF"));
  CHECK(contents(path, {integer("x")}, interval) == "1|2");
  box.write("a.wav", "not sound");
  CHECK_CONTAINS(contents(path, {integer("x")}, interval), "cannot be read as sound");
}

TEST_CASE("a WAV file whose recorder died gives its samples, and a warning") {
  const Sandbox box;
  const std::string path = write_sound(box, "a.wav", SF_FORMAT_WAV | SF_FORMAT_PCM_16, 1, {1 << 16, 2 << 16, 3 << 16});
  std::string bytes = box.read("a.wav");
  bytes.replace(4, 4, {36, 0, 0, 0});
  for (const char stated : {'\0', '\2'}) {
    box.write("a.wav", bytes.replace(bytes.find("data") + 4, 4, {stated, 0, 0, 0}));
    CHECK_CONTAINS(contents_with({}, path, {integer("x")}, interval),
                   "1|2|3\nwarning 0: the file's header was never finished");
    CHECK(contents(path, {integer("x")}, interval, 2) == "3");
  }
}

TEST_CASE("a WAV file may be longer than the size that a pipe left in its header") {
  const Sandbox box;
  const std::string path = write_sound(box, "a.wav", SF_FORMAT_WAV | SF_FORMAT_PCM_16, 1, {0});
  std::string bytes = box.read("a.wav");
  box.write("a.wav", bytes.replace(bytes.find("data") + 4, 4, {0, '\xF0', '\xFF', '\x7F'}));
  box.output("truncate -s $((44 + 2 * 1100000000)) a.wav && printf '\\007\\000' >> a.wav");
  CHECK(contents(path, {integer("x")}, interval, 1'099'999'999) == "0|7");
}

TEST_CASE("half of an RF64 or an ADPCM file is refused") {
  const Sandbox box;
  for (const int format : {SF_FORMAT_RF64 | +SF_FORMAT_PCM_16, SF_FORMAT_WAV | +SF_FORMAT_IMA_ADPCM}) {
    const std::string path = write_sound(box, "a.wav", format, 1, std::vector<int>(10'000));
    CHECK(contents(path, {integer("x")}, interval).starts_with("0|0"));
    box.write("a.wav", box.read("a.wav").substr(0, 2500));
    CHECK_CONTAINS(contents(path, {integer("x")}, interval), "cut short");
  }
}

TEST_CASE("an exported WAV is RF64 just where its sizes pass 32 bits") {
  const Sandbox box;
  for (const sound::Encoding encoding : {sound::Encoding{8000, 2, 16, false}, {8000, 1, 32, true}})
    for (const std::uint64_t frames : {(1U << 30) - 30, (1U << 30) - 10, 3U << 30}) {
      const std::string header = sound::wav_header(encoding, 4 * frames);
      REQUIRE(header.size() == sound::wav_header(encoding, 0).size());
      // The samples are a hole, which takes no room.
      box.write("a.wav", header);
      const std::uint64_t size = header.size() + 4 * frames;
      std::filesystem::resize_file(box.path("a.wav"), size);
      const bool is_large = size - 8 > UINT32_MAX;
      std::uint64_t stated = 0;
      std::memcpy(&stated, &header[is_large ? 20 : 4], is_large ? 8 : 4);
      CHECK(stated == size - 8);
      SF_INFO info{};
      sf_close(sf_open(box.path("a.wav").c_str(), SFM_READ, &info));
      CHECK((info.format & SF_FORMAT_TYPEMASK) == (is_large ? SF_FORMAT_RF64 : SF_FORMAT_WAV));
      CHECK(static_cast<std::uint64_t>(info.frames) == frames);
    }
}

TEST_CASE("24 bits in 32 reach full scale, at whichever end they are") {
  const Sandbox box;
  for (const int shift : {0, 8}) {
    const std::string path = write_sound(box, "a.wav", SF_FORMAT_WAV | SF_FORMAT_PCM_32, 1,
                                         {0x400000 << shift, -0x800000 * (1 << shift), 1 << shift});
    std::string bytes = box.read("a.wav");
    bytes[34] = 24;
    box.write("a.wav", bytes);
    CHECK(contents(path, {real("x")}, interval) == "0.5|-1|1.1920928955078125e-07");
  }
}

} // namespace
} // namespace rql::test
