// A naive model of a table, for testing whatever keeps rows: one Tensor per leaf of each row.
#pragma once

#include <cstdint>
#include <memory>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#include "data/storage.h"
#include "resources/accelerator.h"
#include "tests/support/testing.h"

namespace headrace::testing {

// The type, the shape and the items, as text that is equal for equal tensors.
inline std::string Spelled(const Tensor& tensor) {
  std::string text = Cat(tensor.spec(), ' ');
  if (!IsString(tensor.dtype())) {
    const Buffer items = Ok(Transfer(tensor.buffer(), Device{}));
    return text.append(items.data(), items.data() + items.size());
  }
  for (const std::string& item : Items<std::string>(tensor)) text += Cat(item.size(), ':', item);
  return text;
}

class TableModel {
 public:
  TableModel(uint64_t seed, Spec spec, int64_t rows) : random_(seed), spec_(std::move(spec)) {
    Fill(rows);
  }
  // With a random spec.
  TableModel(uint64_t seed, int64_t rows) : random_(seed) {
    std::vector<std::pair<std::string, Spec>> columns;
    for (int64_t left = 1 + Below(5); left > 0; --left) {
      TensorSpec leaf = {static_cast<DType>(Below(3) == 0 ? 13 + Below(2) : Below(kDTypeCount))};
      for (int64_t rank = Below(4); rank > 0; --rank) {
        leaf.shape.push_back(Below(3) == 0 ? kVaries : Below(12) == 0 ? 0 : 1 + Below(4));
      }
      columns.emplace_back(Cat("c", left), Below(4) == 0 ? Spec::Tuple({leaf}) : leaf);
    }
    spec_ = Below(5) == 0 ? columns.front().second : Spec::Dict(columns);
    Fill(rows);
  }

  const Spec& spec() const { return spec_; }
  int64_t rows() const { return rows_; }
  int64_t Below(int64_t limit) { return static_cast<int64_t>(random_() % limit); }

  Block Rows(int64_t first, int64_t count) const {
    Block block = {count};
    for (size_t leaf = 0; leaf < leaves_.size(); ++leaf) {
      block.columns.push_back(
          Column::FromRows(spec_.leaves()[leaf], std::span(leaves_[leaf]).subspan(first, count)));
    }
    return block;
  }

  // All rows, in blocks of random sizes.
  Contents contents(Lineage lineage = {}) {
    return {spec_, lineage, [this, done = int64_t{0}]() mutable -> std::optional<Block> {
              if (done == rows_) return std::nullopt;
              const int64_t count = std::min(Below(40), rows_ - done);
              return Rows(std::exchange(done, done + count), count);
            }};
  }

  // The error of reading `rows`, if any. What is read must be right.
  Status Compare(const Source& source, Indices rows, const std::vector<bool>& wanted) const {
    HR_ASSIGN_OR_RETURN(const std::vector<Column> columns, source.Read(rows, wanted));
    for (size_t leaf = 0; leaf < leaves_.size(); ++leaf) {
      EXPECT_EQ(columns.at(leaf).rows(), wanted[leaf] ? rows.count : -1);
      if (!wanted[leaf]) continue;
      EXPECT_EQ(columns[leaf].spec(), spec_.leaves()[leaf]);
      for (int64_t i = 0; i < rows.count && !::testing::Test::HasFailure(); ++i) {
        EXPECT_EQ(Spelled(columns[leaf].Row(i)), Spelled(leaves_[leaf][rows[i]]))
            << "row " << rows[i] << ", leaf " << leaf << " of " << ToString(spec_);
      }
    }
    return OkStatus();
  }
  Status Compare(const Source& source, Indices rows) const {
    return Compare(source, rows, std::vector<bool>(leaves_.size(), true));
  }
  Status CompareAll(const Source& source) const {
    return Compare(source, Indices::Range(0, rows_));
  }

  // Reads ranges, scattered rows and lists with runs, of all columns and of some.
  void ExpectHeldBy(const Source& source) {
    EXPECT_EQ(source.spec(), spec_);
    ASSERT_EQ(Ok(source.Length(kEndless)), rows_);
    if (rows_ == 0) return;
    EXPECT_OK(CompareAll(source));
    for (int round = 0; round < 6; ++round) {
      std::vector<bool> wanted;
      while (wanted.size() < leaves_.size()) wanted.push_back(Below(4) > 0);
      const int64_t first = Below(rows_);
      EXPECT_OK(Compare(source, Indices::Range(first, 1 + Below(rows_ - first)), wanted));
      std::vector<int64_t> list = {first};
      for (int64_t left = Below(round < 2 ? 4 : 90); left > 0; --left) {
        list.push_back(round % 2 == 0 || Below(40) == 0 ? Below(rows_) : (list.back() + 1) % rows_);
      }
      EXPECT_OK(Compare(source, Indices::List(list), wanted));
    }
  }

 private:
  Tensor RandomRow(TensorSpec spec) {
    for (int64_t& dim : spec.shape) dim = dim == kVaries ? Below(5) : dim;
    if (IsString(spec.dtype)) {
      std::vector<std::string> items(spec.shape.items());
      for (std::string& item : items) {
        for (int64_t left = Below(6); left > 0; --left) item += Below(3) ? Cat(Below(100)) : "ệ";
      }
      const std::vector<std::string_view> views(items.begin(), items.end());
      return Tensor::Strings(views, spec.shape, spec.dtype);
    }
    const Buffer items = Buffer::AllocateItems(spec.shape.items(), ItemSize(spec.dtype));
    for (char& byte : items.span<char>()) {
      byte = static_cast<char>(Below(spec.dtype == DType::kBool ? 2 : 256));
    }
    return {spec, items};
  }

  void Fill(int64_t rows) {
    rows_ = rows;
    for (const TensorSpec& leaf : spec_.leaves()) {
      std::vector<Tensor>& column = leaves_.emplace_back();
      while (column.size() < rows) column.push_back(RandomRow(leaf));
    }
  }

  std::mt19937_64 random_;
  Spec spec_;
  int64_t rows_ = 0;
  std::vector<std::vector<Tensor>> leaves_;
};

// Contents that come as these blocks.
inline Contents ContentsOf(const Spec& spec, std::vector<Block> blocks) {
  return {spec, {}, [blocks = std::move(blocks), next = size_t{0}]() mutable {
            return next < blocks.size() ? std::optional(blocks[next++]) : std::nullopt;
          }};
}

inline SourcePtr SavedAndRestored(const Source& source) {
  return std::static_pointer_cast<Source>(Ok(Restore(Ok(source.Save()))));
}

inline std::string FileContents(const std::string& path) {
  std::string bytes(std::filesystem::file_size(path), '\0');
  std::ifstream(path, std::ios::binary).read(bytes.data(), std::ssize(bytes));
  return bytes;
}

}  // namespace headrace::testing
