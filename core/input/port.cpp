#include "core/input/port.hpp"

#include <cerrno>
#include <tuple>
#include <utility>
#include <vector>

#include <linux/major.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <termios.h>
#include <unistd.h>

#include <fmt/format.h>

namespace rql::input {
namespace {

constexpr std::pair<std::int64_t, speed_t> port_speeds[] = {
    {300, B300},         {600, B600},         {1200, B1200},       {1800, B1800},       {2400, B2400},
    {4800, B4800},       {9600, B9600},       {19200, B19200},     {38400, B38400},     {57600, B57600},
    {115200, B115200},   {230400, B230400},   {460800, B460800},   {500000, B500000},   {576000, B576000},
    {921600, B921600},   {1000000, B1000000}, {1152000, B1152000}, {1500000, B1500000}, {2000000, B2000000},
    {2500000, B2500000}, {3000000, B3000000}, {3500000, B3500000}, {4000000, B4000000}};

speed_t speed_of(const host::WrittenOption& baud) {
  std::vector<std::int64_t> known;
  for (const auto& [rate, speed] : port_speeds)
    if (baud.text == std::to_string(known.emplace_back(rate))) return speed;
  throw Error(Fault::plan, fmt::format("a port cannot be set to {} baud", abridged(baud.text)), baud.place,
              {fmt::format("the speeds are {}", fmt::join(known, ", ")),
               "for another, set the port up beforehand and leave 'baud' out"});
}

bool changes_bytes(const termios& mode) {
  return (mode.c_iflag & (ISTRIP | INLCR | IGNCR | ICRNL | IXON | PARMRK)) != 0 ||
         (mode.c_lflag & (ICANON | ISIG)) != 0;
}

} // namespace

bool is_port(const File& file) {
  return ::isatty(file.descriptor()) != 0 && ::tcgetsid(file.descriptor()) != ::getsid(0);
}

Port::Port(const File& port, const host::Declaration& declaration, bool carries_text) : descriptor_(port.descriptor()) {
  if (::flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
    throw Error(Fault::run, fmt::format("the port '{}' is already being read", port.path()), {},
                {"two readers would each get some of its bytes; read the streams of the run that has it instead"});
  termios before{};
  if (::tcgetattr(descriptor_, &before) != 0) throw io_error("set up the port", port.path());
  termios raw = before;
  ::cfmakeraw(&raw);
  // Parity is the user's to set, and so is the size of a character of text. The device must not be sent anything.
  raw.c_cflag = before.c_cflag | CREAD | CLOCAL | (carries_text ? 0 : CS8);
  raw.c_iflag &= ~static_cast<tcflag_t>(IXOFF | IUCLC);
  raw.c_cc[VMIN] = 1;
  raw.c_cc[VTIME] = 0;
  const host::WrittenOption* const baud = declaration.find("baud");
  if (baud != nullptr) ::cfsetspeed(&raw, speed_of(*baud));
  const auto settings = [](const termios& mode) {
    return std::tuple(mode.c_iflag, mode.c_oflag, mode.c_cflag, mode.c_lflag, mode.c_cc[VMIN], mode.c_cc[VTIME]);
  };
  if (settings(raw) == settings(before)) return;

  if (::tcsetattr(descriptor_, changes_bytes(before) && !carries_text ? TCSAFLUSH : TCSANOW, &raw) != 0)
    throw io_error("set up the port", port.path());
  // That call succeeds if the device takes any of the settings.
  termios taken{};
  if (baud != nullptr && (::tcgetattr(descriptor_, &taken) != 0 || ::cfgetospeed(&taken) != ::cfgetospeed(&raw))) {
    ::tcsetattr(descriptor_, TCSANOW, &before);
    throw Error(Fault::io, fmt::format("the port '{}' does not take {} baud", port.path(), baud->text), baud->place);
  }
  before_ = std::make_unique<termios>(before);
}

Port::~Port() {
  if (before_) ::tcsetattr(descriptor_, TCSANOW, before_.get());
  ::flock(descriptor_, LOCK_UN);
}

PortName::PortName(const File& port) : path_(port.path()), link_(link_now()) {
  struct stat status{};
  ::fstat(port.descriptor(), &status);
  is_pseudo_terminal_ = major(status.st_rdev) - UNIX98_PTY_SLAVE_MAJOR < UNIX98_PTY_MAJOR_COUNT;
}

std::optional<PortName::LinkIdentity> PortName::link_now() const {
  struct stat status{};
  if (::lstat(path_.c_str(), &status) != 0 || !S_ISLNK(status.st_mode)) return std::nullopt;
  return LinkIdentity{static_cast<std::int64_t>(status.st_ino), status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
}

bool PortName::is_back() const {
  return may_come_back() && is_live(path_) && (!is_pseudo_terminal_ || link_now() != link_);
}

} // namespace rql::input
