/** The network's decoder, so that a slider needs no server. tests/browser checks it against PyTorch. */

/** @import {Config, Host, Model} from "./types.js" */

export class Decoder {
  /**
   * @param {Config} config
   * @param {Float32Array} numbers  For each layer: its weights, a row for each input, then its biases.
   */
  constructor(config, numbers) {
    this.masked = config.decoder_input === "masked";
    this.code = new Float32Array(config.digit_dim * (this.masked ? config.classes : 1));
    let inputs = this.code.length;
    let start = 0;
    this.layers = [...config.decoder_hidden, config.image_size ** 2].map((outputs) => {
      const end = start + inputs * outputs;
      const layer = {
        weights: numbers.subarray(start, end),
        biases: numbers.subarray(end, end + outputs),
        output: new Float32Array(outputs),
      };
      [inputs, start] = [outputs, end + outputs];
      return layer;
    });
  }

  /**
   * @param {ArrayLike<number>} pose
   * @param {number} capsule  The class whose capsule holds the pose; the others are masked to zero.
   * @returns {Float32Array} Pixels from 0 to 1.
   */
  decode(pose, capsule) {
    this.code.fill(0).set(pose, this.masked ? capsule * pose.length : 0);
    return this.#run();
  }

  /**
   * @param {ArrayLike<number>} capsules  Every class's, one after another, and already masked.
   * @returns {Float32Array} Pixels from 0 to 1.
   */
  decodeCapsules(capsules) {
    this.code.fill(0);
    // A decoder of one capsule gets their sum.
    for (let index = 0; index < capsules.length; index++)
      this.code[index % this.code.length] += capsules[index];
    return this.#run();
  }

  #run() {
    let values = this.code;
    for (const { weights, biases, output } of this.layers) {
      const floor = values === this.code ? -Infinity : 0; // the ReLU of the layer before
      output.set(biases);
      for (let input = 0; input < values.length; input++) {
        const value = Math.max(values[input], floor);
        if (value === 0) continue; // most are, through the mask and the ReLUs
        const row = input * output.length;
        for (let unit = 0; unit < output.length; unit++) output[unit] += value * weights[row + unit];
      }
      values = output;
    }
    return values.map((value) => 1 / (1 + Math.exp(-value)));
  }
}

/** @type {{weights: string, decoder: Promise<Decoder>} | null} */
let latest = null;

/**
 * The decoder of `model`, fetched once and shared by all views.
 * @param {Host} host
 * @param {Model} model
 * @returns {Promise<Decoder>}
 */
export function decoderFor(host, model) {
  if (latest?.weights !== model.weights) {
    const decoder = host.decoderWeights(model).then((numbers) => new Decoder(model.config, numbers));
    decoder.catch(() => {
      latest = null;
    });
    latest = { weights: model.weights, decoder };
  }
  return latest.decoder;
}
