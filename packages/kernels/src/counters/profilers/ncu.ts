import { join } from "node:path";
import type { CounterSample } from "@lanegate/schema";
import { columnsOf, OTHER_NAMES } from "../measures.js";
import { csvRows, numberIn, productOf, recordOf, valuesIn } from "./cells.js";
import type { ExternalProfiler } from "./profiler.js";

const REGISTERS = "launch__registers_per_thread";
/** Spills go to local memory. So do arrays on the stack, which the driver's own figure counts too. */
const LOCAL_STORES = "l1tex__t_bytes_pipe_lsu_mem_local_op_st.sum";

function sampleOf(row: Record<string, string | undefined>): CounterSample {
  const [groups, items] = [productOf(row["Grid Size"]), productOf(row["Block Size"])];
  const stored = numberIn(row[LOCAL_STORES]);
  return {
    launch: {
      kernel: row["Kernel Name"] ?? "",
      groups,
      items,
      registers: numberIn(row[REGISTERS]),
      spill_bytes: stored === null || !groups || !items ? null : stored / (groups * items),
    },
    values: valuesIn(row, "ncu"),
  };
}

/** Reads `ncu --csv --page raw --print-units base`: a header, a row of units, then a row for each launch. */
function parse(report: string): CounterSample[] {
  const errors = report.match(/^==ERROR==.*/gm);
  if (errors !== null) throw new Error(errors.map((line) => line.slice("==ERROR== ".length)).join(" "));
  const [header = [], ...rows] = csvRows(report, (line) => line.startsWith('"'));
  return rows.filter(([id]) => numberIn(id) !== null).map((cells) => sampleOf(recordOf(header, cells)));
}

/** A pattern asks for whichever name the card has. */
function requestFor(column: string): string {
  const other = OTHER_NAMES[column];
  return other === undefined ? column : `regex:^(${column}|${other})$`;
}

export const ncu: ExternalProfiler = {
  help: "Nsight Compute comes with the CUDA toolkit, and needs root or NVreg_RestrictProfilingToAdminUsers=0",
  usualPaths: ["/usr/local/cuda/bin/ncu", "/opt/cuda/bin/ncu"],
  prefix: (program, reportDir) => [
    program,
    ...["--csv", "--page", "raw", "--print-units", "base", "--clock-control", "none"],
    ...["--profile-from-start", "off", "--target-processes", "all"],
    ...["--metrics", [REGISTERS, LOCAL_STORES, ...columnsOf("ncu").map(requestFor)].join(",")],
    ...["--log-file", join(reportDir, "ncu.csv")],
  ],
  parse,
};
