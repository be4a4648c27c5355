// A serial port, or another terminal device that is read as a source.
#pragma once

#include <memory>

#include "core/host/declaration.hpp"
#include "core/input/file.hpp"

struct termios;

namespace rql::input {

/// Whether a file is a terminal device, other than the one at which the user types.
bool is_port(const File& file);

/// Makes a port hand over its bytes as they came, at the speed that the declaration gives, until this is destroyed.
///
/// In its default mode a terminal device echoes what it gets, holds it back until a line ends, and changes or swallows
/// bytes such as 13, 17 and 127.
class RawMode {
public:
  /// The file must outlive this. Text that has already come survives the default mode, but other bytes are discarded.
  RawMode(const File& port, const host::Declaration& declaration, bool carries_text);
  RawMode(const RawMode&) = delete;
  RawMode& operator=(const RawMode&) = delete;
  ~RawMode();

private:
  int descriptor_;
  /// Null if nothing had to be changed.
  std::unique_ptr<termios> before_;
};

} // namespace rql::input
