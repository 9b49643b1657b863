// Sends each act until the server has answered it, and takes no decision in the meantime: by then
// the reviewer would be deciding about a row that is not yet on the screen.

const FIRST_WAIT_MS = 3000;
const LONGEST_WAIT_MS = 30000;
const WAITING = "Not saved yet. It will be as soon as the server answers.";

const isMove = (act) => act.action === "show" || act.action === "tick";
const takesText = (element) =>
  element.matches("input:not([type=checkbox]), textarea, select, [role=combobox], [role=option]");

// The box in which the reviewer believes they are writing. A dialog or a redraw can take the focus
// from it, and the letters that follow must not become decisions. It outlasts any one panel.
const writing = (window.whodunitWriting ??= { selector: null });
const stopWriting = () => (writing.selector = null);
window.addEventListener("pointerdown", stopWriting, true);

class Panel {
  constructor(parent) {
    this.root = Object.assign(document.createElement("div"), { className: "wd-panel", tabIndex: -1 });
    parent.append(this.root);
    this.root.addEventListener("click", (event) => this.clicked(event));
    this.root.addEventListener("input", (event) => {
      if (takesText(event.target)) writing.selector = `#${event.target.id}`;
      keepTyped(this.data.name, event.target);
      recount(this.root);
    });
    this.onKey = (event) => this.pressed(event);
  }

  // An act outlives a reload, too.
  get waiting() {
    return stored(`${this.data.name}:waiting`);
  }

  set waiting(sent) {
    store(`${this.data.name}:waiting`, sent);
    this.root.setAttribute("aria-busy", sent !== null);
  }

  update(data, deliver) {
    const newSession = data.session !== this.data?.session;
    Object.assign(this, { data, deliver });
    window.addEventListener("keydown", this.onKey, true);
    const sent = this.waiting;
    const answered = sent && data.answer?.key === sent.act.key;
    if (answered) {
      clearTimeout(this.timer);
      store(`${data.name}:place`, null);
      if (data.answer.done) sent.spent.forEach((typed) => store(`${data.name}:${typed}`, null));
    }
    this.waiting = answered ? null : sent;
    if (!this.waiting || !this.html) this.draw(answered);
    if (answered) this.say(data.answer.words, !data.answer.done);
    else if (sent && newSession) this.send(FIRST_WAIT_MS);
    if (!this.waiting) this.keepPlace();
  }

  // After a reload or a restart the server has forgotten the row in hand, and is told it again.
  keepPlace() {
    const { list, place } = this.root.querySelector("[data-place]")?.dataset ?? {};
    const { name, session } = this.data;
    const kept = stored(`${name}:place`);
    store(`${name}:place`, { session, list, place });
    if (place && kept?.list === list && kept.session !== session && kept.place !== place) {
      this.post({ act: { ...JSON.parse(kept.place), key: randomKey() }, spent: [] });
    }
  }

  draw(always) {
    this.seen = this.data.seen;
    if (this.data.html === this.html && !always) return;
    const { root } = this;
    const focused = document.activeElement;
    const open = all(root, "details").map((details) => details.open);
    const hadFocus = root.contains(focused);
    const list = root.querySelector("[data-list]")?.dataset.list;
    root.innerHTML = this.html = this.data.html;
    all(root, "details").forEach((details, at) => (details.open = open[at] ?? false));
    restoreTyped(this.data.name, root);
    recount(root);
    // A drop-down would keep the keys after it has changed the list.
    const choseList =
      focused.matches("[role=combobox][aria-expanded=false]") &&
      list !== root.querySelector("[data-list]")?.dataset.list;
    const same = hadFocus && focused.id && document.getElementById(focused.id);
    if (hadFocus || choseList) (same || root).focus({ preventScroll: true });
  }

  say(words, isWarning) {
    const line = this.root.querySelector("[role=status]");
    line.textContent = isWarning || !line.dataset.quiet ? words : "";
    line.classList.toggle("warning", isWarning);
  }

  act(control) {
    const sent = actOf(control, this.root);
    const earlier = this.waiting;
    if (earlier && !(isMove(earlier.act) && isMove(sent.act))) return false;
    stopWriting();
    this.post(sent);
    return true;
  }

  post({ act, spent }) {
    this.waiting = { act: { ...act, seen: this.seen }, spent };
    this.send(FIRST_WAIT_MS);
  }

  send(wait) {
    clearTimeout(this.timer);
    if (!this.waiting || !this.root.isConnected) return;
    this.deliver("act", this.waiting.act);
    this.timer = setTimeout(() => {
      if (this.waiting && !isMove(this.waiting.act)) this.say(WAITING, true);
      this.send(Math.min(2 * wait, LONGEST_WAIT_MS));
    }, wait);
  }

  clicked(event) {
    const control = event.target.closest("[data-action], label");
    if (!control?.dataset.action || control.disabled) return;
    const secondOfDouble = event.detail > 1 && !isMove(control.dataset);
    if (secondOfDouble || !this.act(control)) event.preventDefault();
  }

  pressed(event) {
    const { target, key } = event;
    const inside = this.root.contains(target);
    if (!this.root.isConnected || event.ctrlKey || event.metaKey || event.altKey) return;
    if (["Enter", "Escape", "Tab"].includes(key)) stopWriting();
    if (takesText(target)) {
      const leaves = key === "Escape" || (key === "Enter" && inside);
      const isOpen = target.matches("[aria-expanded=true], [role=option]");
      if (leaves && !isOpen && this.root.querySelector("[data-key]")) {
        this.root.focus({ preventScroll: true });
      }
      return;
    }
    if (writing.selector) {
      if (!this.waiting) this.root.querySelector(writing.selector)?.focus();
      return;
    }
    if (target.closest("[role=dialog]")) return;
    if (event.repeat && inside && key === "Enter") event.preventDefault();
    const controls = all(this.root, "[data-key]:not([hidden])");
    const control = controls.find((each) => each.dataset.key === key?.toLowerCase());
    if (!control) return;
    event.preventDefault();
    event.stopPropagation();
    if (event.repeat || control.disabled) return;
    if (control.dataset.action) return this.act(control);
    writing.selector = `[data-key=${control.dataset.key}]`;
    if (!this.waiting) control.focus();
  }

  close() {
    window.removeEventListener("keydown", this.onKey, true);
  }
}

export default function ({ data, parentElement, setTriggerValue }) {
  const panel = (parentElement.panel ??= new Panel(parentElement));
  panel.update(data, setTriggerValue);
  return () => panel.close();
}
