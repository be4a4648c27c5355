// index and time: where the input record lies in its stream.
#include <rql/settings.hpp>

RQL_FUNCTION(index, rql::arguments(""), rql::summary("The index of the input record."), rql::takes_index(),
             [](double n) { return n; })

// Dividing last rounds only once, so that record 3 at 1/10 has the time 0.3.
RQL_FUNCTION(time, rql::arguments(""), rql::summary("The time of the input record, in seconds."), rql::takes_index(),
             [](rql::Settings settings) {
               const auto seconds = static_cast<double>(settings.interval().numerator());
               const auto records = static_cast<double>(settings.interval().denominator());
               return [=](double n) { return n * seconds / records; };
             })
