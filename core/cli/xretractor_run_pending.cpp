// Lets `xretractor -c` link until xretractor_run.cpp exists. Delete this file then.
#include "core/cli/xretractor_run.hpp"

namespace rql::cli {

struct XretractorRun::Options {};
XretractorRun::XretractorRun(Command) {}
XretractorRun::~XretractorRun() = default;
void XretractorRun::check_options() const { throw UnusableOptions("running is not built yet; use -c"); }
void XretractorRun::run(const plan::Plan&, const pipeline::Deployment&, const XretractorSettings&) const {}

} // namespace rql::cli
