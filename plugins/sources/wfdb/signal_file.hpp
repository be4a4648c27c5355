// A WFDB signal file: frames, each with the samples of one or more signals, one signal after another.
#pragma once

#include <memory>
#include <set>
#include <span>

#include <sndfile.h>

#include "../../common/binary_file.hpp"
#include "header.hpp"

namespace rql::wfdb {

class SignalFile {
public:
  /// `signals` are the header's that share the file. Throws SourceError, as does reading.
  SignalFile(const Header& header, std::span<const Signal> signals, bool verifies_checksums);

  const std::string& path() const { return file_.path(); }
  std::int64_t frames() const { return frames_; }
  std::int64_t frame_size() const { return frame_size_; }

  /// The samples of a frame and of some that follow it, valid until another chunk is needed.
  std::span<const std::int32_t> frames_from(std::int64_t frame);

private:
  void open_flac(const FilePosition& mention);
  void move_to(std::int64_t chunk);
  void load(std::int64_t chunk);
  void decode_flac(std::int64_t first, std::int64_t count);
  void add_up_differences();
  void add_to_sums();
  void verify_checksums();

  std::span<const Signal> signals_;
  int format_;
  BinaryFile file_;
  std::unique_ptr<SNDFILE, int (*)(SNDFILE*)> flac_{nullptr, sf_close};
  std::int64_t frame_size_ = 0;
  std::int64_t frames_ = 0;
  /// The file is decoded in chunks of so many frames.
  std::int64_t chunk_frames_ = 0;
  std::int64_t chunk_ = -1;
  std::vector<std::int32_t> samples_;
  std::vector<char> bytes_;
  std::vector<std::int32_t> channels_;
  /// In format 8, each signal's last sample in the chunk.
  std::vector<std::int32_t> levels_;
  /// The frames that the checksums cover, or 0 if those are not to be verified, or have been.
  std::int64_t unverified_frames_ = 0;
  /// Each signal's sum over the chunks that have been decoded so far.
  std::vector<std::uint32_t> sums_;
  std::set<std::int64_t> summed_chunks_;
};

} // namespace rql::wfdb
