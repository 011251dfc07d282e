/** How many elements, groups or items these extents span. */
export function product(extents: readonly number[] = []): number {
  return extents.reduce((total, extent) => total * extent, 1);
}
