// npm run test:agents -- [AGENT]... [vitest's files and flags]
import { execa } from "execa";

const args = process.argv.slice(2);
const agents = [];
while (/^\w+$/.test(args[0] ?? "")) agents.push(args.shift());

const { exitCode = 1 } = await execa("vitest", ["run", "--config", "tests/agents/vitest.config.js", ...args], {
  env: agents.length > 0 ? { ACP_TEST_AGENTS: agents.join(",") } : {},
  preferLocal: true,
  stdio: "inherit",
  reject: false,
});
process.exitCode = exitCode;
