// Sends each act until the server has answered it, and takes no decision in the meantime: by then
// the reviewer would be deciding about a row that is not yet on the screen.
//
// The shortcuts listen on one element, `.keys`, so they are live exactly while it has the focus.
// Only the reviewer moves the focus: a redraw does not, and nor does a click on a row or a button.

const FIRST_WAIT_MS = 3000;
const LONGEST_WAIT_MS = 30000;
const WAITING = "Not saved yet. It will be as soon as the server answers.";
const INTERRUPTED = "The row changed while you typed. Your note came along: check that it fits.";

const isMove = (act) => act.action === "show" || act.action === "tick";

// Make the children of `shown` like those of `wanted`, keeping each element whose place, tag and
// id are unchanged. A text box has one place for good, so it keeps its focus and its cursor.
function patch(shown, wanted) {
  const nodes = [...wanted.childNodes];
  nodes.forEach((node, at) => {
    const old = shown.childNodes[at];
    if (!old) return shown.append(node);
    if (old.nodeName !== node.nodeName || old.id !== node.id) return old.replaceWith(node);
    if (old.nodeType === Node.TEXT_NODE) return (old.data = node.data);
    for (const name of old.getAttributeNames()) {
      if (!node.hasAttribute(name) && name !== "open") old.removeAttribute(name);
    }
    for (const { name, value } of node.attributes) {
      if (old.getAttribute(name) !== value) old.setAttribute(name, value);
    }
    patch(old, node);
  });
  while (shown.childNodes.length > nodes.length) shown.lastChild.remove();
}

class Panel {
  constructor(parent, { name, html, seen }) {
    const root = Object.assign(document.createElement("div"), { className: "wd-panel", innerHTML: html });
    Object.assign(this, { root, name, keys: root.querySelector(".keys") });
    parent.append(root);
    root.addEventListener("click", (event) => this.clicked(event));
    root.addEventListener("input", (event) => this.typed(event.target));
    root.addEventListener("mousedown", (event) => {
      if (event.target.closest("[data-action]")) event.preventDefault();
    });
    root.addEventListener("keydown", (event) => {
      if (event.repeat && event.key === "Enter") event.preventDefault();
    });
    if (this.keys) {
      this.note = new NoteBox(root.querySelector("#note"), name);
      this.keys.addEventListener("keydown", (event) => this.pressed(event));
      this.note.input.addEventListener("keydown", (event) => this.pressedInNote(event));
      this.note.input.addEventListener("pointerdown", () => (this.cameByKey = false));
      this.note.input.addEventListener("blur", () => (this.cameByKey = false));
    }
    this.draw({ html, seen });
  }

  // An act outlives a reload, too.
  get waiting() {
    return stored(`${this.name}:waiting`);
  }

  set waiting(sent) {
    store(`${this.name}:waiting`, sent);
    this.root.setAttribute("aria-busy", sent !== null);
  }

  update(data, deliver) {
    const { answer, place, session } = data;
    const newSession = session !== this.session;
    Object.assign(this, { deliver, session });
    const sent = this.waiting;
    const answered = sent && answer?.key === sent.act.key;
    this.waiting = answered ? null : sent;
    if (this.waiting) return newSession && this.send(FIRST_WAIT_MS);

    // After a reload or a restart the server has forgotten the row in hand, and is told it again.
    const kept = stored(`${this.name}:place`);
    store(`${this.name}:place`, place && { ...place, session });
    const forgotten = kept && !answered && kept.session !== session && kept.list === place.list;
    if (forgotten && JSON.stringify(kept.act) !== JSON.stringify(place.act)) return this.post(kept.act);

    for (const [draft, value] of answered && answer.done ? sent.drafts : []) {
      if (stored(draft) === value) store(draft, null);
    }
    const interrupted = (answered || data.html !== this.html) && this.draw(data);
    this.seen = data.seen;
    if (answered) this.say(answer.words, !answer.done);
    if (interrupted && !(answered && answer.words)) this.say(INTERRUPTED, true);
  }

  // Returns whether the row changed under someone's typing.
  draw({ html, seen }) {
    const { root, note } = this;
    Object.assign(this, { html, seen });
    patch(root, Object.assign(document.createElement("div"), { innerHTML: html }));
    for (const input of all(root, "[data-action=tick]")) setValue(input, null);
    for (const input of all(root, "[data-draft]")) setValue(input, stored(this.draft(input)));
    for (const input of all(root, "[name=reviewer]")) setValue(input, reviewer());
    for (const label of all(root, "[data-signed]")) label.textContent = reviewer() && `as ${reviewer()}`;
    for (const undo of all(root, "[data-latest]")) {
      const own = JSON.parse(undo.dataset.latest)[origin];
      if (own) Object.assign(undo, { disabled: false, title: "", textContent: own.label }).dataset.undoes = own.key;
    }
    const interrupted = note?.turnTo(note.input.dataset.subject, note.input.dataset.saved);
    this.refresh();
    return interrupted;
  }

  draft(input) {
    return `${this.name}:${input.dataset.draft}`;
  }

  typed(input) {
    if (input.name === "reviewer") reviewer(input.value);
    if (input.dataset.draft) store(this.draft(input), valueOf(input));
    this.refresh();
  }

  refresh() {
    const { root, note } = this;
    recount(root);
    for (const save of all(root, "[data-action=annotate]")) {
      save.hidden = !note.subject || note.input.value === note.saved;
    }
  }

  say(words, isWarning) {
    const line = this.root.querySelector("[role=status]");
    line.textContent = isWarning || !line.dataset.quiet ? words : "";
    line.classList.toggle("warning", isWarning);
  }

  act(control) {
    const act = actOf(control, this.root);
    if (this.waiting && !(isMove(this.waiting.act) && isMove(act))) return false;
    const form = control.closest("[data-form]");
    const inputs = form ? all(form, "[data-draft]:not([name=first])") : [];
    const drafts = inputs.map((input) => [this.draft(input), valueOf(input)]);
    if (form?.contains(this.note?.input ?? null)) drafts.push([this.note.draft(), act.note]);
    if (act.action !== "annotate") this.note?.leave();
    this.refresh();
    this.post(act, drafts);
    return true;
  }

  // The `drafts` are dropped once the act is saved, unless more has been typed in them since.
  post(act, drafts = []) {
    this.waiting = { act: { ...act, key: randomKey(), seen: this.seen }, drafts };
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
    if (event.target.matches(".tick")) return event.target.firstElementChild.click();
    const control = event.target.closest("[data-action]");
    if (!control || control.disabled) return;
    const secondOfDouble = event.detail > 1 && !isMove(control.dataset);
    if (secondOfDouble || !this.act(control)) event.preventDefault();
  }

  pressed(event) {
    const control = all(this.root, "[data-key]").find((each) => each.dataset.key === event.key.toLowerCase());
    if (!control || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    event.stopPropagation();
    if (event.repeat || control.disabled) return;
    if (control.dataset.action) return this.act(control);
    control.focus();
    control.setSelectionRange(control.value.length, control.value.length);
    this.cameByKey = true;
  }

  // Someone who clicked the box may press Enter between two sentences, so it leads to the shortcuts
  // only for those who came from there.
  pressedInNote({ key, repeat, isComposing }) {
    if (repeat || isComposing) return;
    if (key === "Enter") this.root.querySelector("[data-action=annotate]:not([hidden])")?.click();
    if (key === "Escape" || (key === "Enter" && this.cameByKey)) this.keys.focus({ preventScroll: true });
  }
}

export default function ({ data, parentElement, setTriggerValue }) {
  parentElement.panel ??= new Panel(parentElement, data);
  parentElement.panel.update(data, setTriggerValue);
}
