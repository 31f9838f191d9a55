#include "driver/input/parser.hpp"

#include <gmock/gmock.h>
#include <rapidcheck.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <numeric>

#include "driver/drivers/driver_table.hpp"
#include "driver/input/selection.hpp"
#include "driver/model/repro.hpp"
#include "driver/run/preparation.hpp"

namespace benchjit::driver {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::SizeIs;
using Words = std::vector<std::string>;

RunPlan plan_of(const Words& arguments) { return parse_arguments(arguments, driver_table()); }

Words listed(const Words& arguments) {
  Words lines;
  for (const Job& job : plan_of(arguments).jobs) lines.push_back(listing_line(job.problem->describe(), false));
  return lines;
}

std::string refusal(const Words& arguments) {
  try {
    plan_of(arguments);
  } catch (const std::exception& error) {
    return error.what();
  }
  return "accepted";
}

class Parsing : public testing::Test {
 protected:
  ~Parsing() override { std::filesystem::remove_all(folder_); }

  // The argument that reads the file.
  std::string batch(const std::string& text, const std::string& name = "batch") const {
    std::filesystem::create_directories((folder_ / name).parent_path());
    std::ofstream(folder_ / name, std::ios::binary) << text;
    return "--batch=" + (folder_ / name).native();
  }

  std::filesystem::path folder_ = testing::TempDir() + "benchjit-parsing-" + std::to_string(getpid());
};

TEST_F(Parsing, TheProductIsWalkedWithTheLastOptionFastest) {
  EXPECT_THAT(listed({"--stag=abx,axb", "--dir=FWD_D,BWD_DW", "--sdt=s8", "8x3x5:8"}),
              ElementsAre("--prelu --sdt=s8:s8 8x3x5:8x1x1", "--prelu --sdt=s8:s8 --stag=axb:any 8x3x5:8x1x1",
                          "--prelu --dir=BWD_DW --sdt=s8:s8 8x3x5:8x1x1",
                          "--prelu --dir=BWD_DW --sdt=s8:s8 --stag=axb:any 8x3x5:8x1x1"));
}

TEST_F(Parsing, OptionsStickIntoAndOutOfAFile) {
  EXPECT_THAT(listed({"--sdt=u8", batch("1:1 --dir=FWD_I"), "2:1", "--sdt=", "3:1"}),
              ElementsAre("--prelu --sdt=u8:u8 1:1", "--prelu --dir=FWD_I --sdt=u8:u8 2:1", "--prelu --dir=FWD_I 3:1"));
}

TEST_F(Parsing, ResetClearsTheDriverAndTheFiltersOnly) {
  const RunPlan plan =
      plan_of(Words{"--sdt=u8", "--match=none", "--impl=x", "--isa=avx", "--seed=7", "-v2", "--reset", "1:1"});
  const Settings& settings = *plan.jobs.at(0).settings;
  EXPECT_EQ(listing_line(plan.jobs[0].problem->describe(), false), "--prelu 1:1");
  EXPECT_THAT(settings.impl_filter.parts, SizeIs(0));
  EXPECT_THAT(settings.isas, ElementsAre(Isa::avx));
  EXPECT_EQ(settings.seed, 7);
  EXPECT_EQ(settings.verbosity, 2);
}

TEST_F(Parsing, ADriversNameMayFollowItsOptionsOrProblems) {
  const Words expected = listed({"--tail", "--dt=s8", "13"});
  EXPECT_EQ(listed({"--dt=s8", "--tail", "13"}), expected);
  EXPECT_EQ(listed({"--dt=s8", "13", "--tail"}), expected);
  EXPECT_EQ(listed({"--tail", "--dt=s8", "--simd", "--dt=f32", "--reset", "--tail", "13"}), expected);
  EXPECT_EQ(listed({"1:1", "--tail", "13"}).front(), "--prelu 1:1");
}

TEST_F(Parsing, EachProblemIsMatchedByItself) {
  EXPECT_THAT(listed({"--dir=FWD_D,BWD_DW", "--match=.*BWD", "1:1"}), ElementsAre("--prelu --dir=BWD_DW 1:1"));
  EXPECT_THAT(listed({"--match=^--prelu 2\\{2\\}:", "2:1", "22:1"}), ElementsAre("--prelu 22:1"));
  EXPECT_THAT(listed({"--match=FWD_I ", "--dir=FWD_I", "1:1", "--dir=", "1:1_nFWD_I\r"}), SizeIs(1));
  EXPECT_THAT(listed({"--start=1", "--repeats-per-prb=2", "1:1", "2:1"}), ElementsAre("--prelu 2:1", "--prelu 2:1"));
}

TEST_F(Parsing, AFileAsPeopleSaveItReadsAsACleanOne) {
  const Words expected{"--prelu 8x3:1x3_n\"\u00e9\"", "--prelu --sdt=s8:s8 8x3:1x3_n\"\u00e9\""};
  for (const char* text : {
           "--sdt=f32,s8\n8x3:1x3_n\"\u00e9\"\n",
           "\xef\xbb\xbf--sdt=f32,s8\r\n\r\n8x3:1x3_n\"\u00e9\"",
           "# old line ends\r--sdt=f32,s8\r8x3:1x3_n\u00e9\r",
           "\t--SDT=F32, S8\t--stag=ABX:ANY 8X3:1X3_n\"\u00e9\" # caf\xe9",
           "--sdt=f32,\\  \r\n  s8\u00a0'8x3:1x3_n\"\u00e9\"'",
           "--sdt=f32, \\ \n# between\n  s8\n8x3:1x3_n\"\u00e9\" \\",
       }) {
    EXPECT_EQ(listed({batch(text, "d\u00e9j\u00e0 vu")}), expected) << text;
  }
}

TEST_F(Parsing, CurlyQuotesWithinStraightOnesArePartOfTheName) {
  EXPECT_EQ(plan_of(Words{batch("1:1_n\"\u201cx\u201d\"")}).jobs.at(0).problem->describe().name, "\u201cx\u201d");
}

TEST_F(Parsing, PastedResultLinesStandAlone) {
  const std::string first = "7:FAILED (it's \"bad) (3 ms) __REPRO: --prelu --isa=avx --seed=4 --dir=BWD_DW 2:1";
  const Words arguments{"--isa=sse41", batch(first + "\n__REPRO: --prelu 3:1\n# (0 ms) __REPRO: --prelu 4:1\n")};
  EXPECT_THAT(listed(arguments), ElementsAre("--prelu --dir=BWD_DW 2:1", "--prelu 3:1"));
  const RunPlan plan = plan_of(arguments);
  EXPECT_EQ(plan.jobs[0].settings->seed, 4);
  EXPECT_EQ(plan.jobs[1].settings->seed, 0);
  EXPECT_THAT(plan.jobs[1].settings->isas, ElementsAre(Isa::sse41));
  EXPECT_THAT(listed({first}), ElementsAre("--prelu --dir=BWD_DW 2:1"));
}

TEST_F(Parsing, AnyNameSurvivesItsListingLine) {
  EXPECT_TRUE(rc::check([&] {
    const auto name =
        *rc::gen::nonEmpty(rc::gen::container<std::string>(rc::gen::elementOf(std::string("a_n \"'\\#$,=-*:"))));
    const std::string line = listed({"1:1_n\"" + name + '"'}).at(0);
    RC_ASSERT(plan_of(Words{batch(line)}).jobs.at(0).problem->describe().name == name);
  }));
}

TEST_F(Parsing, IncludesAreFoundBesideTheFilesReadSoFar) {
  batch("5:1", "deep/shapes");
  EXPECT_THAT(listed({batch("--batch=shapes", "deep/top"), "--batch=shapes"}),
              ElementsAre("--prelu 5:1", "--prelu 5:1"));
}

TEST_F(Parsing, OneDnnsIsaNamesMeanTheBestOfOursThatTheyInclude) {
  EXPECT_THAT(plan_of(Words{"--isa=AVX2_VNNI,avx512_core_vnni,avx512_core_amx,avx2", "1:1"}).jobs[0].settings->isas,
              ElementsAre(Isa::avx2, Isa::avx512_core_vnni, Isa::avx512_core_bf16));
}

TEST_F(Parsing, BenchdnnsOtherOptionsAreAccepted) {
  const std::string options =
      "--engine=cpu --mode-modifier= --execution-mode=direct --fast-ref=false --mem-check "
      "--allow-enum-tags-only=0 --cpu-isa-hints=none --attr-same-pd-check=true --check-ref-impl=false --ctx-init=auto "
      "--memory-kind=usm --summary=no-failures --mode=cp --ctx-exe=3:auto:auto --cold-cache=wei 1:1";
  const Settings settings = *plan_of(Words{batch(options)}).jobs.at(0).settings;
  EXPECT_EQ(settings.mode, Mode::perf);
  EXPECT_THAT(settings.threads, ElementsAre(3));
  EXPECT_EQ(settings.cold_cache.tensors, ColdTensors::weights);
}

TEST_F(Parsing, AnErrorNamesFileLineTokenAndWhatWouldBeRight) {
  batch("# first\r\n\r\n1x64x56x56:1x64x2x1\r\n", "inner");
  EXPECT_THAT(refusal({batch("1:1 --batch=inner")}), AllOf(HasSubstr("/inner:3: '1x64x56x56:1x64x2x1': "),
                                                           HasSubstr("dimension 2 is 2, but must be 1 or 56")));
}

TEST_F(Parsing, BadTokensNameTheirCause) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"--stga=abx", "did you mean --stag?"},
      {"-dir=FWD_D", "did you mean --dir?"},
      {"--sdt=fp32", "did you mean f32?"},
      {"--stag=aBx16", "did you mean aBx16b?"},
      {"--isa=avx512", "did you mean avx512_core?"},
      {"--isa", "--isa=ISA"},
      {"--style=each", "--pushpop"},
      {"--engine=gpu", "'gpu' isn't supported"},
      {"--sdt=f32,", "empty item"},
      {"--sdt=f64:f32 1:1", "f64:f64"},
      {"--stag=ab 1x1x1:1", "leaves out dimension 2"},
      {"--shard=3/2", "from 1 to 2"},
      {"--threads=0", "from 1 to 1024"},
      {"--timeout=nan", "a number"},
      {"--perf-template=%tmie%", "did you mean time?"},
      {"--match=\\(", "regular expression"},
      {R"(--match=a\{99\}\{99\})", "limit"},
      {"--backend=./none.so", "no plugin file"},
      {"3x4", "SRC:WEI"},
      {"3x-4:1", "'-4'"},
      {"3:3x1", "rank is 2"},
      {"1x1x1x1x1x1x1x1x1:1", "1 to 8"},
      {"4294967296x4294967296:1", "overflows"},
      {std::string(40, '9') + ":1", "a dimension"},
      {"1:1_n\u201cx\u201d", "curly quotes"},
      {"1:1_n\"x", "isn't closed"},
      {"1:1_n\"caf\xe9\"", "UTF-8"},
      {"3\u00d74:1", "multiplication sign"},
      {"\u2013dir=FWD_D", "en dash"},
      {"--batch=bacth", "did you mean batch?"},
      {"--batch=/", "folder"},
      {std::string("1\0:\0", 4), "binary or UTF-16"},
      {"\xff\xfe-", "UTF-16"},
      {"--match=zzz 1:1", "--match keeps none"},
      {"# nothing", "no problem was selected"},
  };
  for (const auto& [text, cause] : cases) EXPECT_THAT(refusal({batch(text)}), HasSubstr(cause)) << text;
}

TEST_F(Parsing, InputPastALimitIsRefused) {
  batch("--batch=a", "b");
  EXPECT_THAT(refusal({batch("--batch=./b", "a")}), testing::ContainsRegex("include cycle: .*a -> .*b -> .*a"));
  for (int depth = 0; depth < 40; ++depth) batch("--batch=" + std::to_string(depth + 1), std::to_string(depth));
  EXPECT_THAT(refusal({batch("--batch=0")}), HasSubstr("limit of 32"));
  EXPECT_THAT(refusal({batch(std::string(2 << 20, ' '))}), HasSubstr(":1: "));
  EXPECT_THAT(refusal({batch(std::string(70'000, '1'))}),
              AllOf(HasSubstr("token is longer"), SizeIs(testing::Lt(500))));
  EXPECT_THAT(refusal({"1:1", "--repeats-per-prb=4000000", "1:1"}), HasSubstr("more problems than the limit"));
}

TEST_F(Parsing, AProductPastTheLimitIsRefusedWithItsSize) {
  const auto list = [](const std::string& option, const std::string& item) {
    std::string text = option + '=' + item;
    for (int count = 1; count < 200; ++count) text += ',' + item;
    return text;
  };
  EXPECT_THAT(refusal({list("--dir", "FWD_D"), list("--sdt", "s8"), list("--stag", "abx"), "8x3:1x3"}),
              AllOf(HasSubstr("argument 4"), HasSubstr("multiply to 8000000,"), HasSubstr("limit of 4000000")));
}

TEST_F(Parsing, AFilesFilterEndsWithItsDriverButATypedOneHolds) {
  const std::string file = batch("--match=1:1 1:1 2:1");
  EXPECT_THAT(listed({file, "3:1", "--tail", "--dt=s8", "--op=sum", "13"}),
              ElementsAre("--prelu 1:1", HasSubstr("--tail")));
  EXPECT_THAT(listed({"--match=12$", file, "--tail", "--dt=s8", "--op=sum", "11-13"}),
              ElementsAre("--prelu 1:1", HasSubstr(" 12")));
  EXPECT_THAT(listed({batch("1:1 --match=12$ --tail --dt=s8 --op=sum 11-13")}), SizeIs(2));
}

TEST_F(Parsing, ResetRestoresCtxExeAndLeavesThreadsAndTheGlobalFilter) {
  const RunPlan plan =
      plan_of({"--threads=3", "--ctx-exe=2", "--global-skip-impl=ref", "--mode-modifier=M", "1:1", "--reset", "1:1"});
  EXPECT_THAT(plan.jobs[0].settings->threads, ElementsAre(2));
  EXPECT_THAT(plan.jobs[1].settings->threads, ElementsAre(3));
  EXPECT_EQ(plan.jobs[1].settings->global_impl_filter, (ImplFilter{{"ref"}, false}));
}

TEST_F(Parsing, TheLaterOfImplAndSkipImplHolds) {
  EXPECT_EQ(plan_of({"--skip-impl=a", "--impl=b", "1:1"}).jobs[0].settings->impl_filter, (ImplFilter{{"b"}, true}));
  EXPECT_EQ(plan_of({"--impl=b", "--skip-impl=a", "1:1"}).jobs[0].settings->impl_filter, (ImplFilter{{"a"}, false}));
}

TEST_F(Parsing, AStartedRunNumbersItsLinesAsTheWholeOneDoes) {
  EXPECT_EQ(plan_of({"--repeats-per-prb=3", "--start=1", "1:1", "2:1"}).first_index, 3);
}

TEST_F(Parsing, ABackReferenceIsRefused) {
  EXPECT_THAT(refusal({"--match=\\(.*\\)\\1", "1:1"}), HasSubstr("back-references"));
  EXPECT_THAT(listed({"--match=\\\\1", "1:1", "1:1_n\"\\1\""}), SizeIs(1));
}

TEST_F(Parsing, ColdCacheTakesBenchdnnsExtension) {
  EXPECT_EQ(plan_of({"--cold-cache=wei+tlb:1.5G", "1:1"}).jobs[0].settings->cold_cache,
            (ColdCache{ColdTensors::weights, 3U << 29}));
  EXPECT_THAT(refusal({"--cold-cache=all+tlb:1", "1:1"}), HasSubstr("tlb:512M"));
}

TEST_F(Parsing, ATensorFileOfTheWrongSizeGivesBothSizes) {
  batch("12345", "t.33.bin");
  const RunPlan plan = plan_of({"--buffer-prefix=" + (folder_ / "t").native(), "--stag=aBx8b", "2x3:1x3"});
  EXPECT_THAT([&] { prepare(plan.jobs); },
              testing::ThrowsMessage<std::invalid_argument>(HasSubstr("has 5 bytes, but weights takes 32 bytes")));
}

TEST_F(Parsing, ShardsDivideTheWorkEvenlyAndLoseNothing) {
  Words problems;
  for (int size = 1; size <= 60; ++size) {
    problems.push_back(std::to_string(size % 3 == 0 ? size * 100'000 : size) + ":1");
  }
  Words together;
  std::vector<double> loads;
  for (const char* shard : {"--shard=1/3", "--shard=2/3", "--shard=3/3"}) {
    Words arguments = problems;
    arguments.emplace_back(shard);
    const RunPlan plan = plan_of(arguments);
    loads.push_back(std::transform_reduce(plan.jobs.begin(), plan.jobs.end(), 0.0, std::plus<>(), cost_of));
    std::ranges::copy(listed(arguments), std::back_inserter(together));
  }
  EXPECT_THAT(together, testing::UnorderedElementsAreArray(listed(problems)));
  EXPECT_LT(std::ranges::max(loads) / std::ranges::min(loads), 1.05);
}

}  // namespace
}  // namespace benchjit::driver
