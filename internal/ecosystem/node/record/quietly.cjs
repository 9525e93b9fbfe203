'use strict';

// quietly makes a hook that cannot break the runner.
exports.quietly =
  (hook) =>
  (...args) => {
    try {
      return hook(...args);
    } catch {
      return undefined;
    }
  };
