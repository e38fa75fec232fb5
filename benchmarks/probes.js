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
  async timeNewInput(index) {
    await new Promise((resolve) => setTimeout(resolve, 200));
    const box = document.querySelector("[aria-label='Test digit index']");
    const [before, started] = [this.inputPixels(), performance.now()];
    box.value = index;
    box.dispatchEvent(new Event("change"));
    while (this.inputPixels() === before) await new Promise((resolve) => setTimeout(resolve, 2));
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
   * @param {HTMLInputElement} slider
   * @returns {Promise<number>} Frames a second, while it is given a new value in every one.
   */
  async swing(slider) {
    const [low, high, frames] = [Number(slider.min), Number(slider.max), 180];
    const started = await new Promise(requestAnimationFrame);
    let now = started;
    for (let frame = 0; frame < frames; frame++) {
      slider.value = low + ((high - low) * Math.abs((frame % 90) - 45)) / 45;
      slider.dispatchEvent(new Event("input", { bubbles: true }));
      now = await new Promise(requestAnimationFrame);
    }
    return (1000 * frames) / (now - started);
  },
};
