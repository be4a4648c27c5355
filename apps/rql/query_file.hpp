// What a command is given to compile: a query or a saved plan, from a file or from standard input.
#pragma once

#include "core/pipeline/compile.hpp"
#include "core/plan/json.hpp"

namespace rql::cli {

/// The path "-" stands for standard input. Throws Error(Fault::io).
SourceText read_query(const std::string& path);

/// It is told by its opening brace, with which no query begins.
bool is_saved_plan(std::string_view text);

struct QueryFile {
  plan::Plan plan;
  /// The passes that it still has to go through.
  pipeline::PassRange range = {};
  /// What had been done to it when it was opened.
  plan::Progress earlier = {};
};

QueryFile open_query(const std::string& path, const pipeline::Deployment& deployment,
                     const syntax::Overrides& overrides);
QueryFile open_query(SourceText text, const pipeline::Deployment& deployment, const syntax::Overrides& overrides,
                     const Report& warn);

/// Throws unless a plan with these properties can run. One that was saved may have been edited.
void require_finished(const pipeline::Properties& holding, const std::string& path);

/// Opens it and takes it through those passes.
QueryFile compile_query(const std::string& path, const pipeline::Deployment& deployment,
                        const syntax::Overrides& overrides);

} // namespace rql::cli
