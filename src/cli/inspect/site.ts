// The page's files, and the two routes that are about the inspector rather than the runtime.

import { type IncomingMessage, type ServerResponse, STATUS_CODES } from "node:http";
import { readOwnFile } from "../../packaging/own-files.js";
import { messageOf } from "../../protocol/errors.js";
import { accessOf, type Tokens } from "../../server/listeners/tokens.js";
import type { Site } from "../../server/listeners/websocket.js";
import type { Source } from "./source.js";

const FILES = [
  { path: "/", file: "inspector.html", type: "text/html" },
  { path: "/inspector.js", file: "inspector.js", type: "text/javascript" },
  { path: "/inspector.css", file: "inspector.css", type: "text/css" },
  { path: "/inspector.svg", file: "inspector.svg", type: "image/svg+xml" },
];

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self' data:",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
  "trusted-types dompurify",
];

const HEADERS = {
  "content-security-policy": POLICY.join("; "),
  "cross-origin-opener-policy": "same-origin",
  "cross-origin-resource-policy": "same-origin",
  "referrer-policy": "no-referrer",
  "x-content-type-options": "nosniff",
  "x-dns-prefetch-control": "off",
  "cache-control": "no-store",
};

/** Any port, since a tunnel may choose its own. Another name is a foreign site that resolves to this machine. */
const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i;

const admits = ({ headers: { host = "", origin } }: IncomingMessage): boolean =>
  LOOPBACK_HOST.test(host) && (origin === undefined || origin === `http://${host}`);

function send(response: ServerResponse, status: number, body?: string | Buffer, type = "text/plain"): void {
  response
    .writeHead(status, { ...HEADERS, "content-type": `${type}; charset=utf-8` })
    .end(body ?? STATUS_CODES[status]);
}

export function createSite(source: Source, tokens: Tokens): Site {
  const files = new Map(FILES.map(({ path, file, type }) => [path, { type, body: readOwnFile(file) }]));
  return {
    admits,
    answer(path, request, response) {
      const route = `${request.method} ${path}`;
      const file = request.method === "GET" || request.method === "HEAD" ? files.get(path) : undefined;
      if (file) send(response, 200, file.body, file.type);
      else if (!accessOf(request.headers, tokens)) send(response, 401);
      else if (route === "GET /source") send(response, 200, JSON.stringify(source.describe()), "application/json");
      else if (route === "POST /daemon" && source.startDaemon) {
        request.setTimeout(0);
        source.startDaemon().then(
          () => send(response, 200),
          (error: unknown) => send(response, 409, messageOf(error)),
        );
      } else send(response, 404);
    },
  };
}
