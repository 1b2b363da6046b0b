// Files to the server in chunks. Each message waits for the server to ask for more.

const CHUNK = 1_500_000; // bytes

/**
 * A later upload takes over from an earlier one.
 * @type {(model: Model<unknown>, report: (percent: number) => void) => (files: File[]) => Promise<unknown>}
 */
export function sender(model, report) {
  /** @type {Map<number, (wanted: boolean) => void>} */
  const waiting = new Map();
  let latest = 0;
  model.on("msg:custom", (/** @type {{upload: number, wanted: boolean}} */ reply) =>
    waiting.get(reply.upload)?.(reply.wanted),
  );
  return async (files) => {
    const [upload, total] = [++latest, files.reduce((sum, file) => sum + file.size, 0)];
    const wanted = (/** @type {object} */ message) =>
      new Promise((resolve) => {
        waiting.set(upload, resolve);
        model.send_msg({ upload, ...message });
      });
    let sent = 0;
    if (!(await wanted({ total }))) return;
    for (const file of files) {
      for (let offset = 0; !offset || offset < file.size; offset += CHUNK) {
        const data = await file
          .slice(offset, offset + CHUNK)
          .arrayBuffer()
          .catch(() => null);
        if (!data) return wanted({ error: true });
        const last = file === files.at(-1) && offset + CHUNK >= file.size;
        if (!(await wanted({ chunk: { name: file.name, first: !offset, last, data } }))) return;
        sent += data.byteLength;
        report(Math.round((100 * sent) / total));
      }
    }
  };
}
