import { openDatabase } from "../../src/journal/database.js";
import { Journal } from "../../src/journal/journal.js";
import { createSandbox } from "../support/index.js";

export function openJournal() {
  const box = createSandbox();
  const open = () => Journal.openForWriting(box.data, { noSync: true });
  const rig = {
    box,
    journal: open(),
    raw: openDatabase(box.data, { noSubdir: false, noSync: true }),
    create(name) {
      const log = rig.journal.allocateLog();
      rig.journal.commit((transaction) => transaction.create(log, name, 0));
      return log;
    },
    /** As after a crash: closing packs nothing. */
    async reopen() {
      await rig.journal.close();
      rig.journal = open();
    },
    scribbleOver: (key) => rig.raw.putSync(key, Buffer.from("scribbled over")),
  };
  box.defer(() => Promise.all([rig.journal.close(), rig.raw.close()]));
  return rig;
}

export const frameAt = (sequence, fields) => ({
  sequence,
  recordedAt: sequence >> 2,
  direction: "in",
  kind: "notification",
  line: `{"n":${sequence}}`,
  replay: false,
  aside: false,
  actor: undefined,
  ...fields,
});
