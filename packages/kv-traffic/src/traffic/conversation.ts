import type { Completion } from "@lanegate/endpoint";
import type { KvPlan } from "@lanegate/schema";
import type { Message } from "../engines/engine.js";

/** A request's messages, and the nonce that its answer must repeat. */
export interface Prompt {
  readonly messages: readonly Message[];
  readonly nonce: string;
}

type Layout = Pick<KvPlan, "shape" | "boundary">;

function question(nonce: string): string {
  return `The code is ${nonce}. What is the code? Reply with the code only.`;
}

/** A document and a question on it, as one turn. The boundary ends the part that branches repeat. */
export function documentPrompt(document: string, nonce: string, layout?: Layout): Prompt {
  const [prefix, suffix] = [`${document}\n\n`, question(nonce)];
  if (layout?.boundary !== "explicit") return { messages: [{ role: "user", content: prefix + suffix }], nonce };
  const plain = (text: string) => ({ type: "text", text }) as const;
  const marked = (text: string) => ({ ...plain(text), prompt_cache_breakpoint: { mode: "explicit" } });
  const content = layout.shape === "appended" ? [marked(prefix + suffix)] : [marked(prefix), plain(suffix)];
  return { messages: [{ role: "user", content }], nonce };
}

export interface WarmTurn {
  readonly document: string;
  readonly prompt: Prompt;
  readonly reply: Completion;
}

/** A request that continues the warm prefix with a question of its own. */
export function branchPrompt({ document, prompt, reply }: WarmTurn, nonce: string, layout: Layout): Prompt {
  if (layout.shape === "changed-suffix") return documentPrompt(document, nonce, layout);
  const assistant: Message = {
    role: "assistant",
    content: reply.text,
    ...(reply.reasoningField !== null && { [reply.reasoningField]: reply.reasoning }),
  };
  return { messages: [...prompt.messages, assistant, { role: "user", content: question(nonce) }], nonce };
}
