#include "core/host/plugin_call.hpp"

#include "core/host/python.hpp"

namespace rql::host {
namespace {

std::atomic<ThreadActivity& (*)()> activity_of_this_thread = nullptr;

} // namespace

void record_plugin_calls(ThreadActivity& (*of_this_thread)()) { activity_of_this_thread = of_this_thread; }

PluginCall::PluginCall(std::string_view kind, std::string_view name, std::string_view library)
    : kind(kind), name(name), library(library) {
  const auto of_this_thread = activity_of_this_thread.load(std::memory_order_relaxed);
  if (of_this_thread == nullptr) return;
  activity_ = &of_this_thread();
  outer_ = activity_->call.load(std::memory_order_relaxed);
  if (outer_ == nullptr)
    activity_->calls.store(activity_->calls.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
  activity_->call.store(this, std::memory_order_release);
}

PluginCall::~PluginCall() {
  wait_if_python_is_ending(library);
  if (activity_ != nullptr) activity_->call.store(outer_, std::memory_order_release);
}

} // namespace rql::host
