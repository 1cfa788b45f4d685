"use strict";
// Sorting, copying and the shortlist's explorer. The document reads in full without them.
(() => {
  const lang = document.documentElement.lang;

  function makeSortable(table) {
    const headers = [...table.tHead.rows[0].cells];
    const collator = new Intl.Collator(lang, { numeric: true });
    headers.forEach((header, column) => {
      const button = document.createElement("button");
      button.type = "button";
      // A browser does not repeat a button on each printed page, so print has a plain copy of the heading.
      const printed = Object.assign(document.createElement("span"), { className: "printed" });
      printed.append(...header.cloneNode(true).childNodes);
      button.append(...header.childNodes);
      header.append(button, printed);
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

  function makeCopyable(bar) {
    const status = bar.querySelector("[role=status]");
    for (const button of bar.querySelectorAll("button")) {
      button.addEventListener("click", () => {
        // Unlike navigator.clipboard, this also works in a notebook's frame and on a plain http address.
        requested = button.value || bar.previousElementSibling.textContent; // or the code above it
        const copied = document.execCommand("copy");
        requested = null;
        const done = button.dataset.done ?? bar.dataset.done;
        status.textContent = copied ? done : `${bar.dataset.refused} ${button.value}`;
      });
    }
    bar.hidden = false;
  }

  // Left to itself a browser copies x² as x2, and drops a root's sign.
  function selectedText() {
    const selection = getSelection();
    if (selection.isCollapsed) return null;
    const range = selection.getRangeAt(0);
    const around = range.commonAncestorContainer;
    const equation = (around.closest ? around : around.parentElement).closest(".pieces");
    if (equation) return equation.dataset.line;
    const copy = document.createElement("div");
    copy.append(range.cloneContents());
    if (!copy.querySelector(".pieces, sup")) return null;
    for (const pieces of copy.querySelectorAll(".pieces")) {
      pieces.replaceChildren(pieces.dataset.line);
      pieces.style.whiteSpace = "pre";
    }
    copy.querySelectorAll("sup").forEach((raised) => raised.replaceWith(`^(${raised.textContent})`));
    copy.querySelectorAll(".copy").forEach((bar) => bar.remove());
    copy.style.cssText = "position:fixed;opacity:0";
    const text = document.body.appendChild(copy).innerText; // which has line breaks only once it is laid out
    copy.remove();
    return text.trim();
  }

  // Fronts can be crowded, so each button answers only where its point is the nearest.
  function shareOut(buttons, aspect) {
    const REACH = 3.5; // in per cent of the plot's width, as in the style sheet
    const centres = buttons.map(({ style }) => [parseFloat(style.left), parseFloat(style.top) * aspect]);
    centres.forEach(([x, y], index) => {
      let corners = [[-REACH, -REACH], [REACH, -REACH], [REACH, REACH], [-REACH, REACH]];
      for (const [dx, dy] of centres.map(([a, b]) => [a - x, b - y])) {
        const beyond = ([a, b]) => a * dx + b * dy - (dx * dx + dy * dy) / 2;
        corners = corners.flatMap((corner, at) => {
          const next = corners[(at + 1) % corners.length];
          const [here, there] = [beyond(corner), beyond(next)];
          const crossing = corner.map((value, axis) => value + ((next[axis] - value) * here) / (here - there));
          return [...(here <= 0 ? [corner] : []), ...(here * there < 0 ? [crossing] : [])];
        });
      }
      const outline = corners.map((corner) => corner.map((value) => `${50 + (50 * value) / REACH}%`).join(" "));
      buttons[index].firstChild.style.clipPath = `polygon(${outline})`;
    });
  }

  function makeExplorable(explorer, number) {
    const [controls, slider, output, panel, back] = [".controls", "input", "output", ".panel", ".back"].map(
      (selector) => explorer.querySelector(selector),
    );
    const views = [...explorer.querySelectorAll(".points")];
    const templates = [...explorer.querySelectorAll("template")];
    const levels = templates.map((template) => Number(template.dataset.nonlinearity));
    // The slider gives what --max-nonlinearity does: a model of the contest's front.
    const front = [...levels.keys()].filter((index) => !isNaN(levels[index]));
    const stopsOf = (view) => [...view.children].map((button) => Number(button.value));
    const threeDecimals = new Intl.NumberFormat(lang, { minimumFractionDigits: 3 });
    const TIE = 1e-9;
    const roundedUp = (level) => Math.max(Math.ceil((level - TIE) * 1000), 0) / 1000;
    const under = (ceiling) => front.findLast((index) => levels[index] <= ceiling + TIE) ?? front[0];
    const start = Number(explorer.dataset.start);
    const memory = `explorer${number}`;
    let current;

    function show(index, ceiling = roundedUp(levels[index])) {
      current = index;
      if (!isNaN(ceiling)) slider.value = ceiling;
      const selected = under(slider.valueAsNumber) === index;
      output.value = selected ? threeDecimals.format(slider.valueAsNumber) : "–";
      slider.classList.toggle("idle", !selected);
      for (const view of views) {
        const place = stopsOf(view).indexOf(index);
        [...view.children].forEach((button, at) => {
          button.tabIndex = at === Math.max(place, 0) ? 0 : -1;
          button.setAttribute("aria-pressed", at === place);
        });
      }
      back.setAttribute("aria-disabled", index === start);
      panel.replaceChildren(templates[index].content.cloneNode(true));
      panel.querySelectorAll(".copy").forEach(makeCopyable);
    }

    // The page's entry in the history keeps the reader's place for Back and Reload.
    function remember() {
      history.replaceState({ ...history.state, [memory]: [current, slider.valueAsNumber] }, "");
    }

    function step(event, stops, buttons = []) {
      const moves = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1, Home: -Infinity, End: Infinity };
      if (!(event.key in moves) || event.altKey || event.metaKey) return;
      event.preventDefault();
      const place = Math.min(Math.max(stops.indexOf(current) + moves[event.key], 0), stops.length - 1);
      show(stops[place]);
      buttons[place]?.focus();
    }

    slider.min = roundedUp(levels[front[0]]);
    slider.max = roundedUp(levels[front.at(-1)]);
    slider.parentElement.hidden = front.length < 2;
    slider.addEventListener("input", () => show(under(slider.valueAsNumber), slider.value));
    slider.addEventListener("keydown", (event) => step(event, front));
    for (const view of views) {
      view.addEventListener("click", (event) => show(Number(event.target.closest("button").value)));
      view.addEventListener("keydown", (event) => step(event, stopsOf(view), view.children));
      shareOut([...view.children], Number(view.dataset.aspect));
    }
    back.addEventListener("click", () => show(start));
    for (const type of ["click", "change", "keyup"]) explorer.addEventListener(type, remember);
    addEventListener("hashchange", remember);
    const remembered = history.state?.[memory];
    show(...(remembered?.[0] in templates ? remembered : [start]));
    for (const part of [...views, controls]) part.hidden = false;
  }

  let requested = null;
  document.addEventListener("copy", (event) => {
    const text = requested ?? selectedText();
    if (text === null) return;
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  });
  document.querySelectorAll("table.sortable").forEach(makeSortable);
  document.querySelectorAll(".copy").forEach(makeCopyable);
  document.querySelectorAll(".explorer").forEach(makeExplorable);
})();
