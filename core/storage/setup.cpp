#include "core/storage/setup.hpp"
