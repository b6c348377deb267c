import { render } from "preact";
import { App } from "./app.js";
import { openLink } from "./model/link.js";
import { watchRoute } from "./model/route.js";
import { watchSessions } from "./model/sessions.js";
import { takeToken } from "./model/token.js";

takeToken();
watchRoute();
render(<App />, document.getElementById("app") as HTMLElement);
if (await openLink()) await watchSessions();
