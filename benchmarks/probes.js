/** Stopwatches that run inside the page, so that the driver's own delays are not counted. */

window.probes = {
  /** @type {number[]} */
  dragDelays: [],

  /** @returns {Promise<void>} Resolves once the browser has drawn its next frame. */
  painted() {
    return new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  },

  /** @returns {string | undefined} The input as the open tab shows it, if it does. */
  inputPixels() {
    const canvases = [...document.querySelectorAll("canvas[aria-label='Input digit']")];
    const canvas = canvases.find((one) => one.offsetParent && one.width === one.height);
    return canvas?.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.join();
  },

  /**
   * @param {number} index
   * @returns {Promise<number>} Milliseconds from choosing a test digit to the frame that shows it in the tab.
   */
  timeNewInput(index) {
    const box = document.querySelector("[aria-label='Test digit index']");
    box.value = index;
    return this.timeUntilChanged(() => box.dispatchEvent(new Event("change")), this.inputPixels);
  },

  /**
   * @param {HTMLInputElement} slider  One that asks the server.
   * @returns {Promise<number>} Milliseconds from its next step to the first frame after the answer.
   */
  timeAnswer(slider) {
    performance.clearResourceTimings();
    slider.stepUp();
    return this.timeUntilChanged(
      () => slider.dispatchEvent(new Event("input", { bubbles: true })),
      () => performance.getEntriesByType("resource").length,
    );
  },

  /**
   * @param {() => void} act
   * @param {() => unknown} read
   * @returns {Promise<number>}
   */
  async timeUntilChanged(act, read) {
    await new Promise((resolve) => setTimeout(resolve, 150));
    const [before, started] = [read(), performance.now()];
    act();
    while (read() === before) await new Promise((resolve) => setTimeout(resolve, 2));
    await this.painted();
    return performance.now() - started;
  },

  /** Record, for each move of the real pointer that moves a slider, how long until that frame is drawn. */
  watchDrag() {
    let moved = 0;
    addEventListener("pointermove", (event) => {
      moved = event.timeStamp;
    });
    addEventListener("input", async () => {
      const since = moved;
      await this.painted();
      this.dragDelays.push(performance.now() - since);
    });
  },

  /**
   * @param {HTMLElement} control  A slider, or a handle that the real mouse is holding.
   * @returns {Promise<number>} Frames a second, while it is moved in every one.
   */
  async swing(control) {
    const { x, y, width, height } = control.getBoundingClientRect();
    /** @param {number} share */
    const move = (share) => {
      if (control.type === "range") {
        control.value = Number(control.min) + (control.max - control.min) * share;
        control.dispatchEvent(new Event("input", { bubbles: true }));
      } else {
        const place = { clientX: x + width / 2 + 120 * (share - 0.5), clientY: y + height / 2 };
        control.dispatchEvent(new PointerEvent("pointermove", { pointerId: 1, ...place }));
      }
    };
    const frames = 150;
    const started = await new Promise(requestAnimationFrame);
    let now = started;
    for (let frame = 0; frame < frames; frame++) {
      move(Math.abs((frame % 90) - 45) / 45);
      now = await new Promise(requestAnimationFrame);
    }
    return (1000 * frames) / (now - started);
  },
};
