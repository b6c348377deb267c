import { createHash, timingSafeEqual } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";
import { AUTH_SUBPROTOCOL_PREFIX, PROTOCOL } from "../../protocol/identity.js";

export interface Tokens {
  full: string | undefined;
  read: string | undefined;
}

/** Digests have one length, so the comparison tells nothing of a token's either. */
const digest = (token: string): Buffer => createHash("sha256").update(token).digest();

function offeredToken(headers: IncomingHttpHeaders): string | undefined {
  const protocols = (headers["sec-websocket-protocol"] ?? "").split(",").map((protocol) => protocol.trim());
  const carrier = protocols.find((protocol) => protocol.startsWith(AUTH_SUBPROTOCOL_PREFIX));
  if (carrier && protocols.includes(PROTOCOL)) return carrier.slice(AUTH_SUBPROTOCOL_PREFIX.length);
  return /^Bearer +(.+)$/i.exec(headers.authorization ?? "")?.[1];
}

export function accessOf(headers: IncomingHttpHeaders, tokens: Tokens): keyof Tokens | undefined {
  const offered = offeredToken(headers);
  if (offered === undefined) return undefined;
  const [isFull, isRead] = [tokens.full, tokens.read].map(
    (token) => token !== undefined && timingSafeEqual(digest(token), digest(offered)),
  );
  return isFull ? "full" : isRead ? "read" : undefined;
}
