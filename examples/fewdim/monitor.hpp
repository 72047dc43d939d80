#pragma once

#include <fewdim/solver.hpp>

#include <chrono>
#include <concepts>
#include <csignal>
#include <string>

namespace fewdim::program {

/// One line on standard error that shows how long work is going. It appears only on a terminal, and leaves no trace.
class StatusLine {
 public:
  explicit StatusLine(bool quiet);
  ~StatusLine() { erase(); }
  StatusLine(const StatusLine&) = delete;
  StatusLine(StatusLine&&) = delete;
  StatusLine& operator=(const StatusLine&) = delete;
  StatusLine& operator=(StatusLine&&) = delete;

  /// Shows `text` if the line is due to change.
  void show(const std::string& text);
  void erase() noexcept;

 private:
  std::chrono::steady_clock::time_point due_;
  bool enabled_;
  bool shown_ = false;
};

/// While it lives, the first Ctrl-C asks for a search to stop, and a second one ends the program.
class Interrupt {
 public:
  Interrupt();
  ~Interrupt();
  Interrupt(const Interrupt&) = delete;
  Interrupt(Interrupt&&) = delete;
  Interrupt& operator=(const Interrupt&) = delete;
  Interrupt& operator=(Interrupt&&) = delete;

  [[nodiscard]] static bool requested();

 private:
  struct sigaction before_{};
};

/// Runs `search` with a callback that shows its progress, as `describe` words it, and that heeds Ctrl-C.
template <std::invocable<const Progress&> Describe, std::invocable<Callback> Work>
auto monitored(bool quiet, Describe describe, Work search) {
  const Interrupt interrupt;
  StatusLine status(quiet);
  return search([&](const Progress& progress) {
    status.show(describe(progress) + ". Ctrl-C stops here");
    return !Interrupt::requested();
  });
}

}  // namespace fewdim::program
