#include "core/host/python.hpp"

#include <array>

#include <unistd.h>

namespace rql::host {
namespace {

Python lent_python;

using PythonAnswer = std::array<char, 8192>;

} // namespace

void set_python(Python python) { lent_python = python; }

LoadedByPython load_in_python(const std::string& path) {
  if (lent_python.load == nullptr)
    return {nullptr, "it is written in Python, which this program does not run\n"
                     "the program 'rql' and the Python package 'rql' can load it"};
  const RqlPlugin* plugin = nullptr;
  PythonAnswer text{};
  lent_python.load(path.c_str(), &plugin, text.data(), text.size());
  return {plugin, text.data()};
}

std::optional<std::string> digest_in_python(const std::string& path) {
  if (lent_python.digest == nullptr) return std::nullopt;
  PythonAnswer text{};
  lent_python.digest(path.c_str(), text.data(), text.size());
  return text.data();
}

void wait_if_python_is_ending(std::string_view library) {
  if (lent_python.is_finalizing == nullptr || !is_in_python(library) || lent_python.is_finalizing() == 0) return;
  // The main thread is the one that shuts the interpreter down, and may still call plugins.
  while (::gettid() != ::getpid()) ::pause();
}

std::string python_bundle_folder(const std::string& name) {
  PythonAnswer text{};
  if (lent_python.find_bundle != nullptr) lent_python.find_bundle(name.c_str(), text.data(), text.size());
  return text.data();
}

} // namespace rql::host
