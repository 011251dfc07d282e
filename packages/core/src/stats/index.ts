export { type MedianInterval, medianInterval, signTest } from "./sign.js";
export { median, quantile, sum } from "./summary.js";
