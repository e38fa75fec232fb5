/** Keeping up with a control that moves faster than the server answers. */

/**
 * Run `task` one call at a time. Calls made meanwhile become one more run, so the last value always shows.
 * @param {() => Promise<void>} task  Reads the current state when it starts.
 * @param {(error: unknown) => void} onError
 * @returns {() => Promise<void>}
 */
export function latestOnly(task, onError) {
  let running = false;
  let wanted = false;
  return async () => {
    wanted = true;
    if (running) return;
    running = true;
    while (wanted) {
      wanted = false;
      await task().catch(onError);
    }
    running = false;
  };
}
