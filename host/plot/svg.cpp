#include "host/plot/svg.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "host/core/base64.hpp"
#include "host/io/utf8.hpp"

namespace credent::plot {
namespace {

/// The characters of `bytes`, with U+FFFD for whatever is not UTF-8.
std::vector<std::string> split_characters(std::string_view bytes) {
  std::vector<std::string> characters;
  for (const char byte : io::as_utf8(bytes)) {
    const bool continuation = (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U;
    if (!continuation) characters.emplace_back();
    characters.back() += byte;
  }
  return characters;
}

std::string_view escape(std::string_view character) {
  if (character == "&") return "&amp;";
  if (character == "<") return "&lt;";
  if (character == ">") return "&gt;";
  if (character == "\t" || character == "\n" || character == "\r") return " ";
  if (character < " " || character == "\xEF\xBF\xBE" || character == "\xEF\xBF\xBF")
    return "\uFFFD";
  return character;
}

std::string coordinates(Point point) { return fmt::format("{:.1f} {:.1f}", point.x, point.y); }

std::string through(const Polyline& points) {
  std::string commands;
  for (const Point point : points) commands += (commands.empty() ? 'M' : 'L') + coordinates(point);
  return commands;
}

}  // namespace

Svg::Svg(double width, double height)
    : body_(
          fmt::format(R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0:.0f}" height="{1:.0f}" )"
                      R"(viewBox="0 0 {0:.0f} {1:.0f}" font-family="Helvetica, Arial, sans-serif" )"
                      R"(fill-rule="evenodd" stroke-linecap="round" stroke-linejoin="round">)"
                      "\n",
                      width, height)) {
  rectangle({0, 0, width, height}, {.fill = "#fff"});
}

void Svg::path(std::string_view commands, const Paint& paint) {
  if (commands.empty()) return;
  body_ += fmt::format(R"(<path fill="{}" fill-opacity="{:.2g}" stroke="{}" stroke-width="{:.2g}" )"
                       R"(stroke-opacity="{:.2g}" d="{}"/>)"
                       "\n",
                       paint.fill, paint.fill_opacity, paint.stroke, paint.stroke_width,
                       paint.stroke_opacity, commands);
}

void Svg::rectangle(const Box& box, const Paint& paint) {
  path(through({box.at({0, 0}), box.at({1, 0}), box.at({1, 1}), box.at({0, 1})}) + 'Z', paint);
}

void Svg::line(const Polyline& points, const Paint& paint) { path(through(points), paint); }

void Svg::region(std::span<const Polyline> outlines, const Paint& paint) {
  std::string commands;
  for (const Polyline& outline : outlines) commands += through(outline) + 'Z';
  path(commands, paint);
}

void Svg::dots(std::span<const Point> centres, const Paint& paint) {
  // A stroke of no length is a third the size of a <circle>, but only separate paths darken each
  // other.
  constexpr std::size_t layers = 12;
  for (std::size_t layer = 0; layer < layers; ++layer) {
    std::string commands;
    for (std::size_t i = layer; i < centres.size(); i += layers) {
      commands += 'M' + coordinates(centres[i]) + "h0";
    }
    path(commands, paint);
  }
}

void Svg::image(const Box& box, std::string_view png) {
  body_ += fmt::format(R"(<image xmlns:xlink="http://www.w3.org/1999/xlink" x="{:g}" y="{:g}" )"
                       R"(width="{:g}" height="{:g}" preserveAspectRatio="none" )"
                       R"(xlink:href="data:image/png;base64,{}"/>)"
                       "\n",
                       box.left, box.top, box.width, box.height, encode_base64(png));
}

void Svg::text(Point baseline, std::string_view content, const TextStyle& style) {
  std::vector<std::string> characters = split_characters(content);
  if (characters.empty()) return;
  const auto room = static_cast<std::size_t>(style.max_width / text_width(1, style.size));
  if (style.max_width > 0 && characters.size() > room) {
    characters.resize(std::max<std::size_t>(room, 1));
    characters.back() = "…";
  }
  body_ += fmt::format(
      R"svg(<text transform="translate({}){}" font-size="{:g}" fill="{}" text-anchor="{}">)svg",
      coordinates(baseline), style.upright ? " rotate(-90)" : "", style.size, style.colour,
      style.anchor);
  for (const std::string& character : characters) body_ += escape(character);
  body_ += "</text>\n";
}

void Svg::clipped(const Box& box, const std::function<void()>& draw) {
  // Unlike a clipPath, a nested viewport has no id to collide when pictures share a web page.
  body_ += fmt::format(R"(<svg x="{0:g}" y="{1:g}" width="{2:g}" height="{3:g}" )"
                       R"(viewBox="{0:g} {1:g} {2:g} {3:g}">)"
                       "\n",
                       box.left, box.top, box.width, box.height);
  draw();
  body_ += "</svg>\n";
}

}  // namespace credent::plot
