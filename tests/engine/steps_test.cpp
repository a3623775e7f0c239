#include <gmock/gmock.h>

#include "support/cases.hpp"
#include "voxlane/voxlane.hpp"

namespace voxlane::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::string refusal(const std::string& text) {
  return error_from([&] { parse_steps(split_steps(text)); });
}

TEST(StepText, ReadsTheSameHoweverAnEditorSavedIt) {
  const auto words = ElementsAre("gaussian", "sigma=1.5", "mean");
  EXPECT_THAT(split_steps("gaussian sigma=1.5 mean"), words);
  EXPECT_THAT(split_steps("\xEF\xBB\xBFgaussian\tsigma=1.5\r\n\r\nmean\r\n"), words);
  EXPECT_THAT(split_steps("# it's \"odd\nversion=1\ngaussian sigma=1.5  # mm\rmean # end"), words);
  EXPECT_THAT(split_steps("\xEF\xBB\xBFgaussian sigma=1.5\r\n\xEF\xBB\xBF# 2\r\nmean"), words);
}

TEST(StepText, KeepsAQuotedNameWhole) {
  EXPECT_THAT(split_steps(R"(add with="C:\my scans\a #1.nii" with=b#2.nii)"),
              ElementsAre("add", R"(with=C:\my scans\a #1.nii)", "with=b#2.nii"));
}

TEST(StepText, SuggestsTheNearestName) {
  EXPECT_THAT(refusal("gausian"), HasSubstr("did you mean 'gaussian'?"));
  EXPECT_THAT(refusal("Gaussian"), HasSubstr("did you mean 'gaussian'?"));
  EXPECT_THAT(refusal("gaussian sigam=1"), HasSubstr("did you mean 'sigma'?"));
  EXPECT_THAT(refusal("gaussian border=miror"), HasSubstr("did you mean 'mirror'?"));
  EXPECT_THAT(refusal("xyzzy"), testing::Not(HasSubstr("did you mean")));
}

TEST(StepText, NamesWhatIsWrong) {
  EXPECT_EQ(refusal("gaussian sigma=1mm"), "gaussian: sigma: '1mm' is not a number");
  EXPECT_THAT(refusal("threshold lower=0,5"), HasSubstr("write decimals with a point"));
  EXPECT_THAT(refusal("mean radius=1.5"), HasSubstr("not a whole number"));
  EXPECT_THAT(refusal("mean radius=99999999999"), HasSubstr("out of range"));
  EXPECT_THAT(refusal("add value=+-1"), HasSubstr("not a number"));
  EXPECT_THAT(refusal("gaussian sigma=1,1,1,1"), HasSubstr("not 4"));
  EXPECT_THAT(refusal("gaussian sigma=1,"), HasSubstr("without spaces"));
  EXPECT_THAT(refusal("gaussian sigma = 1"), HasSubstr("write key=value"));
  EXPECT_THAT(refusal("gaussian 1.5"), HasSubstr("write key=value"));
  EXPECT_THAT(refusal("gaussian sigma="), HasSubstr("has no value"));
  EXPECT_THAT(refusal("gaussian sigma=1 sigma=2"), HasSubstr("given twice"));
  EXPECT_THAT(refusal("sigma=1 gaussian"), HasSubstr("before any operation"));
  EXPECT_THAT(refusal("add with=a.nii"), HasSubstr("cannot be named here"));
  EXPECT_THAT(refusal("add with=\"a\nmean"), HasSubstr("quote is not closed"));
  EXPECT_THAT(refusal("version=2 mean"), HasSubstr("reads version=1"));
  EXPECT_THAT(refusal(std::string("\xFF\xFEm\0e\0", 6)), HasSubstr("UTF-8"));
}

TEST(StepText, NamesAStrayCharacter) {
  for (const char* text : {"add value=\u22121", "mean\u00A0radius=1",
                           "mean border=\u201Cwrap\u201D", "mean radius=1\u00A0", "mean\u00A0"}) {
    EXPECT_THAT(refusal(text), HasSubstr("beyond ASCII")) << text;
  }
  for (const char* text : {"mean; otsu", "gaussian sigma=1;1;2", "mean radius=1; otsu"}) {
    EXPECT_THAT(refusal(text), HasSubstr("part words with spaces")) << text;
  }
}

TEST(StepText, HasLimits) {
  const auto times = [](int count, const std::string& step) {
    std::string text;
    for (int i = 0; i < count; ++i) text += step;
    return text;
  };
  EXPECT_THAT(refusal(std::string((16 << 20) + 1, ' ')), HasSubstr("at most 16777216 bytes"));
  EXPECT_LT(refusal(std::string(1 << 20, 'a')).size(), 200);
  const std::string most = times(10, "diffuse iterations=10000 ");
  EXPECT_NO_THROW(parse_steps(split_steps(most)));
  for (const std::string& text :
       {most + "mean", times(100'001, "mean "), "vesselness sigmas=1" + times(100'000, ",1")}) {
    EXPECT_THAT(refusal(text), HasSubstr("at most 100000 steps"));
  }
}

TEST(StepText, GetsASecondImageFromTheLoader) {
  const Pipeline pipeline =
      parse_steps({"subtract", "with=dark frame"}, [](const std::string& name) {
        EXPECT_EQ(name, "dark frame");
        return row_of(PixelType::uint8, {1, 5}).image();
      });
  EXPECT_THAT(pipeline(row_of(PixelType::uint8, {3, 3}).image())
                  .to_vector<float>(Context({.device = "cpu"})),
              ElementsAre(2, -2));
}

TEST(StepText, LetsAnyOperationFollowAnyOther) {
  const std::vector<OperationInfo> all = operations();
  for (const OperationInfo& first : all) {
    for (const OperationInfo& second : all) {
      EXPECT_NO_THROW(parse_steps({first.name, second.name})) << first.name << ' ' << second.name;
    }
  }
}

TEST(OperationTable, ShowsDefaultsThatParse) {
  ASSERT_GT(operations().size(), 20U);
  for (const OperationInfo& operation : operations()) {
    std::vector words{operation.name};
    for (const ParameterInfo& key : operation.parameters) {
      EXPECT_FALSE(key.help.empty());
      if (!key.default_value.empty()) words.push_back(key.name + '=' + key.default_value);
    }
    EXPECT_NO_THROW(parse_steps(words)) << operation.name;
  }
}

}  // namespace
}  // namespace voxlane::test
