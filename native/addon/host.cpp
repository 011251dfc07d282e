// What a worker process needs of the operating system, and Node does not offer.
#include <dirent.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "backends.h"

#ifdef __linux__
#include <linux/perf_event.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#endif

namespace lanegate::host {

#ifdef __linux__

void move_to_cpu(unsigned turn) {
  cpu_set_t allowed, only;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  unsigned skip = turn % CPU_COUNT(&allowed);
  CPU_ZERO(&only);
  for (int id = 0; id < CPU_SETSIZE; id++) {
    if (CPU_ISSET(id, &allowed) && skip-- == 0) CPU_SET(id, &only);
  }
  if (sched_setaffinity(0, sizeof only, &only) == 0) sched_setaffinity(0, sizeof allowed, &allowed);
}

namespace {

// In the order of PERF_EVENTS in src/host.ts.
constexpr struct {
  uint32_t type;
  uint64_t config;
} EVENTS[] = {{PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},       {PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS},
              {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES}, {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES},
              {PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES},    {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK},
              {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS}};

std::vector<int> thread_ids() {
  std::vector<int> ids;
  if (DIR* tasks = opendir("/proc/self/task")) {
    while (dirent* task = readdir(tasks)) {
      if (int id = atoi(task->d_name)) ids.push_back(id);
    }
    closedir(tasks);
  }
  return ids;
}

// One event, counted in every thread, since a kernel may keep threads of its own.
class Event {
 public:
  Event(uint32_t type, uint64_t config, const std::vector<int>& threads) {
    perf_event_attr attributes{};
    attributes.size = sizeof attributes;
    attributes.type = type;
    attributes.config = config;
    attributes.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    attributes.disabled = attributes.inherit = attributes.exclude_kernel = attributes.exclude_hv = 1;
    for (int thread : threads) {
      int descriptor = syscall(SYS_perf_event_open, &attributes, thread, -1, -1, PERF_FLAG_FD_CLOEXEC);
      if (descriptor >= 0) descriptors_.push_back(descriptor);
      else if (errno != ESRCH) whole_ = false;
    }
  }

  ~Event() {
    for (int descriptor : descriptors_) close(descriptor);
  }

  void enable(bool on) {
    for (int descriptor : descriptors_) ioctl(descriptor, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
  }

  int64_t total() const {
    double count = 0, enabled = 0, running = 0;
    for (int descriptor : descriptors_) {
      uint64_t reading[3];
      if (::read(descriptor, reading, sizeof reading) != sizeof reading) return UNKNOWN;
      count += reading[0];
      enabled += reading[1];
      running += reading[2];
    }
    // Events take turns when they outnumber the hardware's counters.
    return whole_ && running > 0 ? static_cast<int64_t>(count * (enabled / running)) : UNKNOWN;
  }

 private:
  std::vector<int> descriptors_;
  bool whole_ = true;
};

struct PerfCounters final : Counters {
  std::vector<std::unique_ptr<Event>> events;

  PerfCounters() {
    std::vector<int> threads = thread_ids();
    for (const auto& event : EVENTS) events.push_back(std::make_unique<Event>(event.type, event.config, threads));
    for (auto& event : events) event->enable(true);
  }

  std::vector<int64_t> read() override {
    for (auto& event : events) event->enable(false);
    std::vector<int64_t> totals;
    for (auto& event : events) totals.push_back(event->total());
    return totals;
  }
};

}  // namespace

#else

void move_to_cpu(unsigned) {}

struct PerfCounters final : Counters {
  std::vector<int64_t> read() override { return {}; }
};

#endif

std::shared_ptr<Counters> start_counters() { return std::make_shared<PerfCounters>(); }

}  // namespace lanegate::host
