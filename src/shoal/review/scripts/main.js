// The review app: the report's page, with the board and the tools.

import { find, isTyping } from "../../report/scripts/elements.js";
import { start } from "../../report/scripts/selection.js";
import { openCodebook } from "./codebook.js";
import { openCoding } from "./coding.js";
import { openHistory } from "./history.js";
import { keepUp, server, takeStatus } from "./server.js";
import "../../report/scripts/explorer.js";
import "./board.js";
import "./tools.js";

const SHORTCUTS = { c: openCoding, b: openCodebook, h: openHistory };

document.addEventListener("keydown", (event) => {
  if (
    event.ctrlKey ||
    event.metaKey ||
    event.altKey ||
    isTyping(event) ||
    find("dialog[open]") ||
    !SHORTCUTS[event.key]
  )
    return;
  event.preventDefault();
  SHORTCUTS[event.key]();
});
for (const close of document.querySelectorAll("dialog .close"))
  close.addEventListener("click", () => close.closest("dialog").close());

start();
takeStatus(server);
keepUp();
