// Asking a question, and the controls that questions share.

import { button, element, find, focused } from "../../report/scripts/elements.js";
import { thousands } from "../../report/scripts/figures.js";
import { state } from "../../report/scripts/selection.js";
import { complain, isBusy } from "./server.js";

export const field = (label, control) => element("label", {}, label, control);
export const hint = (words) => element("p", { className: "hint" }, words);
export const textBox = (name, value = "") => element("input", { name, value, dir: "auto", autocomplete: "off" });
export const tickBox = (name, label, checked = false) =>
  element("label", { className: "choice" }, element("input", { type: "checkbox", name, checked }), label);

/** @param {string} typed */
export const wordsIn = (typed) =>
  typed
    .split(/[,\n]/)
    .map((word) => word.trim())
    .filter(Boolean);

/** A menu that starts with nothing chosen, so that Enter alone changes nothing. */
export const menuOf = (name, options) =>
  element(
    "select",
    { name, required: true },
    new Option("Choose…", ""),
    ...options.map(([value, text]) => new Option(text, value)),
  );

/** A button that ignores clicks while the app is busy, and the second of a double click, which would act twice. */
export const toolButton = (label, use, properties = {}) =>
  button(label, (event) => event.detail > 1 || isBusy() || Promise.resolve(use()).catch(complain), properties);

/**
 * Opens a dialog with a form. If `submit` fails, the dialog stays open and says why.
 * @param {(answers: Record<string, string>) => Promise<unknown>} submit
 */
export function ask(title, verb, fields, submit) {
  const [dialog, opener] = [find("#ask"), focused()];
  const [part, home] = [(selector) => dialog.querySelector(selector), opener.closest("#results, #board, dialog")];
  part("h3").textContent = title;
  part(".main").textContent = verb;
  part(".fault").textContent = "";
  part(".fields").replaceChildren(...fields);
  part(".cancel").onclick = () => dialog.close();
  let isSaving = false;
  part("form").onsubmit = async (event) => {
    event.preventDefault();
    if (isSaving) return;
    isSaving = true;
    part(".fault").textContent = "";
    try {
      await submit(Object.fromEntries([...new FormData(event.target)].map(([name, value]) => [name, String(value)])));
      dialog.close();
      const places = [`[data-key="${opener.dataset.key}"]`, "h3[tabindex], [tabindex='0']"];
      places
        .map((selector) => home?.querySelector(selector))
        .find(Boolean)
        ?.focus({ preventScroll: true });
    } catch (error) {
      part(".fault").textContent = error.message;
    } finally {
      isSaving = false;
    }
  };
  // In a box, Enter submits by itself. In a menu, it does so once something is chosen.
  part("form").onkeydown = (event) => {
    if (event.key !== "Enter" || !event.target.matches("select[required]") || /^(new)?$/.test(event.target.value))
      return;
    event.preventDefault();
    part("form").requestSubmit();
  };
  dialog.showModal();
  if (focused().matches("input")) focused().select();
}

/**
 * A menu of the clusters other than `near`, grouped by theme, with the theme of `near` first. Typing finds a name.
 * @param {Cluster} [near]
 */
export function clusterMenu(near) {
  const { run } = state;
  const menu = menuOf("cluster", []);
  const isNear = (theme) => Number(theme[0] === near?.theme);
  for (const [theme, label] of run.themes.toSorted((a, b) => isNear(b) - isNear(a))) {
    const own = run.clusters.filter((one) => one.theme === theme && one.id !== near?.id);
    const options = own.map((one) => new Option(`${one.name} (${thousands(one.size)})`, String(one.id)));
    if (own.length) menu.append(element("optgroup", { label }, ...options));
  }
  return menu;
}

/** A menu whose last choice is a new one, and the box for its name, which shows only then. */
export function withNew(menu, label, offer) {
  const name = Object.assign(field("Its name", textBox("name")), { hidden: true });
  menu.append(new Option(offer, "new"));
  menu.onchange = () => {
    name.hidden = menu.value !== "new";
  };
  return [field(label, menu), name];
}

export const toneMenu = () =>
  menuOf("tone", [
    ["negative", "Complaint"],
    ["neutral", "Neutral"],
    ["positive", "Praise"],
  ]);
