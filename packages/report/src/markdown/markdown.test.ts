import { visibleText } from "@lanegate/core";
import fc from "fast-check";
import MarkdownIt from "markdown-it";
import { expect, it } from "vitest";
import { renderMarkdown } from "./render.js";

const markdown = new MarkdownIt({ html: true, linkify: true });
const PIECES = [
  "<b>",
  "</code>",
  "[a](b)",
  "![",
  "`",
  "``",
  "|",
  "\\",
  "*",
  "_",
  "~~",
  "&amp;",
  "# ",
  "- ",
  "1. ",
  "> ",
  "\n",
  " ",
];
const usersText = fc
  .array(fc.constantFrom(...PIECES, "word", "é", "https://example.test/a", "@someone", "#12", "$x$", "===", "\u001b"), {
    maxLength: 8,
  })
  .map((pieces) => `${pieces.join("")}.`);

function rendered(text) {
  const lead = [
    { kind: "table", columns: ["a", "b"], rows: [[text, { code: text }]] },
    { kind: "list", items: [text] },
  ];
  return markdown.render(renderMarkdown({ title: text, verdict: "pass", reason: text, lead, sections: [] }));
}

const tagsOf = (html) => html.match(/<[^>]*>/g).filter((tag) => !/^<\/?code>$/.test(tag));
const textOf = (html) => markdown.utils.unescapeAll(html.replace(/<\/?code>/g, "").replaceAll("\\", "\\\\"));

it("turns a message's backticks into code, and nothing else into markup", () => {
  const inMessage = (message) => {
    const lead = [{ kind: "table", columns: ["a"], rows: [[{ message }]] }];
    return markdown.render(renderMarkdown({ title: "t", verdict: "pass", reason: "r", lead, sections: [] }));
  };
  expect(inMessage("set `nan: class` or `a|b`")).toContain("set <code>nan: class</code> or <code>a|b</code>");
  const structure = tagsOf(inMessage("plain"));
  fc.assert(
    fc.property(usersText, (text) => {
      expect(tagsOf(inMessage(text))).toEqual(structure);
    }),
    { seed: 1, numRuns: 500 },
  );
});

it("keeps any text as text, in a heading, a paragraph, a cell and a list", () => {
  const structure = tagsOf(rendered("plain"));
  fc.assert(
    fc.property(usersText, (text) => {
      const html = rendered(text);
      expect(tagsOf(html)).toEqual(structure);
      const places = [...html.matchAll(/<(p|td|li)>(.*)<\/\1>/g)].map((match) => textOf(match[2]).trim());
      expect(places).toEqual(Array(4).fill(visibleText(text).trim()));
    }),
    { seed: 1, numRuns: 500 },
  );
});
