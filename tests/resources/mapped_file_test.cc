#include "resources/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "tests/support/testing.h"

namespace headrace::testing {
namespace {

using ::testing::ElementsAre;

std::shared_ptr<const MappedFile> Map(const std::string& path) {
  return Ok(MappedFile::Open(Ok(FileStamp::Of(path))));
}

TEST(FileStampTest, ReadsAndNoticesEachKindOfChange) {
  const Scratch folder;
  const std::string path = folder.Write("a", "0123456789");
  const FileStamp stamp = Ok(FileStamp::Of(path));
  std::string part(3, ' ');
  EXPECT_OK(stamp.Read(7, part));
  EXPECT_EQ(part, "789");

  folder.Write("a", "9876543210");  // at once, and of the same size
  EXPECT_TRUE(Fails(stamp.Check(), DataError, {path, "written"}));
  EXPECT_TRUE(Fails(stamp.Read(0, part), DataError, {path}));
  EXPECT_TRUE(Fails(MappedFile::Open(stamp), DataError, {path}));
  folder.Write("a", "0");
  EXPECT_TRUE(Fails(stamp.Read(7, part), DataError, {"10 to 1 bytes"}));
  std::filesystem::remove(path);
  EXPECT_TRUE(Fails(stamp.Check(), DataError, {"deleted"}));
}

TEST(FileStampTest, NoticesAnotherFileOfEqualSizeAndTime) {
  const Scratch folder;
  const std::string path = folder.Write("a", "old");
  const std::vector<FileStamp> stamps = Ok(FindFiles({path}));
  const std::vector<Tensor> saved = Ok(SaveStamps(stamps));
  const std::vector<FileStamp> restored = Ok(RestoreStamps(saved));
  std::filesystem::last_write_time(folder.Write("b", "new"),
                                   std::filesystem::last_write_time(path));
  std::filesystem::rename(folder.Path("b"), path);
  EXPECT_TRUE(Fails(stamps[0].Check(), DataError, {path, "another file"}));
  EXPECT_TRUE(Fails(restored[0].Check(), DataError, {path, "another file"}));
  EXPECT_OK(RestoreStamps(saved));  // as a copy on another machine would be
}

TEST(FileStampTest, RefusesWhatIsNotAFile) {
  const Scratch folder;
  EXPECT_TRUE(Fails(FileStamp::Of(folder.Path("none")), FileNotFoundError, {"none"}));
  EXPECT_TRUE(Fails(FileStamp::Of(folder.Write("a", "") + '\0' + "b"), FileNotFoundError));
  EXPECT_TRUE(Fails(FileStamp::Of(folder.root()), OsError, {"folder", "/*"}));
  ASSERT_EQ(mkfifo(folder.Path("pipe").c_str(), 0600), 0);
  EXPECT_TRUE(Fails(FileStamp::Of(folder.Path("pipe")), OsError, {"pipe"}));
}

TEST(FileStampTest, SavedStampsRestoreUntilAFileChanges) {
  const Scratch folder;
  const auto files = Ok(FindFiles({folder.Write("a", "1"), folder.Write("b", "22")}));
  const std::vector<Tensor> saved = Ok(SaveStamps(files));
  const std::vector<FileStamp> restored = Ok(RestoreStamps(saved));
  ASSERT_EQ(restored.size(), 2);
  EXPECT_EQ(restored[1].path, std::filesystem::canonical(folder.Path("b")));
  EXPECT_EQ(restored[1].size, 2);
  EXPECT_TRUE(Fails(RestoreStamps(std::vector{saved[1], saved[0]}), DataError, {"damaged"}));
  EXPECT_TRUE(Fails(RestoreStamps({}), DataError, {"damaged"}));
  folder.Write("b", "333");
  EXPECT_TRUE(Fails(SaveStamps(files), DataError, {folder.Path("b")}));
  EXPECT_TRUE(Fails(RestoreStamps(saved), DataError, {folder.Path("b")}));
}

TEST(FindFilesTest, SortsGlobsAndKeepsTheOrderOfTheList) {
  const Scratch folder;
  std::filesystem::create_directories(folder.Path("sub/deep.txt"));
  for (const char* name :
       {"b.txt", "a.txt", "[a].txt", ".hidden.txt", "sub/c.txt", "sub/deep.txt/d.txt"}) {
    folder.Write(name, "");
  }
  const auto find = [&](std::vector<std::string> patterns) {
    for (std::string& pattern : patterns) pattern = folder.Path(pattern);
    std::vector<std::string> names;
    for (const FileStamp& file : Ok(FindFiles(patterns))) {
      names.push_back(std::filesystem::path(file.path).filename());
    }
    return names;
  };
  EXPECT_THAT(find({"b.txt", "?.txt"}), ElementsAre("b.txt", "a.txt", "b.txt"));
  EXPECT_THAT(find({"[a].txt"}), ElementsAre("[a].txt"));
  EXPECT_THAT(find({"sub/*"}), ElementsAre("c.txt"));
  EXPECT_THAT(find({"**/*.txt"}), ElementsAre("[a].txt", "a.txt", "b.txt", "c.txt", "d.txt"));
  std::filesystem::create_directory_symlink("sub", folder.Path("link"));
  EXPECT_THAT(find({"**/**/[cd].txt"}), ElementsAre("c.txt", "d.txt"));
  EXPECT_THAT(find({"link/**"}), ElementsAre("c.txt", "d.txt"));
  EXPECT_THAT(find({"*/c.txt"}), ElementsAre("c.txt", "c.txt"));
  EXPECT_TRUE(Fails(FindFiles({folder.Path("**.txt")}), SpecError, {"inside a name"}));
  std::filesystem::create_symlink("nowhere", folder.Path("broken.txt"));
  EXPECT_TRUE(Fails(FindFiles({folder.Path("*.txt")}), FileNotFoundError, {"broken.txt"}));
  EXPECT_TRUE(Fails(FindFiles({folder.Path("*.csv")}), FileNotFoundError, {"*.csv"}));
  EXPECT_TRUE(Fails(FindFiles({}), FileNotFoundError));
}

TEST(FindFilesDeathTest, AFolderThatCannotBeReadIsAnError) {
  const Scratch folder;
  for (const char* name : {"a", "b"}) {
    std::filesystem::create_directory(folder.Path(name));
    folder.Write(Cat(name, "/t.txt"), "");
    chmod(folder.Path(name).c_str(), *name == 'a' ? 0755 : 0);
  }
  chmod(folder.root().c_str(), 0755);
  const auto refused = [&](const char* glob) {
    constexpr uid_t kNobody = 65534;  // root may read anything
    return (geteuid() != 0 || setuid(kNobody) == 0) &&
           Fails(FindFiles({folder.Path(glob)}), PermissionError, {folder.Path("b")});
  };
  for (const char* glob : {"*/t.txt", "*/*.txt", "**"}) {
    EXPECT_EXIT(_exit(refused(glob) ? 0 : 1), ::testing::ExitedWithCode(0), "") << glob;
  }
  chmod(folder.Path("b").c_str(), 0700);
}

TEST(MappedFileTest, MapsAnEmptyFile) {
  const Scratch folder;
  const auto file = Map(folder.Write("a", ""));
  EXPECT_EQ(file->bytes(), "");
  EXPECT_OK(file->Check());
}

TEST(MappedFileTest, OneOfManyMappingsSurvivesBeingCutShort) {
  constexpr int64_t kSize = 1 << 18;
  const Scratch folder;
  const std::string path = folder.Write("cut", std::string(kSize, 'x'));
  const auto cut = Map(path);
  const FileStamp other = Ok(FileStamp::Of(folder.Write("whole", "whole")));
  std::vector<std::shared_ptr<const MappedFile>> others(10'000);
  for (auto& file : others) file = Ok(MappedFile::Open(other));

  std::filesystem::resize_file(path, 100);
  EXPECT_FALSE(cut->faulted());
  EXPECT_EQ(std::count(cut->bytes().begin(), cut->bytes().end(), 'x'), 100);
  EXPECT_TRUE(cut->faulted());
  EXPECT_TRUE(Fails(cut->Check(), DataError, {path}));
  EXPECT_EQ(others.back()->bytes(), "whole");
  EXPECT_OK(others.back()->Check());
}

TEST(MappedFileTest, AnAdoptedFileOutlivesItsName) {
  const Scratch folder;
  const std::string path = folder.Write("a", "old");
  const auto file = Ok(MappedFile::Adopt(open(path.c_str(), O_RDONLY), path));
  std::filesystem::rename(folder.Write("b", "newer"), path);
  EXPECT_EQ(file->bytes(), "old");
  EXPECT_OK(file->Check());
}

TEST(MappedFileDeathTest, AFaultElsewhereIsNotSwallowed) {
  const Scratch folder;
  const auto guarded = Map(folder.Write("guarded", "x"));
  const int empty = open(folder.Write("empty", "").c_str(), O_RDONLY);
  void* page = mmap(nullptr, 1, PROT_READ, MAP_SHARED, empty, 0);
  ASSERT_NE(page, MAP_FAILED);
  EXPECT_DEATH(static_cast<void>(*static_cast<volatile char*>(page)), "");
  munmap(page, 1);
  close(empty);
}

}  // namespace
}  // namespace headrace::testing
