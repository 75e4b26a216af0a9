// The codebook: a list of the codes, each of which can be changed, merged or deleted.

import { element, find, keyed } from "../../report/scripts/elements.js";
import { counted, thousands } from "../../report/scripts/figures.js";
import { NOTHING, select, showTexts, state } from "../../report/scripts/selection.js";
import { ask, field, hint, menuOf, textBox, tickBox, toolButton, wordsIn } from "./dialog.js";
import { complain, inTurn, post } from "./server.js";
import { save } from "./steps.js";

const dialog = find("#codebook");

/**
 * Opens the form that makes or changes a code.
 * @param {Partial<Code>} code What the boxes start with.
 * @param {{kind: string, code?: string, cluster?: number}} action
 */
export function askCode(
  { name = "", description = "", theme = "", keywords = [], only_keywords = false },
  action,
  remark = "",
) {
  const fields = [
    field("Name", textBox("name", name)),
    field("What it covers (optional)", textBox("description", description)),
    field("Its theme (optional)", textBox("theme", theme)),
    field(
      "Keywords, separated by commas (optional). A text with any of them gets the code.",
      textBox("keywords", keywords.join(", ")),
    ),
    tickBox("only_keywords", "Only texts with a keyword. The model adds none.", only_keywords),
    ...(remark ? [hint(remark)] : []),
  ];
  ask(
    action.code ? `Change “${name}”` : "Make a code",
    action.code ? "Save" : "Make the code",
    fields,
    async (answers) => {
      // A keyword may hold a comma, and must not be cut there unless the user has typed in the box.
      const typed = answers.keywords === keywords.join(", ") ? keywords : wordsIn(answers.keywords);
      await change({ ...action, ...answers, keywords: typed, only_keywords: "only_keywords" in answers });
    },
  );
}

async function change(action) {
  await save(action);
  if (dialog.open) await drawCodes();
}

/**
 * @param {Code} code
 * @param {Code[]} codes
 */
function drawCode(code, codes) {
  const { name, description, keywords, only_keywords, byPeople } = code;
  const others = codes.filter((other) => other !== code).map((other) => [other.name, other.name]);
  const id = state.run.codes.find(([, own]) => own === name)?.[0];
  const read = (coded) => () => {
    dialog.close();
    select({ ...NOTHING, code: id, coded });
    showTexts();
  };
  const loss = byPeople ? `It is taken off the ${counted(byPeople, "text")} that people gave it to. ` : "";
  const tools = {
    Change: () => askCode(code, { kind: "edit_code", code: name }),
    Merge:
      others.length &&
      (() =>
        ask(`Merge “${name}”`, "Merge", [field("Into the code", menuOf("into", others))], ({ into }) =>
          change({ kind: "merge_codes", code: name, into }),
        )),
    Delete: () =>
      ask(`Delete “${name}”`, "Delete", [hint(`${loss}Undo brings it back.`)], () =>
        change({ kind: "delete_code", code: name }),
      ),
    "Its texts": id !== undefined && read(null),
    [`${thousands(byPeople)} coded by people`]: id !== undefined && byPeople && read("people"),
  };
  const buttons = Object.entries(tools)
    .filter(([, use]) => use)
    .map(([label, use]) => keyed(`${label}-${codes.indexOf(code)}`, toolButton(label, use)));
  const rule = keywords.length ? `${only_keywords ? "Only the keywords" : "Keywords"}: ${keywords.join(", ")}` : "";
  const about = [description, rule].filter(Boolean).map((words) => element("small", { dir: "auto" }, words));
  return element(
    "li",
    {},
    element("span", {}, element("b", { dir: "auto" }, name), ...about),
    element("span", {}, ...buttons),
  );
}

async function drawCodes() {
  /** @type {Code[]} */
  const codes = await inTurn(() => post("/codes"));
  const none = element(
    "li",
    {},
    "There are no codes yet. Add one here, or tick themes on the board and choose “Make codes”.",
  );
  dialog.querySelector("ul").replaceChildren(...(codes.length ? codes.map((code) => drawCode(code, codes)) : [none]));
}

export const openCodebook = () => drawCodes().then(() => dialog.showModal(), complain);

find("#open-codebook").addEventListener("click", openCodebook);
find("#add-code").addEventListener("click", () => askCode({}, { kind: "make_code" }));
