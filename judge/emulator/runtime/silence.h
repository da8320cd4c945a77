// Discards what the process prints, so that a kernel which runs again does not fill the log twice.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>

namespace judge_emulator {

class Silence {
 public:
  Silence() {
    const int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    redirect(nowhere, nowhere);
    close(nowhere);
  }
  Silence(const Silence&) = delete;
  ~Silence() {
    redirect(output_, errors_);
    close(output_), close(errors_);
  }

 private:
  static void redirect(int output, int errors) {
    std::fflush(stdout);
    dup2(output, STDOUT_FILENO), dup2(errors, STDERR_FILENO);
  }

  const int output_ = dup(STDOUT_FILENO), errors_ = dup(STDERR_FILENO);
};

}  // namespace judge_emulator
