#include "monitor.hpp"

#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <print>
#include <utility>

namespace fewdim::program {
namespace {

using namespace std::chrono_literals;

constexpr auto quiet_start = 300ms;  // Quicker work needs no progress.
constexpr auto refresh = 100ms;
constexpr auto clear_line = "\r\x1B[K";

std::atomic_flag& interrupted() {
  static constinit std::atomic_flag flag;
  return flag;
}

}  // namespace

StatusLine::StatusLine(bool quiet)
    : due_(std::chrono::steady_clock::now() + quiet_start), enabled_(!quiet && isatty(STDERR_FILENO) != 0) {}

void StatusLine::show(const std::string& text) {
  const auto now = std::chrono::steady_clock::now();
  if (!enabled_ || now < due_) return;
  std::print(stderr, "{}{}", clear_line, text);
  due_ = now + refresh;
  shown_ = true;
}

void StatusLine::erase() noexcept {
  if (std::exchange(shown_, false)) static_cast<void>(std::fputs(clear_line, stderr));
}

Interrupt::Interrupt() {
  struct sigaction action{};
  action.sa_handler = [](int /*signal*/) { interrupted().test_and_set(); };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  sigaction(SIGINT, &action, &before_);
}

Interrupt::~Interrupt() { sigaction(SIGINT, &before_, nullptr); }

bool Interrupt::requested() { return interrupted().test(); }

}  // namespace fewdim::program
