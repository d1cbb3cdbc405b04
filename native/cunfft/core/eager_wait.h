#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

namespace cunfft {

/// Waits on `signal` until `holds`, but first watches for `eagerness` without sleeping, since waking a thread takes
/// tens of microseconds. `holds` is also called without the lock.
template <class Condition>
void waitEagerly(std::unique_lock<std::mutex>& lock, std::condition_variable& signal,
                 std::chrono::microseconds eagerness, const Condition& holds) {
  const auto until = std::chrono::steady_clock::now() + eagerness;
  lock.unlock();
  while (!holds() && std::chrono::steady_clock::now() < until) std::this_thread::yield();
  lock.lock();
  signal.wait(lock, holds);
}

}  // namespace cunfft
