// calibrate(x, y): a third party's function, for comparing with the same arithmetic written in RQL.
#include <rql/function.hpp>

RQL_FUNCTION(calibrate, [](float x, float y) { return (x - y) * 0.5F + x * y; })
