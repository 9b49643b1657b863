// Reading and filling a panel's forms. A form is an element with `data-form`, whose JSON is part
// of every act made in it. What is typed in it is a draft, which is kept until the server has it.

// The note on a row outlasts its tab, which may be closed while the server is down.
const shelf = (name) => (/:note-\d+$/.test(name) ? localStorage : sessionStorage);
const stored = (name) => JSON.parse(shelf(name).getItem(`whodunit:${name}`));
const store = (name, value) => {
  if (value === null) shelf(name).removeItem(`whodunit:${name}`);
  else shelf(name).setItem(`whodunit:${name}`, JSON.stringify(value));
};

const randomKey = () => crypto.getRandomValues(new BigUint64Array(1))[0].toString(16);
const all = (root, selector) => [...root.querySelectorAll(selector)];

// Names this tab, through reloads and restarts, so that Undo takes back only its own steps.
const origin = stored("origin") ?? randomKey();
store("origin", origin);

// A new tab starts with the name last typed in this browser, and then keeps its own.
function reviewer(typed) {
  if (typed !== undefined) localStorage.setItem("whodunit:reviewer", typed);
  store("reviewer", typed ?? stored("reviewer") ?? localStorage.getItem("whodunit:reviewer") ?? "");
  return stored("reviewer");
}

const valueOf = (input) => (input.type === "checkbox" ? input.checked : input.value);

// Assigning a value moves the cursor, so a box that holds the right text is left alone.
function setValue(input, value) {
  if (input.type === "checkbox") input.checked = value ?? input.defaultChecked;
  else if (input.value !== (value ?? input.defaultValue)) input.value = value ?? input.defaultValue;
}

// The one box for the note on whichever row is shown. A draft stays with its row. But a reviewer
// can be ahead of the screen, so what they are typing when another row arrives stays in the box,
// and goes after that row's own note.
class NoteBox {
  constructor(input, panelName) {
    Object.assign(this, { input, panelName, subject: "", saved: "", before: null });
    input.addEventListener("beforeinput", () => {
      const { value, selectionStart, selectionEnd } = input;
      this.before ??= { value, head: value.slice(0, selectionStart), tail: value.slice(selectionEnd) };
    });
    input.addEventListener("input", () => this.keep(input.value));
    input.addEventListener("blur", () => (this.before = null));
  }

  // With no subject, a draft waits for the next row to be shown.
  draft(subject = this.subject) {
    return `${this.panelName}:note-${subject}`;
  }

  keep(text) {
    store(this.draft(), text === this.saved ? null : text);
  }

  // The reviewer has left the row, and need not wait for the next before writing about it.
  leave() {
    this.before = null;
    this.turnTo("", "");
  }

  // Returns whether the row changed under someone's typing.
  turnTo(subject, saved) {
    const { input, before } = this;
    const interrupted = before && this.subject && subject !== this.subject;
    if (interrupted) {
      const { value } = input;
      const added = value.startsWith(before.head) && value.endsWith(before.tail);
      store(this.draft(""), added ? value.slice(before.head.length, value.length - before.tail.length) : value);
      this.keep(before.value);
    }
    if (subject !== this.subject) this.before = null;
    Object.assign(this, { subject, saved });
    const own = stored(this.draft()) ?? saved;
    const early = subject && stored(this.draft(""));
    if (early) {
      const head = own && `${own} `;
      store(this.draft(""), null);
      this.keep(head + early);
      if (input === document.activeElement) this.before = { value: own, head, tail: "" };
    }
    setValue(input, stored(this.draft()) ?? saved);
    return interrupted;
  }
}

// How many rows a form for many rows covers, and how many of those are already decided.
function extent(form) {
  const box = form.querySelector("[name=first]");
  const size = Number(form.dataset.size);
  const whole = !box || form.querySelector("[name=whole]")?.checked;
  const typed = /^\d+$/.test(box?.value) ? Number(box.value) : 0;
  const first = whole ? size : Math.min(typed, size);
  const bits = atob(form.dataset.decided);
  let decided = 0;
  for (let at = 0; at < first; at++) decided += (bits.charCodeAt(at >> 3) >> (7 - (at & 7))) & 1;
  return { first, decided, overrule: !!form.querySelector("[name=overrule]")?.checked };
}

function fill(template, numbers) {
  const spelled = (name) => numbers[name].toLocaleString("en-US");
  return template
    .replaceAll("{s}", numbers.changed === 1 ? "" : "s")
    .replace(/\{(first|decided|changed)\}/g, (_, name) => spelled(name));
}

// Each button for many rows counts the rows that it will change, as the number is typed.
function recount(root) {
  for (const form of all(root, "[data-size]")) {
    const { first, decided, overrule } = extent(form);
    for (const button of all(form, "[data-label]")) {
      const { action, label, labelSome } = button.dataset;
      const changed = action === "clear" ? decided : overrule ? first : first - decided;
      const template = changed === first ? label : (labelSome ?? label);
      button.textContent = fill(template, { first, decided, changed });
      button.disabled = !changed;
    }
    for (const offer of all(form, "[data-overrule]")) {
      offer.hidden = !decided;
      offer.lastElementChild.textContent = fill(offer.dataset.overrule, { decided });
    }
  }
}

function actOf(control, root) {
  const form = control.closest("[data-form]");
  const act = { ...JSON.parse(form?.dataset.form ?? "{}"), action: control.dataset.action };
  if (control.dataset.row) act.rows = [Number(control.dataset.row)];
  if (control.dataset.undoes) act.undoes = control.dataset.undoes;
  if (act.action === "tick" || "keepsTicks" in control.dataset) {
    const here = all(root, "[data-action=tick]:checked").map((box) => Number(box.value));
    const elsewhere = JSON.parse(root.querySelector("[data-ticked-elsewhere]").dataset.tickedElsewhere);
    act.rows ??= here;
    act.ticked = [...elsewhere, ...here];
  }
  if (form?.dataset.size) {
    const { first, overrule } = extent(form);
    Object.assign(act, { first, overrule });
    if (form.querySelector("[name=first]")) act.note = act.note.replace("{first}", first);
  }
  act.note = form?.querySelector("[name=note]")?.value ?? act.note ?? "";
  return { ...act, origin, reviewer: reviewer() };
}
