// The calculator's form. Its arithmetic, `calculate`, is written from the code that predicts.
((calculator) => {
  "use strict";
  const lang = document.documentElement.lang;
  const all = (selector) => [...calculator.querySelectorAll(selector)];
  const probability = "probability" in calculator.dataset;

  const stirling = (x) => (x - 0.5) * Math.log(x) - x + Math.log(2 * Math.PI) / 2;
  const logGamma = (x) => stirling(x) + remainder(x);

  // What ln Γ has beyond Stirling's formula. Its series is exact to rounding from 12 on.
  function remainder(x) {
    if (x < 12) return logGamma(x + 1) - Math.log(x) - stirling(x);
    return (1 / 12 - (1 / 360 - (1 / 1260 - 1 / (1680 * x * x)) / (x * x)) / (x * x)) / x;
  }

  // The regularised incomplete beta function, as a continued fraction (DLMF 8.17.22).
  function betainc(a, b, x) {
    const powers = a * (Math.log(x) + Math.log1p(b / a)) + b * (Math.log1p(-x) + Math.log1p(a / b));
    const rest = Math.log((a * b) / (a + b) / (2 * Math.PI)) / 2 + remainder(a + b) - remainder(a) - remainder(b);
    const front = Math.exp(powers + rest);
    const mirrored = x > (a + 1) / (a + b + 2) && x > 1e-6; // it converges sooner, but 1 − x loses a tiny x
    return mirrored ? 1 - front / fraction(b, a, 1 - x) : front / fraction(a, b, x);
  }

  function fraction(a, b, x) {
    let [value, above, below, change] = [1, 1, 0, 0];
    for (let n = 1; n < 1e5 && (n < 4 || Math.abs(change - 1) > 1e-14); n++) {
      const m = n >> 1;
      const term = (x * (n % 2 ? -(a + m) * (a + b + m) : m * (b - m))) / ((a + n - 1) * (a + n));
      [above, below] = [1 + term / above || 1e-300, 1 / (1 + term * below || 1e-300)];
      value *= change = above * below;
    }
    return a * value;
  }

  // A quantile of the gamma distribution, by bisection on the series for its distribution function (DLMF 8.7.1).
  function gammaincinv(shape, share) {
    if (shape > 1e6) return shape + (gammaincinv(1e6, share) - 1e6) * Math.sqrt(shape / 1e6); // normal by then
    let [low, high] = [-740, Math.log(shape + 10 * Math.sqrt(shape) + 50)];
    for (let halvings = 0; halvings < 60; halvings++) {
      const middle = (low + high) / 2;
      let [sum, term] = [1, 1];
      for (let n = 1; term > 1e-16 * sum; n++) sum += term *= Math.exp(middle) / (shape + n);
      if (Math.exp(shape * middle - Math.exp(middle) - logGamma(shape + 1)) * sum < share) low = middle;
      else high = middle;
    }
    return isNaN(share) ? NaN : Math.exp(high);
  }

  const format = (value, options) => value.toLocaleString(lang, options).replace("-", "−");
  const typed = (value) => value.toLocaleString(lang, { useGrouping: false, maximumSignificantDigits: 15 });
  const filled = (sentence, ...values) => sentence.replace(/%(\d)/g, (_, place) => values[place - 1]);

  // A comma is a decimal sign, unless it parts thousands in a language that uses it so.
  function parsed(text) {
    text = text.normalize("NFKC").replace(/\s/g, "").replace(/[−–ー]/g, "-");
    const grouped = typed(0.5).includes(".") && /^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?$/.test(text);
    text = grouped ? text.replaceAll(",", "") : text.replace(",", ".");
    return /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(text) ? Number(text) : NaN;
  }

  const DAY = 86400000; // milliseconds
  const fields = all(".field").map((element) => {
    const [control, slider] = element.querySelectorAll("input, select");
    if (control.type.startsWith("date")) {
      const read = () => control.valueAsNumber / DAY;
      const write = (days) => (control.valueAsNumber = Math.round((days * DAY) / 1000) * 1000);
      return { element, control, typical: Number(control.dataset.start), read, write };
    }
    const typical = slider ? Number(control.dataset.start) : control.selectedIndex;
    const read = () => (slider ? parsed(control.value) : control.selectedIndex);
    const write = (value) => (slider ? (control.value = typed(value)) : (control.selectedIndex = value));
    if (slider) {
      const step = Number(slider.dataset.step);
      const rounded = (value) => Number((Math.round(value / step) * step).toPrecision(14));
      slider.addEventListener("input", () => write(Math.min(Math.max(rounded(slider.value), slider.min), slider.max)));
      control.addEventListener("keydown", (event) => {
        const steps = { ArrowUp: 1, ArrowDown: -1, PageUp: 10, PageDown: -10 }[event.key];
        if (!steps) return;
        event.preventDefault();
        write(rounded((isFinite(read()) ? read() : typical) + steps * step));
        update();
      });
    }
    return { element, control, slider, typical, read, write };
  });

  let start;

  function calculated() {
    const inputs = fields.map((field) => field.read());
    const [results, flags] = calculator.calculate(inputs, { betainc, gammaincinv });
    return { inputs, flags, results: Object.fromEntries(calculator.names.map((name, at) => [name, results[at]])) };
  }

  // Three digits of the prediction, and more if its interval is narrow.
  function formatter({ prediction, lower, upper }) {
    const sizes = [Math.max(Math.abs(prediction), (upper - lower) / 100 || 0), 10 * (upper - lower)];
    const size = Math.min(...sizes.filter((each) => each > 0 && isFinite(each)));
    const needed = isFinite(size) ? 2 - Math.floor(Math.log10(size)) : 2;
    const decimals = Math.min(Math.max(probability ? needed - 2 : needed, probability ? 1 : 0), probability ? 4 : 20);
    const usual = { minimumFractionDigits: decimals, maximumFractionDigits: decimals };
    return (value, options = { style: probability ? "percent" : "decimal" }) => {
      const extreme = Math.abs(value) >= 1e15 || (!probability && needed > 9);
      const digits = extreme ? { notation: "scientific", maximumSignificantDigits: 4 } : usual;
      return isNaN(value) ? "—" : format(value, { ...digits, ...options });
    };
  }

  function update() {
    const { inputs, flags, results } = (calculator.shown = calculated());
    const shown = formatter(results);
    fields.forEach(({ element, control, slider }, at) => {
      element.classList.toggle("changed", inputs[at] !== start.inputs[at]);
      control.setAttribute("aria-invalid", !isFinite(inputs[at]));
      if (slider && isFinite(inputs[at])) slider.value = inputs[at];
    });
    for (const place of all("[data-result]")) {
      const share = { style: "percent", minimumFractionDigits: 1, maximumFractionDigits: 1 };
      const value = results[calculator.names[place.dataset.result]];
      place.textContent = shown(value, "share" in place.dataset ? share : undefined);
    }
    all(".flag").forEach((flag, at) => (flag.hidden = !flags[at]));
    const ends = filled(calculator.dataset.interval, shown(results.lower), shown(results.upper));
    all(".interval")[0].textContent = isNaN(results.lower) ? "—" : ends;
    const change = (results.prediction - start.results.prediction) * (probability ? 100 : 1);
    const words = [shown(change, { signDisplay: "exceptZero" }), formatter(start.results)(start.results.prediction)];
    const sentence = all(".changed").length ? filled(calculator.dataset.difference, ...words) : calculator.dataset.same;
    all(".difference")[0].textContent = isNaN(change) ? "" : sentence;
    keep.disabled = isNaN(results.prediction);
  }

  function startHere() {
    start = calculated();
    for (const { element, control } of fields) element.querySelector("small span").textContent = control.value.replace(/(?<=\d)T(?=\d\d:)/, " ");
    update();
  }

  function startAgain() {
    fields.forEach((field) => field.write(field.typical));
    startHere();
  }

  const [keep, reset] = all(".actions button");
  keep.addEventListener("click", startHere);
  reset.addEventListener("click", startAgain);
  calculator.addEventListener("input", update);
  startAgain();
  calculator.hidden = false;
})(document.currentScript.parentElement);
