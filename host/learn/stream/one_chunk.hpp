#pragma once

#include <optional>
#include <utility>

#include "credent/core/row_source.hpp"

namespace credent {

class OneChunk final : public RowSource {
 public:
  explicit OneChunk(RowChunk chunk) : chunk_(std::move(chunk)) {}
  std::optional<RowChunk> next() override { return std::exchange(chunk_, std::nullopt); }

 private:
  std::optional<RowChunk> chunk_;
};

}  // namespace credent
