// Every test, in one browser.

import "./counts.test.js";
import "./items.test.js";
import "./page.test.js";
import "./startup.test.js";
import "./verdict.test.js";
import "./view.test.js";
