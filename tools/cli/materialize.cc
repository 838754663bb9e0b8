// headrace materialize: from input files to a store.
#include <functional>
#include <iostream>

#include "data/store/store.h"
#include "ops/strings.h"
#include "ops/vocabulary.h"
#include "tools/cli/commands.h"
#include "tools/cli/terminal.h"

namespace headrace::cli {
namespace {

Dataset Transform(const Dataset& rows, const MaterializeArguments& arguments) {
  if (!rows.ok() || (!arguments.split && !arguments.vocabulary)) return rows;
  const Spec& spec = rows.spec();
  if (!spec.is_leaf() || !IsString(spec->dtype) || spec->shape.rank() > 0) {
    return SpecError("--split and --vocab need lines of text, but the input holds ", spec);
  }
  if (!arguments.vocabulary) return rows.Map([](const Value& line) { return ops::Split(line); });
  const Vocabulary vocabulary = Vocabulary::FromFile(
      *arguments.vocabulary,
      {.default_word = arguments.default_word, .oov_buckets = arguments.oov_buckets});
  HR_RETURN_IF_ERROR(vocabulary.status());
  return rows.Map([&](const Value& line) { return vocabulary.Lookup(ops::Split(line)); });
}

Status Build(const Dataset& rows, const std::string& store) {
  ProgressLine progress("materializing");
  return rows.Materialize({.path = store, .progress = std::ref(progress)}).status();
}

}  // namespace

Status RunMaterialize(const MaterializeArguments& arguments) {
  if (arguments.store.empty()) return SpecError("the path after -o is empty");
  HR_ASSIGN_OR_RETURN(const Input input, Input::Find(arguments.input));
  const Dataset rows = Transform(input.Read(), arguments);

  CatchSignals();
  const StatusOr<FileStamp> before = FileStamp::Of(arguments.store);
  const Stopwatch watch;
  HR_RETURN_IF_ERROR(Build(rows, arguments.store));
  const bool reused = before.ok() && before->Check().ok();

  HR_ASSIGN_OR_RETURN(const StoreInfo info, InspectStore(arguments.store));
  std::cout << Cat(reused ? "reused " : "built ", arguments.store, ": ", Counted(info.rows, "row"),
                   " of ", info.spec, ", ", Bytes(info.bytes),
                   reused ? "" : ", in " + watch.Rate(info.rows), '\n');
  return OkStatus();
}

}  // namespace headrace::cli
