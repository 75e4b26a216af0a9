// Loads the parts of the explorer. Each redraws itself whenever the selection changes.

import "./controls.js";
import "./list.js";
import "./texts.js";
import "./download.js";
import "./timeline.js";
import "./map.js";
