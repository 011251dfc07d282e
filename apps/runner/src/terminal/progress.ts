import type { Progress } from "@lanegate/core";
import { plain } from "./text.js";

const BAR_CELLS = 20;
const REDRAW_MS = 100;

export interface ProgressLine {
  update(progress: Progress): void;
  note(line: string): void;
  clear(): void;
}

/**
 * One line, redrawn in place on a terminal; elsewhere, a line for each new task. It has no timer of its own, so
 * nothing wakes this process while an arm is being timed.
 */
export function createProgressLine(stream: NodeJS.WriteStream): ProgressLine {
  const inPlace = stream.isTTY && process.env.TERM !== "dumb";
  let shownTask = "";
  let drawnAtMs = 0;
  const clear = (): void => {
    if (inPlace) stream.write("\r\x1b[K");
  };
  return {
    clear,
    note(line) {
      clear();
      stream.write(`${line}\n`);
    },
    update({ task, done, total }) {
      const isNew = task !== shownTask;
      shownTask = task;
      if (!inPlace) {
        if (isNew) stream.write(`${plain(task)}\n`);
        return;
      }
      if (!isNew && performance.now() - drawnAtMs < REDRAW_MS) return;
      drawnAtMs = performance.now();
      const line =
        done === undefined || !total ? `${plain(task)}…` : `${bar(done / total)} ${plain(task)} ${done}/${total}`;
      stream.write(`\r${line.slice(0, (stream.columns || 80) - 1)}\x1b[K`);
    },
  };
}

function bar(share: number): string {
  return "█".repeat(Math.round(Math.min(1, Math.max(0, share)) * BAR_CELLS)).padEnd(BAR_CELLS, "░");
}
