#pragma once

#include <functional>

#include "host/learn/all_rows.hpp"
#include "host/learn/incomplete_rows.hpp"
#include "host/learn/stream/row_store.hpp"

namespace credent {

class ForeignBlocks;

/// This process's share of the rows that `census` counts. The first pass whitens each block and
/// leaves it on the device or, once memory is spent, on disk as the device would hold it. Later
/// passes read and upload one block while the kernels work on the one before.
class StoredRows final : public AllRows {
 public:
  StoredRows(Context& context, const Frame& frame, const Census& census, Shelf& shelf,
             std::vector<RowStore::Entry> complete, std::vector<RowStore::Entry> incomplete);
  /// For rows that lie on the device. A block without room is whitened anew in each pass.
  StoredRows(Context& context, const Frame& frame, const Census& census, Shelf& shelf,
             ForeignBlocks& foreign);

  [[nodiscard]] Context& context() const override { return context_; }
  [[nodiscard]] const Frame& frame() const override { return frame_; }
  [[nodiscard]] double count() const override { return census_.count(); }
  [[nodiscard]] MomentSums responsibilities(const GaussianMixture& mixture) override;
  [[nodiscard]] Eigen::VectorXd gaps(const GaussianMixture& mixture,
                                     const Quadrature& widths) override;
  /// Before the first pass, has the rows of each block ordered by component.
  void expect(const GaussianMixture& mixture, int passes) override;

  /// The gaps to incomplete rows cannot be marginalised. In one process, the `completed` rows of
  /// the sample stand in for those of all processes; the whole sample does if there are none.
  void stand_in(const Sample& sample, const std::vector<std::int64_t>& completed);

  [[nodiscard]] std::int64_t spilled_rows() const { return spilled_rows_; }

 private:
  struct Spilled {
    Shelf::Item image;
    DeviceRows::Shape shape;
  };
  struct Incomplete {
    RowStore::Entry entry;
    /// Made anew in each pass unless there is room for it.
    std::optional<IncompleteRows> prepared;
  };
  using Visit = std::function<void(const DeviceRows&)>;

  /// In the same order in every pass, so that sums do not depend on where the blocks are.
  void for_each_block(const Visit& visit);
  void first_pass(const Visit& visit);
  void foreign_pass(const Visit& visit);
  /// Takes `bytes` from the budget, if both it and the device have them.
  [[nodiscard]] bool reserve(std::int64_t bytes);
  [[nodiscard]] MomentSums marginalised(Incomplete& block, const GaussianMixture& mixture);
  [[nodiscard]] RowBlock counted(RowBlock block) const;
  [[nodiscard]] DeviceRows upload(RowBlock block) const;

  Context& context_;
  const Frame& frame_;
  const Census& census_;
  Shelf& shelf_;
  /// Until the first pass.
  std::vector<RowStore::Entry> raw_;
  ForeignBlocks* foreign_ = nullptr;
  std::optional<TermSet> cells_;
  std::vector<DeviceRows> resident_;
  std::vector<Spilled> spilled_;
  std::vector<Incomplete> incomplete_;
  std::optional<DeviceRows> stand_ins_;
  std::int64_t spilled_rows_ = 0;
  std::string buffer_;
};

}  // namespace credent
