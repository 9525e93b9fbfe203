// Streams a pull request's running logs, opens the others at their first failure,
// and reloads the page when the verdict changes.
"use strict";
const address = document.currentScript.dataset.events;
let events;

function addLog(piece) {
  const log = document.getElementById("live-log").content.firstElementChild.cloneNode(true);
  log.id = piece.id;
  log.querySelector("summary code").textContent = piece.command.short;
  log.querySelector(".purpose").textContent = piece.note;
  log.querySelector(".command code").textContent = piece.command.long;
  log.querySelector(".command").hidden = !piece.command.long;
  return document.getElementById("live").appendChild(log);
}

function showState(log, piece) {
  const badges = [log.querySelector(".badge"), ...document.querySelectorAll(`[data-check="${piece.check}"]`)];
  for (const badge of badges) Object.assign(badge, { className: `badge ${piece.tone}`, textContent: piece.state });
  log.querySelector(".ending").textContent = piece.ending;
}

function eraseLastLine(pre) {
  while (pre.lastChild && !pre.lastChild.textContent.includes("\n")) pre.lastChild.remove();
  const last = pre.lastChild;
  if (last) last.textContent = last.textContent.slice(0, last.textContent.lastIndexOf("\n") + 1);
}

function show(piece) {
  if (!document.getElementById("live")) return;
  const log = document.getElementById(piece.id) ?? addLog(piece);
  showState(log, piece);
  const pre = log.querySelector("pre");
  if (piece.start) pre.replaceChildren();
  const following = pre.scrollHeight - pre.scrollTop - pre.clientHeight < 24;
  if (piece.redraw) eraseLastLine(pre);
  for (const span of piece.spans) {
    pre.append(Object.assign(document.createElement("span"), { className: span.class, textContent: span.text }));
  }
  if (following) pre.scrollTop = pre.scrollHeight;
}

// A hidden tab gives up its connection, as a browser allows only six to one server.
function follow() {
  events?.close();
  if (document.hidden) return;
  events = new EventSource(address);
  events.addEventListener("log", (event) => show(JSON.parse(event.data)));
  events.addEventListener("changed", () => {
    events.close();
    location.reload();
  });
  events.addEventListener("error", () => document.dispatchEvent(new Event("stream-ended"))); // for session.js
  // The browser retries a broken connection, but not an error page from a server that is restarting.
  events.addEventListener("error", ({ target }) => {
    if (target.readyState === EventSource.CLOSED) setTimeout(follow, 15000);
  });
}

function openLinkedLog() {
  const log = document.getElementById(location.hash.slice(1))?.closest("details");
  if (log) log.open = true;
}

// Only the log scrolls, so the page still opens at the verdict.
function scrollLogsToFailures() {
  for (const failure of document.querySelectorAll(".log mark")) {
    const pre = failure.parentElement;
    pre.scrollTop = failure.offsetTop - parseFloat(getComputedStyle(failure).scrollMarginTop);
  }
}

document.addEventListener("visibilitychange", follow);
addEventListener("hashchange", openLinkedLog);
openLinkedLog();
scrollLogsToFailures();
follow();
