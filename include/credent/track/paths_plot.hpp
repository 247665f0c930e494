#pragma once

#include <string>

#include "credent/track/track_table.hpp"

namespace credent {

/// An SVG document of many tracks, each in a colour and with its id: the first coordinate over time
/// and, if there is a second, the paths. That of a box is the path of its lower edge's middle, in
/// the picture's orientation. `truth` lies behind in grey, and may have no frames. Throws
/// InvalidArgument if there is nothing to draw or the two have other coordinates.
[[nodiscard]] std::string paths_plot(const ObjectTable& tracks, const ObjectTable& truth = {},
                                     const std::string& title = {});

}  // namespace credent
