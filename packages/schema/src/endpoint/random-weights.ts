/** In the name and chat template of a demo model, and in the notes of any record measured on random weights. */
export const RANDOM_WEIGHTS_MARK = "lanegate-random-weights";

/** Whether a model's name or template, or a server's command, shows that the weights are not real. */
export function showsRandomWeights(text: string): boolean {
  return /random[-_]weights|tiny[-_]random|--load[-_]format[ =]['"]?dummy/i.test(text);
}
