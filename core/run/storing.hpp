// What a plan stores, in the terms of core/storage.
#pragma once

#include "core/pipeline/deployment.hpp"
#include "core/run/sources.hpp"
#include "core/run/targets.hpp"

namespace rql::run {

Profile profile(const plan::Plan& plan, plan::NodeId stream);
std::optional<storage::Retention> retention(const plan::Plan& plan, plan::NodeId stream, const Storing& storing);
bool stores_substrates(const plan::Plan& plan, const Storing& storing);

/// The first rule whose action is SYSTEM, or none.
plan::NodeId first_system_rule(const plan::Plan& plan);

/// Whether someone may look at the files during the run, so that they cannot be staged.
bool writes_in_place(const plan::Plan& plan, const Options& options);

/// Its outputs begin with the stored targets, and its dumps are the targets' DUMP rules, both in order.
storage::Setup storage_setup(const plan::Plan& plan, const pipeline::Deployment& deployment, const Sources& sources,
                             const std::vector<Target>& targets, const Options& options);

/// Deletes the regular files of the DISPOSABLE sources.
void dispose_of_sources(const plan::Plan& plan);

} // namespace rql::run
