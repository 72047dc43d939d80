#pragma once

/// Models as JSON, in the format of docs/files.md. This header needs nlohmann-json, so `fewdim.hpp` leaves it out.

#include <fewdim/detail/whole_file.hpp>
#include <fewdim/hermite.hpp>
#include <fewdim/model.hpp>
#include <fewdim/types.hpp>

#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <format>
#include <fstream>
#include <istream>
#include <ranges>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

namespace fewdim {

inline constexpr int model_format_version = 1;
inline constexpr std::uintmax_t largest_model_file = 1'000'000'000;

/// An input, or the output.
struct Variable {
  std::string name{};
  bool log = false;  ///< The model takes, or gives, its natural logarithm.

  bool operator==(const Variable&) const = default;
};

/// A model, with what it takes to apply it to the next table. For one in float, use `LowRankPolynomial(model.parts())`.
struct SavedModel {
  LowRankPolynomial<double> model;
  std::vector<Variable> inputs{};  ///< One for each input. To save a model without names, leave it empty.
  Variable output{};
  nlohmann::json notes = nlohmann::json::object();  ///< The writer's own, kept as they are.

  /// As `model.predict`, but from and to the variables themselves where the model has their logarithms.
  [[nodiscard]] Vector<double> predict(Matrix<double> x) const {
    for (Index j = 0; j < std::min(x.cols(), std::ssize(inputs)); ++j) {
      if (inputs[static_cast<std::size_t>(j)].log) x.col(j) = x.col(j).array().log();
    }
    Vector<double> y = model.predict(x);
    if (output.log) y = y.array().exp();
    return y;
  }
};

namespace detail {

using Json = nlohmann::json;

inline constexpr std::string_view model_format_name = "fewdim model";

inline void require_of_model(bool holds, std::string_view cause) {
  if (!holds) throw std::invalid_argument(std::string(cause));
}

/// FNV-1a over the values, not the text, so that a file may be indented anew or have 1.0 respelled as 1.
inline std::string checksum(const Json& document) {
  constexpr int deepest = 32;  // nlohmann-json copies and writes by recursion.
  std::uint64_t hash = 0xCBF29CE484222325;
  const auto add = [&hash](const auto& bytes) {
    for (const char byte : bytes) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001B3;
  };
  for (std::vector waiting{std::pair(&document, 0)}; !waiting.empty();) {
    const auto [value, depth] = waiting.back();
    waiting.pop_back();
    require_of_model(depth <= deepest, "its values are nested too deeply");
    if (value->is_number()) {
      const auto bits = std::bit_cast<std::uint64_t>(value->get<double>() + 0.0);  // -0 may be respelled as 0.
      add(std::views::iota(0U, 8U) |
          std::views::transform([bits](unsigned i) { return static_cast<char>(bits >> (8 * i)); }));
    } else if (value->is_primitive()) {
      add(value->dump());
    } else {
      for (auto item = value->begin(); item != value->end(); ++item) {
        if (value->is_object()) add(item.key());
        waiting.emplace_back(&*item, depth + 1);
      }
    }
  }
  return std::format("{:016x}", hash);
}

inline Json rows_to_json(const Matrix<double>& matrix) {
  Json rows = Json::array();
  for (const auto& row : matrix.rowwise()) rows.push_back(std::vector<double>(row.begin(), row.end()));
  return rows;
}

inline Matrix<double> rows_from_json(const Json& json) {
  const auto rows = json.get<std::vector<std::vector<double>>>();
  const auto fits = [&rows](const auto& row) { return row.size() == rows.front().size(); };
  require_of_model(std::ranges::all_of(rows, fits), "the rows of a matrix differ in length");
  Matrix<double> matrix(std::ssize(rows), rows.empty() ? 0 : std::ssize(rows.front()));
  for (const auto& [i, row] : std::views::enumerate(rows)) std::ranges::copy(row, matrix.row(i).begin());
  return matrix;
}

/// A whole number from `least` to `most`, which may be spelled 2.0.
inline int whole_from_json(const Json& json, int least, int most, std::string_view what) {
  const double value = json.get<double>();
  if (value < least || value > most || value != std::trunc(value))
    throw std::invalid_argument(std::format("{} is {}, not a whole number from {} to {}", what, value, least, most));
  return static_cast<int>(value);
}

inline int degree_from_json(const Json& json) {
  constexpr int highest = 10'000;
  return whole_from_json(json, 0, highest, "a degree");
}

inline Variable variable_from_json(const Json& json) {
  return {.name = json.at("name").get<std::string>(), .log = json.at("log").get<bool>()};
}

inline constexpr std::array statistics_by_name{
    std::pair("mean", &InputStatistics<double>::mean), std::pair("deviation", &InputStatistics<double>::deviation),
    std::pair("lower", &InputStatistics<double>::lower), std::pair("upper", &InputStatistics<double>::upper)};

inline constexpr std::array uncertainty_by_name{std::pair("coefficients", &Uncertainty<double>::coefficients),
                                                std::pair("directions", &Uncertainty<double>::directions),
                                                std::pair("inputs", &Uncertainty<double>::inputs),
                                                std::pair("doubts", &Uncertainty<double>::doubts)};

inline Json model_to_json(const SavedModel& saved) {
  const auto& parts = saved.model.parts();
  require_of_model(saved.inputs.empty() || std::ssize(saved.inputs) == saved.model.dimension(),
                   "a saved model needs one variable for each input, or none");
  Json inputs = Json::array();
  for (Index i = 0; i < saved.model.dimension(); ++i) {
    const Variable variable = saved.inputs.empty() ? Variable{} : saved.inputs[static_cast<std::size_t>(i)];
    inputs.push_back({{"name", variable.name}, {"log", variable.log}});
    for (const auto& [name, member] : statistics_by_name) inputs.back()[name] = (parts.inputs.*member)(i);
  }
  Json terms = Json::array();
  for (Index m = 0; m < parts.basis.size(); ++m) terms.push_back(parts.basis.term(m) | std::ranges::to<Exponents>());
  Json uncertainty{{"noise", parts.uncertainty.noise}};
  for (const auto& [name, member] : uncertainty_by_name) uncertainty[name] = rows_to_json(parts.uncertainty.*member);

  return {{"format", model_format_name},
          {"version", model_format_version},
          {"inputs", std::move(inputs)},
          {"output", {{"name", saved.output.name}, {"log", saved.output.log}}},
          {"degree", parts.degree},
          {"frame", rows_to_json(parts.frame)},
          {"strength", rows_to_json(parts.strength)},
          {"terms", std::move(terms)},
          {"coefficients", std::vector<double>(parts.coefficients.begin(), parts.coefficients.end())},
          {"uncertainty", std::move(uncertainty)},
          // Through text, as a NaN among them is read back as null.
          {"notes", Json::parse(saved.notes.dump())}};
}

inline HermiteBasis<double> basis_from_json(const Json& json) {
  std::vector<Exponents> terms;
  for (const Json& term : json)
    terms.push_back(term | std::views::transform(degree_from_json) | std::ranges::to<Exponents>());
  HermiteBasis<double> basis(terms);
  for (const auto& [m, term] : std::views::enumerate(terms)) {
    require_of_model(std::ranges::equal(term, basis.term(m)), "its terms are out of order");
  }
  return basis;
}

inline SavedModel model_from_json(const Json& json) {
  ModelParts<double> parts{.frame = rows_from_json(json.at("frame")),
                           .basis = basis_from_json(json.at("terms")),
                           .coefficients = rows_from_json(Json::array({json.at("coefficients")})).transpose(),
                           .degree = degree_from_json(json.at("degree"))};
  parts.strength = rows_from_json(json.at("strength"));
  std::vector<Variable> inputs;
  const Json& described = json.at("inputs");
  for (const auto& [name, member] : statistics_by_name) (parts.inputs.*member).resize(std::ssize(described));
  for (const Json& input : described) {
    for (const auto& [name, member] : statistics_by_name)
      (parts.inputs.*member)(std::ssize(inputs)) = input.at(name).get<double>();
    inputs.push_back(variable_from_json(input));
  }
  const Json& uncertainty = json.at("uncertainty");
  parts.uncertainty.noise = uncertainty.at("noise").get<double>();
  for (const auto& [name, member] : uncertainty_by_name)
    parts.uncertainty.*member = rows_from_json(uncertainty.at(name));
  return {.model = LowRankPolynomial<double>(std::move(parts)),
          .inputs = std::move(inputs),
          .output = variable_from_json(json.at("output")),
          .notes = json.value("notes", Json::object())};
}

/// The JSON in `stream`, if it claims to be a model of a version that is known.
inline Json parse_model(std::istream& stream) {
  require_of_model((stream >> std::ws).peek() == '{' || stream.peek() == 0xEF,  // or a byte order mark
                   stream.eof() ? "the model is empty" : "this is not a fewdim model");
  Json json;
  try {
    json = Json::parse(stream);
  } catch (const Json::exception& error) {
    throw std::invalid_argument(stream.eof() ? "the model is cut short"
                                             : std::format("the model is damaged: {}", error.what()));
  }
  require_of_model(json.is_object() && json["format"] == model_format_name && json["version"].is_number(),
                   "this is not a fewdim model");
  if (json["version"] > model_format_version) {
    throw std::invalid_argument(
        std::format("the model has format version {}, from a newer fewdim. This one reads up to version {}",
                    json["version"].dump(), model_format_version));
  }
  require_of_model(json["version"] == model_format_version, "the model is damaged: no format has its version");
  return json;
}

}  // namespace detail

/// The text of a model file. Reading it gives the same bits.
inline std::string to_json(const SavedModel& saved) {
  const detail::Json json = detail::model_to_json(saved);
  std::string text = "{\n";
  for (const char* key : {"format", "version", "notes", "output", "inputs", "degree", "frame", "strength", "terms",
                          "coefficients", "uncertainty"}) {
    text += std::format("  \"{}\": {},\n", key, json.at(key).dump());
  }
  return text + std::format("  \"checksum\": \"{}\"\n}}\n", detail::checksum(json));
}

/// Throws `std::invalid_argument` with the cause for text that is cut, damaged or of a newer format.
inline SavedModel read_model(std::istream& stream) {
  detail::Json json = detail::parse_model(stream);
  try {
    const detail::Json stated = std::exchange(json["checksum"], {});
    json.erase("checksum");
    const std::string found = detail::checksum(json);
    detail::require_of_model(stated.is_null() || stated == found,
                             "it does not match its checksum. After an edit on purpose, delete the checksum");
    return detail::model_from_json(json);
  } catch (const detail::Json::exception& error) {
    throw std::invalid_argument(std::format("the model is damaged: {}", error.what()));
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(std::format("the model is damaged: {}", error.what()));
  }
}

/// Writes the file whole, or leaves what was there and throws `std::system_error`.
inline void save_model(const std::filesystem::path& path, const SavedModel& saved) {
  detail::write_whole(path, to_json(saved));
}

/// As `read_model`, with the path in the message. Throws `std::system_error` for a file that cannot be opened.
inline SavedModel load_model(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  file.peek();  // A folder opens, and fails only when it is read.
  if (file.fail())
    throw std::system_error(errno, std::generic_category(), std::format("{}: cannot be read", path.string()));
  try {
    if (std::filesystem::is_regular_file(path) && std::filesystem::file_size(path) > largest_model_file) {
      throw std::invalid_argument(std::format("is over the limit of {} bytes for a model", largest_model_file));
    }
    return read_model(file);
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(std::format("{}: {}", path.string(), error.what()));
  }
}

}  // namespace fewdim
