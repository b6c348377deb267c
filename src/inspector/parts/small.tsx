// Small pieces that several views use.
import { Check, Copy, type LucideIcon, Search } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { messageOf } from "../../protocol/errors.js";
import type { RunState } from "../../protocol/generated/types.js";
import { age, moment } from "../model/format.js";
import { LOOKS, lookOf } from "../model/looks.js";
import { now } from "../model/time.js";

const COPIED_MS = 1500;

export const StateDot = ({ session }: { session: RunState }): VNode => (
  <span class="dot" data-state={lookOf(session)} role="img" aria-label={LOOKS[lookOf(session)].name} />
);

export const StateBadge = ({ session }: { session: RunState }): VNode => (
  <span class="badge" data-state={lookOf(session)} role="status">
    <span class="dot" data-state={lookOf(session)} />
    {LOOKS[lookOf(session)].name}
  </span>
);

export const Age = ({ time }: { time: number }): VNode => <time title={moment(time)}>{age(now.value - time)}</time>;

export const Failure = ({ error }: { error: Error | string | undefined }): VNode | null =>
  error === undefined ? null : (
    <p class="failure" role="alert">
      {messageOf(error)}
    </p>
  );

export function Empty({
  icon: Icon,
  title,
  children,
}: {
  icon: LucideIcon;
  title: string;
  children?: ComponentChildren;
}): VNode {
  return (
    <div class="empty">
      <Icon />
      <h2>{title}</h2>
      {children && <p>{children}</p>}
    </div>
  );
}

export function SearchBox({
  name,
  value,
  onChange,
}: {
  name: string;
  value: string;
  onChange(text: string): void;
}): VNode {
  return (
    <label class="search">
      <Search />
      <input
        type="search"
        aria-label={name}
        placeholder={name}
        value={value}
        spellcheck={false}
        onInput={({ currentTarget }) => onChange(currentTarget.value)}
      />
    </label>
  );
}

export function CopyButton({ name, text }: { name: string; text: string }): VNode {
  const [isCopied, setCopied] = useState(false);
  async function copy(): Promise<void> {
    await navigator.clipboard.writeText(text);
    setCopied(true);
    setTimeout(() => setCopied(false), COPIED_MS);
  }
  return (
    <button type="button" class="icon" aria-label={name} title={name} onClick={copy}>
      {isCopied ? <Check /> : <Copy />}
    </button>
  );
}
