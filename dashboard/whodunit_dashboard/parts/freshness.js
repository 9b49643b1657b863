// Asks for a redraw when the connection comes back, and when the server says that the page is stale.

const POLL_MS = 1000;
const RESET_CONTENT = 205;

const app = document.querySelector("[data-test-connection-state]");
const isConnected = () => app.dataset.testConnectionState === "CONNECTED";
const isIdle = () => isConnected() && app.dataset.testScriptState === "notRunning";

// Streamlit's "Connection error" takes the focus, and so the rest of a note that is being typed.
// The style sheet shows a banner in its place.
function dismissDialog({ target, relatedTarget }) {
  const close = !isConnected() && target.closest("[role=dialog]")?.querySelector("[aria-label=Close]");
  if (!close) return;
  queueMicrotask(() => {
    close.click();
    queueMicrotask(() => relatedTarget?.focus({ preventScroll: true }));
  });
}

class Watch {
  constructor() {
    const observe = (name, act) => new MutationObserver(act).observe(app, { attributeFilter: [name] });
    observe("data-test-connection-state", () => {
      this.cutOff = this.drawing;
      document.body.dataset.cutOff = "";
      if (isConnected()) this.redraw();
    });
    observe("data-test-script-state", () => this.release());
    document.addEventListener("focusin", dismissDialog);
    this.poll();
  }

  // Until the redraw has ended, a click would be lost, so the buttons take none.
  release() {
    if (isIdle() && this.drawing !== this.cutOff) delete document.body.dataset.cutOff;
  }

  // The tab's own click changes the audit too, a moment before its redraw begins. So one drawing
  // must be found stale twice.
  async poll(foundStale) {
    const { token, drawing } = this;
    const answer = token && isIdle() && (await fetch(`freshness/${token}`, { cache: "no-store" }).catch(() => null));
    const isStale = answer?.status === RESET_CONTENT && isIdle() && drawing === this.drawing;
    const again = isStale && foundStale === drawing;
    if (again) this.redraw();
    setTimeout(() => this.poll(isStale && !again && drawing), POLL_MS);
  }
}

export default function ({ data, setTriggerValue }) {
  window.whodunitWatch ??= new Watch();
  Object.assign(window.whodunitWatch, data, { redraw: () => setTriggerValue("stale", true) }).release();
}
