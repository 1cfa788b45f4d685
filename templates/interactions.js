"use strict";
// Sorting and the Pareto explorer. The document reads in full without either.
(() => {
  const lang = document.documentElement.lang;

  function makeSortable(table) {
    const headers = [...table.tHead.rows[0].cells];
    const collator = new Intl.Collator(lang, { numeric: true });
    headers.forEach((header, column) => {
      const button = document.createElement("button");
      button.type = "button";
      button.append(...header.childNodes);
      header.append(button);
      button.addEventListener("click", () => {
        const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
        headers.forEach((other) => other.removeAttribute("aria-sort"));
        header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
        const compare = (first, second) => {
          const [a, b] = [first.cells[column], second.cells[column]];
          if (!("value" in a.dataset)) return sign * collator.compare(a.textContent, b.textContent);
          const [x, y] = [parseFloat(a.dataset.value), parseFloat(b.dataset.value)];
          // Cells without a number go last in either direction.
          return isNaN(x) || isNaN(y) ? isNaN(x) - isNaN(y) : sign * ((x > y) - (x < y));
        };
        table.tBodies[0].append(...[...table.tBodies[0].rows].sort(compare));
      });
    });
  }

  function makeExplorable(explorer) {
    const [points, controls, slider, output, panel] = [".points", ".controls", "input", "output", ".panel"].map(
      (selector) => explorer.querySelector(selector),
    );
    const buttons = [...points.children];
    const templates = explorer.querySelectorAll("template");
    const levels = buttons.map((button) => Number(button.dataset.nonlinearity));
    const threeDecimals = new Intl.NumberFormat(lang, { minimumFractionDigits: 3 });
    const TIE = 1e-9;
    const roundedUp = (level) => Math.max(Math.ceil((level - TIE) * 1000), 0) / 1000;
    let current = Number(explorer.dataset.selected);

    function mark(index) {
      current = index;
      buttons.forEach((button, other) => (button.tabIndex = other === index ? 0 : -1));
      output.value = threeDecimals.format(slider.valueAsNumber);
    }

    function show(index) {
      mark(index);
      buttons.forEach((button, other) => button.setAttribute("aria-pressed", other === index));
      panel.replaceChildren(templates[index].content.cloneNode(true));
    }

    function goTo(index) {
      slider.value = roundedUp(levels[index]);
      show(index);
    }

    // Fronts can be crowded, so a click goes to the nearest point, not to whichever button is on top.
    function nearest(event) {
      const distances = buttons.map((button) => {
        const box = button.getBoundingClientRect();
        return Math.hypot(box.x + box.width / 2 - event.clientX, box.y + box.height / 2 - event.clientY);
      });
      return distances.indexOf(Math.min(...distances));
    }

    function step(event) {
      const moves = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1, Home: -Infinity, End: Infinity };
      if (!(event.key in moves)) return;
      event.preventDefault();
      goTo(Math.min(Math.max(current + moves[event.key], 0), buttons.length - 1));
      if (event.target !== slider) buttons[current].focus();
    }

    slider.min = roundedUp(levels[0]);
    slider.max = roundedUp(levels.at(-1));
    slider.value = roundedUp(levels[current]);
    mark(current);
    slider.addEventListener("input", () => show(levels.findLastIndex((level) => level <= slider.valueAsNumber + TIE)));
    points.addEventListener("click", (event) => goTo(event.detail ? nearest(event) : buttons.indexOf(event.target)));
    slider.addEventListener("keydown", step);
    points.addEventListener("keydown", step);
    points.hidden = controls.hidden = false;
  }

  document.querySelectorAll("table.sortable").forEach(makeSortable);
  document.querySelectorAll(".explorer").forEach(makeExplorable);
})();
