#include "ops/control.h"

#include <array>

#include "resources/interrupt.h"
#include "runtime/convert.h"
#include "runtime/executable.h"
#include "runtime/function_def.h"
#include "runtime/op.h"
#include "runtime/random.h"
#include "runtime/rearrange.h"
#include "runtime/stack.h"

namespace headrace::ops {
namespace {

using ExecutablePtr = std::shared_ptr<const Executable>;

const TensorSpec kKeySpec = {DType::kUInt64, {}};

// Whether `function`'s parameters, from `skipped` on, are the call's operands from `first` on.
Status CheckParameters(const Executable& function, size_t skipped, const Call& call, size_t first) {
  const std::vector<TensorSpec>& parameters = function.parameters();
  bool fits = first + parameters.size() <= call.operands.size() + skipped;
  for (size_t i = skipped; fits && i < parameters.size(); ++i) {
    fits = parameters[i] == call.operands[first + i - skipped].spec;
  }
  return fits ? OkStatus() : SpecError("the operands do not fit the function");
}

// The frame's inputs from `first` on that `function` reads, at the given rows, in rising order.
Block Arguments(const Executable& function, size_t skipped, const Frame& frame, size_t first,
                std::span<const int64_t> rows, bool all_rows) {
  Mover mover;
  Block block = {static_cast<int64_t>(rows.size()),
                 std::vector<Column>(function.parameters().size())};
  for (size_t i = skipped; i < block.columns.size(); ++i) {
    const Column& input = *frame.inputs[first + i - skipped];
    if (!function.reads(static_cast<int>(i))) continue;
    const bool one_row = !rows.empty() && rows.front() == rows.back() && !input.ragged();
    block.columns[i] = all_rows  ? input
                       : one_row ? Column::Uniform(input.Row(rows.front()), block.rows)
                                 : Take(input, rows, mover);
  }
  if (function.draws() && frame.keys != nullptr) {
    block.keys = Column::Allocate(kKeySpec, block.rows);
    for (int64_t i = 0; i < block.rows; ++i) block.keys.data<uint64_t>()[i] = frame.keys[rows[i]];
  }
  return block;
}

// The operands are the predicate, the closure of the then branch, and that of the else branch.
Status RunCond(const std::array<ExecutablePtr, 2>& branches, Frame& frame) {
  std::array<std::vector<int64_t>, 2> rows;
  std::vector<Run> runs;
  for (int64_t row = 0; row < frame.rows; ++row) {
    const int64_t branch = frame.input(0).row<const uint8_t>(row)[0] != 0 ? 0 : 1;
    if (runs.empty() || runs.back().part != branch) {
      runs.push_back({branch, static_cast<int64_t>(rows[branch].size()), 0});
    }
    ++runs.back().count;
    rows[branch].push_back(row);
  }
  std::array<std::vector<Column>, 2> results;
  size_t first = 1;
  for (const size_t b : {0, 1}) {
    const Block arguments = Arguments(*branches[b], 0, frame, first, rows[b], rows[1 - b].empty());
    HR_ASSIGN_OR_RETURN(results[b], branches[b]->Run(arguments, *frame.snapshots));
    first += arguments.columns.size();
  }
  Mover mover;
  for (size_t i = 0; i < frame.outputs.size(); ++i) {
    const std::array<const Column*, 2> parts = {&results[0][i], &results[1][i]};
    frame.outputs[i] = runs.size() == 1 ? parts[runs[0].part]->Relaxed(frame.output_specs[i])
                                        : Pick(frame.output_specs[i], parts, runs, mover);
  }
  return OkStatus();
}

StatusOr<Lowered> BuildCond(const Call& call) {
  if (call.arity() == 0 || call.spec(0) != TensorSpec{DType::kBool, {}}) {
    return SpecError("the predicate must be a bool scalar, not ",
                     call.arity() == 0 ? "nothing" : ToString(call.spec(0)),
                     ": ops.where chooses item by item");
  }
  std::array<ExecutablePtr, 2> branches;
  HR_ASSIGN_OR_RETURN(branches[0], call.function("then"));
  HR_ASSIGN_OR_RETURN(branches[1], call.function("else"));
  HR_RETURN_IF_ERROR(CheckParameters(*branches[0], 0, call, 1));
  HR_RETURN_IF_ERROR(CheckParameters(*branches[1], 0, call, 1 + branches[0]->parameters().size()));
  const std::vector<TensorSpec>& thens = branches[0]->result_specs();
  const std::vector<TensorSpec>& elses = branches[1]->result_specs();
  if (thens.size() != elses.size()) return SpecError("the branches' results differ in number");
  std::vector<TensorSpec> outputs;
  for (size_t i = 0; i < thens.size(); ++i) {
    const std::optional<TensorSpec> merged = Merge(thens[i], elses[i]);
    if (!merged) {
      return SpecError("one branch gives ", thens[i], " and the other ", elses[i],
                       ": they need one type and rank");
    }
    outputs.push_back(*merged);
  }
  return Lowered::Several(std::move(outputs),
                          [branches](Frame& frame) { return RunCond(branches, frame); });
}

// `owners` gives each slice's row. Each slice may need a copy of that row's closure, so they are
// run a few at a time.
StatusOr<Block> RunSlices(const Executable& body, int mapped, const Frame& frame,
                          std::span<const int64_t> owners) {
  constexpr int64_t kMostCopied = 1 << 20;
  int64_t largest = 1;
  for (const Column* closure : frame.inputs.subspan(mapped)) {
    for (int64_t row = 0; row < frame.rows && !closure->uniform(); ++row) {
      largest = std::max(largest, closure->size(row) * ItemSize(closure->dtype()));
    }
  }
  std::vector<Column> arrays(mapped);
  for (int i = 0; i < mapped; ++i) arrays[i] = Unstack(Expand(frame.input(i)));
  std::vector<Block> pieces;
  int64_t ordinal = 0;
  for (int64_t first = 0; pieces.empty() || first < std::ssize(owners);
       first += pieces.back().rows) {
    if (!pieces.empty()) HR_RETURN_IF_ERROR(CheckInterrupt());
    const int64_t count = std::min(kMostCopied / largest + 1, std::ssize(owners) - first);
    Block slices = Arguments(body, mapped, frame, mapped, owners.subspan(first, count), false);
    for (int i = 0; i < mapped; ++i) slices.columns[i] = arrays[i].Slice(first, count);
    for (int64_t at = first; at < first + count && slices.keys.present(); ++at) {
      ordinal = at > 0 && owners[at] == owners[at - 1] ? ordinal + 1 : 0;
      uint64_t& key = slices.keys.data<uint64_t>()[at - first];
      key = Fold(key, ordinal);
    }
    HR_ASSIGN_OR_RETURN(std::vector<Column> results, body.Run(slices, *frame.snapshots));
    pieces.push_back({count, std::move(results)});
  }
  return Join(pieces);
}

// The operands are `mapped` arrays, then the body's closure.
Status RunMapFn(const Executable& body, int mapped, Frame& frame) {
  std::vector<int64_t> counts;
  std::vector<int64_t> owners;
  for (int64_t row = 0; row < frame.rows; ++row) {
    const int64_t count = counts.emplace_back(frame.input(0).dim(row, 0));
    for (int i = 1; i < mapped; ++i) {
      if (const int64_t other = frame.input(i).dim(row, 0); other != count) {
        return DataError("the arrays to map over have lengths ", count, " and ", other);
      }
    }
    owners.insert(owners.end(), count, row);
  }
  HR_ASSIGN_OR_RETURN(const Block done, RunSlices(body, mapped, frame, owners));
  const std::vector<Column>& results = done.columns;
  for (size_t i = 0; i < results.size(); ++i) {
    if (const std::optional<Uneven> uneven = FindUneven(results[i], counts)) {
      return DataError("results of shapes ", results[i].shape(uneven->first), " and ",
                       results[i].shape(uneven->other), " cannot be stacked: use ops.pad_to");
    }
    frame.outputs[i] = Stack(results[i], counts, frame.output_specs[i].shape[0]);
  }
  return OkStatus();
}

StatusOr<TensorSpec> SliceSpec(const TensorSpec& array) {
  if (array.shape.empty()) return SpecError("cannot map over a scalar, of type ", array);
  return TensorSpec{array.dtype, array.shape.WithoutLeading()};
}

StatusOr<Lowered> BuildMapFn(const Call& call) {
  HR_ASSIGN_OR_RETURN(const ExecutablePtr body, call.function("body"));
  HR_ASSIGN_OR_RETURN(const int64_t mapped, call.attrs.Int("mapped"));
  if (mapped < 1 || mapped > call.arity() || body->parameters().size() != call.arity()) {
    return SpecError("there is no array to map over");
  }
  HR_RETURN_IF_ERROR(CheckParameters(*body, mapped, call, mapped));
  int64_t leading = kVaries;
  for (int i = 0; i < mapped; ++i) {
    HR_ASSIGN_OR_RETURN(const TensorSpec slice, SliceSpec(call.spec(i)));
    if (slice != body->parameters()[i]) return SpecError("the operands do not fit the function");
    const int64_t length = call.spec(i).shape[0];
    if (length != kVaries && leading != kVaries && length != leading) {
      return SpecError("the arrays to map over have lengths ", leading, " and ", length);
    }
    leading = std::max(leading, length);
  }
  std::vector<TensorSpec> outputs;
  for (const TensorSpec& result : body->result_specs()) {
    outputs.push_back({result.dtype, result.shape.WithLeading(leading)});
  }
  return Lowered::Several(std::move(outputs), [body, mapped](Frame& frame) {
    return RunMapFn(*body, static_cast<int>(mapped), frame);
  });
}

const RegisterOp kCond("cond", {.impure = true}, BuildCond);
const RegisterOp kMapFn("map_fn", {.impure = true}, BuildMapFn);

// A traced branch, whose results can still be adjusted to suit the other's.
struct Branch {
  static StatusOr<Branch> Trace(const std::function<Value()>& body, Location location) {
    Branch branch;
    const auto run = [&](const Value& /*nothing*/) { return branch.returned = body(); };
    HR_ASSIGN_OR_RETURN(branch.function, TraceNested(Spec::Tuple({}), run, location));
    branch.def = std::make_shared<proto::FunctionDef>(*branch.function.def);
    return branch;
  }

  const Symbol& leaf(int i) const { return returned.symbols().leaves()[i]; }

  // Gives the literal at result `i` the type that it meets in the other branch.
  Status Adopt(int i, DType dtype, Location location) const {
    HR_ASSIGN_OR_RETURN(const Tensor cast,
                        CastExactly(Value(Nest<Symbol>(leaf(i))), dtype, location));
    def->set_results(i, static_cast<int>(ValueSpecs(*def).size()));
    proto::NodeDef& node = *def->add_nodes();
    node.set_op("constant");
    AddAttrs({{"value", cast}}, node);
    *node.add_outputs() = ToProto(cast.spec());
    return OkStatus();
  }

  Value returned;
  Function function;
  std::shared_ptr<proto::FunctionDef> def;
};

// Puts `second`'s results in the order and, where one is a literal, the types of `first`'s.
Status Reconcile(const Branch& first, const Branch& second, Location location) {
  const auto order = first.function.result.structure()->Match(*second.function.result.structure());
  if (!order) {
    return SpecError("one branch gives ", first.function.result, " and the other ",
                     second.function.result);
  }
  std::vector<int> results;
  for (int i = 0; i < order->size(); ++i) {
    const Symbol& a = first.leaf(i);
    const Symbol& b = second.leaf((*order)[i]);
    if (a.spec.dtype != b.spec.dtype && a.weak && (!b.weak || IsFloat(b.spec.dtype))) {
      HR_RETURN_IF_ERROR(first.Adopt(i, b.spec.dtype, location));
    } else if (a.spec.dtype != b.spec.dtype && b.weak) {
      HR_RETURN_IF_ERROR(second.Adopt((*order)[i], a.spec.dtype, location));
    }
    results.push_back(second.def->results((*order)[i]));
  }
  second.def->mutable_results()->Assign(results.begin(), results.end());
  return OkStatus();
}

Value WithStructure(const Value& flat, const Spec& like) {
  HR_RETURN_IF_ERROR(flat.status());
  return Value(Nest<Symbol>(like.structure(), flat.symbols().leaves()));
}

}  // namespace

Value Cond(const Operand& predicate, const std::function<Value()>& then_branch,
           const std::function<Value()>& else_branch) {
  const Location location = predicate.location;
  HR_RETURN_IF_ERROR(predicate.value.status());
  HR_ASSIGN_OR_RETURN(const Branch first, Branch::Trace(then_branch, location));
  HR_ASSIGN_OR_RETURN(const Branch second, Branch::Trace(else_branch, location));
  HR_RETURN_IF_ERROR(At(Reconcile(first, second, location), "cond", location));
  std::vector<Value> operands = {predicate.value};
  for (const Branch* branch : {&first, &second}) {
    operands.insert(operands.end(), branch->function.closure.begin(),
                    branch->function.closure.end());
  }
  const AttrList attrs = {{"then", AttrValue::Function(first.def)},
                          {"else", AttrValue::Function(second.def)}};
  return WithStructure(Apply("cond", operands, attrs, location), first.function.result);
}

Value MapFn(const TracedBody& body, const Operand& x) {
  HR_RETURN_IF_ERROR(x.value.status());
  std::vector<Value> operands;
  std::vector<TensorSpec> slices;
  for (const Symbol& array : x.value.symbols().leaves()) {
    const StatusOr<TensorSpec> slice = SliceSpec(array.spec);
    HR_RETURN_IF_ERROR(At(slice.status(), "map_fn", x.location));
    slices.push_back(*slice);
    operands.emplace_back(Nest<Symbol>(array));
  }
  const size_t mapped = operands.size();
  HR_ASSIGN_OR_RETURN(const Function function,
                      TraceNested({x.value.symbols().structure(), slices}, body, x.location));
  if (x.value.symbols().structure()->has_ragged() || function.result.structure()->has_ragged()) {
    return At(SpecError("cannot map over a ragged batch: map before ragged_batch"), "map_fn",
              x.location);
  }
  operands.insert(operands.end(), function.closure.begin(), function.closure.end());
  return WithStructure(
      Apply("map_fn", operands, {{"body", function.def}, {"mapped", mapped}}, x.location),
      function.result);
}

}  // namespace headrace::ops
