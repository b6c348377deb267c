import { type Command, Option } from "commander";
import { ATTENTIONS } from "../../protocol/run-states.js";
import { addCommand, addRemoteCommand, ENGINES_FLAG, examples, JSON_FLAG, SESSION_ARGUMENT } from "./shared.js";
import { ageMs, changeKinds, grouping, integerFrom, label, sizeBytes, speed, time } from "./values.js";

function declareReaders(program: Command): void {
  addRemoteCommand(program, "sessions", "list the stored sessions, those that need attention first")
    .addOption(
      new Option("--state <state>", "only those in this state").choices(["idle", "running", "requires_action", "done"]),
    )
    .addOption(new Option("--attention <reason>", "only those that need attention for this reason").choices(ATTENTIONS))
    .option("--label <name=value>", "only those with this label; may be repeated", label)
    .option("--since <time>", "only those with activity since then, such as 12h or 2026-03-01", time)
    .option("--all", "also those that were never prompted and have no agent, as --json does")
    .option("--limit <count>", "only this many, those with the latest activity", integerFrom(1))
    .option(...JSON_FLAG)
    .addHelpText("after", examples("acp-runtime sessions --attention request", "acp-runtime sessions --json --limit 1"))
    .action(async (options) => (await import("../commands/sessions.js")).sessions(options));

  addRemoteCommand(program, "show", "print a session's transcript, with who approved what")
    .argument(...SESSION_ARGUMENT)
    .option("--limit <count>", "only the last items", integerFrom(1))
    .option("--full", "do not shorten the output of tools")
    .option("--follow", "go on printing as the session goes on; with --json, one item a line")
    .option(...JSON_FLAG)
    .addHelpText("after", examples("acp-runtime show 3f2a", "acp-runtime show 3f2a --limit 20 --follow"))
    .action(async (id, options) => (await import("../commands/show.js")).show(id, options));

  addCommand(program, "frames", "print a session's full record, one JSON frame a line")
    .argument(...SESSION_ARGUMENT)
    .option("--after <sequence>", "start after this frame", integerFrom(-1))
    .option("--follow", "go on printing frames as they are recorded")
    .addOption(new Option(...JSON_FLAG).hideHelp())
    .addHelpText(
      "after",
      examples("acp-runtime frames 3f2a | jq -r .line", "acp-runtime frames 3f2a --after 120 --follow"),
    )
    .action(async (id, options) => (await import("../commands/frames.js")).frames(id, options));

  addRemoteCommand(program, "changes", "print the change log of all sessions, one JSON change a line")
    .option("--after <cursor>", "start after this change", integerFrom(0))
    .option("--kind <kind>", "only those of this kind; may be repeated", changeKinds)
    .option("--follow", "go on printing changes as they happen")
    .addOption(new Option(...JSON_FLAG).hideHelp())
    .addHelpText("after", examples("acp-runtime changes --follow --kind turnEnded | jq -r .output"))
    .action(async (options) => (await import("../commands/changes.js")).changes(options));

  addRemoteCommand(program, "usage", "add up turns, tokens, cost and time")
    .option("--since <time>", "an age such as 7d, or a date such as 2026-03-01 (UTC)", time)
    .option("--until <time>", "up to then", time)
    .option("--by <group>", "day, engine, session or label:NAME", grouping, "day")
    .option(...JSON_FLAG)
    .addHelpText(
      "after",
      examples("acp-runtime usage --since 7d", "acp-runtime usage --since 2026-03-01 --by label:team"),
    )
    .action(async (options) => (await import("../commands/usage.js")).usage(options));

  addCommand(program, "search", "find text in titles, messages, plans and tool calls")
    .argument("<text>", "plain text, in any case")
    .option(...JSON_FLAG)
    .addHelpText("after", examples('acp-runtime search "rm -rf"'))
    .action(async (text, options) => (await import("../commands/search.js")).search(text, options));
}

function declareSharing(program: Command): void {
  addCommand(program, "export", "write a self-contained copy of a session to stdout")
    .argument(...SESSION_ARGUMENT)
    .addOption(
      new Option("--format <format>", "jsonl can be imported; markdown is for reading")
        .choices(["jsonl", "markdown"])
        .default("jsonl"),
    )
    .option(
      "--redact <text[=new]>",
      "replace this text, by default with [redacted]; may be repeated. The last = divides, so text that holds one needs its =new",
      (rule: string, earlier: string[] = []) => [...earlier, rule],
    )
    .addHelpText(
      "after",
      examples(
        "acp-runtime export 3f2a > session.jsonl",
        "acp-runtime export 3f2a --format markdown > session.md",
        'acp-runtime export 3f2a --redact "$HOME=/home/user" --redact "$API_KEY=[redacted]" > fixture.jsonl',
      ),
    )
    .action(async (id, options) => (await import("../commands/export.js")).exportCommand(id, options));

  addCommand(program, "import", "add an exported session to the journal")
    .argument("<file>", "an export, or - for stdin")
    .option(...JSON_FLAG)
    .addHelpText(
      "after",
      examples(
        "acp-runtime import session.jsonl --data ./fixtures",
        "gunzip < session.jsonl.gz | acp-runtime import -",
      ),
    )
    .action(async (file, options) => (await import("../commands/import.js")).importCommand(file, options));

  addCommand(program, "replay", "be an ACP agent on stdio that plays a session back, one turn for each prompt")
    .argument("<id-or-file>", "a session's id or a prefix of it, or else an export")
    .option("--speed <factor>", "how much faster than recorded; 0 has no pauses", speed, 1)
    .option("--strict", "fail a turn whose prompt or answers differ from the recording, and exit 1 at the end")
    .addHelpText(
      "after",
      examples("acp-runtime replay 3f2a --speed 10", "acp-runtime replay fixture.jsonl --speed 0 --strict"),
    )
    .action(async (id, options) => (await import("../commands/replay.js")).replay(id, options));
}

function declareUpkeep(program: Command): void {
  addCommand(program, "verify", "check every record, and name each damaged session")
    .option(...JSON_FLAG)
    .addHelpText("after", examples("acp-runtime verify --data ./backup"))
    .action(async (options) => (await import("../commands/verify.js")).verify(options));

  addCommand(program, "prune", "delete sessions by age or size, oldest first")
    .option("--older-than <age>", "those with no activity for this long, such as 30d", ageMs)
    .option("--max-size <size>", "until the stored frames fit in this, such as 500MB", sizeBytes)
    .option("--include-unread", "also those that are unread, interrupted or have deliveries queued")
    .option("--dry-run", "only list what would be deleted")
    .option(...JSON_FLAG)
    .addHelpText(
      "after",
      examples(
        "acp-runtime prune --older-than 30d --dry-run",
        "acp-runtime prune --max-size 1GB && acp-runtime compact",
      ),
    )
    .action(async (options) => (await import("../commands/prune.js")).prune(options));

  addCommand(program, "compact", "give unused space back, leaving no deleted text in the file")
    .option(...JSON_FLAG)
    .addHelpText("after", examples("acp-runtime compact"))
    .action(async (options) => (await import("../commands/compact.js")).compact(options));

  addCommand(program, "doctor", "check the engines, the data directory and its lock, and say how to mend each")
    .option(...ENGINES_FLAG)
    .option(...JSON_FLAG)
    .addHelpText("after", examples("acp-runtime doctor --engines engines.json"))
    .action(async (options) => (await import("../commands/doctor.js")).doctor(options));
}

export function declareJournalCommands(program: Command): void {
  declareReaders(program);
  declareSharing(program);
  declareUpkeep(program);
}
