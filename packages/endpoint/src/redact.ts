export { dataRedactor, SHORTEST_SECRET } from "@lanegate/core";
