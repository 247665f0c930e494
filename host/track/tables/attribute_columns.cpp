#include "host/track/tables/attribute_columns.hpp"

#include <fmt/core.h>

#include <cmath>
#include <locale>

#include "credent/core/error.hpp"

namespace credent::tracking {
namespace {

std::string without_case(std::string text) {
  for (char& letter : text) letter = std::tolower(letter, std::locale::classic());
  return text;
}

}  // namespace

AttributeColumns::AttributeColumns(ColumnPicker& columns, const PointTrackOptions& options,
                                   std::vector<std::string>& results, EstimateSink& sink)
    : columns_(columns), results_(results), sink_(sink), max_labels_(options.max_labels) {
  if (!options.attributes) return;
  if (max_labels_ < 2 || max_labels_ > 1000) {
    throw InvalidArgument("max_labels must be from 2 to 1000");
  }
  using enum TrackAttributeKind;
  for (const std::string& name : options.numbers) add(name, number, {columns.require(name)});
  for (const std::string& name : options.labels) add(name, label, {columns.require(name)});
  for (const std::string& name : options.histograms) {
    if (bins(name).size() < 2) {
      throw InvalidArgument(fmt::format("{}: a histogram needs two columns that start with \"{}\"",
                                        columns.source(), name));
    }
    add(name, histogram, bins(name));
  }
  for (const std::string name : {"size", "class", "label", "colour", "color"}) {
    const std::optional<int> position = columns.find({name});
    if (position && !columns.is_picked(*position)) {
      add(name, name == "size" ? number : label, {*position});
    }
    if (name.starts_with("col") && bins(name).size() > 1) add(name, histogram, bins(name));
  }
}

std::vector<int> AttributeColumns::bins(const std::string& prefix) const {
  std::vector<int> positions;
  for (int j = 0; j < std::ssize(columns_.names()); ++j) {
    if (!columns_.is_picked(j) &&
        without_case(columns_.names()[j]).starts_with(without_case(prefix))) {
      positions.push_back(j);
    }
  }
  return positions;
}

void AttributeColumns::add(const std::string& name, TrackAttributeKind kind,
                           const std::vector<int>& positions) {
  const bool is_label = kind == TrackAttributeKind::label;
  const int result = static_cast<int>(results_.size());
  places_.push_back({static_cast<int>(columns_.selection().columns.size()), width_, result});
  attributes_.push_back({name, kind, is_label ? max_labels_ : static_cast<int>(positions.size())});
  width_ += attributes_.back().size;
  for (const int position : positions) {
    FeedColumn column{position};
    if (is_label) {
      column.code = [this, name, result](const std::string& text) {
        return code(name, result, text);
      };
    }
    columns_.pick(std::move(column));
    results_.push_back(columns_.names()[position]);
  }
}

double AttributeColumns::code(const std::string& name, int result, const std::string& label) {
  std::map<std::string, int>& known = labels_[result];
  const auto [entry, is_new] =
      known.try_emplace(without_case(label), static_cast<int>(known.size()));
  if (entry->second >= max_labels_) {
    throw InvalidArgument(fmt::format(
        "{}: column \"{}\" has more than {} labels; raise --max-labels, or list it in --numbers",
        columns_.source(), name, max_labels_));
  }
  if (is_new) sink_.label(result, label);
  return entry->second;
}

Eigen::MatrixXd AttributeColumns::read(const Eigen::MatrixXd& cells) const {
  if (width_ == 0) return {};
  Eigen::MatrixXd values = Eigen::MatrixXd::Zero(cells.rows(), width_);
  for (std::size_t k = 0; k < places_.size(); ++k) {
    const Place& place = places_[k];
    const int size = attributes_[k].size;
    if (attributes_[k].kind != TrackAttributeKind::label) {
      values.middleCols(place.tracked, size) = cells.middleCols(place.picked, size);
      continue;
    }
    for (Eigen::Index i = 0; i < cells.rows(); ++i) {
      const double label = cells(i, place.picked);
      if (!std::isnan(label)) values(i, place.tracked + static_cast<int>(label)) = 1;
    }
  }
  return values;
}

void AttributeColumns::write(const Track& track, Eigen::MatrixXd& results, Eigen::Index row) const {
  for (std::size_t k = 0; k < places_.size(); ++k) {
    const Place& place = places_[k];
    const auto own = track.attributes.segment(place.tracked, attributes_[k].size);
    if (attributes_[k].kind != TrackAttributeKind::label) {
      results.row(row).segment(place.result, own.size()) = own;
      continue;
    }
    const auto known = labels_.find(place.result);
    Eigen::Index best = -1;
    if (known != labels_.end() && !own.hasNaN()) own.head(known->second.size()).maxCoeff(&best);
    results(row, place.result) = best < 0 ? NAN : static_cast<double>(best);
  }
}

}  // namespace credent::tracking
