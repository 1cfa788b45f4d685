// The look of the PDF. The macros in macros/typst.j2 call these functions.

#let ink = rgb("#1f2933")
#let muted = rgb("#56616d")
#let accent = rgb("#0b4f7c")
#let tint = rgb("#eef5fa")
#let hairline = 0.4pt + rgb("#d3d9df")
#let tones = (serious: rgb("#b3380a"), caution: rgb("#8a6100"), note: muted, good: rgb("#006b4e"))
#let body-font = ("Libertinus Serif", ..fallback-fonts)

#set text(font: body-font, size: 10.5pt, fill: ink, hyphenate: false)
#set par(leading: 0.55em, spacing: 0.85em)
#set super(typographic: false, size: 0.74em)
#set list(indent: 0.2em, spacing: 0.65em)
#set page(
  margin: (x: 18mm, top: 16mm, bottom: 19mm),
  footer: context text(8.5pt, fill: muted)[#short-title #h(1fr) #counter(page).display("1 / 1", both: true)],
)
#set heading(numbering: (..levels) => if levels.pos().len() == 1 { str(levels.pos().first()) })
#show heading.where(level: 1): it => block(
  width: 100%, above: 1.3em, below: 0.65em, inset: (bottom: 0.3em), stroke: (bottom: 0.7pt + accent), sticky: true,
  text(0.98em, fill: accent)[#counter(heading).display(it.numbering)#h(0.6em)#it.body],
)
#show heading.where(level: 2): it => block(above: 1.15em, below: 0.6em, sticky: true, text(0.93em, it.body))
#show regex("--[a-z][a-z-]*"): box // an option is not broken at its hyphens
#show link: set text(fill: accent)
#show math.equation: set text(font: ("New Computer Modern Math", ..body-font))

// A long name with no spaces may break after an underscore or else anywhere, or it would run out of its cell.
#let breakable(body) = {
  show regex("[!-~\u{a1}-\u{2e7f}]{22,}"): it => {
    let parts = it.text.matches(regex("[^_]+_*|_+")).map(found => found.text.clusters())
    parts.map(letters => letters.join(if letters.len() < 22 { "" } else { box() })).join(box())
  }
  body
}
#let name(body) = breakable(text(style: "italic", body))
#let code(body) = breakable(text(font: ("DejaVu Sans Mono", ..fallback-fonts), size: 0.78em, body))
#let bar(spaces) = box(width: spaces.clusters().len() * 0.27em, height: 0.66em, fill: rgb("#0072B2"), radius: 1pt)
#let symbol-name(body) = box(text(font: body-font, style: "italic", top-edge: "bounds", bottom-edge: "bounds", body))
#let numeral(body) = box(text(font: ("New Computer Modern", ..body-font), body))
#let operator(sign, space) = h(space) + math.class("normal", sign) + h(space)

#let cover(title, byline) = {
  block(below: 0.75em, text(1.9em, weight: "bold", breakable(title)))
  block(text(0.92em, fill: muted, breakable(byline)))
}

#let small-print(body) = block(above: 0.65em, text(0.87em, fill: muted, breakable(body)))

// Tries smaller and smaller type. If none fits the page, the content runs on.
#let one-page(body) = {
  pagebreak(weak: true)
  layout(area => {
    let trials = (10.5pt, 10pt, 9.5pt, 9pt, 8.5pt).map(size => text(size, body))
    let fitting = trials.find(trial => measure(block(width: area.width, trial)).height <= area.height - 2pt)
    if fitting == none { trials.last() } else { fitting }
  })
  pagebreak(weak: true)
}

#let model-equation(pieces, legend) = block(width: 100%, fill: tint, inset: (x: 1em, y: 0.85em), radius: 3pt, layout(area => {
  let fitted(piece) = {
    let width = measure(piece).width
    box(if width > area.width { scale(area.width / width * 98%, reflow: true, piece) } else { piece })
  }
  set align(center)
  set text(if pieces.len() <= 6 { 1.2em } else { 1em })
  context par(leading: 0.9em, pieces.map(fitted).join(h(0pt) + sym.zws))
  if legend != none { text(if pieces.len() <= 6 { 1em / 1.2 } else { 1em }, small-print(legend)) }
}))

#let headline(items) = block(above: 1em, below: 1em, grid(
  columns: (1fr,) * items.len(), row-gutter: 0.45em, column-gutter: 0.8em, align: center,
  ..items.map(item => text(1.4em, weight: "bold", fill: accent, item.at(1))),
  ..items.map(item => text(0.87em, fill: muted, item.at(0))),
))

#let facts(items) = block(breakable: false, grid(
  columns: (auto, 1fr), column-gutter: 1.5em, row-gutter: 0.7em,
  ..items.map(item => (text(fill: muted, item.at(0)), breakable(item.at(1)))).flatten(),
))

#let callout(tone, label, title, body) = block(
  width: 100%, spacing: 0.7em, inset: (left: 0.7em, y: 0.2em), stroke: (left: 2pt + tones.at(tone)), breakable: false,
  [#text(0.72em, weight: "bold", tracking: 0.04em, fill: tones.at(tone), upper(label))#h(0.4em) #strong(title) #body],
)

#let banner(tone, title, body) = block(
  width: 100%, spacing: 0.9em, inset: (x: 0.9em, y: 0.75em), breakable: false,
  fill: tones.at(tone).lighten(92%), stroke: (left: 4pt + tones.at(tone)),
  [#text(1.15em, weight: "bold", fill: tones.at(tone), title) #parbreak() #body],
)

#let listing(source) = block(width: 100%, fill: rgb("#f5f6f8"), inset: 0.8em, radius: 3pt, {
  set text(font: ("DejaVu Sans Mono", ..fallback-fonts), size: 0.72em)
  show regex("\S{70,}"): it => it.text.clusters().join(box())
  source.split("\n").map(line => line + " ").join(linebreak())
})

#let data-table(numeric, header, rows, caption: none, note: none, marked-row: none) = block(
  above: if caption == none { 0.6em } else { 1.2em }, below: 1.2em, width: 100%,
  // Rows that end in words are tall, and a few of them kept whole would leave a large gap.
  breakable: rows.len() > if numeric.last() { 12 } else { 4 },
  {
    if caption != none { block(below: 0.55em, sticky: true, text(0.92em, weight: "bold", breakable(caption))) }
    // In a crowded table the heading of a column of numbers wraps, to leave room for the columns of words.
    let wrapped((cell, plain)) = context {
      let longest = calc.max(..plain.split(" ").map(word => measure(word).width), if header.len() > 6 { 5em } else { 8em }.to-absolute())
      let limit = if header.len() <= 4 { 13em.to-absolute() } else { calc.min(longest, 9.5em.to-absolute()) + 1pt }
      if measure(cell).width > limit { box(width: limit, cell) } else { cell }
    }
    // Of three columns of words the last holds sentences, and would otherwise get no more room than the second.
    let narrow(cell) = context if measure(cell).width > 15em.to-absolute() { box(width: 15em, cell) } else { cell }
    let last = header.len() - 1
    let grid-with(padding, crowded) = text(if last > 7 { 0.84em } else { 0.9em }, number-width: "tabular", table(
      columns: (auto,) * header.len() + (0pt,),
      align: (x, y) => (if x > 0 and numeric.at(x, default: false) { right } else { left }) + (if y == 0 { bottom } else { top }),
      inset: (x, _) => (
        left: if x == 0 { 3pt } else if numeric.at(x, default: false) { 4pt + padding } else { 8pt + padding },
        right: if x == last { 3pt } else { 4pt + padding },
        y: 0.42em,
      ),
      stroke: (_, y) => (top: if y == 1 { 0.6pt + ink } else if y > 1 { hairline }, bottom: hairline),
      fill: (x, y) => if y - 1 == marked-row { tint },
      table.header(..header.zip(numeric).map(((cell, numbers)) => text(
        fill: muted, breakable(if crowded and numbers { wrapped(cell) } else { cell.first() }),
      ))),
      // A cell in a column of no width ties the first two rows together, and another the last two, so that a page
      // break leaves no row alone.
      ..if rows.len() > 4 { (1, rows.len() - 1).map(y => table.cell(x: last + 1, y: y, rowspan: 2, breakable: false, none)) },
      ..rows.enumerate(start: 1).map(((y, row)) => row.enumerate().map(
        ((x, cell)) => table.cell(x: x, y: y, breakable: false, breakable(if crowded and (x, last) == (1, 2) { narrow(cell) } else { cell })),
      )).flatten(),
    ))
    // Spare width is shared among the gaps, so that a table spans the page unless it has few columns.
    layout(area => {
      let spare(crowded) = area.width - measure(grid-with(0pt, crowded)).width - 0.1pt
      let room = spare(false)
      let crowded = room < 0pt
      grid-with(calc.min(calc.max(if crowded { spare(true) } else { room }, 0pt) / (2 * calc.max(last, 1)), 45pt), crowded)
    })
    if note != none { small-print(note) }
  },
)

#let plots(pictures, caption, columns: 1, anchor: none) = {
  let shown((svg, width, alt)) = layout(area => image(bytes(svg), format: "svg", alt: alt, width: calc.min(area.width, width)))
  // A long gallery may break between its rows, but the last one keeps the caption.
  let groups = pictures.chunks(if pictures.len() > 4 { columns } else { 4 })
  for (index, group) in groups.enumerate() {
    block(above: 0.9em, below: 0.9em, breakable: false, width: 100%, {
      if index == 0 { anchor }
      grid(columns: (1fr,) * columns, gutter: 0.6em, align: center, ..group.map(shown))
      if index == groups.len() - 1 { small-print(caption) }
    })
  }
}

#let signatures(people, blanks, statement: none) = block(breakable: false, par(breakable(statement)) + v(0.4em) + grid(
  columns: (auto, 2fr, 2fr, 1fr), column-gutter: 1.5em, row-gutter: 1.6em,
  ..people.map(((role, person)) => (
    pad(top: 0.9em, strong(role)),
    ..blanks.enumerate().map(((index, blank)) => stack(
      spacing: 0.35em,
      pad(top: 0.9em, if index == 0 { breakable(person) + hide[x] } else { hide[x] }),
      line(length: 100%, stroke: 0.5pt + ink),
      text(0.8em, fill: muted, blank),
    )),
  )).flatten(),
))
