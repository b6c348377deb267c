// The inspector's wire view on a long session, in headless Chromium: `node scripts/bench/inspector.js [FRAMES]`.
// The processor time of the page's thread is given beside the clock's, which a busy machine stretches.
import { launchBrowser, startInspector } from "../../tests/inspector/harness.js";
import { Sandbox } from "../../tests/support/sandbox.js";

const FRAMES = Number(process.argv[2] ?? 100_000);
const SCROLL_STEPS = 120;
const PATIENCE_MS = 300_000;

/** Runs in the page: one step for each picture that it draws. Gives the times between pictures, sorted. */
async function scrollUp({ steps, pixels }) {
  const list = document.querySelector(".frame-list");
  const gapsMs = [];
  for (let last = await new Promise(requestAnimationFrame); gapsMs.length < steps; ) {
    list.scrollTop -= pixels;
    const now = await new Promise(requestAnimationFrame);
    gapsMs.push(now - last);
    last = now;
  }
  return gapsMs.sort((a, b) => a - b);
}

const box = new Sandbox();
try {
  const host = await box.runtime({ listen: ["ws"], validate: false, keepEvents: false });
  await host.call("subscribe", { events: [] });
  const session = await host.startSession();
  await host.prompt(session, { flood: FRAMES });
  const { link } = await startInspector(box, ["--url", host.url]);
  const browser = await launchBrowser();
  box.defer(() => browser.close());
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
  page.setDefaultTimeout(PATIENCE_MS);
  await page.goto(link);
  await page.locator(".session-row").waitFor();
  const tools = await page.context().newCDPSession(page);
  await tools.send("Performance.enable", { timeDomain: "threadTicks" });
  const metric = async (wanted) =>
    (await tools.send("Performance.getMetrics")).metrics.find(({ name }) => name === wanted).value;

  async function timed(work) {
    const [threadSeconds, startedAt] = [await metric("TaskDuration"), performance.now()];
    const result = await work();
    return {
      result,
      clockMs: performance.now() - startedAt,
      threadMs: 1000 * ((await metric("TaskDuration")) - threadSeconds),
    };
  }
  async function once(name, work) {
    const { clockMs, threadMs } = await timed(work);
    console.log(`${name}: ${clockMs.toFixed(0)} ms, ${threadMs.toFixed(0)} ms of processor`);
  }

  await once(`open ${FRAMES} frames`, async () => {
    await page.evaluate((id) => location.assign(`#session=${id}&view=wire`), session.sessionId);
    await page.locator(".tally").waitFor();
  });
  for (const [name, pixels] of Object.entries({ "scroll 3 rows a picture": 84, "scroll 300 rows a picture": 8400 })) {
    const { result: gapsMs, threadMs } = await timed(() => page.evaluate(scrollUp, { steps: SCROLL_STEPS, pixels }));
    const [median, slow] = [0.5, 0.95].map((share) => gapsMs[Math.floor(share * SCROLL_STEPS)].toFixed(1));
    console.log(
      `${name}: median ${median} ms, 95th percentile ${slow} ms, ${(threadMs / SCROLL_STEPS).toFixed(1)} ms of processor`,
    );
  }
  await once("search", async () => {
    await page.locator(".toolbar input").fill(`"${FRAMES - 1} "`);
    await page.locator(".tally", { hasText: /^1 of/ }).waitFor();
  });
  await tools.send("HeapProfiler.collectGarbage");
  console.log(`heap: ${((await metric("JSHeapUsedSize")) / 1e6).toFixed(0)} MB`);
} finally {
  await box.close();
}
