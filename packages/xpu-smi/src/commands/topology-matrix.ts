import { unrecognisedShape } from "../errors.js";
import { type JsonObject, objectList } from "../input/json.js";
import type { Line } from "../input/lines.js";
import { type Body, type Context, ignoreLine, type Parsed, type Reader } from "../reader.js";
import { Fields } from "../values/fields.js";
import { count, listOf, text } from "../values/values.js";

/** A tile of a card, such as `GPU 1/0`, or a network card. */
export interface TopologyNode {
  readonly name: string;
  readonly deviceId: number | null;
  readonly tileId: number | null;
  readonly cpuList: string | null;
}

export interface TopologyLink {
  /** `S`, `MDF`, `XL`, `XL*`, `PIX`, `PXB`, `PHB`, `NODE` or `SYS`. */
  readonly type: string | null;
  /** Of an Xe Link. */
  readonly laneCount: number | null;
  readonly extra: JsonObject;
}

/** `topology -m`. `links[a][b]` joins `nodes[a]` to `nodes[b]`. */
export interface TopologyMatrix extends Parsed<"topology-matrix"> {
  readonly nodes: TopologyNode[];
  readonly links: TopologyLink[][];
}

interface Row {
  readonly node: TopologyNode;
  readonly links: TopologyLink[];
}

const NODE_NAME = /GPU ?\d+\/\d+|NIC ?\d+/g;
const isHeader = ({ flat }: Line): boolean => /^(?:GPU|NIC) ?\d/.test(flat) && flat.endsWith("CPU Affinity");

export const topologyMatrixReader: Reader<TopologyMatrix> = {
  kind: "topology-matrix",
  json: {
    keys: ["topo_list"],
    matches: (entry) => "topo_list" in entry || ("matrix" in entry && "headers" in entry),
    read([entry = {}]) {
      const matrix = objectList(entry.matrix);
      const rows = matrix ? matrix.map(readMatrixRow) : readPairs(objectList(entry.topo_list) ?? []);
      return square(rows, rows.length, Object.keys(entry));
    },
  },
  text: {
    heading: "CPU Affinity",
    matches: isHeader,
    read(lines, context) {
      const size = (lines.find(isHeader) as Line).flat.match(NODE_NAME)?.length ?? 0;
      const rows = lines.filter((line) => !isHeader(line)).flatMap((line) => readLine(line, size, context));
      const seen = rows.map(({ node }) => node.name);
      return square(rows, size, seen);
    },
  },
};

function square(rows: Row[], size: number, seen: string[]): Body<TopologyMatrix> {
  if (size === 0 || rows.length !== size || rows.some(({ links }) => links.length !== size)) {
    throw unrecognisedShape("topology matrix", ["a link for every pair of nodes"], seen);
  }
  return { nodes: rows.map(({ node }) => node), links: rows.map(({ links }) => links) };
}

function nodeOf(name: string, cpuList: string | null): TopologyNode {
  const ids = /^GPU ?(\d+)\/(\d+)$/.exec(name);
  return { name, deviceId: count(ids?.[1]), tileId: count(ids?.[2]), cpuList };
}

function linkOf(code: string): TopologyLink {
  const lanes = /^XL(\d+)$/.exec(code);
  return { type: lanes ? "XL" : text(code), laneCount: count(lanes?.[1]), extra: {} };
}

function readLine(line: Line, size: number, context: Context): Row[] {
  const name = /^(?:GPU ?\d+\/\d+|NIC ?\d+)(?=[\s|])/.exec(line.flat)?.[0];
  if (name === undefined) {
    ignoreLine(line, context);
    return [];
  }
  const cells = line.flat.slice(name.length).match(/[^\s|]+/g) ?? [];
  return [{ node: nodeOf(name, text(cells.slice(size).join(""))), links: cells.slice(0, size).map(linkOf) }];
}

function readMatrixRow(row: JsonObject): Row {
  const codes = Array.isArray(row.connections) ? row.connections : [];
  return {
    node: nodeOf(text(row.tile) ?? "", text(row.cpu_affinity)),
    links: codes.map((code) => linkOf(text(code) ?? "")),
  };
}

/** `topo_list` has one entry for each ordered pair, row by row. */
function readPairs(pairs: JsonObject[]): Row[] {
  const rows = new Map<string, Row>();
  for (const pair of pairs) {
    const fields = new Fields(pair);
    const [device, tile] = [fields.take(count, "local_device_id"), fields.take(count, "local_subdevice_id")];
    const name = fields.take(text, "local_node_type") === "NIC" ? `NIC${device ?? 0}` : `GPU ${device}/${tile ?? 0}`;
    const node = nodeOf(name, fields.take(text, "local_cpu_affinity"));
    const type = fields.take(text, "link_type");
    const lanes = fields.take(listOf(count), "port_list")?.reduce((sum, port) => sum + port, 0);
    const row = rows.get(name) ?? { node, links: [] };
    row.links.push({ type, laneCount: lanes || null, extra: fields.rest() });
    rows.set(name, row);
  }
  return [...rows.values()];
}
