import { join } from "node:path";
import type { CounterSample } from "@lanegate/schema";
import { csvRows, numberIn, productOf, recordOf, valuesIn } from "./cells.js";
import type { ExternalProfiler } from "./profiler.js";

type Row = Record<string, string | undefined>;

const SPILL = "Spill Memory Per Thread";
const REGISTERS = "Register File Size Per Thread";
/** `name[SIMD32 {48; 1; 1} {64; 1; 1}]`: groups, then the items of one. */
const SHAPE = /^(.*)\[SIMD\S* \{([\d; ]+)\} \{([\d; ]+)\}\]$/;
/** Copies and fills are listed under the driver's function, and are no launches. */
const COMMAND = /^(?:zeCommandListAppend|clEnqueue)/;

/** The rows of every table. Some releases give each launch two small tables, its name and then its metrics. */
function rowsOf(report: string): Row[] {
  const rows: Row[] = [];
  let header: string[] = [];
  for (const cells of csvRows(report, (line) => line.includes(","))) {
    if (cells[0] === "Kernel" || cells.includes("GpuTime[ns]")) {
      header = cells;
    } else if (header[0] === "Kernel") {
      // A name that is not quoted may hold commas.
      const nameCells = Math.max(cells.length - header.length, 0) + 1;
      rows.push(recordOf(header, [cells.slice(0, nameCells).join(", "), ...cells.slice(nameCells)]));
    } else {
      Object.assign(rows.at(-1) ?? {}, recordOf(header, cells));
    }
  }
  return rows;
}

function parse(report: string): CounterSample[] {
  const rows = rowsOf(report);
  const properties = new Map(rows.filter((row) => SPILL in row).map((row) => [row.Kernel, row]));
  const launches = rows.filter((row) => "GlobalInstanceId" in row && !COMMAND.test(row.Kernel ?? ""));
  return launches.map((row) => {
    const [, kernel = row.Kernel ?? "", groups, items] = SHAPE.exec(row.Kernel ?? "") ?? [];
    const known = properties.get(row.Kernel) ?? properties.get(kernel);
    return {
      launch: {
        kernel,
        groups: productOf(groups),
        items: productOf(items),
        registers: numberIn(known?.[REGISTERS]),
        spill_bytes: numberIn(known?.[SPILL]),
      },
      values: valuesIn(row, "unitrace"),
    };
  });
}

export const unitrace: ExternalProfiler = {
  help: "unitrace is built from intel/pti-gpu, and needs dev.xe.observation_paranoid=0 (dev.i915.perf_stream_paranoid on i915)",
  usualPaths: [],
  prefix: (program, reportDir, usage) => [
    program,
    ...["-q", "-g", "ComputeBasic", "--device-timing", "--verbose"],
    // Either way it waits for PTI_ENABLE_COLLECTION=1 in the worker.
    usage.includes("--start-paused") ? "--start-paused" : "--conditional-collection",
    ...["--output", join(reportDir, "unitrace.csv")],
  ],
  parse,
};
