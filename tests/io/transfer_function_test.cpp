// One transfer function in each format, and what is said of their mistakes.

#include <locale>

#include "files.hpp"

namespace voxlane::test {
namespace {

constexpr std::string_view own_transfer = R"({
  "version": 1,
  "thickness": 2.5,
  "opacity": [[-100.5, 0], [40, 0.25], [40, 0.5], [1200, 1]],
  "colours": [[0, 0.5, 0.25, 0], [1e3, 1, 1, 0.75]]
})";

constexpr std::string_view vp_transfer = R"(1
1
0.8
0.15
0.3
12
8 -100.5 0 40 0.25 40 0.5 1200 1
4 0 1 255 1
8 0 0.5 0.25 0 1e+03 1 1 0.75
)";

constexpr std::string_view slicer_transfer = R"({"@schema": "volume-property-schema-v1.0.0.json#",
  "volumeProperties": [{"effectiveRange": [0, 1000], "components": [{
    "shade": true, "scalarOpacityUnitDistance": 2.5,
    "rgbTransferFunction": {"points": [
      {"x": 0, "color": [0.5, 0.25, 0], "midpoint": 0.5, "sharpness": 0},
      {"x": 1000, "color": [1, 1, 0.75]}]},
    "scalarOpacity": {"points": [
      {"x": -100.5, "y": 0}, {"x": 40, "y": 0.25}, {"x": 40, "y": 0.5}, {"x": 1200, "y": 1}]},
    "gradientOpacity": {"points": []}}, {"shade": false}]}]})";

std::string with_each(std::string_view text, std::string_view old, std::string_view fresh) {
  std::string changed(text);
  for (auto at = changed.find(old); at != std::string::npos;
       at = changed.find(old, at + fresh.size()))
    changed.replace(at, old.size(), fresh);
  return changed;
}

class TransferFiles : public Files {
 protected:
  void expect_curves(const fs::path& name, std::string_view text, double thickness) const {
    SCOPED_TRACE(text);
    using testing::FieldsAre;
    const TransferFunction found = read_transfer_function(save(name, text));
    EXPECT_THAT(found.opacity, ElementsAre(FieldsAre(-100.5, 0), FieldsAre(40, 0.25),
                                           FieldsAre(40, 0.5), FieldsAre(1200, 1)));
    EXPECT_THAT(found.colours, ElementsAre(FieldsAre(0, Colour{0.5, 0.25, 0}),
                                           FieldsAre(1000, Colour{1, 1, 0.75})));
    EXPECT_EQ(found.thickness, thickness);
  }

  std::string cause(const fs::path& name, std::string_view text) const {
    const fs::path path = save(name, text);
    return refusal(path, [&] { read_transfer_function(path); });
  }
};

TEST_F(TransferFiles, EveryFormatGivesTheSameCurvesHoweverItWasSaved) {
  for (const auto& [name, text, thickness] :
       {std::tuple("a.json", own_transfer, 2.5), std::tuple("a.VP", vp_transfer, 1.0),
        std::tuple("a.vp.json", slicer_transfer, 2.5)}) {
    expect_curves(name, text, thickness);
    expect_curves("a.txt", text, thickness);
    expect_curves(name, "\xEF\xBB\xBF" + with_each(text, "\n", "\r\n"), thickness);
    expect_curves(name, "\n" + with_each(with_each(text, "\n", " \n\n"), " ", "\t "), thickness);
  }
}

TEST_F(TransferFiles, ALocaleWithDecimalCommasChangesNothing) {
  struct Commas : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
  };
  const std::locale before = std::locale::global(std::locale(std::locale::classic(), new Commas));
  expect_curves("a.json", own_transfer, 2.5);
  expect_curves("a.vp", vp_transfer, 1);
  std::locale::global(before);
}

TEST_F(TransferFiles, SlicersGreyCurveStandsInForColours) {
  const TransferFunction found = read_transfer_function(save("grey.vp.json", R"(
    {"volumeProperties": [{"components": [{"scalarOpacity": {"points": [{"x": 1, "y": 1}]},
     "grayTransferFunction": {"points": [{"x": 7, "y": 0.5}]}}]}]})"));
  EXPECT_THAT(found.colours, ElementsAre(testing::FieldsAre(7, Colour{0.5, 0.5, 0.5})));
  EXPECT_EQ(found.thickness, 1);
}

TEST_F(TransferFiles, AMistakeInJsonIsNamedWithItsPlace) {
  const auto own = [&](std::string_view old, std::string_view fresh) {
    return cause("a.json", with_each(own_transfer, old, fresh));
  };
  EXPECT_EQ(own(R"("version": 1)", R"("version": 2, "light": 3)"),
            "it is of version 2, and this voxlane reads version 1");
  EXPECT_THAT(own("colours", "colors"), HasSubstr("unknown key 'colors'"));
  EXPECT_EQ(own("2.5", "0"), "thickness: 0 mm is not over 0");
  EXPECT_EQ(own("1200", "12"), "opacity[3]: the value 12 follows 40, and values must not fall");
  EXPECT_EQ(own("0.75", "255"), "colours[1]: the colour's part 255 is not from 0 to 1");
  EXPECT_EQ(own("-100.5", "-100,5"),
            "opacity[0] is not [value, opacity]; write decimals with a point");
  EXPECT_EQ(own("1200", R"("1200")"), "opacity[3][0] is not a number");
  EXPECT_THAT(own("2.5,", "2.5"), HasSubstr("line 4"));
  EXPECT_THAT(own("1e3", "1e999"), HasSubstr("1e999"));
  EXPECT_EQ(cause("a.json", R"({"opacity": []})"), "opacity is empty");
  EXPECT_EQ(cause("a.json", R"({"opacity": [[0, 1]]})"), "colours is missing");
  EXPECT_EQ(cause("a.json", "[1]"), "it is not a JSON object");
  EXPECT_EQ(cause("a.vp.json", with_each(slicer_transfer, R"("y": 0.5)", R"("z": 0.5)")),
            "volumeProperties[0].components[0].scalarOpacity.points[2].y is missing");
  EXPECT_EQ(cause("a.vp.json", R"({"volumeProperties": [{}, {}]})"),
            "it has 2 volume properties, and not one");
}

TEST_F(TransferFiles, AMistakeInAVpFileIsNamedWithItsLine) {
  const auto vp = [&](std::string_view old, std::string_view fresh) {
    return cause("a.vp", "\n" + with_each(vp_transfer, old, fresh));
  };
  EXPECT_EQ(vp("0.15\n", ""), "it has 8 lines of numbers, and a .vp file has 9");
  EXPECT_EQ(vp("0.15", "0,15"),
            "line 5: '0,15' is not a number such as -12.5; write decimals with a point, and part "
            "numbers with spaces");
  EXPECT_EQ(vp(" 0.75", ""), "line 10: it promises 8 numbers and has 7");
  EXPECT_EQ(vp("8 -100.5 0", "7 0"), "line 8: 7 numbers do not make points of 2 each");
  EXPECT_EQ(vp("1200 1", "1200 1.5"), "line 8, point 4: the opacity 1.5 is not from 0 to 1");
}

TEST_F(TransferFiles, OtherFilesAreRefused) {
  EXPECT_EQ(cause("a.vp", " \n"), "it is empty");
  EXPECT_EQ(cause("a.json", std::string_view("\xFF\xFE{\0}\0", 6)), "it is not UTF-8 text");
  const auto cause_at = [](const fs::path& path) {
    return refusal(path, [&] { read_transfer_function(path); });
  };
  EXPECT_EQ(cause_at(folder / "none.vp"), "No such file or directory");
  EXPECT_EQ(cause_at(folder), "Is a directory");
  fs::resize_file(save("scan.nii", "1"), 17U << 20U);
  EXPECT_EQ(cause_at(folder / "scan.nii"),
            "it is too large for a transfer function, which has at most 16777216 bytes");
}

}  // namespace
}  // namespace voxlane::test
