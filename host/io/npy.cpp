// NumPy's .npy format, versions 1.0 to 3.0, as numpy.lib.format describes it.

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <functional>
#include <map>
#include <span>

#include "credent/core/error.hpp"
#include "credent/io/column_names.hpp"
#include "host/io/memory.hpp"
#include "host/io/sheet.hpp"
#include "host/io/spill_file.hpp"

namespace credent::io {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view magic = "\x93NUMPY";

template <typename Number>
double decode(const char* bytes) {
  Number number;
  std::memcpy(&number, bytes, sizeof number);
  return static_cast<double>(number);
}

double decode_half(const char* bytes) {
  const auto bits = static_cast<int>(decode<std::uint16_t>(bytes));
  const int exponent = (bits >> 10) & 31;
  const int fraction = bits & 1023;
  double size =
      exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 1024, exponent - 25);
  if (exponent == 31) size = fraction == 0 ? HUGE_VAL : missing_value;
  return bits >= 0x8000 ? -size : size;
}

/// Converts the items that lie `stride` bytes apart.
using Decoder = void (*)(const char* bytes, std::size_t stride, std::span<double> values);

template <double (*one)(const char*)>
void decode_all(const char* bytes, std::size_t stride, std::span<double> values) {
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = one(bytes + i * stride);
}

struct Array {
  Decoder decode = nullptr;
  std::size_t item_bytes = 0;
  bool big_endian = false;
  bool by_column = false;
  std::int64_t rows = 0;
  std::int64_t columns = 1;
};

[[noreturn]] void refuse(const InputFile& file, std::string_view cause) {
  throw InvalidArgument(fmt::format("{}: {}", file.name(), cause));
}

/// The header's text, a Python dictionary, without its blanks.
std::string read_dictionary(InputFile& file) {
  const auto read = [&](std::size_t count) {
    std::string bytes;
    if (!file.read(count, bytes)) refuse(file, "the .npy header is cut short");
    return bytes;
  };
  const std::string start = read(magic.size() + 2);
  const int major = static_cast<unsigned char>(start[magic.size()]);
  const int minor = static_cast<unsigned char>(start.back());
  if (major < 1 || major > 3 || minor != 0) {
    refuse(file, fmt::format(".npy version {}.{} is not one of 1.0, 2.0 and 3.0", major, minor));
  }
  const double length =
      major == 1 ? decode<std::uint16_t>(read(2).data()) : decode<std::uint32_t>(read(4).data());
  if (length > 1 << 20) refuse(file, "the .npy header is longer than the limit of 1 MiB");
  std::string dictionary = read(static_cast<std::size_t>(length));
  std::erase_if(dictionary, [](unsigned char byte) { return byte <= ' '; });
  std::ranges::replace(dictionary, '"', '\'');
  return dictionary;
}

/// What follows `key` in the dictionary.
std::string_view entry(const InputFile& file, std::string_view dictionary, std::string_view key) {
  const std::string start = fmt::format("'{}':", key);
  const std::size_t at = dictionary.find(start);
  if (at == npos) refuse(file, fmt::format("the .npy header lacks \"{}\"", key));
  return dictionary.substr(at + start.size());
}

void read_type(const InputFile& file, std::string_view description, Array& array) {
  static const std::map<std::string_view, Decoder> decoders = {
      {"f8", decode_all<decode<double>>},        {"f4", decode_all<decode<float>>},
      {"f2", decode_all<decode_half>},           {"i8", decode_all<decode<std::int64_t>>},
      {"i4", decode_all<decode<std::int32_t>>},  {"i2", decode_all<decode<std::int16_t>>},
      {"i1", decode_all<decode<std::int8_t>>},   {"u8", decode_all<decode<std::uint64_t>>},
      {"u4", decode_all<decode<std::uint32_t>>}, {"u2", decode_all<decode<std::uint16_t>>},
      {"u1", decode_all<decode<std::uint8_t>>},  {"b1", decode_all<decode<std::uint8_t>>}};
  const bool is_simple = description.starts_with('\'');
  const std::string_view type =
      is_simple ? description.substr(1, description.find('\'', 1) - 1) : "";
  const auto decoder = decoders.find(type.substr(type.find_first_of("<>|=") == 0 ? 1 : 0));
  if (decoder == decoders.end()) {
    refuse(file, fmt::format("cannot read an array of {}; save a plain array of float64",
                             is_simple ? "type " + quote(type) : "records"));
  }
  array.decode = decoder->second;
  array.item_bytes = type.back() - '0';
  array.big_endian = type.starts_with('>');
}

void read_shape(const InputFile& file, std::string_view text, Array& array) {
  constexpr std::int64_t max_rows = std::int64_t{1} << 48;
  std::vector<std::int64_t> shape;
  while (text.find_first_of("(,") == 0 && !text.substr(1).starts_with(')')) {
    std::int64_t size = -1;
    const char* end = std::from_chars(text.data() + 1, text.data() + text.size(), size).ptr;
    if (size < 0 || size > max_rows) refuse(file, "the .npy header has no valid shape");
    shape.push_back(size);
    text.remove_prefix(end - text.data());
    // Python 2 wrote long integers as 10L.
    if (text.starts_with('L')) text.remove_prefix(1);
  }
  if (!text.starts_with(')') && !text.starts_with(",)") && !text.starts_with("()")) {
    refuse(file, "the .npy header has no valid shape");
  }
  if (shape.empty() || shape.size() > 2) {
    refuse(file, fmt::format("the array has {} dimensions; reshape it to rows and columns",
                             shape.size()));
  }
  array.rows = shape[0];
  array.columns = shape.size() == 2 ? shape[1] : 1;
  if (array.columns > static_cast<std::int64_t>(max_columns)) {
    refuse(file, fmt::format("{} columns are more than the limit of {}; is the array transposed?",
                             array.columns, max_columns));
  }
}

/// `first_row` is that of the column's first value.
void add_values(Column& column, std::span<const double> values, std::int64_t first_row) {
  first_row += std::ssize(column.values);
  column.values.insert(column.values.end(), values.begin(), values.end());
  const Eigen::Map<const Eigen::ArrayXd> all(values.data(), std::ssize(values));
  if (std::isfinite(all.sum()) && (column.first_negative || all.minCoeff() >= 0)) {
    column.numbers += all.size();
    return;
  }
  for (Eigen::Index i = 0; i < all.size(); ++i) {
    const auto flaw = [&](CellKind kind) {
      return Flaw{first_row + i, fmt::format("{}", all[i]), kind};
    };
    if (std::isinf(all[i]) && !column.first_flaw) column.first_flaw = flaw(CellKind::infinite);
    if (!column.first_negative && all[i] < 0) column.first_negative = flaw(CellKind::number);
    if (!std::isnan(all[i])) ++column.numbers;
  }
}

class NpyReader final : public SheetReader {
 public:
  NpyReader(Executor& executor, InputFile& file, const std::string& group, Portion portion)
      : executor_(executor), file_(file) {
    constexpr std::int64_t chunk_items = 1 << 19;
    const std::string dictionary = read_dictionary(file);
    const std::string_view order = entry(file, dictionary, "fortran_order");
    array_.by_column = order.starts_with("True");
    if (!array_.by_column && !order.starts_with("False")) {
      refuse(file, "the .npy header's fortran_order is neither True nor False");
    }
    read_type(file, entry(file, dictionary, "descr"), array_);
    read_shape(file, entry(file, dictionary, "shape"), array_);
    if (const auto column = find_column(names(), group, file.name())) labelled_ = {*column};
    const bool whole = portion == Portion::file || array_.rows * array_.columns <= chunk_items;
    sheet_rows_ = whole ? array_.rows : chunk_items / array_.columns;
    // The cells of a row then lie far apart, and a pipe or a gzip stream cannot go back for them.
    if (array_.by_column && !whole) {
      copy_.emplace();
      read_items(array_.rows * array_.columns, [&](std::string& bytes) { copy_->append(bytes); });
    }
  }

  Sheet next() override {
    Sheet sheet{.source = file_.name(),
                .names = names(),
                .columns = std::vector<Column>(array_.columns),
                .rows = std::min(sheet_rows_, array_.rows - first_row_),
                .is_array = true};
    read_cells(sheet);
    first_row_ += sheet.rows;
    sheet.last = first_row_ == array_.rows;
    if (sheet.last && !file_.peek(1).empty()) {
      refuse(file_, "more data follows the array; save one array per file");
    }
    for (const int column : labelled_) {
      for (double& label : sheet.columns[column].values) {
        if (!std::isnan(label)) label = sheet.labels.number(fmt::format("{}", label));
      }
    }
    return sheet;
  }

  [[nodiscard]] std::vector<std::string> names() const override {
    return default_column_names(array_.columns);
  }

  void select(const FeedSelection& selection) override {
    for (const FeedColumn& column : selection.columns) {
      if (column.code) labelled_.push_back(column.position);
    }
  }

 private:
  void read_items(std::int64_t count, const std::function<void(std::string&)>& take) {
    // Whole rows, and enough of them to be worth a visit to each column.
    const std::int64_t width = std::max<std::int64_t>(array_.columns, 1);
    const std::int64_t block_items = std::max<std::int64_t>((1 << 15) / width, 32) * width;
    std::string bytes;
    for (std::int64_t left = count; left > 0; left -= block_items) {
      executor_.report("reading", file_.fraction());
      bytes.clear();
      if (!file_.read(std::min(left, block_items) * array_.item_bytes, bytes)) {
        refuse(file_, fmt::format("the file ends before its {} x {} values do", array_.rows,
                                  array_.columns));
      }
      take(bytes);
    }
  }

  void read_cells(Sheet& sheet) {
    // Beyond what the file's size vouches for, memory grows with the data that arrives.
    if (sheet.rows * array_.columns <= file_.size()) {
      for (Column& column : sheet.columns) make_room(column.values, sheet.rows, 1);
    }
    std::int64_t done = 0;
    std::vector<double> values;
    const auto add_items = [&](std::string& bytes) {
      const std::size_t size = array_.item_bytes;
      for (std::size_t i = 0; array_.big_endian && i < bytes.size(); i += size) {
        std::reverse(&bytes[i], &bytes[i + size]);
      }
      const auto add = [&](std::int64_t column, std::int64_t first, std::int64_t count,
                           std::int64_t step) {
        values.resize(count);
        array_.decode(&bytes[first * size], step * size, values);
        add_values(sheet.columns[column], values, first_row_);
        done += count;
      };
      const auto items = static_cast<std::int64_t>(bytes.size() / size);
      if (array_.by_column) {
        for (const std::int64_t start = done; done < start + items;) {
          add(done / sheet.rows, done - start,
              std::min(start + items - done, sheet.rows - done % sheet.rows), 1);
        }
      } else {
        for (std::int64_t j = 0; j < array_.columns; ++j)
          add(j, j, items / array_.columns, array_.columns);
      }
    };
    if (!copy_) return read_items(sheet.rows * array_.columns, add_items);
    std::string bytes(sheet.rows * array_.item_bytes, '\0');
    for (std::int64_t j = 0; j < array_.columns; ++j) {
      copy_->read((j * array_.rows + first_row_) * std::int64_t(array_.item_bytes), bytes);
      add_items(bytes);
    }
  }

  Executor& executor_;
  InputFile& file_;
  std::vector<int> labelled_;
  Array array_;
  std::int64_t sheet_rows_ = 0;
  std::int64_t first_row_ = 0;
  std::optional<SpillFile> copy_;
};

}  // namespace

bool is_npy(InputFile& file) {
  // The first byte spares a pipe of text the wait for the others.
  return file.peek(1) == magic.substr(0, 1) && file.peek(magic.size()) == magic;
}

std::unique_ptr<SheetReader> open_npy(Executor& executor, InputFile& file,
                                      const TableOptions& options, Portion portion) {
  return std::make_unique<NpyReader>(executor, file, options.group, portion);
}

}  // namespace credent::io
