import { type Config, configReader } from "./commands/config.js";
import { type Diag, diagReader } from "./commands/diag.js";
import { type Discovery, discoveryReader } from "./commands/discovery.js";
import { type Health, healthReader } from "./commands/health.js";
import { type ListGpus, listGpusReader } from "./commands/list-gpus.js";
import { type Ps, psReader } from "./commands/ps.js";
import { type Dump, dumpReader, type QueryGpu, queryGpuReader } from "./commands/samples.js";
import { type Stats, statsReader } from "./commands/stats.js";
import { type Summary, summaryReader } from "./commands/summary.js";
import { type Topology, topologyReader } from "./commands/topology.js";
import { type TopologyMatrix, topologyMatrixReader } from "./commands/topology-matrix.js";
import { type Version, versionReader } from "./commands/version.js";
import type { Input } from "./input/decode.js";
import type { AnyReader, Parsed, ParseOptions } from "./reader.js";
import { readFirstAnswer } from "./recognise.js";

/** Any command's result. `kind` tells which. */
export type Output =
  | Config
  | Diag
  | Discovery
  | Dump
  | Health
  | ListGpus
  | Ps
  | QueryGpu
  | Stats
  | Summary
  | Topology
  | TopologyMatrix
  | Version;

/** Throws an `XpuSmiError` for anything but an answer. */
export type Parser<Result> = (input: Input, options?: ParseOptions) => Result;

// `discovery` is known by keys such as a device's name, which any command's JSON may gain, so it is asked last.
const READERS: AnyReader[] = [
  psReader,
  dumpReader,
  queryGpuReader,
  healthReader,
  statsReader,
  topologyReader,
  topologyMatrixReader,
  configReader,
  diagReader,
  versionReader,
  summaryReader,
  listGpusReader,
  discoveryReader,
];

function parserOf<Result extends Parsed<string>>(...wanted: AnyReader[]): Parser<Result> {
  return (input, options = {}) => readFirstAnswer(input, { wanted, all: READERS }, options) as Result;
}

/** Recognises the command, the version and the format by itself. */
export const parse = parserOf<Output>(...READERS);

export const parseConfig = parserOf<Config>(configReader);
export const parseDiag = parserOf<Diag>(diagReader);
export const parseDiscovery = parserOf<Discovery>(discoveryReader);
export const parseDump = parserOf<Dump>(dumpReader);
export const parseHealth = parserOf<Health>(healthReader);
export const parseListGpus = parserOf<ListGpus>(listGpusReader);
export const parsePs = parserOf<Ps>(psReader);
export const parseQueryGpu = parserOf<QueryGpu>(queryGpuReader);
export const parseStats = parserOf<Stats>(statsReader);
export const parseSummary = parserOf<Summary>(summaryReader);
export const parseTopology = parserOf<Topology>(topologyReader);
export const parseTopologyMatrix = parserOf<TopologyMatrix>(topologyMatrixReader);
export const parseVersion = parserOf<Version>(versionReader);
