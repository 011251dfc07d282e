// Threads that share one launch. They spin between the launches of a cycle, and sleep soon after the last.
#pragma once
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

namespace lanegate::cpu {

class Pool {
 public:
  using Task = void (*)(void* context, unsigned part);

  ~Pool() {
    for (auto& helper : helpers_) {
      helper->state = STOP;
      wake(*helper);
      helper->thread.join();
    }
  }

  void reserve(unsigned parts) {
    while (helpers_.size() + 1 < parts) {
      auto helper = std::make_unique<Helper>();
      helper->part = helpers_.size() + 1;
      helper->thread = std::thread(serve, helper.get());
      helpers_.push_back(std::move(helper));
    }
  }

  // A part goes to the same thread each time, whose cache may still hold its data. The caller takes back any part
  // that has not begun when its own is done, so a sleeping or starved helper delays nothing.
  void run(Task task, void* context, unsigned parts) {
    for (unsigned i = 0; i + 1 < parts; i++) {
      Helper& helper = *helpers_[i];
      helper.task = task;
      helper.context = context;
      helper.state.store(POSTED, std::memory_order_release);
    }
    std::atomic_thread_fence(std::memory_order_seq_cst);
    for (unsigned i = 0; i + 1 < parts; i++) {
      if (helpers_[i]->asleep.load(std::memory_order_relaxed)) wake(*helpers_[i]);
    }
    task(context, 0);
    for (unsigned i = 0; i + 1 < parts; i++) try_part(*helpers_[i]);
    for (unsigned i = 0; i + 1 < parts; i++) {
      for (unsigned spins = 0; helpers_[i]->state.load(std::memory_order_acquire) != IDLE; spins++) {
        if (spins < SPINS_BEFORE_YIELD) relax();
        else std::this_thread::yield();
      }
    }
  }

 private:
  enum State { IDLE, POSTED, RUNNING, STOP };
  static constexpr auto LINGER = std::chrono::microseconds(100);
  static constexpr unsigned SPINS_BEFORE_YIELD = 2000;

  struct alignas(128) Helper {
    std::atomic<State> state{IDLE};
    Task task = nullptr;
    void* context = nullptr;
    unsigned part = 0;
    alignas(128) std::atomic<bool> asleep{false};
    std::mutex mutex;
    std::condition_variable signal;
    std::thread thread;
  };

  static void relax() {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    asm volatile("yield");
#endif
  }

  static void wake(Helper& helper) {
    std::lock_guard<std::mutex> lock(helper.mutex);
    helper.asleep = false;
    helper.signal.notify_one();
  }

  static bool try_part(Helper& helper) {
    State expected = POSTED;
    if (helper.state.load(std::memory_order_relaxed) != POSTED) return false;
    if (!helper.state.compare_exchange_strong(expected, RUNNING, std::memory_order_acquire)) return false;
    helper.task(helper.context, helper.part);
    helper.state.store(IDLE, std::memory_order_release);
    return true;
  }

  static void serve(Helper* helper) {
    using Clock = std::chrono::steady_clock;
    for (auto busy_at = Clock::now(); helper->state.load(std::memory_order_relaxed) != STOP;) {
      if (try_part(*helper)) {
        busy_at = Clock::now();
      } else if (Clock::now() - busy_at < LINGER) {
        relax();
      } else {
        sleep(*helper);
        busy_at = Clock::now();
      }
    }
  }

  static void sleep(Helper& helper) {
    std::unique_lock<std::mutex> lock(helper.mutex);
    helper.asleep = true;
    State state = helper.state;
    if (state == POSTED || state == STOP) helper.asleep = false;
    helper.signal.wait(lock, [&] { return !helper.asleep; });
  }

  std::vector<std::unique_ptr<Helper>> helpers_;
};

}  // namespace lanegate::cpu
