// Keeps each review in the browser's storage until the server has answered for it, and sends it until then.
const FIRST_RETRY_MS = 2_000;
const LAST_RETRY_MS = 30_000;

function createOutbox(evaluation) {
  const name = `evalcore-reviews-${evaluation}`;
  const waiting = () => JSON.parse(localStorage.getItem(name) ?? "[]");
  let [send, retry] = [];

  function keep(edits) {
    if (edits.length) localStorage.setItem(name, JSON.stringify(edits));
    else localStorage.removeItem(name);
  }

  function flush(patience = FIRST_RETRY_MS) {
    clearTimeout(retry);
    if (!send || !waiting().length) return;
    send({ edits: waiting(), sent: Date.now() });
    retry = setTimeout(() => flush(Math.min(1.5 * patience, LAST_RETRY_MS)), patience);
  }

  return {
    waiting,
    add(place, changes) {
      keep([...waiting(), { id: crypto.getRandomValues(new Uint32Array(2)).join("-"), made: Date.now(), place, changes }]);
      flush();
    },
    connect(newSend, answered) {
      const wasConnected = Boolean(send);
      send = newSend;
      keep(waiting().filter((edit) => !answered.includes(edit.id)));
      if (!wasConnected) flush();
    },
    disconnect(oldSend) {
      if (send === oldSend) send = null;
    },
  };
}

export default function ({ data, setStateValue }) {
  const outbox = ((window.reviewOutboxes ??= {})[data.evaluation] ??= createOutbox(data.evaluation));
  const send = (message) => setStateValue("message", message);
  outbox.connect(send, data.answered);
  return () => outbox.disconnect(send);
}
