"use strict";

function showLocalTimes(root) {
  for (const time of root.querySelectorAll("time[datetime]")) {
    const moment = new Date(time.dateTime);
    const year = moment.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
    time.title = moment.toString();
    time.textContent = moment.toLocaleString([], { year, month: "short", day: "numeric", hour: "2-digit", minute: "2-digit" });
  }
}

// Browsers offer navigator.clipboard only over HTTPS or on localhost, and many installs are neither.
function copyText(text) {
  const fill = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", fill);
  const copied = document.execCommand("copy");
  document.removeEventListener("copy", fill);
  return copied;
}

// A block with data-copy="the key" gets a button that copies its text.
function addCopyButtons(root) {
  for (const block of root.querySelectorAll("[data-copy]:not(.copyable > *)")) {
    const frame = Object.assign(document.createElement("div"), { className: "copyable" });
    const button = Object.assign(document.createElement("button"), { type: "button", textContent: "Copy" });
    button.ariaLabel = `Copy ${block.dataset.copy}`;
    button.addEventListener("click", () => {
      button.textContent = copyText(block.textContent) ? "Copied" : "Not copied";
      setTimeout(() => (button.textContent = "Copy"), 2000);
    });
    block.replaceWith(frame);
    frame.append(block, button);
  }
}

for (const prepare of [showLocalTimes, addCopyButtons]) {
  prepare(document);
  document.addEventListener("htmx:load", (event) => prepare(event.target));
}

// "Add a check" and "Add a criterion" extend a Django formset.
document.addEventListener("click", (event) => {
  const prefix = event.target.dataset?.addRow;
  if (!prefix) return;
  const total = document.getElementById(`id_${prefix}-TOTAL_FORMS`);
  const rows = document.querySelector(`[data-rows="${prefix}"]`);
  const blank = document.getElementById(`${prefix}-blank`).innerHTML;
  rows.insertAdjacentHTML("beforeend", blank.replaceAll("__prefix__", total.value++));
  rows.lastElementChild.querySelector("select, textarea").focus();
});

// A box with data-ticks="case" ticks every box named case. Unticking any of them unticks each box that stood for all.
document.addEventListener("change", ({ target }) => {
  const name = target.dataset.ticks ?? target.name;
  const masters = target.form?.querySelectorAll(`[data-ticks="${CSS.escape(name)}"]`) ?? [];
  if (!target.checked) for (const box of masters) box.checked = false;
  if (!target.dataset.ticks) return;
  for (const box of target.form.querySelectorAll(`[name="${name}"]`)) box.checked = target.checked;
});

// In the chat, Enter sends and Shift+Enter starts a new line.
document.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing || !event.target.matches("[data-enter-sends]")) return;
  event.preventDefault();
  event.target.form.querySelector("button").click();
});

// A control with data-key is pressed by that key.
document.addEventListener("keydown", (event) => {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, textarea, select")) return;
  document.querySelector(`[data-key="${CSS.escape(event.key.toLowerCase())}"]`)?.click();
});

// The server acts once on a form that is sent twice, but the second click would hide a key that is shown only once.
const sentAt = new WeakMap();
document.addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  if (event.timeStamp - sentAt.get(event.target) < 1000) event.preventDefault();
  else sentAt.set(event.target, event.timeStamp);
});

// A page reloads when its job ends, which would cancel a click that is on its way to another page.
// A download looks like leaving too, so the reload is only put off, until the next poll after a few seconds.
let leftAt = -Infinity;
addEventListener("beforeunload", (event) => (leftAt = event.timeStamp));
document.addEventListener("htmx:beforeOnLoad", (event) => {
  if (event.detail.xhr.getResponseHeader("HX-Refresh") && event.timeStamp - leftAt < 5000) event.preventDefault();
});

// The browser looked for the address's anchor before the panel that holds it, or lies above it, had come.
document.addEventListener("htmx:afterSettle", ({ target, detail }) => {
  const anchor = document.getElementById(location.hash.slice(1));
  if (!anchor || !detail.target.matches(".later")) return;
  if (target === anchor || target.compareDocumentPosition(anchor) & Node.DOCUMENT_POSITION_FOLLOWING) anchor.scrollIntoView();
});

document.addEventListener("htmx:afterRequest", ({ target, detail }) => {
  if (!detail.successful && target.matches(".later")) target.textContent = "This part did not load. Reload the page to try again.";
});
