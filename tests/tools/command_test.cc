#include <sys/file.h>

#include <chrono>
#include <thread>

#include "tests/tools/command_suite.h"

namespace headrace::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;
using ::testing::UnorderedElementsAre;

TEST_F(CommandTest, RunsTheMainJobAndReusesTheStoreUntilTheVocabularyChanges) {
  Write("a.txt", "the cat\n\n");
  Write("b.txt", "the dog sat");
  Write("vocab", "<unk>\nthe\ncat\nsat\n");
  const std::string job = "materialize a.txt b.txt -o ids --vocab vocab --default <unk>";
  EXPECT_THAT(Output(job), StartsWith("built ids: 3 rows of int64[None]"));
  EXPECT_EQ(Output("get ids 0 1 -1"), "[1, 2]\n[]\n[1, 0, 3]\n");
  EXPECT_THAT(Output("info ids"),
              AllOf(HasSubstr("format: store\n"), HasSubstr("rows: 3\n"), HasSubstr("read_text")));
  EXPECT_THAT(Output("verify ids"), StartsWith("ok ids: 3 rows"));
  EXPECT_THAT(Output(job), StartsWith("reused ids: 3 rows"));
  Write("vocab", "<unk>\nthe\ndog\nsat\n");
  EXPECT_THAT(Output(job), StartsWith("built"));
  EXPECT_EQ(Output("get ids 2"), "[1, 2, 3]\n");
}

TEST_F(CommandTest, SplitsAndGivesUnknownWordsMinusOneOrABucket) {
  Write("text", "x a\n");
  Write("vocab", "x\n");
  Output("materialize text -o out --split");
  EXPECT_EQ(Output("get out 0"), "[\"x\", \"a\"]\n");
  Output("materialize text -o out --vocab vocab");
  EXPECT_EQ(Output("get out 0"), "[0, -1]\n");
  Output("materialize text -o out --vocab vocab --oov-buckets 100");
  EXPECT_EQ(Output("get out 0"), "[0, 40]\n");  // Fingerprint64("a") ends in 39
}

TEST_F(CommandTest, ReadsEveryFormat) {
  const std::string header = "{'descr': '|u1', 'fortran_order': False, 'shape': (2, 2), }    \n";
  Write("array",
        Cat("\x93NUMPY\x01", '\0', static_cast<char>(header.size()), '\0', header, "abcd"));
  EXPECT_THAT(Output("info array"), HasSubstr("rows: 2\nelement: uint8[2]\n"));
  EXPECT_EQ(Output("get array 1"), "[99, 100]\n");

  Write("raw", "\x01\x01\xff\xff");
  EXPECT_THAT(Output("info raw --dtype int16"), HasSubstr("format: raw\n"));
  EXPECT_EQ(Output("get raw -1 0 --dtype int16"), "-1\n257\n");

  Write("1.txt", "0\n1\n2\n3\n4\n5\n6\n7\n8\n9\n");
  Write("2.txt", "ten\n");
  EXPECT_THAT(Output("info *.txt"), HasSubstr("files: 2\nbytes: 24\nrows: 11\nelement: str\n"));
  EXPECT_EQ(Output("get *.txt 010"), "\"ten\"\n");

  Output("materialize array -o one.hr");
  EXPECT_THAT(Output("materialize one.hr one.hr -o two.hr"), HasSubstr("4 rows"));
  EXPECT_EQ(Output("get two.hr 2"), "[97, 98]\n");
  Write("empty", "");
  EXPECT_THAT(Output("materialize empty -o none.hr"), HasSubstr("0 rows"));
}

TEST_F(CommandTest, NeverReadsADamagedStoreAsText) {
  Write("text", std::string(10'000, 'a') + "\n");
  Output("materialize text -o store");
  const std::string sound = ReadFile(Path("store"));
  const std::string junk(16, 'x');
  for (const std::string& damaged :
       {sound.substr(0, sound.size() / 2), sound.substr(0, 12), junk + sound.substr(16),
        junk + sound.substr(16, sound.size() - 32) + junk}) {
    Write("bad", damaged);
    for (const char* line : {"get bad 0", "verify bad", "materialize bad -o out"}) {
      ExpectFailure(line, 1, "bad");
    }
  }
  Write("cut.hr", "");
  ExpectFailure("info cut.hr", 1, "cut.hr");

  std::string flipped = sound;
  flipped[sound.find("aaaa") + 5000] = 'b';
  Write("flipped", flipped);
  ExpectFailure("verify flipped", 1, "flipped");
  ExpectFailure("get flipped 0", 1, "flipped");
}

TEST_F(CommandTest, BadDataIsStatusOneAndLeavesNothing) {
  Write("text", "fine\n\xff\n");
  ExpectFailure("materialize text -o out", 1, "line 2");
  ExpectFailure("get text 2", 1, "2");
  ExpectFailure("info missing", 1, "missing");
  ExpectFailure("verify text", 1, "text");
  ExpectFailure("info text --dtype int32", 1, "text");
  ExpectFailure("materialize text -o out --vocab missing", 1, "missing");
  EXPECT_THAT(Files(), UnorderedElementsAre("text"));
}

TEST_F(CommandTest, BadUsageIsStatusTwo) {
  Write("text", "a\n");
  Output("materialize text -o store");
  ExpectFailure("", 2, "materialize");
  ExpectFailure("frobnicate", 2, "frobnicate");
  ExpectFailure("get text", 2, "INDEX");
  ExpectFailure("get text 1.5", 2, "1.5");
  ExpectFailure("get text 99999999999999999999", 2, "64-bit");
  ExpectFailure("demo --lines 0", 2, "--lines");
  ExpectFailure("info text --dtype int7", 2, "int7");
  ExpectFailure("info store --dtype int8", 2, "--dtype");
  ExpectFailure("materialize text", 2, "--output");
  ExpectFailure("materialize text store -o out", 2, "one format");
  ExpectFailure("materialize text -o out --default a", 2, "--vocab");
  ExpectFailure("materialize text -o out --vocab text --default a --oov-buckets 2", 2, "excludes");
  ExpectFailure("materialize text -o out --vocab text --default b", 2, "\"b\"");
  ExpectFailure("materialize text -o out --dtype uint8 --split", 2, "uint8");
  EXPECT_THAT(Output("--version"), StartsWith("headrace 0."));
  EXPECT_THAT(Output("get --help"), HasSubstr("negative"));
}

TEST_F(CommandTest, KeepsAFileThatIsNotAStore) {
  Write("text", "a\n");
  EXPECT_NE(Start("materialize text -o text").Wait().status, 0);
  EXPECT_EQ(ReadFile(Path("text")), "a\n");
}

TEST_F(CommandTest, AGlobMayNotMatchTheOutput) {
  Write("text", "a\n");
  Output("materialize text -o one.hr");
  Output("materialize *.hr -o all.hr");
  ExpectFailure("materialize *.hr -o ./all.hr", 2, "matches the output");
  EXPECT_THAT(Output("materialize all.hr o*.hr -o all.hr"), HasSubstr("2 rows"));
}

TEST_F(CommandTest, TakesBracketsAsTyped) {
  for (const char* name : {"[x]", "x", "a1", "{}"}) Write(name, name);
  Write("vocab", "a1\n[UNK]\n[x]\n");
  Output("materialize [x] [ab][12] {} -o [out] --vocab vocab --default [UNK]");
  EXPECT_EQ(Output("get [out] 0 1 2"), "[2]\n[0]\n[1]\n");
}

TEST_F(CommandTest, RefusesAVocabularyThatNoWordCouldMatch) {
  Write("text", "the cat\n");
  Write("counts", "<unk>\nthe\t9\ncat\t1\n");
  ExpectFailure("materialize text -o out --vocab counts", 1, "line 2 is");
  Write("phrases", "the\nthe cat\ncat\n");
  Output("materialize text -o out --vocab phrases");
}

TEST_F(CommandTest, ExpandsHomeInEveryPath) {
  Write("a.txt", "b\n");
  Write("vocab", "a\nb\n");
  Output("materialize ~/a.txt ~/*.txt --vocab ~/vocab -o ~/out");
  EXPECT_THAT(Output("verify ~/out"), HasSubstr("2 rows"));
  EXPECT_THAT(Files(), UnorderedElementsAre("a.txt", "vocab", "out"));
}

TEST_F(CommandTest, ALimitOnFileSizeIsAnErrorAndLeavesNothing) {
  Write("text", std::string(100'000, 'a'));
  const std::string line = "ulimit -f 8; exec \"$0\" materialize text -o out";
  const Outcome outcome = Process(root(), {"sh", "-c", line, HEADRACE_COMMAND}).Wait();
  EXPECT_EQ(outcome.status, 1) << outcome.err;
  EXPECT_THAT(Files(), UnorderedElementsAre("text"));
}

TEST_F(CommandTest, SaysReusedOfAStoreThatItWaitedFor) {
  Write("text", "a\n");
  Output("materialize text -o ready");
  const int lock = open(Write(".out.draft", "").c_str(), O_RDONLY | O_CLOEXEC);
  ASSERT_EQ(flock(lock, LOCK_EX), 0);
  const Process waiter = Start("materialize text -o out");
  std::this_thread::sleep_for(std::chrono::milliseconds(200));  // a late start passes too
  std::filesystem::rename(Path("ready"), Path("out"));
  EXPECT_THAT(waiter.Wait().out, StartsWith("reused"));
  close(lock);
}

TEST_F(CommandTest, CtrlCLeavesNothing) {
  std::filesystem::resize_file(Write("raw", ""), int64_t{1} << 35);  // sparse
  const Process process = Start("materialize raw --dtype int64 -o store");
  // It catches the signal from just before it starts to build.
  const auto catches = [&] {
    const std::string status = ReadFile(Cat("/proc/", process.id(), "/status"));
    const uint64_t caught = std::stoull(status.substr(status.find("SigCgt:") + 7), nullptr, 16);
    return (caught >> (SIGINT - 1) & 1) != 0 || status.find("zombie") != std::string::npos;
  };
  do {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  } while (!catches());
  std::this_thread::sleep_for(std::chrono::milliseconds(30));
  kill(process.id(), SIGINT);
  EXPECT_EQ(process.Wait().status, 128 + SIGINT);
  EXPECT_THAT(Files(), UnorderedElementsAre("raw"));
}

TEST_F(CommandTest, TheDemoRunsEveryStepAndCleansUp) {
  EXPECT_THAT(Output("demo --lines 1000"),
              AllOf(HasSubstr("ids[0] = ["), HasSubstr("100,000 random rows"),
                    HasSubstr("epoch 2      1,000 rows")));
  EXPECT_THAT(Files(), IsEmpty());
}

TEST_F(CommandTest, TheExampleRunsTheMainJob) {
  Write("text", "b\na b c\n");
  Write("vocab", "<unk>\n</s>\na\nb\n");
  const Outcome outcome = Process(root(), {HEADRACE_EXAMPLE, "text", "vocab", "ids.hr"}).Wait();
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(outcome.out, "last line: [2, 3, 0]\nbatch of shape (2, 3)\n");
}

}  // namespace
}  // namespace headrace::testing
