import { sum } from "@lanegate/core/stats";
import { inverse, Matrix } from "ml-matrix";
import type { Axes, Setting } from "./axes.js";
import { mean, type Standing } from "./standings.js";

/** Keeps the fit solvable, and leaves a value that was never measured wide open. */
const RIDGE = 1e-4;
/** Measurements beyond one for each effect, before the fit's own error is believed. */
const SPARE_MEASUREMENTS = 8;
/** However well the fit does, an untried setting may hold a surprise of this share. */
const LEAST_ERROR = 0.02;
const ERRORS_OF_HOPE = 3;

export interface Forecast {
  /** How little the measurements so far say about it. */
  readonly novelty: number;
  /** The most merit that it could plausibly have; `Infinity` until the fit has been tested. */
  readonly hope: number;
}

/**
 * Fits one effect to each value of each axis. Where the axes interact, or the noise is high, the fit misses by more,
 * so hopes stay high and more settings get measured.
 */
export function forecaster(axes: Axes, standings: readonly Standing[]): (setting: Setting) => Forecast {
  const columns = Object.entries(axes).flatMap(([name, values]) => values.map((value) => ({ name, value })));
  const rowOf = (setting: Setting): number[] => columns.map(({ name, value }) => Number(setting[name] === value));
  const known = standings.flatMap(({ setting, merit }) => (merit === null ? [] : [{ row: rowOf(setting), merit }]));
  if (known.length === 0) return () => ({ novelty: 0, hope: Infinity });

  const level = mean(known.map(({ merit }) => merit));
  const design = new Matrix(known.map(({ row }) => row));
  const spread = inverse(design.transpose().mmul(design).add(Matrix.eye(columns.length).mul(RIDGE)));
  const effects = spread.mmul(design.transpose()).mmul(Matrix.columnVector(known.map(({ merit }) => merit - level)));
  const predict = (row: number[]): number => level + Matrix.columnVector(row).dot(effects);
  const leverage = (row: number[]): number => Matrix.rowVector(row).mmul(spread).dot(Matrix.rowVector(row));

  const spare = Math.round(known.length - sum(known.map(({ row }) => leverage(row))));
  const missed = sum(known.map(({ row, merit }) => (merit - predict(row)) ** 2));
  const error = spare < SPARE_MEASUREMENTS ? Infinity : Math.max(LEAST_ERROR, Math.sqrt(missed / spare));
  return (setting) => {
    const row = rowOf(setting);
    const novelty = leverage(row);
    return { novelty, hope: predict(row) + ERRORS_OF_HOPE * error * Math.sqrt(1 + novelty) };
  };
}
