#include "credent/world/belief.hpp"
