// These have moved. This entry point keeps the names that it was released with.
export { type MedianInterval, median, medianInterval, quantile, signTest, sum } from "@lanegate/core/stats";
