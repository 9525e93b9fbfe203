// Streams a pull request's running logs, and reloads its page when the verdict changes.
"use strict";
const address = document.currentScript.dataset.events;
let events;

function show(piece) {
  const live = document.getElementById("live");
  if (!live) return;
  let log = document.getElementById(piece.id);
  if (!log) {
    log = document.getElementById("live-log").content.firstElementChild.cloneNode(true);
    log.id = piece.id;
    log.querySelector("code").textContent = piece.title;
    log.querySelector(".hint").textContent = piece.note;
    live.append(log);
  }
  const pre = log.querySelector("pre");
  if (piece.start) pre.replaceChildren();
  const following = pre.scrollHeight - pre.scrollTop - pre.clientHeight < 24;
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
  // The browser retries a broken connection, but not an error page from a server that is restarting.
  events.addEventListener("error", ({ target }) => {
    if (target.readyState === EventSource.CLOSED) setTimeout(follow, 15000);
  });
}

function openLinkedLog() {
  const target = document.getElementById(location.hash.slice(1));
  if (target instanceof HTMLDetailsElement) target.open = true;
}

document.addEventListener("visibilitychange", follow);
addEventListener("hashchange", openLinkedLog);
openLinkedLog();
follow();
