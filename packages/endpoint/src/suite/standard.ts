import type { SuitePrompt } from "@lanegate/schema";

const BY_CLASS: Record<string, Record<string, string>> = {
  code: {
    "ring-buffer":
      "Write a fixed-size ring buffer of bytes in C with push, pop and peek. Explain how it tells full from empty, and add three tests.",
    "merge-bookings":
      "In Python, merge a list of overlapping room bookings, each a start and an end time. Give the function, its complexity and five edge cases with their expected results.",
    "slow-query":
      "A PostgreSQL table of 40 million parcels has the columns depot, scanned_at and status. Design the query and index that give each depot's latest failed scan, and explain the plan step by step.",
  },
  reasoning: {
    "water-tank":
      "Two pumps fill a 9,000 litre tank at 40 and 65 litres a minute, while a leak drains 15. The faster pump starts 20 minutes late and stops for 10 minutes in every hour. Work out when the tank is full, showing each step, then check the result another way.",
    "false-alarms":
      "One weld in 250 is faulty. A scanner flags 96% of faulty welds and 3% of sound ones. Derive the chance that a flagged weld is faulty, then the chance after a second independent flag, and discuss what independence assumes.",
    "ferry-timetable":
      "Three ferries leave a harbour together at 06:00 and return every 35, 50 and 84 minutes. Find every time before midnight at which two or more are in port together, and explain your method in full.",
  },
  explanation: {
    "heat-pump":
      "Explain to a new homeowner, in at least five paragraphs, how a heat pump warms a house with freezing air, and why its efficiency falls as the weather gets colder.",
    "virtual-memory":
      "Describe in detail what the processor and the operating system do when a program first touches a page of memory that it has just allocated.",
    tides:
      "Why do most coasts have two high tides a day, and why does their height change through the month? Answer as a lecture of about 500 words.",
  },
  writing: {
    "night-train":
      "Tell a story of about 600 words in which the cook on a night train finds that the only passenger has no ticket and knows every recipe aboard.",
    "library-letter":
      "Draft a one-page letter that asks a town council to open the library on Sundays. Give three arguments, answer two objections, and propose a trial.",
  },
  analysis: {
    "bakery-delivery":
      "Compare three ways for a small bakery to deliver bread: its own van, cargo bicycles and a courier. Make a table of cost, reliability and reach, then recommend one and say what would change your mind.",
    "outage-review": [
      "Here is the log of an outage at a ticket shop.",
      "09:02 A release lowers the timeout of the seat service from 8 s to 2 s.",
      "09:30 Sales open for a stadium concert; traffic rises to twelve times normal.",
      "09:31 Seat lookups take 2.4 s. The web tier retries each three times, with no delay.",
      "09:34 The database reaches its limit of 400 connections. Health checks share that pool and begin to fail.",
      "09:36 The balancer removes five of eight web servers as unhealthy.",
      "09:41 The first alert fires, on disk space, because error logs have filled a volume.",
      "09:55 The engineer on call doubles the web tier. Errors increase.",
      "10:12 The release is rolled back, but queued retries keep the database saturated.",
      "10:26 A waiting room is switched on, admitting 200 buyers a minute.",
      "10:33 Errors return to normal. 1,140 cards were charged with no ticket issued.",
      "Write the review: a summary, the chain of causes, what slowed the response, and six actions in order of value.",
    ].join("\n"),
  },
};

/** Results are comparable only on the same prompts, so these never change. */
export const STANDARD_SUITE: readonly SuitePrompt[] = Object.entries(BY_CLASS).flatMap(([name, prompts]) =>
  Object.entries(prompts).map(([id, prompt]) => ({ id, class: name, prompt })),
);
