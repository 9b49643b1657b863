// Reading and filling a panel's forms. A form is an element with `data-form`, whose JSON is part
// of every act made in it. Its inputs add their values under their names.

const stored = (name) => JSON.parse(sessionStorage.getItem(`whodunit:${name}`));
const store = (name, value) => {
  if (value === null) sessionStorage.removeItem(`whodunit:${name}`);
  else sessionStorage.setItem(`whodunit:${name}`, JSON.stringify(value));
};

const randomKey = () => crypto.getRandomValues(new BigUint64Array(1))[0].toString(16);
const all = (root, selector) => [...root.querySelectorAll(selector)];

// Names this tab, through reloads and restarts, so that Undo takes back only its own steps.
const origin = stored("origin") ?? randomKey();
store("origin", origin);

// A new tab starts with the name last typed in this browser, and then keeps its own.
const reviewer = () => stored("reviewer") ?? localStorage.getItem("whodunit:reviewer") ?? "";

function keepTyped(name, input) {
  if (input.name === "reviewer") {
    store("reviewer", input.value);
    localStorage.setItem("whodunit:reviewer", input.value);
  } else if (input.dataset.keep) {
    store(`${name}:${input.dataset.keep}`, input.type === "checkbox" ? input.checked : input.value);
  }
}

function restoreTyped(name, root) {
  for (const input of all(root, "[data-keep]")) {
    const typed = stored(`${name}:${input.dataset.keep}`) ?? undefined;
    if (input.type === "checkbox") input.checked = typed ?? false;
    else input.value = typed ?? input.defaultValue;
  }
  store("reviewer", reviewer());
  for (const input of all(root, "[name=reviewer]")) input.value = reviewer();
  for (const label of all(root, "[data-signed]")) label.textContent = reviewer() && `as ${reviewer()}`;
  const own = all(root, "[data-origin]").find((undo) => undo.dataset.origin === origin);
  for (const undo of all(root, "[data-origin]")) undo.hidden = own ? undo !== own : !!undo.dataset.origin;
}

// How many rows a batch's form covers, and how many of those are already decided.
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

// Each button of a batch counts the rows that it will change, as the number is typed.
function recount(root) {
  for (const form of all(root, "[data-size]")) {
    const { first, decided, overrule } = extent(form);
    for (const button of all(form, "[data-label]")) {
      const { action, label, labelSome, labelNone } = button.dataset;
      const changed = action === "clear" ? decided : overrule ? first : first - decided;
      const template = changed === first ? label : ((changed ? labelSome : labelNone) ?? label);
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
  if (act.action === "tick") {
    const ticked = all(root, "[data-action=tick]:checked");
    act.rows = ticked.map((box) => Number(box.value));
  }
  if (form?.dataset.size) {
    const { first, overrule } = extent(form);
    Object.assign(act, { first, overrule });
    if (form.querySelector("[name=first]")) act.note = act.note.replace("{first}", first);
  }
  act.note = form?.querySelector("[name=note]")?.value ?? act.note ?? "";
  const typed = form ? all(form, "[data-keep]:not([name=first])") : [];
  return {
    act: { ...act, key: randomKey(), origin, reviewer: reviewer() },
    spent: typed.map((input) => input.dataset.keep),
  };
}
