#include "credent/mixture/model.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "credent/core/error.hpp"
#include "credent/io/column_names.hpp"
#include "credent/io/input_file.hpp"
#include "credent/mixture/evaluate.hpp"
#include "host/io/cell.hpp"
#include "host/io/number_text.hpp"
#include "host/mixture/checks.hpp"
#include "host/mixture/model_fields.hpp"
#include "host/mixture/widen.hpp"

namespace credent {
namespace {

constexpr std::string_view format_name = "credent-model";
constexpr int format_version = 1;

using RowMajor = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

void check_length(std::int64_t bytes) {
  if (bytes <= max_model_bytes) return;
  throw InvalidArgument(fmt::format("a model file holds at most {} GiB; fit fewer components",
                                    max_model_bytes >> 30));
}

/// Returns the positions of `given` among `columns`.
std::vector<int> check_names(const std::vector<std::string>& columns,
                             const std::vector<std::string>& given) {
  check_dimension(std::ssize(columns));
  for (const std::string& name : columns) {
    if (name.empty()) throw InvalidArgument("a name in \"columns\" is empty");
    if (std::ranges::count(columns, name) > 1) {
      throw InvalidArgument(fmt::format("\"columns\" lists {} twice", io::quote(name)));
    }
  }
  std::vector<int> positions = match_columns(columns, given, "\"given\" does not fit the model");
  if (positions.size() == columns.size()) {
    throw InvalidArgument("every column is \"given\", which leaves none to model");
  }
  return positions;
}

const ModelField& required(const ModelField& field) {
  if (!field.present) throw InvalidArgument(fmt::format("\"{}\" is missing", field.name));
  if (!field.flaw.empty()) throw InvalidArgument(field.flaw);
  return field;
}

void check_format(const ModelFields& fields) {
  if (fields.format.texts.empty() || fields.format.texts[0] != format_name) {
    throw InvalidArgument(
        fmt::format("not a model file: it lacks \"format\": \"{}\"", format_name));
  }
  const double version = required(fields.version).numbers[0];
  if (version != format_version) {
    throw InvalidArgument(fmt::format("the model has version {}, but this credent reads {}{}",
                                      version, format_version,
                                      version > format_version ? "; use a later credent" : ""));
  }
}

/// The numbers of a field that has one list per weight, and one entry per column in each list.
const double* per_component(const ModelField& field, std::size_t components, std::size_t columns) {
  const std::size_t count = required(field).lengths[0][0];
  if (count != components) {
    throw InvalidArgument(fmt::format("\"{}\" has length {}, but \"weights\" has length {}",
                                      field.name, count, components));
  }
  for (int level = 1; level < field.rank; ++level) {
    const std::vector<std::size_t>& lengths = field.lengths[level];
    for (std::size_t i = 0; i < lengths.size(); ++i) {
      if (lengths[i] == columns) continue;
      const std::string place =
          level == 1 ? fmt::format("[{}]", i) : fmt::format("[{}][{}]", i / columns, i % columns);
      throw InvalidArgument(fmt::format("{}{} has length {}, but \"columns\" has length {}",
                                        field.name, place, lengths[i], columns));
    }
  }
  return field.numbers.data();
}

Model model_of(const ModelFields& fields) {
  check_format(fields);
  const std::vector<std::string>& columns = required(fields.columns).texts;
  if (fields.given.present) required(fields.given);
  std::vector<std::string> given;
  for (const int position : check_names(columns, fields.given.texts)) {
    given.push_back(columns[position]);
  }

  const std::vector<double>& weights = required(fields.weights).numbers;
  const double* means = per_component(fields.means, weights.size(), columns.size());
  const double* entries = per_component(fields.covariances, weights.size(), columns.size());
  const Eigen::Index size = std::ssize(weights);
  const Eigen::Index d = std::ssize(columns);
  std::vector<Eigen::MatrixXd> covariances(size);
  for (Eigen::Index k = 0; k < size; ++k) covariances[k] = RowMajor::Map(entries + k * d * d, d, d);
  // GCC 11 leaks the earlier members of an aggregate whose initialiser throws.
  GaussianMixture mixture(Eigen::VectorXd::Map(weights.data(), size), RowMajor::Map(means, size, d),
                          covariances);
  return {columns, std::move(given), std::move(mixture)};
}

/// Appends `count` items, written by `item`, as a JSON list.
template <class Item>
void append_list(std::string& text, Eigen::Index count, std::string_view gap, const Item& item) {
  text += '[';
  for (Eigen::Index i = 0; i < count; ++i) {
    if (i > 0) text += gap;
    item(i);
  }
  text += ']';
  check_length(std::ssize(text));
}

std::vector<io::NumberText> spelled(const Eigen::Ref<const Eigen::VectorXd>& values) {
  std::vector<io::NumberText> numbers(values.size());
  io::spell_numbers({values.data(), numbers.size()}, numbers.data());
  return numbers;
}

/// Appends `count` numbers, given by `number`, as a JSON list.
template <class Number>
void append_numbers(std::string& text, Eigen::Index count, const Number& number) {
  const std::size_t start = text.size();
  text.resize(start + count * (io::NumberText::longest + 2) + io::NumberText::room);
  char* end = &text[start];
  *end++ = '[';
  for (Eigen::Index i = 0; i < count; ++i) {
    end = number(i).write(end);
    *end++ = ',';
    *end++ = ' ';
  }
  end[-2] = ']';
  text.resize(end - 1 - text.data());
}

void append_vector(std::string& text, const Eigen::VectorXd& values) {
  const std::vector<io::NumberText> numbers = spelled(values);
  append_numbers(
      text, values.size(), [&](Eigen::Index i) -> auto& { return numbers[i]; });
}

/// Each entry of a symmetric matrix is spelled once.
void append_covariances(std::string& text, const GaussianMixture& mixture) {
  const Eigen::Index d = mixture.dimension();
  std::vector<double> lower(d * (d + 1) / 2);
  std::vector<io::NumberText> numbers(lower.size());
  append_list(text, mixture.size(), ",\n   ", [&](Eigen::Index k) {
    const Eigen::MatrixXd covariance = mixture.covariance(static_cast<int>(k));
    for (Eigen::Index i = 0, place = 0; i < d; ++i) {
      for (Eigen::Index j = 0; j <= i; ++j) lower[place++] = covariance(i, j);
    }
    io::spell_numbers(lower, numbers.data());
    append_list(text, d, ", ", [&](Eigen::Index i) {
      append_numbers(
          text, d, [&](Eigen::Index j) -> auto& {
            const Eigen::Index row = std::max(i, j);
            return numbers[row * (row + 1) / 2 + std::min(i, j)];
          });
    });
  });
}

void append_names(std::string& text, const std::vector<std::string>& names) {
  append_list(text, std::ssize(names), ", ", [&](Eigen::Index i) {
    try {
      text += nlohmann::json(names[i]).dump();
    } catch (const nlohmann::json::type_error&) {
      throw InvalidArgument(fmt::format("column {} is not named in UTF-8", io::quote(names[i])));
    }
  });
}

/// Multiplying the factors out can leave the range of float64, or round a thin covariance flat.
void check_readable(const GaussianMixture& mixture) {
  int plain = 0;
  while (plain < mixture.size() && is_plainly_writable(mixture.covariance_factor(plain))) ++plain;
  if (plain == mixture.size()) return;
  std::vector<Eigen::MatrixXd> covariances(mixture.size());
  for (int k = 0; k < mixture.size(); ++k) covariances[k] = mixture.covariance(k);
  try {
    static_cast<void>(GaussianMixture(mixture.weights(), mixture.means(), covariances));
  } catch (const InvalidArgument& error) {
    throw InvalidArgument(fmt::format(
        "the model cannot be written in float64 ({}); rescale the columns, or leave out those that "
        "follow from others",
        error.what()));
  }
}

}  // namespace

Model read_model(const std::string& path) {
  InputFile file(path);
  return read_model(file);
}

Model read_model(InputFile& file) {
  if (!file.starts_like_json()) {
    throw InvalidArgument(fmt::format("{}: {}", file.name(),
                                      file.peek(1).empty()
                                          ? "the file is empty"
                                          : "not a model file, which is a JSON object in UTF-8"));
  }
  std::string text;
  std::int64_t bytes = file.size();
  // A byte more than a plain file has finds its end at once.
  for (std::size_t count = bytes + 1; bytes <= max_model_bytes && file.read(count, text);
       count = 1U << 20) {
    bytes = std::ssize(text);
  }
  try {
    check_length(std::max<std::int64_t>(bytes, std::ssize(text)));
    const ModelFields fields = parse_model_fields(std::exchange(text, {}));
    return model_of(fields);
  } catch (const InvalidArgument& error) {
    throw InvalidArgument(fmt::format("{}: {}", file.name(), error.what()));
  }
}

std::string format_model(const Model& model) {
  const GaussianMixture& mixture = model.mixture;
  check_names(model.columns, model.given);
  if (std::ssize(model.columns) != mixture.dimension()) {
    throw InvalidArgument(fmt::format("{} column names for a mixture of {} dimensions",
                                      model.columns.size(), mixture.dimension()));
  }
  check_readable(mixture);

  std::string text = fmt::format(
      "{{\"format\": \"{}\", \"version\": {},\n \"columns\": ", format_name, format_version);
  const std::int64_t numbers =
      std::int64_t{mixture.size()} * (mixture.dimension() + 1) * (mixture.dimension() + 1);
  text.reserve(std::min<std::int64_t>(22 * numbers, max_model_bytes));
  append_names(text, model.columns);
  if (!model.given.empty()) append_names(text += ",\n \"given\": ", model.given);
  append_vector(text += ",\n \"weights\": ", mixture.weights());
  const Eigen::Index d = mixture.dimension();
  const std::vector<io::NumberText> means = spelled(mixture.means().reshaped<Eigen::RowMajor>());
  append_list(text += ",\n \"means\":\n  ", mixture.size(), ",\n   ", [&](Eigen::Index k) {
    append_numbers(
        text, d, [&](Eigen::Index j) -> auto& { return means[k * d + j]; });
  });
  append_covariances(text += ",\n \"covariances\":\n  ", mixture);
  text += "}\n";
  return text;
}

std::vector<int> inputs_first(const Model& model) {
  std::vector<int> order = check_names(model.columns, model.given);
  for (int j = 0; j < model.mixture.dimension(); ++j) {
    if (std::ranges::count(order, j) == 0) order.push_back(j);
  }
  return order;
}

ConditionalMixture conditional(const Model& model) {
  const std::vector<int> order = inputs_first(model);
  return {std::ranges::is_sorted(order) ? model.mixture : model.mixture.marginal(order),
          static_cast<int>(model.given.size())};
}

Eigen::VectorXd log_density(Context& context, const Model& model,
                            const Eigen::Ref<const Eigen::MatrixXd>& points, Precision precision) {
  check_columns(points, model.mixture.dimension());
  const std::vector<int> order = inputs_first(model);
  if (std::ranges::is_sorted(order))
    return log_density(context, conditional(model), points, precision);
  return log_density(context, conditional(model), points(Eigen::all, order), precision);
}

}  // namespace credent
