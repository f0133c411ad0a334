// Every test, in one browser.

import "./page.test.js";
import "./startup.test.js";
import "./verdict.test.js";
import "./view.test.js";
