// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
// Keeps an instruction-counted guest from ever being idle. An idle guest's clock follows the host,
// and its timers then fire as late as the host is busy.
#include <sched.h>

#include <cstdio>

int main() {
  const sched_param priority{};
  if (sched_setscheduler(0, SCHED_IDLE, &priority) != 0) {
    std::perror("sched_setscheduler");
    return 1;
  }
  // QEMU counts a nop without running it, so idle time passes faster than real time.
  for (;;) asm volatile(".rept 62; nop; .endr");
}
