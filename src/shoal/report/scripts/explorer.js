// Each of these draws its own part of the explorer whenever the selection changes.

import "./controls.js";
import "./list.js";
import "./texts.js";
import "./download.js";
import "./timeline.js";
import "./map.js";
