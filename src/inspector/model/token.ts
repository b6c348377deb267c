// The token comes in the URL's fragment, which no request carries, and is kept for this tab alone.
const STORAGE_KEY = "token";

const offeredToken = (): string | undefined => /^#token=([\w-]+)$/.exec(location.hash)?.[1];

let current = "";

export const token = (): string => current;

export function takeToken(): void {
  const offered = offeredToken();
  current = offered ?? "";
  if (offered) history.replaceState(null, "", "/");
  try {
    if (offered) sessionStorage.setItem(STORAGE_KEY, offered);
    else current = sessionStorage.getItem(STORAGE_KEY) ?? "";
  } catch {
    // A browser that blocks storage needs the link again after a reload.
  }
  // A newer link, pasted into a tab that is on the same port, does not load the page by itself.
  addEventListener("hashchange", () => offeredToken() && location.reload());
}
