#pragma once

/// Tables for the tests, and the files that they can be saved as.

#include <fewdim/random.hpp>

#include <array>
#include <bit>
#include <cstddef>
#include <format>
#include <functional>
#include <sstream>
#include <string>
#include <vector>

namespace fewdim::program::tests {

using Numbers = std::vector<double>;
using Row = std::vector<std::string>;
using Sheet = std::vector<Row>;  ///< Its first row holds the names.

/// Rank 1 and degree 2, along (2, -1, 2) / 3.
inline double ridge(const Numbers& x) {
  const double z = (2 * x[0] - x[1] + 2 * x[2]) / 3;
  return 5 + z + z * z;
}

/// Rank 2 and degree 2.
inline double saddle(const Numbers& x) { return (x[0] + x[1]) * (x[2] - x[3]) + x[0] + x[1]; }

struct Recipe {
  std::size_t rows = 40;
  std::size_t inputs = 4;
  std::function<double(const Numbers&)> target = ridge;
  double noise = 0;
  unsigned seed = 1;
};

/// Columns x1, x2, ... and y. The inputs lie within 2 of zero, and are exact in float.
inline Sheet make_sheet(const Recipe& recipe = {}) {
  Sheet sheet(1);
  for (std::size_t j = 1; j <= recipe.inputs; ++j) sheet[0].push_back(std::format("x{}", j));
  sheet[0].emplace_back("y");
  Random random(recipe.seed);
  while (sheet.size() <= recipe.rows) {
    Numbers x(recipe.inputs);
    for (double& value : x) value = static_cast<double>(random.below(1025) - 512) / 256;
    x.push_back(recipe.target(x) + recipe.noise * random.normal());
    sheet.emplace_back();
    for (const double value : x) sheet.back().push_back(std::format("{}", value));
  }
  return sheet;
}

inline std::string text(const Sheet& sheet, const std::string& separator = ",", const std::string& line_end = "\n") {
  std::string file;
  for (const Row& row : sheet) {
    for (std::size_t j = 0; j < row.size(); ++j) file += (j > 0 ? separator : "") + row[j];
    file += line_end;
  }
  return file;
}

/// The cells of CSV that has no quoted commas.
inline Sheet cells(const std::string& csv) {
  Sheet sheet;
  std::istringstream lines(csv);
  for (std::string line; std::getline(lines, line);) {
    sheet.emplace_back();
    std::istringstream row(line + ",");
    for (std::string cell; std::getline(row, cell, ',');) sheet.back().push_back(cell);
  }
  return sheet;
}

inline Sheet without_names(Sheet sheet) {
  sheet.erase(sheet.begin());
  return sheet;
}

/// The rows below the names.
inline std::vector<Numbers> numbers(const Sheet& sheet) {
  std::vector<Numbers> rows;
  for (const Row& row : without_names(sheet)) {
    rows.emplace_back();
    for (const std::string& cell : row) rows.back().push_back(std::stod(cell));
  }
  return rows;
}

inline Sheet with_columns(const Sheet& sheet, const std::vector<std::size_t>& columns) {
  Sheet result(sheet.size());
  for (std::size_t i = 0; i < sheet.size(); ++i) {
    for (const std::size_t j : columns) result[i].push_back(sheet[i][j]);
  }
  return result;
}

/// With a first column whose cells are `pattern`, formatted with the number of the row from 1.
inline Sheet with_labels(Sheet sheet, const std::string& name, const std::string& pattern) {
  for (std::size_t i = 0; i < sheet.size(); ++i) {
    sheet[i].insert(sheet[i].begin(), i == 0 ? name : std::vformat(pattern, std::make_format_args(i)));
  }
  return sheet;
}

inline Sheet with_cell(Sheet sheet, std::size_t line, std::size_t column, const std::string& cell) {
  sheet[line - 1][column - 1] = cell;
  return sheet;
}

inline std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
  return text;
}

/// Version 1.0 of NumPy's format, as `numpy.lib.format` describes it.
template <typename Stored = double>
std::string npy_array(const Numbers& values, const std::string& shape, bool fortran_order = false) {
  std::string header = std::format("{{'descr': '<f{}', 'fortran_order': {}, 'shape': ({}), }}", sizeof(Stored),
                                   fortran_order ? "True" : "False", shape);
  header.resize(117, ' ');
  std::string file = std::string("\x93NUMPY\x01\x00\x76\x00", 10) + header + "\n";
  for (const double value : values)
    file.append(std::bit_cast<std::array<char, sizeof(Stored)>>(static_cast<Stored>(value)).data(), sizeof(Stored));
  return file;
}

template <typename Stored = double>
std::string npy(const Sheet& sheet, bool fortran_order = false) {
  const auto rows = numbers(sheet);
  const std::size_t width = sheet[0].size();
  Numbers values(rows.size() * width);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    for (std::size_t j = 0; j < width; ++j) values[fortran_order ? j * rows.size() + i : i * width + j] = rows[i][j];
  }
  return npy_array<Stored>(values, std::format("{}, {}", rows.size(), width), fortran_order);
}

}  // namespace fewdim::program::tests
