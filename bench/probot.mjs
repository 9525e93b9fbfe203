// The peer of the intake: a Probot app whose handler does nothing.
import { run } from "probot";

await run((/** @type {import("probot").Probot} */ app) => {
  app.on("issue_comment", async () => {});
});
