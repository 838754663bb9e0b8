#include "data/store/writer.h"

#include <algorithm>
#include <bit>
#include <optional>
#include <string>
#include <vector>

#include "data/store/format.h"
#include "data/store/store.pb.h"
#include "data/table/encoder.h"
#include "resources/interrupt.h"
#include "runtime/convert.h"

namespace headrace::store {
namespace {

constexpr int kPartBits = 15;
constexpr int64_t kPartBytes = int64_t{1} << kPartBits;
// Written whole and aligned, these let the kernel cache the file in huge pages.
constexpr int64_t kWriteBytes = 2 << 20;

// Writes the file from its start to its end, and hashes each part of the body on the way.
class FileWriter {
 public:
  explicit FileWriter(Draft& draft) : draft_(draft), stage_(Buffer::Allocate(kWriteBytes)) {}

  int64_t size() const { return size_; }

  // Appends `bytes` bytes, which `fill` writes into one span after another.
  template <typename Fill>
  Status Append(int64_t bytes, Fill fill) {
    for (int64_t done = 0; done < bytes;) {
      const int64_t staged = size_ % kWriteBytes;
      const int64_t count = std::min(bytes - done, kWriteBytes - staged);
      HR_RETURN_IF_ERROR(fill(done, stage_.span<char>().subspan(staged, count)));
      done += count;
      size_ += count;
      if (size_ % kWriteBytes == 0) HR_RETURN_IF_ERROR(Flush(kWriteBytes));
    }
    return OkStatus();
  }

  Status Append(std::string_view bytes) {
    return Append(static_cast<int64_t>(bytes.size()), [&](int64_t done, std::span<char> out) {
      bytes.copy(out.data(), out.size(), done);
      return OkStatus();
    });
  }

  Status Align() { return Append(std::string(-size_ & (kAlignment - 1), '\0')); }

  // Ends the body, and writes the checksums, the footer and the trailer.
  Status Finish(proto::StoreFooter& footer) {
    HR_RETURN_IF_ERROR(Flush(size_ % kWriteBytes));
    const Digest digest = Digest::Of(AsBytes(std::span(hashes_)));
    for (uint64_t& hash : hashes_) hash ^= digest.low;
    footer.set_body_size(size_);
    footer.set_part_bits(kPartBits);
    footer.set_digest_low(digest.low);
    footer.set_digest_high(digest.high);
    const std::string encoded = footer.SerializeAsString();
    const Trailer trailer = {encoded.size(), Hash(encoded, 0)};
    HR_RETURN_IF_ERROR(draft_.Append(AsBytes(std::span(hashes_))));
    return draft_.Append(Cat(encoded, AsBytes(std::span(&trailer, 1))));
  }

 private:
  Status Flush(int64_t bytes) {
    const std::string_view staged = BytesOf(stage_).substr(0, bytes);
    for (int64_t start = 0; start < bytes; start += kPartBytes) {
      hashes_.push_back(Hash(staged.substr(start, kPartBytes), hashes_.size()));
    }
    HR_RETURN_IF_ERROR(draft_.Append(staged));
    return CheckInterrupt();
  }

  Draft& draft_;
  Buffer stage_;
  int64_t size_ = 0;
  std::vector<uint64_t> hashes_;
};

// All arrays grow at once, but each must end up in one piece. One, the leader, goes straight to
// its place after the header. The others wait in memory, and beyond a budget in the spill file.
class ArrayWriter : public ArraySink {
 public:
  ArrayWriter(size_t leaves, Draft& draft, FileWriter& file)
      : draft_(draft),
        file_(file),
        arrays_(leaves * kArrayKinds),
        // With many columns, spilled pieces must stay much larger than the list of them.
        budget_(std::max<int64_t>(16 << 20, static_cast<int64_t>(leaves) << 12)) {}

  int64_t bytes() const { return bytes_; }
  bool has_leader() const { return leader_.has_value(); }

  Status Append(size_t number, std::string_view bytes) override {
    Array& array = arrays_[number];
    array.size += static_cast<int64_t>(bytes.size());
    bytes_ += static_cast<int64_t>(bytes.size());
    if (number == leader_) return file_.Append(bytes);
    if (bytes.size() >= kWriteBytes) {
      HR_RETURN_IF_ERROR(SpillHeld(array));
      return Spill(array, bytes);
    }
    array.held += bytes;
    held_ += static_cast<int64_t>(bytes.size());
    if (held_ <= budget_) return OkStatus();
    for (Array& each : arrays_) HR_RETURN_IF_ERROR(SpillHeld(each));
    return OkStatus();
  }

  // The largest array so far is likely to stay so.
  Status ChooseLeader() {
    const auto smaller = [](const Array& a, const Array& b) { return a.size < b.size; };
    leader_ = std::max_element(arrays_.begin(), arrays_.end(), smaller) - arrays_.begin();
    return Place(arrays_[*leader_]);
  }

  Status Finish(proto::StoreFooter& footer) {
    for (size_t number = 0; number < arrays_.size(); ++number) {
      Array& array = arrays_[number];
      if (number != leader_ && array.size > 0) HR_RETURN_IF_ERROR(Place(array));
      proto::StoreArray& entry = *footer.add_arrays();
      entry.set_start(array.start);
      entry.set_size(array.size);
    }
    return file_.Align();
  }

 private:
  struct Spilled {
    int64_t position;
    int64_t size;
  };
  struct Array {
    int64_t start = 0;
    int64_t size = 0;
    std::vector<Spilled> spilled;
    std::string held;  // what follows the spilled pieces
  };

  Status Spill(Array& array, std::string_view bytes) {
    if (bytes.empty()) return OkStatus();
    HR_ASSIGN_OR_RETURN(const int64_t position, draft_.Spill(bytes));
    array.spilled.push_back({position, static_cast<int64_t>(bytes.size())});
    return OkStatus();
  }

  Status SpillHeld(Array& array) {
    HR_RETURN_IF_ERROR(Spill(array, array.held));
    held_ -= static_cast<int64_t>(array.held.size());
    // Its memory is kept for the next round, unless this one needed little of it.
    const bool oversized = array.held.size() < array.held.capacity() / 4;
    array.held.clear();
    if (oversized) array.held.shrink_to_fit();
    return OkStatus();
  }

  // Moves all that there is of an array to the end of the file.
  Status Place(Array& array) {
    HR_RETURN_IF_ERROR(file_.Align());
    array.start = file_.size();
    for (const Spilled& piece : std::exchange(array.spilled, {})) {
      HR_RETURN_IF_ERROR(file_.Append(piece.size, [&](int64_t done, std::span<char> out) {
        return draft_.Unspill(piece.position + done, out);
      }));
    }
    held_ -= static_cast<int64_t>(array.held.size());
    return file_.Append(std::exchange(array.held, {}));
  }

  Draft& draft_;
  FileWriter& file_;
  std::vector<Array> arrays_;
  const int64_t budget_;
  std::optional<size_t> leader_;
  int64_t bytes_ = 0;
  int64_t held_ = 0;
};

// Chooses the leader after a number of rows that is a power of two, wherever blocks happen to end.
Status AppendBlock(Block block, TableEncoder& encoder, ArrayWriter& arrays) {
  constexpr int64_t kSampleBytes = 4 << 20;
  while (!arrays.has_leader() && block.rows > 0) {
    const auto rows = static_cast<uint64_t>(encoder.rows());
    const auto count = std::min<uint64_t>(block.rows, std::bit_ceil(rows + 1) - rows);
    HR_RETURN_IF_ERROR(encoder.Append(block.Slice(0, count)));
    block = block.Slice(count, block.rows - count);
    if (std::has_single_bit(rows + count) && arrays.bytes() >= kSampleBytes) {
      HR_RETURN_IF_ERROR(arrays.ChooseLeader());
    }
  }
  return encoder.Append(block);
}

}  // namespace

Status WriteStore(const Contents& contents, const StoreRequest& request, Draft& draft) {
  FileWriter file(draft);
  ArrayWriter arrays(contents.spec.leaves().size(), draft, file);
  TableEncoder encoder(contents.spec, arrays);
  const Header header;
  HR_RETURN_IF_ERROR(draft.Start());
  HR_RETURN_IF_ERROR(file.Append(AsBytes(std::span(&header, 1))));
  HR_RETURN_IF_ERROR(encoder.Start());
  while (true) {
    HR_ASSIGN_OR_RETURN(std::optional<Block> block, contents.next());
    if (!block) break;
    HR_RETURN_IF_ERROR(AppendBlock(*std::move(block), encoder, arrays));
  }
  proto::StoreFooter footer;
  *footer.mutable_spec() = ToProto(contents.spec);
  footer.set_rows(encoder.rows());
  footer.set_draws(contents.lineage.draws);
  footer.set_sharded(contents.lineage.sharded);
  footer.set_part(contents.lineage.part);
  footer.set_fingerprint(request.fingerprint);
  footer.set_plan(request.plan);
  HR_RETURN_IF_ERROR(arrays.Finish(footer));
  return file.Finish(footer);
}

}  // namespace headrace::store
