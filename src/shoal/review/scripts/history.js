// The history: every correction that is in force, whoever made it and when, each with a way to take it back.

import { element, find } from "../../report/scripts/elements.js";
import { thousands } from "../../report/scripts/figures.js";
import { fold } from "../../report/scripts/search.js";
import { hint, toolButton } from "./dialog.js";
import { complain, inTurn, post } from "./server.js";
import { save } from "./steps.js";

const SHOWN = 200; // of each heading
const [dialog, filter] = [find("#history"), find("#history-filter")];
/** @type {{stamp: string, corrections: {heading: string, section: string, place: number, words: string}[]}} */
let listed = { stamp: "", corrections: [] };

async function load() {
  listed = await inTurn(() => post("/history"));
  drawCorrections();
}

async function takeBack({ section, place }) {
  const fault = dialog.querySelector(".fault");
  fault.textContent = "";
  await save({ kind: "take_back", section, place }, listed.stamp).catch((error) => {
    fault.textContent = error.message;
  });
  await load();
  filter.focus({ preventScroll: true });
}

function drawCorrections() {
  const found = listed.corrections.filter(({ words }) => fold(words).includes(fold(filter.value.trim())));
  const parts = [...new Set(found.map(({ heading }) => heading))].flatMap((heading) => {
    const own = found.filter((one) => one.heading === heading);
    const lines = own.slice(0, SHOWN).map((one) =>
      element(
        "li",
        {},
        element("span", { dir: "auto" }, one.words),
        toolButton("Take back", () => takeBack(one), { ariaLabel: `Take back: ${one.words}` }),
      ),
    );
    const rest = own.length > SHOWN ? [hint(`${thousands(own.length - SHOWN)} more. Type to find one.`)] : [];
    return [element("h4", {}, heading), element("ul", {}, ...lines), ...rest];
  });
  const nothing = hint(
    listed.corrections.length ? "No correction has those words." : "Nothing has been corrected yet.",
  );
  find("#corrections").replaceChildren(...(parts.length ? parts : [nothing]));
}

export function openHistory() {
  filter.value = "";
  dialog.querySelector(".fault").textContent = "";
  load().then(() => dialog.showModal(), complain);
}

filter.addEventListener("input", drawCorrections);
find("#open-history").addEventListener("click", openHistory);
