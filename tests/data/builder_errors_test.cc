// Mistakes made while building a plan come back as errors that point at their cause.
#include "headrace.h"
#include "tests/support/datasets.h"

namespace headrace::testing {
namespace {

TEST(BuilderErrors, AssigningDoublesToAFloatVariableIsAnErrorNotACrash) {
  const Variable weights(Constant({{1.F, 2.F}, {3.F, 4.F}}));
  const auto [error, line] = std::pair(Assign(weights, Constant({{5., 6.}, {7., 8.}})), Line());
  EXPECT_TRUE(Fails(error, SpecError, {"float64", "float32", line}));
  EXPECT_TRUE(Fails(Assign(weights, Constant({5.F, 6.F})), SpecError, {"(2,)", "(2, 2)"}));
  EXPECT_EQ(Items<float>(Ok(weights.Read().Evaluate())), (std::vector<float>{1, 2, 3, 4}));
  ASSERT_OK(Assign(weights, Constant({5.F, 6.F, 7.F, 8.F}, {2, 2})));
  EXPECT_EQ(Items<float>(Ok(weights.Read().Evaluate())), (std::vector<float>{5, 6, 7, 8}));
}

TEST(BuilderErrors, AnUnevenInitializerListIsAnErrorNotACrash) {
  const auto [uneven, line] = std::pair(Constant({{1, 2}, {3}}), Line());
  EXPECT_TRUE(Fails(uneven, SpecError, {"(2,)", "(1,)", line}));
  EXPECT_TRUE(Fails(Constant({1, 2.5}), SpecError, {"int32", "float64"}));
  EXPECT_TRUE(Fails(Constant({1, 2, 3}, {2, 2}), SpecError, {"3 items", "(2, 2)"}));
  EXPECT_EQ(Constant({1}).shape(), Shape{1});
  EXPECT_EQ(Constant({{1}, {2}}).shape(), (Shape{2, 1}));
}

TEST(BuilderErrors, TheFirstErrorIsCarriedToTheFirstUse) {
  const auto [bad, line] = std::pair(Constant({{1, 2}, {3}}), Line());
  const Variable variable(bad * 2);
  const Dataset dataset = Range(3).Map([&](const Value& x) { return x + variable.Read(); });
  const Dataset later = Zip({Range(3), dataset.Batch(0).Shuffle()}).Materialize();
  EXPECT_TRUE(Fails(later.MakeIterator(), SpecError, {"uneven", line}));
}

void ExpectEveryCallFails(const Dataset& ds) {
  const auto same = [](const Value& x) { return x; };
  for (const Dataset& next : {ds.Map(same),      ds.Filter(same),
                              ds.Shuffle(),      ds.Repeat(),
                              ds.Take(1),        ds.Skip(1),
                              ds.Shard(2, 0),    ds.Slice(0, 1),
                              ds.Select({0}),    ds.Split({0.5, 0.5})[1],
                              ds.Enumerate(),    ds.Window(2),
                              ds.Batch(2),       ds.PaddedBatch(2),
                              ds.RaggedBatch(2), ds.Unbatch(),
                              ds.AtEpoch(0),     ds.To("cpu"),
                              ds.Materialize(),  Zip({ds}),
                              Concat({ds}),      MaterializeAsync(ds).Wait()}) {
    EXPECT_EQ(next.status(), ds.status());
  }
  for (const Status& status :
       {ds.Length().status(), ds.Get(0).status(), ds.Gather({}).status(),
        ds.MakeIterator().status(), ds.Explain().status(), ds.Serialize().status(),
        Ok(Range(1).MakeIterator()).Initialize(ds)}) {
    EXPECT_EQ(status, ds.status());
  }
  EXPECT_FALSE(ds.ok() || ds.indexed() || ds.endless() || !ds.spec().leaves().empty());
}

void ExpectEveryCallFails(const Value& value) {
  const auto get = [&] { return value; };
  for (const Value& next :
       {value + 1, -value, value[0], value["key"], ops::Split(value), ops::Stack({value}),
        Value::Tuple({value}), Value::Dict({{"key", value}}), ops::Cond(value, get, get),
        ops::Cond(true, get, get), ops::MapFn([](const Value& x) { return x; }, value),
        Variable(value).Read(), Vocabulary({"a", "b", "c"}).Lookup(value)}) {
    EXPECT_TRUE(Fails(next, SpecError, {Message(value.status())}));
  }
  EXPECT_EQ(value.Evaluate().status(), value.status());
  EXPECT_EQ(Range(1).PaddedBatch(1, value).status(), value.status());
  EXPECT_FALSE(value.ok() || value.rank() != 0);
}

void ExpectEveryCallFails(const Variable& variable) {
  EXPECT_FALSE(variable.status().ok());
  EXPECT_EQ(variable.Read().status(), variable.status());
  EXPECT_EQ(Assign(variable, Constant(1)), variable.status());
}

void ExpectEveryCallFails(const Iterator& it) {
  EXPECT_FALSE(it.Next().ok() || it.TryNext() || it.Refresh().ok() ||
               it.Initialize(Range(1)).ok() || it.ForEach([](const Element& /*element*/) {}).ok() ||
               !it.spec().leaves().empty());
}

void ExpectEveryCallFails(const Pending<Dataset>& pending) {
  pending.Cancel();
  EXPECT_TRUE(pending.ready());
  EXPECT_FALSE(pending.Wait().ok());
}

template <typename T>
void ExpectEmptyOnesFail(T object) {
  ExpectEveryCallFails(T());
  const T thief = std::move(object);
  ExpectEveryCallFails(object);  // NOLINT(bugprone-use-after-move): what is being tested
}

TEST(BuilderErrors, NoCallOnAFailedDefaultMadeOrMovedFromObjectCrashes) {
  ExpectEveryCallFails(Range(-1));
  ExpectEveryCallFails(Constant({1, 2.5}));
  ExpectEveryCallFails(Variable::Attach({"missing"}));
  ExpectEmptyOnesFail(Range(1));
  ExpectEmptyOnesFail(Constant(1));
  ExpectEmptyOnesFail(Variable(Constant(1)));
  ExpectEmptyOnesFail(Ok(Range(1).MakeIterator()));
  ExpectEmptyOnesFail(MaterializeAsync(Range(1)));
  EXPECT_TRUE(Ok(Range(1).Get(0))["no"][3]->values<float>().empty());
}

TEST(BuilderErrors, ADeviceConflictNamesBothStepsDevicesAndLines) {
  const auto [placed, placing] = std::pair(Range(4).To("cuda:1"), Line());
  const auto [left, left_line] = std::pair(placed.Shuffle(), Line());
  const auto [source, source_line] = std::pair(Range(4), Line());
  const auto [right, right_line] = std::pair(source.Skip(0), Line());
  const std::vector<std::string> parts = {
      Cat("shuffle at ", left_line, " is on cuda:1, placed there by to at ", placing),
      Cat("skip at ", right_line, " is on cpu, placed there by range at ", source_line)};
  EXPECT_TRUE(Fails(Zip({left, right}), SpecError, parts));
  EXPECT_TRUE(Fails(Concat({left, right}), SpecError, parts));

  const auto [table, table_line] = std::pair(Vocabulary({"a", "b", "c"}), Line());
  const auto [mapped, map_line] =
      std::pair(left.Map([t = table](const Value& x) { return t.Reverse(x); }), Line());
  EXPECT_TRUE(Fails(mapped, SpecError,
                    {parts[0], "is on cpu, made and placed at " + table_line, map_line}));
}

TEST(BuilderErrors, AFailureAtRunTimeNamesTheStepsLineAndTheSourceRow) {
  const Scratch scratch;
  const Dataset lines = ReadText(scratch.Write("numbers.txt", "1\n2\nthree\n4\n")).Shuffle();
  const auto [numbers, line] =
      std::pair(lines.Map([](const Value& s) { return ops::ToNumber(s); }), Line());
  const Dataset later = numbers.Map([](const Value& x) { return x + 1; }).Batch(4);
  EXPECT_TRUE(Fails(PassStatus(later), DataError, {"\"three\"", line, "line 3", "numbers.txt"}));
}

TEST(BuilderErrors, AFailureAfterBatchOrZipSaysHowMuchIsKnownOfTheRow) {
  const Dataset words = FromArrays(Tensor::Strings({"1", "2", "3", "x"}));
  const auto parse = [](const Value& s) { return ops::ToNumber(s); };
  EXPECT_TRUE(
      Fails(PassStatus(words.Batch(2).Map(parse)), DataError, {"batch that starts with row 2"}));
  const Dataset pairs = Zip({Range(4), words.Slice({}, {}, -1)});
  EXPECT_TRUE(Fails(PassStatus(pairs.Map([&](const Value& pair) { return parse(pair[1]); })),
                    DataError, {"for row 3 (from_arrays"}));
  EXPECT_TRUE(
      Fails(PassStatus(pairs.Map([&](const Value& i, const Value& s) { return i + parse(s); })),
            DataError, {"for row 0 (range", "or what is zipped with it"}));
}

TEST(BuilderErrors, AValueCannotLeaveItsFunction) {
  Value escaped;
  ASSERT_OK(Range(1).Map([&](const Value& x) { return escaped = x; }));
  EXPECT_TRUE(Fails(escaped + 1, TraceError));
  EXPECT_TRUE(Fails(Range(1).Map([&](const Value& x) { return x + escaped; }), TraceError));
  EXPECT_TRUE(Fails(ops::RandomUniform(), TraceError));
}

}  // namespace
}  // namespace headrace::testing
