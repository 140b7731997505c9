// The buttons and their dialogs, for a finger or for a gauge that types a number and Enter.

import {byId, element} from "./common.js";

const TOAST_MS = 8000;
const SECRET_KEY = "roughcast secret";
const ERASE = "⌫";
const DIGIT_KEYS = `789456123.0${ERASE}`;
const TEXT_KEYS = `1234567890QWERTYUIOPASDFGHJKL-ZXCVBNM./${ERASE}`;

let currentState, toastTimer;

// `submit` runs on Enter. The dialog closes when that succeeds, and shows the cause when it fails.
function open(dialog, submit, text = "") {
  const input = dialog.querySelector("input");
  dialog.querySelector(".error").textContent = "";
  dialog.querySelector(".cancel").onclick = () => dialog.close();
  dialog.querySelector("form").onsubmit = event => {
    event.preventDefault();
    attempt(dialog, () => submit(input?.value));
  };
  byId("toast").hidden = true;
  dialog.showModal();
  if (input) {
    input.value = text;
    input.focus();
  }
}

async function attempt(dialog, action) {
  try {
    await action();
    dialog.close();
  } catch (error) {
    dialog.querySelector(".error").textContent = error.message;
    dialog.querySelector("input")?.select(); // so that a gauge's next value replaces this one
  }
}

function addKeys(dialog, keys) {
  const input = dialog.querySelector("input");
  dialog.querySelector(".keys").append(...[...keys].map(key => element("button", {
    type: "button",
    tabIndex: -1,
    onmousedown: event => event.preventDefault(), // the input keeps the focus, so Enter still works
    onclick() {
      const {selectionStart: start, selectionEnd: end} = input;
      if (key !== ERASE) input.setRangeText(key, start, end, "end");
      else input.setRangeText("", start === end ? Math.max(start - 1, 0) : start, end, "end");
    },
  }, key)));
}

function toast(message, {warning = false, undo = null} = {}) {
  byId("toast-text").textContent = message;
  Object.assign(byId("toast"), {hidden: false, className: warning ? "warning" : ""});
  Object.assign(byId("undo"), {hidden: !undo, onclick: () => undo().catch(error => toast(error.message, {warning: true}))});
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => byId("toast").hidden = true, TOAST_MS);
}

async function ask(path, options) {
  const reply = await fetch(path + location.search, options).catch(() => {
    throw new Error("This page cannot reach roughcast monitor.");
  });
  const answer = await reply.json();
  if (!reply.ok) throw Object.assign(new Error(answer.error), {status: reply.status});
  return answer;
}

// Sends a change. If the monitor wants its secret, asks for that, and sends the change again.
async function send(path, body = {}) {
  const post = secret => ask(path, {
    method: "POST", headers: {"Content-Type": "application/json"}, body: JSON.stringify({...body, secret}),
  });
  try {
    return await post(localStorage.getItem(SECRET_KEY) ?? "");
  } catch (error) {
    if (error.status !== 401) throw error;
    return new Promise((resolve, reject) => {
      byId("secret-dialog").onclose = () => reject(error);
      open(byId("secret-dialog"), async secret => {
        localStorage.setItem(SECRET_KEY, secret);
        await post(secret).then(resolve, again => {
          if (again.status === 401) throw again;
          reject(again);
        });
      });
    });
  }
}

const change = async (path, body) => toast((await send(path, body)).message);

async function sendCheck(pass, unit, value) {
  const answer = await send("check", {boot: pass.boot, pass: pass.pass, unit, value});
  const undo = value === null ? null : () => sendCheck(pass, unit, null);
  toast(answer.message, {warning: value !== null && answer.agrees === false, undo});
}

function passButton(pass, unit, onclick) {
  const values = [pass.cut_time.slice(11, 19), `estimate ${pass.figure}`];
  if (pass.measured_um) values.push(`measured ${pass.measured_figure} ${unit}`);
  const title = `Pass ${pass.pass}${pass.part ? ` · ${pass.part}` : ""}`;
  const className = pass.measured_verdict ?? pass.verdict;
  return element("button", {type: "button", className, onclick}, title, element("small", {}, values.join(" · ")));
}

// The passes and the unit stay as they were when it opened, whatever the machine cuts meanwhile.
function openCheck(typed = "") {
  const {trend, unit} = currentState(), dialog = byId("check-dialog"), passes = [...trend].reverse();
  const buttons = passes.map((pass, index) => passButton(pass, unit, () => choose(index)));
  let chosen;

  function choose(index) {
    chosen = passes[index];
    buttons.forEach((button, place) => button.setAttribute("aria-pressed", place === index));
    byId("check-pass").textContent = `pass ${chosen.pass}`;
    byId("take-back").disabled = !chosen.measured_um;
    dialog.querySelector("input").focus();
  }

  byId("passes").replaceChildren(...buttons);
  byId("check-unit").textContent = unit;
  byId("take-back").onclick = () => attempt(dialog, () => sendCheck(chosen, unit, null));
  open(dialog, value => sendCheck(chosen, unit, value), typed);
  choose(0);
  byId("passes").scrollTop = 0;
}

async function openRecipes() {
  const dialog = byId("recipe-dialog"), error = dialog.querySelector(".error");
  const button = ({name, settings}) => element("button", {
    type: "button",
    ariaPressed: name === String(currentState().job?.recipe),
    onclick: () => attempt(dialog, () => change("job/recipe", {value: name})),
  }, name, element("small", {}, settings.join(" · ")));
  byId("recipes").replaceChildren();
  open(dialog, null);
  try {
    const recipes = await ask("recipes");
    byId("recipes").replaceChildren(...recipes.map(button));
    if (!recipes.length) error.textContent = "The board holds no recipe. Store one with roughcast configure.";
  } catch (failure) {
    error.textContent = failure.message;
  }
}

function openText(name, title) {
  const dialog = byId("text-dialog");
  dialog.querySelector("h2").textContent = title;
  open(dialog, value => change(`job/${name}`, {value}), currentState().job?.[name] ?? "");
  dialog.querySelector("input").select();
}

// Any character opens the check, so that a scanned "P-17" is refused whole, not taken as 17.
function onKey(event) {
  const isText = event.key.length === 1 && event.key !== " " && !(event.ctrlKey || event.metaKey || event.altKey);
  if (isText && !document.querySelector("dialog[open]") && !byId("controls").hidden && currentState().trend.length) {
    event.preventDefault();
    openCheck(event.key);
  }
}

// `getState` gives what the screen shows now.
export function enableControls(getState) {
  currentState = getState;
  addKeys(byId("check-dialog"), DIGIT_KEYS);
  addKeys(byId("text-dialog"), TEXT_KEYS);
  byId("open-check").onclick = () => openCheck();
  byId("open-recipe").onclick = openRecipes;
  byId("open-part").onclick = () => openText("part", "Id of the next part");
  byId("open-lot").onclick = () => openText("lot", "Lot, from the next part on");
  byId("open-dressed").onclick = () => open(byId("dressed-dialog"), () => change("dressed"));
  byId("new-tool").onclick = () => attempt(byId("dressed-dialog"), () => change("new-tool"));
  byId("toast-text").onclick = () => byId("toast").hidden = true;
  document.addEventListener("keydown", onKey);
  // A closed dialog gives the focus back to its button, which a gauge's spare Enter would press.
  for (const dialog of document.querySelectorAll("dialog")) {
    dialog.addEventListener("close", () => document.activeElement.closest("nav button")?.blur());
  }
}
