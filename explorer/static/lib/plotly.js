/** Plotly, from the Python package's own copy. It is large, so it loads when first needed. */

/** @type {Promise<any> | null} */
let loading = null;

/** @returns {Promise<any>} */
export function loadPlotly() {
  loading ??= new Promise((resolve, reject) => {
    const script = document.createElement("script");
    script.src = new URL("../../plotly.min.js", import.meta.url).href;
    script.onload = () => resolve(window.Plotly);
    script.onerror = () => {
      loading = null;
      reject(new Error("The charts could not be loaded: is the explorer still running?"));
    };
    document.head.append(script);
  });
  return loading;
}
