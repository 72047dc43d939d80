// Runs the parts that the user picks, and prints their reports as Markdown or JSON.

#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

#include <fewdim/detail/parallel.hpp>

#include <cmath>
#include <format>
#include <fstream>
#include <print>
#include <ranges>
#include <thread>

#include "harness.hpp"

namespace fewdim::bench {

namespace {

std::map<std::string, const Part*>& parts() {
  static std::map<std::string, const Part*> registered;
  return registered;
}

std::string processor_name() {
  std::ifstream cpuinfo("/proc/cpuinfo");
  for (std::string line; std::getline(cpuinfo, line);) {
    if (line.starts_with("model name")) return line.substr(line.find(':') + 2);
  }
  return "an unknown processor";
}

std::string describe_machine() {
  return std::format("{}, {} cores; {}; Eigen {}.{}.{} with {}-bit vectors", processor_name(),
                     std::thread::hardware_concurrency(), FEWDIM_BUILD_FLAGS, EIGEN_WORLD_VERSION, EIGEN_MAJOR_VERSION,
                     EIGEN_MINOR_VERSION, 8 * EIGEN_MAX_STATIC_ALIGN_BYTES);
}

std::string to_text(const Cell& cell) {
  if (const auto* number = std::get_if<double>(&cell)) {
    if (std::isnan(*number)) return "";
    if (std::abs(*number) >= 999.5 && std::abs(*number) < 1e6) return std::format("{:.0f}", *number);
    return std::format("{:.3g}", *number);
  }
  return std::visit([](const auto& value) { return std::format("{}", value); }, cell);
}

void print_markdown(const Table& table) {
  std::vector<std::vector<std::string>> lines{table.columns, std::vector<std::string>(table.columns.size())};
  for (const auto& row : table.rows)
    lines.push_back(row | std::views::transform(to_text) | std::ranges::to<std::vector>());

  std::vector<std::size_t> widths(table.columns.size(), 3);
  for (const auto& line : lines) {
    // Characters, not bytes: UTF-8 continues one with bytes of the form 10xxxxxx.
    const auto starts_character = [](unsigned char byte) { return (byte & 0xC0U) != 0x80U; };
    for (auto [width, text] : std::views::zip(widths, line)) {
      width = std::max(width, static_cast<std::size_t>(std::ranges::count_if(text, starts_character)));
    }
  }
  for (auto [width, rule] : std::views::zip(widths, lines[1])) rule.assign(width, '-');

  std::println("\n{}:\n", table.title);
  for (const auto& line : lines) {
    for (const auto [width, text] : std::views::zip(widths, line)) std::print("| {:<{}} ", text, width);
    std::println("|");
  }
}

void print_markdown(const Part& part, const Report& report) {
  std::println("\n## {}\n\n{}.", part.name, part.description);
  for (const Table& table : report.tables) print_markdown(table);
  for (const std::string& note : report.notes) std::println("\n{}", note);
  std::fflush(stdout);
}

nlohmann::ordered_json to_json(const Report& report) {
  auto tables = nlohmann::ordered_json::object();
  for (const Table& table : report.tables) {
    auto& rows = tables[table.title] = nlohmann::ordered_json::array();
    for (const auto& row : table.rows) {
      auto& record = rows.emplace_back();
      for (const auto [column, cell] : std::views::zip(table.columns, row)) {
        std::visit([&](const auto& value) { record[column] = value; }, cell);
      }
    }
  }
  return {{"tables", tables}, {"notes", report.notes}};
}

Report run_part(const Part& part, const Settings& settings) {
  const detail::EigenThreads one_thread(1);
  Report report{.settings = settings};
  std::println(stderr, "[{} took {:.1f} s]", part.name, seconds([&] { part.run(report); }));
  if (settings.plots.empty()) return report;

  std::filesystem::create_directories(settings.plots);
  for (const Plot& plot : report.plots) {
    std::ofstream file(settings.plots / (plot.file + ".svg"));
    file.exceptions(std::ios::failbit | std::ios::badbit);
    file << to_svg(plot) << std::flush;
  }
  return report;
}

int run_suite(int argc, char** argv) {
  Settings settings;
  std::vector<std::string> filters;
  bool json = false;

  CLI::App app("The benchmarks of fewdim.", "benchmarks/run");
  app.add_option("filter", filters, "Run only the parts whose names contain one of these")
      ->check([](const std::string& filter) {
        const bool found =
            std::ranges::any_of(parts(), [&](const auto& entry) { return entry.first.contains(filter); });
        return found ? "" : "no part is called " + filter;
      });
  app.add_flag("--json", json, "Print JSON in place of Markdown");
  app.add_flag("--quick", settings.quick, "Use small sizes, to see that everything works");
  app.add_option("--tables", settings.tables, "A folder of real tables, with peers.csv")->check(CLI::ExistingDirectory);
  app.add_option("--plots", settings.plots, "Write SVG plots into this folder");
  app.add_option("--python", settings.python, "The interpreter that has the Python peers")->capture_default_str();
  std::string list = "Parts:";
  for (const auto& [name, part] : parts()) list += std::format("\n  {:<18}{}", name, part->description);
  app.footer(list);
  CLI11_PARSE(app, argc, argv);

  if (filters.empty()) filters.emplace_back();
  nlohmann::ordered_json results{{"machine", describe_machine()}};
  if (!json) std::println("{}.", describe_machine());
  for (const auto& [name, part] : parts()) {
    if (std::ranges::none_of(filters, [&](const std::string& filter) { return name.contains(filter); })) continue;
    const Report report = run_part(*part, settings);
    results["parts"][name] = to_json(report);
    if (!json) print_markdown(*part, report);
  }
  if (json) std::println("{}", results.dump(2));
  return 0;
}

}  // namespace

Part::Part(std::string name, std::string description, std::function<void(Report&)> run)
    : name(std::move(name)), description(std::move(description)), run(std::move(run)) {
  parts().emplace(this->name, this);
}

}  // namespace fewdim::bench

int main(int argc, char** argv) {
  try {
    return fewdim::bench::run_suite(argc, argv);
  } catch (const std::exception& error) {
    std::println(stderr, "benchmarks: {}", error.what());
    return 1;
  }
}
