// Takes a page off the screen once its session has ended, in whichever tab that happened.
"use strict";
{
  const login = document.currentScript.dataset.login;
  const tabs = new BroadcastChannel("session");

  const check = async () => {
    if (!login) return;
    const answer = await fetch("/session").catch(() => null);
    if (answer?.status === 401) {
      // A reload would not do: GitHub would sign the person in again without asking.
      location.replace("/signed-out?" + new URLSearchParams({ next: location.pathname + location.search }));
    } else if (answer?.ok && (await answer.json()).login !== login) {
      location.reload();
    }
  };

  tabs.addEventListener("message", ({ data }) => data !== login && check());
  document.addEventListener("visibilitychange", () => document.hidden || check());
  document.addEventListener("stream-ended", check);
  tabs.postMessage(login);
}
