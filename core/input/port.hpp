// A serial port, or another terminal device that is read as a source.
#pragma once

#include <array>
#include <memory>

#include "core/host/declaration.hpp"
#include "core/input/file.hpp"

struct termios;

namespace rql::input {

/// Whether a file is a terminal device, other than the one at which the user types.
bool is_port(const File& file);

/// Locks a port against other runs, and makes it hand over its bytes as they came, at the speed that the declaration
/// gives, until this is destroyed.
///
/// In its default mode a terminal device echoes what it gets, holds it back until a line ends, and changes or swallows
/// bytes such as 13, 17 and 127.
class Port {
public:
  /// The file must outlive this. Text that has already come survives the default mode, but other bytes are discarded.
  Port(const File& port, const host::Declaration& declaration, bool carries_text);
  Port(const Port&) = delete;
  Port& operator=(const Port&) = delete;
  ~Port();

private:
  int descriptor_;
  /// Null if nothing had to be changed.
  std::unique_ptr<termios> before_;
};

/// The path by which a port was opened, where it may appear again after it has been unplugged.
///
/// The number of a pseudo-terminal goes to whoever asks for one next, so such a port is back only once the link that
/// led to it has been made anew.
class PortName {
public:
  explicit PortName(const File& port);

  bool may_come_back() const { return !is_standard_input(path_) && (!is_pseudo_terminal_ || link_); }
  bool is_back() const;

private:
  /// The inode of the link and the time of its making.
  using LinkIdentity = std::array<std::int64_t, 3>;
  std::optional<LinkIdentity> link_now() const;

  std::string path_;
  bool is_pseudo_terminal_ = false;
  std::optional<LinkIdentity> link_;
};

} // namespace rql::input
