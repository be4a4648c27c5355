// DECLARE * takes a file's column of times with the others, and in a mean of them nothing would show that. So this
// follows that field into every stream that a wildcard copies it to, or computes on it for.
#pragma once

#include <unordered_map>

#include <rql/plan.hpp>

class TimeFields {
public:
  struct Origin {
    rql::Stream source;
    rql::Field field;
  };

  /// The times that one of a stream's slots holds or is made from. The field is null if there are none.
  Origin in(rql::Stream stream) const;

  /// Notes that a wildcard of one stream covers all the slots of another.
  void pass_on(rql::Stream from, rql::Stream to);

private:
  std::unordered_map<rql::Stream, Origin> passed_;
};
