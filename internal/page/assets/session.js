// Takes a page off the screen once its session has ended, in whichever tab that happened.
"use strict";
{
  const login = document.currentScript.dataset.login;
  const base = new URL("..", document.currentScript.src).pathname.slice(0, -1);
  const tabs = new BroadcastChannel(base + "/session");

  const check = async () => {
    if (!login) return;
    const answer = await fetch(base + "/session").catch(() => null);
    if (answer?.status === 401) {
      // A reload would not do: GitHub would sign the person in again without asking.
      const next = location.pathname.slice(base.length) + location.search;
      location.replace(base + "/signed-out?" + new URLSearchParams({ next }));
    } else if (answer?.ok && (await answer.json()).login !== login) {
      location.reload();
    }
  };

  tabs.addEventListener("message", ({ data }) => data !== login && check());
  document.addEventListener("visibilitychange", () => document.hidden || check());
  document.addEventListener("stream-ended", check);
  tabs.postMessage(login);
}
