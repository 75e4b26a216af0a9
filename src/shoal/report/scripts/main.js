// The entry point of the report's page.

import { start } from "./selection.js";
import "./explorer.js";

start();
