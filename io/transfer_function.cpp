// Transfer functions as files: voxlane's JSON, and 3D Slicer's .vp and .vp.json.

#include <iterator>
#include <nlohmann/json.hpp>
#include <sstream>

#include "input_file.hpp"
#include "typed_text.hpp"
#include "voxlane/io.hpp"

namespace voxlane {
namespace io {
namespace {

using Json = nlohmann::json;

/// Adds points in a file's order. `place` says where the file has each.
class Curves {
 public:
  void add_opacity(const std::string& place, double value, double opacity) {
    check_order(place, value, transfer_.opacity);
    check_share(place, "the opacity", opacity);
    transfer_.opacity.push_back({value, opacity});
  }

  void add_colour(const std::string& place, double value, const Colour& colour) {
    check_order(place, value, transfer_.colours);
    for (const double part : colour) check_share(place, "the colour's part", part);
    transfer_.colours.push_back({value, colour});
  }

  void set_thickness(const std::string& place, double mm) {
    if (mm <= 0) refuse("{}: {} mm is not over 0", place, mm);
    transfer_.thickness = mm;
  }

  const TransferFunction& transfer() const { return transfer_; }

 private:
  static void check_order(const std::string& place, double value, const auto& points) {
    if (points.empty() || value >= points.back().value) return;
    refuse("{}: the value {} follows {}, and values must not fall", place, value,
           points.back().value);
  }

  static void check_share(const std::string& place, std::string_view what, double share) {
    if (share < 0 || share > 1) refuse("{}: {} {} is not from 0 to 1", place, what, share);
  }

  TransferFunction transfer_;
};

/// A part of a JSON document, with the way to it for messages.
struct JsonPart {
  const Json* json;
  std::string place;

  bool has(const char* key) const { return json->contains(key); }

  JsonPart operator[](const char* key) const {
    const std::string inner = place.empty() ? key : fmt::format("{}.{}", place, key);
    if (!has(key)) refuse("{} is missing", inner);
    return {&json->at(key), inner};
  }

  std::vector<JsonPart> items() const {
    if (!json->is_array()) refuse("{} is not a list", place);
    if (json->empty()) refuse("{} is empty", place);
    std::vector<JsonPart> parts;
    for (const Json& item : *json)
      parts.push_back({&item, fmt::format("{}[{}]", place, parts.size())});
    return parts;
  }

  double number() const {
    if (!json->is_number()) refuse("{} is not a number", place);
    return json->get<double>();
  }

  template <std::size_t Count>
  std::array<double, Count> numbers(std::string_view form) const {
    if (!json->is_array() || json->size() < Count) refuse("{} is not {}", place, form);
    if (json->size() > Count) refuse("{} is not {}; write decimals with a point", place, form);
    std::array<double, Count> values{};
    std::ranges::transform(items(), values.begin(), &JsonPart::number);
    return values;
  }
};

TransferFunction from_own_json(const JsonPart& file) {
  if (file.has("version") && file["version"].number() != 1)
    refuse("it is of version {}, and this voxlane reads version 1", file["version"].number());
  for (const auto& entry : file.json->items()) {
    const std::string& key = entry.key();
    if (key != "version" && key != "thickness" && key != "opacity" && key != "colours")
      refuse("unknown key '{}'; the keys are version, thickness, opacity and colours", key);
  }
  Curves curves;
  if (file.has("thickness")) curves.set_thickness("thickness", file["thickness"].number());
  for (const JsonPart& point : file["opacity"].items()) {
    const auto [value, opacity] = point.numbers<2>("[value, opacity]");
    curves.add_opacity(point.place, value, opacity);
  }
  for (const JsonPart& point : file["colours"].items()) {
    const auto [value, red, green, blue] = point.numbers<4>("[value, red, green, blue]");
    curves.add_colour(point.place, value, {red, green, blue});
  }
  return curves.transfer();
}

TransferFunction from_slicer_json(const JsonPart& file) {
  const std::vector<JsonPart> properties = file["volumeProperties"].items();
  if (properties.size() > 1) refuse("it has {} volume properties, and not one", properties.size());
  const JsonPart component = properties.front()["components"].items().front();
  Curves curves;
  if (component.has("scalarOpacityUnitDistance")) {
    const JsonPart distance = component["scalarOpacityUnitDistance"];
    curves.set_thickness(distance.place, distance.number());
  }
  for (const JsonPart& point : component["scalarOpacity"]["points"].items())
    curves.add_opacity(point.place, point["x"].number(), point["y"].number());
  if (component.has("grayTransferFunction") && !component.has("rgbTransferFunction")) {
    for (const JsonPart& point : component["grayTransferFunction"]["points"].items()) {
      const double grey = point["y"].number();
      curves.add_colour(point.place, point["x"].number(), {grey, grey, grey});
    }
    return curves.transfer();
  }
  for (const JsonPart& point : component["rgbTransferFunction"]["points"].items()) {
    curves.add_colour(point.place, point["x"].number(),
                      point["color"].numbers<3>("[red, green, blue]"));
  }
  return curves.transfer();
}

TransferFunction from_json_text(const std::string& text) {
  Json json;
  try {
    json = Json::parse(text);
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    refuse("{}", message.substr(message.find("] ") + 2));
  }
  if (!json.is_object()) refuse("it is not a JSON object");
  const JsonPart file{&json, ""};
  return file.has("volumeProperties") ? from_slicer_json(file) : from_own_json(file);
}

struct VpLine {
  int number;
  std::vector<double> values;

  /// A curve is a count of numbers, and then its points of `width` numbers each.
  template <class Add>
  void for_each_point(std::size_t width, const Add& add) const {
    const std::size_t count = values.size() - 1;
    if (values.front() != static_cast<double>(count))
      refuse("line {}: it promises {} numbers and has {}", number, values.front(), count);
    if (count == 0 || count % width != 0)
      refuse("line {}: {} numbers do not make points of {} each", number, count, width);
    for (std::size_t i = 0; i < count / width; ++i) {
      add(fmt::format("line {}, point {}", number, i + 1),
          std::span(values).subspan(1 + i * width, width));
    }
  }
};

std::vector<VpLine> filled_lines_of(std::string_view text) {
  std::vector<VpLine> lines;
  for (int number = 1; !text.empty(); ++number) {
    std::vector<double> values;
    std::istringstream words{std::string(take_line(text))};
    for (std::string word; words >> word;) values.push_back(typed_number(word, number));
    if (!values.empty()) lines.push_back({number, std::move(values)});
  }
  return lines;
}

/// Six lines of interpolation and lighting, and then opacity, gradient opacity and colour.
TransferFunction from_vp_text(const std::string& text) {
  const std::vector<VpLine> lines = filled_lines_of(text);
  if (lines.size() != 9) refuse("it has {} lines of numbers, and a .vp file has 9", lines.size());
  Curves curves;
  lines[6].for_each_point(2, [&](const std::string& place, std::span<const double> point) {
    curves.add_opacity(place, point[0], point[1]);
  });
  lines[8].for_each_point(4, [&](const std::string& place, std::span<const double> point) {
    curves.add_colour(place, point[0], {point[1], point[2], point[3]});
  });
  return curves.transfer();
}

std::string small_text_in(const std::filesystem::path& path) {
  // A scan that is named by mistake is not read whole.
  constexpr std::uintmax_t most_bytes = 16U << 20U;
  if (std::filesystem::file_size(path) > most_bytes)
    refuse("it is too large for a transfer function, which has at most {} bytes", most_bytes);
  std::ifstream file = open_for_reading(path);
  std::string text(std::istreambuf_iterator<char>(file), {});
  if (text.find('\0') != std::string::npos) refuse("it is not UTF-8 text");
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());
  if (trimmed(text).empty()) refuse("it is empty");
  return text;
}

}  // namespace
}  // namespace io

TransferFunction read_transfer_function(const std::filesystem::path& path) {
  return io::naming_the_file("read", path, [&] {
    const std::string text = io::small_text_in(path);
    const bool is_json =
        io::trimmed(text).starts_with('{') || io::lower_case(path.extension().string()) == ".json";
    return is_json ? io::from_json_text(text) : io::from_vp_text(text);
  });
}

}  // namespace voxlane
