// A WFDB signal file: the samples of one or more signals, interleaved.
#pragma once

#include <fstream>
#include <span>

#include "header.hpp"

namespace rql::wfdb {

class SignalFile {
public:
  /// `signal` is the first of the file's `signals`. Throws SourceError.
  SignalFile(std::string path, const Signal& signal, std::size_t signals);

  const std::string& path() const { return path_; }
  std::size_t signals() const { return signals_; }

  /// How many samples of every signal the file holds.
  std::int64_t frames() const { return frames_; }

  /// The value that marks a missing sample.
  std::int32_t missing() const { return static_cast<std::int32_t>(-(std::int64_t{1} << (bits_ - 1))); }

  /// The samples of so many frames, valid until the next call.
  std::span<const std::int32_t> read(std::int64_t first, std::size_t frames);

private:
  std::string path_;
  std::ifstream in_;
  int bits_;
  std::int64_t offset_;
  std::size_t signals_;
  std::int64_t frames_ = 0;
  std::vector<unsigned char> bytes_;
  std::vector<std::int32_t> samples_;
};

} // namespace rql::wfdb
